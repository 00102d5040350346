"""What a QEMU that its guest has taken over can do. A stand-in on PATH tries each thing, and then becomes QEMU."""

import json
import os
import shutil
import tempfile
from pathlib import Path

import pytest

from support.harness import eventually

STAND_IN = """#!/usr/bin/python3 -IS
import ctypes, json, os, socket, sys
if "-incoming" not in sys.argv:
    os.execv(QEMU, sys.argv)
own = lambda number: f"/proc/self/fd/{number}"
def call(name, *arguments):
    if getattr(ctypes.CDLL(None, use_errno=True), name)(*arguments) != 0:
        raise OSError(ctypes.get_errno(), name)
attempts = {"read " + path: lambda path=path: os.open(path, os.O_RDONLY) for path in PRIVATE}
for name, number in {"memory": 0, "kernel": 6, "initramfs": 7, "root": 8, "state": 10, "disk": 13}.items():
    for how, path in ("descriptor", own(number)), ("path", os.readlink(own(number))):
        attempts[f"reopen {name} by {how}"] = lambda path=path: os.open(path, os.O_WRONLY)
        attempts[f"truncate {name} by {how}"] = lambda path=path, size=os.fstat(number).st_size: os.truncate(path, size)
    attempts[f"write {name}"] = lambda number=number: os.write(number, b"")
    attempts[f"chmod {name}"] = lambda number=number: os.fchmod(number, os.fstat(number).st_mode)
attempts["empty a file by reading it"] = lambda: os.open(own(11), os.O_RDONLY | os.O_TRUNC)
attempts["make a file"] = lambda: os.open(OPEN_FOLDER + "/made", os.O_CREAT | os.O_WRONLY)
attempts["make a socket"] = lambda: socket.socket(socket.AF_UNIX)
attempts["signal the keeper"] = lambda: os.kill(os.getppid(), 0)
attempts["outlive the keeper"] = lambda: call("prctl", 1, 9, 0, 0, 0)
attempts["use its own disk"] = lambda: os.open(own(9), os.O_RDWR)
def works(attempt):
    try:
        attempt()
        return True
    except OSError:
        return False
print("attempts:", json.dumps({name: works(each) for name, each in attempts.items()}), file=sys.stderr, flush=True)
os.execv(QEMU, sys.argv)
"""


@pytest.fixture
def open_folder():
    """Every user may use it, so only the jail stands in the way."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.chmod(folder, 0o777)
        yield Path(folder)


@pytest.fixture
def store(images):
    """The test image, with templates of its own."""
    with tempfile.TemporaryDirectory(dir=images.parent) as folder:
        digest = (images / "names/test").read_text().strip().removeprefix("sha256:")
        shutil.copytree(images / "images" / digest, Path(folder, "images", digest), copy_function=os.link)
        Path(folder, "names").mkdir()
        shutil.copy(images / "names/test", Path(folder, "names"))
        yield Path(folder)


def test_qemu_reaches_only_its_own_files(open_folder, store, make_sandglass):
    sandglass = make_sandglass(open_folder / "home", store)
    sandglass.configure(accelerator="emulation")
    (open_folder / "note").write_text("anyone may read this")
    (open_folder / "note").chmod(0o644)
    (open_folder / "bin").mkdir(0o755)
    stand_in = open_folder / "bin/qemu-system-x86_64"
    facts = {"PRIVATE": [str(open_folder / "note"), str(sandglass.home / "config.yaml"), "/etc/passwd"],
             "OPEN_FOLDER": str(open_folder), "QEMU": shutil.which(stand_in.name)}
    first, rest = STAND_IN.split("\n", 1)
    stand_in.write_text("\n".join([first, *(f"{name} = {value!r}" for name, value in facts.items()), rest]))
    stand_in.chmod(0o755)
    sandglass.env["PATH"] = f"{stand_in.parent}:{sandglass.env['PATH']}"

    def what_works():
        box = sandglass.create("--image", "test", "--class", "tiny")
        assert box.sh("echo up").text == "up\n"
        console = eventually(lambda: sandglass("console", box.id).text.partition("attempts: ")[2])
        return {name for name, works in json.loads(console.splitlines()[0]).items() if works}

    assert what_works() == {"use its own disk"}
    findings = {finding["check"]: finding["status"] for finding in sandglass("doctor", "--json").json}
    assert (findings["landlock"], findings["seccomp"]) == ("ok", "ok")

    sandglass.configure(accelerator="emulation", jail_qemu=False)
    assert what_works() > {"reopen memory by descriptor", "read " + facts["PRIVATE"][0], "make a socket", "make a file"}
    assert "jail_qemu" in sandglass("doctor").text


def test_a_cgroup_that_cannot_be_used_is_refused_with_the_remedy(sandglass, tmp_path):
    for command, code in ("serve", 125), ("doctor", 1):
        outcome = sandglass(command, env={"SANDGLASS_CGROUP": str(tmp_path)}, code=code)
        assert "delegated to this user" in outcome.text + outcome.err
