"""Container images as the images of sandboxes."""

import subprocess
import tarfile

import pytest

from support.containers import busybox, docker_archive, entry, folder, layer, oci_layout, symlink
from support.harness import BUILD
from support.images import contents, passes_its_test

LOWER = layer(
    *busybox("cat", "env", "find", "id", "pwd", "stat", "touch"),
    entry("data/gone"), entry("data/kept", b"old"), entry("data/tree/deep/file"), entry("data/opaque/old"),
    entry("data/opaque/both/old"), entry("data/was-folder/file"), symlink("data/away", "/data/opaque"),
    folder("app", uid=4321, gid=4322), entry("workspace/own", uid=4321))
UPPER = layer(
    entry("data/.wh.gone"), entry("data/.wh.tree"), entry("data/opaque/both/new"), entry("data/opaque/.wh..wh..opq"),
    entry("./data/kept", b"new", mode=0o4755, uid=70000, gid=7, mtime=1_000_000_000, xattrs={"user.note": "kept"}),
    entry("data/twin", type=tarfile.LNKTYPE, linkname="data/kept"), entry("data/was-folder"),
    entry("data/away/by-link"), entry("../../data/climbed"), entry("data/pipe", type=tarfile.FIFOTYPE),
    entry("data/ünï"))


def hello(path, **config):
    return oci_layout(path, [layer(*busybox("echo", "id", "pwd"))], **config)


def test_layers_and_settings_are_kept_in_an_image_with_no_shell(sandglass, store, tmp_path):
    layout = oci_layout(tmp_path / "with: colon", [LOWER, UPPER], User="4321:4322", WorkingDir="/app",
                        Env=["PATH=/bin", "GREETING=a=b c"])
    digest = sandglass("image", "import", layout, "--name", "layered").text.strip()
    box = sandglass.create("--image", "layered")
    assert set(box.exec("--", "find", "/data", "!", "-type", "d").text.split()) == {f"/data/{name}" for name in (
        "kept", "twin", "was-folder", "away", "opaque/both/new", "opaque/by-link", "climbed", "pipe", "ünï")}
    assert box.exec("--", "stat", "-c", "%a %u %g %h %Y", "/data/twin").text == "4755 70000 7 2 1000000000\n"
    assert box.exec("--", "cat", "/data/kept").text == "new"
    attribute = ["/sbin/debugfs", "-R", "ea_list /data/kept", store / "images" / digest[7:] / "root"]
    assert 'user.note (4) = "kept"' in subprocess.check_output(attribute, text=True)

    box.exec("--", "touch", "/app/new", "/workspace/own")
    assert "GREETING=a=b c\n" in box.exec("--", "env").text
    assert [box.exec("--", "id", flag).text for flag in ("-u", "-g")] == ["4321\n", "4322\n"]
    assert "Seccomp:\t2" in box.exec("--user", "4321", "--", "cat", "/proc/self/status").text
    assert sandglass("run", "--image", digest, "--", "pwd").text == "/app\n"
    assert passes_its_test(sandglass, "layered")


def test_a_source_that_is_corrupt_or_foreign_is_refused_and_leaves_the_store_as_it_was(sandglass, store, tmp_path):
    before = contents(store)

    def refusal(source):
        return sandglass("image", "import", source, code=125).err

    flipped = max((hello(tmp_path / "flipped") / "blobs/sha256").iterdir(), key=lambda blob: blob.stat().st_size)
    flipped.write_bytes(flipped.read_bytes()[:-9] + b"corrupted")
    assert "cannot fetch" in refusal(tmp_path / "flipped")

    archive = docker_archive(oci_layout(tmp_path / "saved", [layer(entry("file", b"intact"))]), tmp_path / "saved.tar")
    archive.write_bytes(archive.read_bytes().replace(b"intact", b"broken"))
    assert "igest" in refusal(archive)

    cut = oci_layout(tmp_path / "cut", [layer(entry("file", bytes(100_000)))[:5000]])
    assert "while applying layer 1 of 1" in refusal(cut)
    assert "is for linux/arm64" in refusal(hello(tmp_path / "arm", architecture="arm64"))
    assert "is not an OCI layout" in refusal(BUILD / "sandglass")
    assert "does not exist" in refusal(tmp_path / "gone")
    subprocess.run(["qemu-img", "create", "-q", "-f", "qcow2", "-F", "raw", "-b", archive, tmp_path / "overlay"],
                   check=True)
    assert "depends on another file" in refusal(tmp_path / "overlay")
    assert contents(store) == before


def test_a_run_file_cannot_make_the_host_pull(sandglass):
    refusal = sandglass.run(image="docker://127.0.0.1:1/app", steps=["true"], code=125).err
    assert "run `sandglass image import docker://127.0.0.1:1/app`" in refusal


@pytest.mark.full
def test_an_image_in_a_registry_is_imported_once(sandglass, registry, tmp_path):
    reference = registry.push(hello(tmp_path / "layout"), "team/hello:1")
    first = sandglass("run", "--image", reference, "--", "id", "-u")
    assert first.text == "1500\n" and "importing" in first.err
    registry.close()
    assert sandglass("run", "--image", reference, "--", "pwd").text == "/workspace\n"
    assert "cannot fetch" in sandglass("run", "--image", reference + "0", "--", "pwd", code=125).err


@pytest.mark.full
def test_an_archive_is_imported_and_its_named_user_is_agent(sandglass, tmp_path):
    users = layer(*busybox(), entry("etc/passwd", b"root:x:0:0::/root:/bin/sh\napp:x:1001:50::/srv:/bin/sh\n"),
                  entry("etc/group", b"root:x:0:\nsudo:x:27:app\nstaff:x:50:\nvideo:x:44:app\n"),
                  folder("srv", uid=1001))
    layout = oci_layout(tmp_path / "layout", [users], User="app")
    sandglass("image", "import", docker_archive(layout, tmp_path / "app.tar"))
    steps = ["echo $HOME $(id -u) $(id -G) $(cat made); echo more >>made",
             {"run": "grep Seccomp: /proc/self/status", "user": "app"}]
    outcome = sandglass.run(image="app", setup=["id -u >made"], steps=steps)
    assert outcome.text == "/srv 1001 50 27 44 1002\nSeccomp:\t2\n"

    unknown = oci_layout(tmp_path / "unknown", [users], User="nobody")
    assert 'its USER names "nobody"' in sandglass("image", "import", unknown, code=125).err
