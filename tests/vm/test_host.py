"""The supervisor, the keeper and QEMU as processes of the host."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support import leftovers
from support.harness import ending, eventually, gate
from support.processes import Process, parse_status

COUNT = f"seq 20; {gate('go')}; for n in $(seq 21 60); do echo $n; sleep .02; done"


@pytest.mark.parametrize("command", ["run", "exec"])
def test_killing_the_supervisor_while_a_guest_counts_loses_and_repeats_nothing(sandglass, command):
    cli = sandglass.start("run", "--", "bash", "-c", COUNT) if command == "run" else sandglass.create().start(COUNT)
    lines = [cli.stdout.readline() for _ in range(20)]
    Process(sandglass.supervisor_pid()).kill()
    box = sandglass.latest()
    supervisor = Process(sandglass.supervisor_pid())
    box.open_gate("go")
    lines += [cli.stdout.readline() for _ in range(5)]
    supervisor.kill()
    lines += cli.stdout.readlines()
    assert cli.wait() == 0, cli.stderr.read()
    assert list(map(int, lines)) == list(map(int, box.logs().split())) == list(range(1, 61))


def test_shutdown_leaves_sandboxes_running(sandglass, box):
    box.sh("echo kept >file")
    supervisor = Process(sandglass.supervisor_pid())
    sandglass("shutdown")
    assert supervisor.ends_within(30)
    assert box.sh("cat file; echo $S").text == "kept\n***\n"


def test_a_run_ends_and_is_recorded_with_no_supervisor(sandglass):
    run = sandglass.run_detached(steps=["echo ready; sleep 2", "echo done >result"], bundle=["result"])
    run.await_log("ready")
    sandglass("shutdown")
    eventually(lambda: not leftovers.descendants())
    assert run.wait()["reason"] == "succeeded"
    assert [file["path"] for file in run.manifest()["files"]] == ["result"]


def test_many_clients_racing_start_one_supervisor(sandglass):
    for _ in range(3):
        clients = [sandglass.start("ls", "--json") for _ in range(16)]
        assert [client.communicate(timeout=60) for client in clients] == [(b"[]\n", b"")] * 16
        eventually(lambda: list(leftovers.descendants()) == [sandglass.supervisor_pid()])
        Process(sandglass.supervisor_pid()).kill()


def test_an_idle_supervisor_exits(sandglass):
    sandglass.configure(idle_exit="200ms")
    sandglass("ls")
    eventually(lambda: not leftovers.descendants())


def test_a_create_request_sent_twice_makes_one_sandbox(sandglass):
    sandglass("ls")
    first, second = (sandglass.api("POST", "/v1/sandboxes", {"request_id": "once"}).json["id"] for _ in range(2))
    assert sandglass("ls", "-q").text.split() == [first] == [second]


def test_the_keeper_and_qemu_run_without_root_or_capabilities_under_seccomp(box):
    record = box.show()
    for pid in record["keeper_pid"], record["qemu_pid"]:
        for thread in Path(f"/proc/{pid}/task").iterdir():
            status = parse_status((thread / "status").read_text())
            assert "0" not in (status["Uid"] + " " + status["Gid"]).split()
            assert {int(status[name], 16) for name in ("CapPrm", "CapEff", "CapAmb")} == {0}
            assert (status["NoNewPrivs"], status["Seccomp"]) == ("1", "2")


def test_the_state_folder_and_its_socket_are_private(sandglass, box):
    def is_shut(path):
        return path.stat().st_mode & 0o077 == 0 or (path != sandglass.home and is_shut(path.parent))

    assert {path.name for path in sandglass.home.rglob("*") if not is_shut(path)} <= {"config.yaml", "start.lock"}


def test_a_process_that_has_a_stored_pid_is_untouched(sandglass, box):
    keeper = Process(box.show()["keeper_pid"])
    sandglass("shutdown")
    keeper.kill()
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        [status] = sandglass.home.rglob("status.json")
        pids = {"keeper_pid": bystander.pid, "qemu_pid": bystander.pid}
        status.write_text(json.dumps({**json.loads(status.read_text()), **pids}))
        assert box.remove()["state"] == "ended"
    assert bystander.returncode == 0


def test_a_long_home_with_spaces_and_commas_works(make_sandglass, tmp_path):
    home = Path(f"{tmp_path}/a home, file=odd,, ".ljust(200, "x"))
    sandglass = make_sandglass(home)
    sandglass.run("--out", home / "out", source=".", steps=["cp run.yaml copy"], bundle=["copy"])
    assert (home / "out/copy").read_text() == (sandglass.project / "run.yaml").read_text()


def test_an_image_of_zeroes_is_tried_twice_and_both_consoles_are_kept(make_sandglass, images, tmp_path):
    store = tmp_path / "images, zeroed"
    folder = "images/" + (images / "names/base").read_text().strip().removeprefix("sha256:")
    shutil.copytree(images / "names", store / "names")
    shutil.copytree(images / folder, store / folder, ignore=shutil.ignore_patterns("root"))
    with open(store / folder / "root", "wb") as root:
        root.truncate((images / folder / "root").stat().st_size)
    sandglass = make_sandglass(tmp_path / "home", store)
    sandglass.configure(accelerator="emulation")
    assert "sandglass console" in sandglass("run", "--", "true", code=125).err
    run = sandglass.latest()
    record = run.show()
    assert (*ending(record), record["attempts"]) == ("boot_failed", "platform", 2)
    assert sandglass("console", run.id).text.count("cannot mount the root disk") == 2
    assert [path for path in store.glob("templates/*") if path.is_dir()] == []


def test_doctor_passes_a_working_host(sandglass):
    sandglass.configure(accelerator="emulation")
    findings = {finding["check"]: finding["status"] for finding in sandglass("doctor", "--json").json}
    assert "problem" not in findings.values()
    assert (findings["programs"], findings["base image"], findings["accelerator"]) == ("ok", "ok", "warning")


def test_doctor_gives_the_remedy_for_each_problem(sandglass, tmp_path):
    (sandglass.home / "config.yaml").write_text("templtes: false\n")
    broken = {"PATH": str(tmp_path), "SANDGLASS_IMAGES": os.devnull + "/images"}
    report = sandglass("doctor", env=broken, code=1).text
    for remedy in "install the package qemu-system-x86", 'did you mean "templates"', "set SANDGLASS_IMAGES":
        assert remedy in report
