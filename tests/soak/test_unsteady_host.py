"""A full state disk and a wall clock that jumps, one case at a time."""

import shutil
import time

from support.harness import ending, eventually, gate
from support.processes import Process
from support.team import kill_supervisor, submit

HOUR = 3600


def test_a_full_host_disk_is_the_hosts_fault_and_new_runs_wait_for_room(sandglass, host):
    host.configure(time={"heartbeat": "200ms"})
    box = sandglass.create()
    qemu = Process(box.show()["qemu_pid"])
    box.sh("head -c 1G /dev/zero >fill; sync", code=125)
    record = box.wait()
    assert ending(record) == ("host_fault", "platform") and "No space left" in record["message"]
    assert qemu.ends_within(60)
    eventually(lambda: shutil.disk_usage(sandglass.home).used < 8 << 20, what="its disk is freed")

    host.fill_disk()
    with open(sandglass.home / "filler", "ab") as filler:
        filler.truncate(filler.tell() - (4 << 20))
    run = submit(sandglass, "true")
    assert "host.keep_free_disk" in run.show()["waiting"]
    host.free_disk()
    assert run.wait()["reason"] == "succeeded"


def test_an_ending_on_a_full_disk_outlasts_the_supervisor(sandglass, host):
    box = sandglass.create()
    host.fill_disk()
    told = box.remove()
    host.fill_disk()
    kill_supervisor(sandglass)
    host.free_disk()
    assert ending(box.wait()) == ending(told)


def test_a_sandbox_resumed_after_hours_has_the_right_time_and_is_not_past_its_limit(sandglass, host):
    box = sandglass.create("--timeout", "30m")
    sandglass("pause", box.id)
    host.shift_clock(5 * HOUR)
    sandglass("resume", box.id)
    before = int(time.time())
    assert before - 15 <= int(box.sh("date +%s").text) - 5 * HOUR <= time.time() + 1
    assert box.show()["state"] == "running"


def test_jumps_of_the_wall_clock_end_no_run_and_meter_no_time(sandglass, host):
    host.configure(time={"heartbeat": "200ms"})
    for shift in 5 * HOUR, -5 * HOUR:
        started = time.monotonic()
        run = submit(sandglass, f"echo ready; {gate(shift)}; sleep .5", "--timeout", "30m")
        run.await_log("ready")
        host.shift_clock(shift)
        run.open_gate(shift)
        record = run.wait()
        assert record["reason"] == "succeeded"
        assert 0.5 <= record["metered"]["seconds"] <= time.monotonic() - started + 1
