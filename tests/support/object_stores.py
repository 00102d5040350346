"""Object stores for a supervisor: SeaweedFS, and one in memory that can misbehave."""

import io
import json
import subprocess
import tarfile
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.harness import eventually
from support.team import free_ports, serving, tool

S3_KEYS = {"access_key_id": "made-up-id", "secret_access_key": "made-up-store-key-Xq93"}


def store_settings(folder, endpoint, keys=S3_KEYS):
    (folder / "keys.yaml").write_text(json.dumps(keys))
    return {"endpoint": endpoint, "bucket": "outputs", "credentials_file": str(folder / "keys.yaml")}


def use_store(sandglass, folder, endpoint, keys=S3_KEYS):
    sandglass.configure(object_store=store_settings(folder, endpoint, keys))
    sandglass("limits")


def files_in(bundle):
    """Of a .tar.zst."""
    tar = subprocess.run(["zstd", "-d"], input=bundle, capture_output=True, check=True).stdout
    with tarfile.open(fileobj=io.BytesIO(tar)) as archive:
        return {member.name: archive.extractfile(member).read() for member in archive}


class FakeStore(BaseHTTPRequestHandler):
    def answer(self, status, body=b""):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_PUT(self):
        content = self.rfile.read(int(self.headers["Content-Length"]))
        if self.server.refuses(self.path):
            return self.answer(503)
        if self.headers["If-None-Match"]:
            return self.answer(200 if self.server.objects.setdefault(self.path, content) is content else 412)
        self.server.objects[self.path] = content
        self.answer(200)

    def do_GET(self):
        content = self.server.objects.get(self.path)
        self.answer(404) if content is None else self.answer(200, self.server.damage(content))

    def do_DELETE(self):
        del self.server.objects[self.path]
        self.answer(200)


@contextmanager
def fake_store(sandglass, folder):
    """Takes no object of more than one part."""
    with ThreadingHTTPServer(("127.0.0.1", 0), FakeStore) as store:
        store.objects, store.damage, store.refuses = {}, bytes, lambda path: False
        threading.Thread(target=store.serve_forever, args=[0.02], daemon=True).start()
        try:
            use_store(sandglass, folder, f"http://127.0.0.1:{store.server_port}")
            yield store
        finally:
            store.shutdown()


def s3(endpoint, method, path, *options, inside=()):
    """By curl, which shares no code of ours."""
    return subprocess.run([*inside, "curl", "-sSf", "--noproxy", "*", "-X", method, "--aws-sigv4",
                           "aws:amz:us-east-1:s3", "-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD",
                           "-u", ":".join(S3_KEYS.values()), *options, endpoint + path], capture_output=True)


@contextmanager
def seaweedfs(folder, inside=()):
    """An S3 server on loopback with the bucket `outputs`. Gives its endpoint. `inside` enters a namespace."""
    credentials = {"accessKey": S3_KEYS["access_key_id"], "secretKey": S3_KEYS["secret_access_key"]}
    identity = {"name": "sandglass", "credentials": [credentials], "actions": ["Admin", "Read", "Write", "List"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    names = [f"-{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
    ports = free_ports(len(names))
    endpoint = f"http://127.0.0.1:{ports[0]}"
    with serving([*inside, "env", "-C", folder, tool("weed"), "server", "-dir=.", "-ip=127.0.0.1",
                  "-ip.bind=127.0.0.1", "-s3.ip.bind=127.0.0.1", "-master.telemetry=false", "-s3", "-s3.config=s3.json",
                  "-s3.port.iceberg=0", "-master.volumeSizeLimitMB=256", "-volume.max=32", "-master.raftHashicorp",
                  *(f"{name}={port}" for name, port in zip(names, ports))], folder, ports[0]):
        eventually(lambda: s3(endpoint, "PUT", "/outputs", inside=inside).returncode == 0)
        # It has no volume to write to until it has elected itself.
        eventually(lambda: s3(endpoint, "PUT", "/outputs/first", "-d", "x", inside=inside).returncode == 0, 120)
        yield endpoint
