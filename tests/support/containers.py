"""Container images that the tests make themselves, and a registry to serve them."""

import gzip
import hashlib
import io
import json
import socket
import subprocess
import tarfile
from pathlib import Path

from support.harness import eventually

OCI = "application/vnd.oci.image"


def entry(name, content=b"", *, type=tarfile.REGTYPE, mode=0o644, xattrs=None, **fields):
    """A member of a layer. `fields` are those of a TarInfo."""
    info = tarfile.TarInfo(name)
    info.type, info.mode, info.size = type, mode, len(content)
    info.pax_headers = {f"SCHILY.xattr.{key}": value for key, value in (xattrs or {}).items()}
    for key, value in fields.items():
        setattr(info, key, value)
    return info, content


def folder(name, mode=0o755, **fields):
    return entry(name, type=tarfile.DIRTYPE, mode=mode, **fields)


def symlink(name, target):
    return entry(name, type=tarfile.SYMTYPE, linkname=target)


def layer(*entries):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w", format=tarfile.PAX_FORMAT) as tar:
        for info, content in entries:
            tar.addfile(info, io.BytesIO(content))
    return archive.getvalue()


def busybox(*programs):
    """The entries of a static busybox under these names, or under all that it has."""
    programs = programs or set(subprocess.check_output(["/bin/busybox", "--list"], text=True).split()) - {"busybox"}
    return [folder("bin"), entry("bin/busybox", Path("/bin/busybox").read_bytes(), mode=0o755),
            *(symlink(f"bin/{name}", "busybox") for name in sorted(programs))]


def digest_of(content):
    return "sha256:" + hashlib.sha256(content).hexdigest()


def oci_layout(path, layers, architecture="amd64", **config):
    blobs = path / "blobs/sha256"
    blobs.mkdir(parents=True)

    def add(content, kind):
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        (blobs / digest_of(content)[7:]).write_bytes(content)
        return {"mediaType": f"{OCI}.{kind}", "digest": digest_of(content), "size": len(content)}

    rootfs = {"type": "layers", "diff_ids": [digest_of(each) for each in layers]}
    manifest = {
        "schemaVersion": 2,
        "config": add({"architecture": architecture, "os": "linux", "config": config, "rootfs": rootfs},
                      "config.v1+json"),
        "layers": [add(gzip.compress(each, 1, mtime=0), "layer.v1.tar+gzip") for each in layers],
    }
    (path / "index.json").write_text(json.dumps({"schemaVersion": 2, "manifests": [add(manifest, "manifest.v1+json")]}))
    (path / "oci-layout").write_text('{"imageLayoutVersion": "1.0.0"}')
    return path


def docker_archive(layout, path, tag="made:latest"):
    """As `docker save` writes it."""
    subprocess.run(["skopeo", "copy", "--quiet", f"oci:{layout}", f"docker-archive:{path}:{tag}"], check=True)
    return path


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Registry:
    """Debian's docker-registry, on loopback."""

    def __init__(self, path):
        path.mkdir()
        self.address = f"127.0.0.1:{free_port()}"
        self.path, self.processes = path, []
        # A registries.conf that sends skopeo here, and nowhere else, for Docker Hub's images.
        self.as_docker_hub = f'[[registry]]\nprefix = "docker.io"\nlocation = "{self.address}"\ninsecure = true\n'
        self.serve([], addr=self.address)

    def serve(self, prefix, **http):
        config, log = (self.path / f"{len(self.processes)}.{suffix}" for suffix in ("yml", "log"))
        config.write_text(json.dumps(
            {"version": "0.1", "http": http, "storage": {"filesystem": {"rootdirectory": str(self.path)}}}))
        with open(log, "w") as output:
            self.processes.append(
                subprocess.Popen([*prefix, "docker-registry", "serve", config], stdout=output, stderr=output))
        eventually(lambda: "listening on" in log.read_text())

    def serve_in(self, lab, address):
        """Also among the servers of a network lab, over TLS."""
        certificate = str(lab.certificate)
        self.serve(lab.entering(lab.world), addr=address, tls={"certificate": certificate, "key": certificate})

    def push(self, layout, name):
        reference = f"docker://{self.address}/{name}"
        subprocess.run(["skopeo", "copy", "--quiet", "--format=v2s2", "--dest-tls-verify=false", f"oci:{layout}",
                        reference], check=True)
        return reference

    def close(self):
        for process in self.processes:
            process.kill()
            process.wait()
