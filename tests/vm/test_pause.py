"""Pausing, resuming and resizing."""

import time

from support import leftovers
from support.harness import ending, eventually, gate
from support.team import kill_supervisor

QUICK = {"heartbeat": "100ms", "lease": "8s"}


def test_a_counter_survives_a_pause_a_restart_of_the_supervisor_and_a_resume(box):
    sandglass = box.sandglass
    box.job("count", "i=0; until [ -e /tmp/stop ]; do echo $((++i)); done; echo $S")
    box.job("done", "exit 3")
    box.receipt("done")
    machine = box.sh("cat /etc/machine-id; (until [ -e /tmp/stop ]; do sleep .1; done; echo late) &").text
    paused = sandglass("pause", box.id, "--json").json
    assert paused["state"] == "paused" and "qemu_pid" not in paused
    assert "paused already" in sandglass("pause", box.id, code=125).err
    kill_supervisor(sandglass)
    eventually(lambda: not leftovers.descendants())

    assert box.receipt("done")["result"]["exit_code"] == 3 and box.show()["state"] == "paused"
    assert abs(int(box.sh("date +%s").text) - time.time()) < 5
    assert box.sh("cat /etc/machine-id").text == machine
    assert "used once" in box.job("done", "true", code=125).err
    box.open_gate("stop")
    assert box.receipt("count")["result"]["exit_code"] == 0
    *numbers, last = box.logs("--step", "count").split()
    assert (list(map(int, numbers)), last) == (list(range(1, len(numbers) + 1)), b"***")
    box.await_log("late")


def test_a_paused_sandbox_takes_no_slot_and_no_time(sandglass):
    sandglass.configure(policy={"concurrent": 1})
    box = sandglass.create("--image", "test", "--timeout", "10m")
    paused = sandglass("pause", box.id, "--json").json
    other = sandglass.create("--image", "test", "--no-queue")
    other.sh("sleep 2")
    waiting = box.start("echo back")
    eventually(lambda: box.show()["state"] == "queued")
    assert box.show()["metered"] == paused["metered"]
    other.remove()
    assert waiting.stdout.read() == b"back\n"
    assert box.show()["time_used"] == paused["time_used"] > 0
    sandglass("pause", box.id)
    assert sandglass("resume", box.id, "--timeout", "5m", "--json").json["time_limit"] == 300
    total = box.remove()["metered"]["seconds"] + other.show()["metered"]["seconds"]
    assert sum(row["seconds"] for row in sandglass("usage", "--json").json["usage"]) == total


def test_removing_a_paused_sandbox_keeps_its_bundle_and_nothing_of_its_vm(sandglass):
    box = sandglass.create("--image", "test", "--bundle", "result")
    box.sh("echo kept >result")
    sandglass("pause", box.id)
    assert ending(box.remove()) == ("released", "none")
    assert [file["path"] for file in box.manifest()["files"]] == ["result"]
    assert not list(sandglass.home.rglob("disk-*")) and not list(sandglass.home.rglob("pages"))
    assert not list(sandglass.images.glob(f"pins/{box.id}*"))


def test_an_attached_command_is_told_of_the_pause_and_goes_on_afterwards(box):
    client = box.start(f"echo begun; {gate('go')}; exit 4", "--name", "long")
    assert client.stdout.readline() == b"begun\n"
    box.sandglass("pause", box.id)
    assert client.wait() == 125 and b"was paused" in client.stderr.read()
    box.open_gate("go")
    assert box.receipt("long")["result"]["exit_code"] == 4


def test_memory_that_does_not_fit_boots_the_disk_and_says_so(box):
    sandglass = box.sandglass
    box.sh("echo kept >file")
    box.job("sleeper", "sleep 1000")
    sandglass("pause", box.id)
    sandglass.configure(templates=False)
    assert "the disk was booted" in sandglass("resume", box.id).err
    assert box.sh("cat file; echo $S").text == "kept\n***\n"
    assert box.receipt("sleeper")["result"]["reason"] == "lost"


def test_a_sandbox_that_cannot_resume_stays_paused(box):
    sandglass = box.sandglass
    box.sh("echo kept >file")
    sandglass("pause", box.id)
    sandglass.configure(policy={"monthly_hours": 0})
    assert "hours are used up" in box.sh("true", code=125).err
    sandglass.configure()
    pages, = sandglass.home.rglob("pages")
    pages.unlink()
    pages.write_bytes(b"damaged")
    pages.chmod(0o444)
    assert "--disk-only" in eventually(lambda: "hours" not in (err := box.sh("true", code=125).err) and err)
    assert box.show()["state"] == "paused"
    sandglass("resume", box.id, "--disk-only")
    assert box.sh("cat file").text == "kept\n"


def test_an_idle_sandbox_pauses_but_not_while_a_command_runs(sandglass):
    sandglass.configure(time=QUICK)
    box = sandglass.create("--image", "test", "--idle-after", "2s")
    box.job("busy", "sleep 4")
    eventually(lambda: box.show()["state"] == "paused")
    assert box.api("GET", "/commands/busy").json["state"] == "ended"
    assert box.sh("echo back").text == "back\n"


def test_it_pauses_soon_after_its_last_client_leaves(sandglass):
    sandglass.configure(time={**QUICK, "leave": "1s"})
    box = sandglass.create("--image", "test", "--idle-pause")
    client = box.stream("GET", "/logs", follow="true", hold="true")
    box.sh("sleep 3")
    assert box.show()["state"] == "running"
    client.close()
    eventually(lambda: box.show()["state"] == "paused")


def test_a_run_is_not_paused(sandglass):
    run = sandglass.run_detached(steps=["sleep 1000"])
    assert "a run is never paused" in sandglass("pause", run.id, code=125).err


def test_a_resize_keeps_the_disk_and_the_image(tiny_box):
    box, sandglass = tiny_box, tiny_box.sandglass
    box.sh("echo kept >file")
    before = box.show()
    after = sandglass("resize", box.id, "small", "--json").json
    assert (after["class"], after["image_digest"]) == ("small", before["image_digest"])
    facts = "cat file; free -g | awk 'NR==2{print $2}'; df -BG --output=size / | tail -1"
    text, memory, disk = box.sh(facts).text.split()
    assert text == "kept" and int(memory) >= 3 and int(disk[:-1]) >= 28
    assert "is unknown" in sandglass("resize", box.id, "vast", code=125).err
    assert box.sh("echo $S").text == "***\n"
