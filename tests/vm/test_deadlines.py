"""Time limits, the lease and the hard deadline."""

import signal
import time
from contextlib import ExitStack
from datetime import datetime

import pytest

from support.harness import ending, eventually
from support.processes import Process

# For a busy host to get round to a process that is due to die. Nothing but the deadline would end it this soon.
SLACK = 15


def moment(record, name):
    return datetime.fromisoformat(record[name].replace("Z", "+00:00")).timestamp()


def test_at_the_time_limit_the_step_is_stopped_and_the_bundle_collected(sandglass, tmp_path):
    sandglass.run("--out", tmp_path / "out", timeout="4s", steps=["echo half >result; sleep 1000", "true"],
                  bundle=["result"], code=124)
    record = sandglass.latest().show()
    assert ending(record) == ("time_limit", "limit")
    assert (record["steps"][0]["result"]["reason"], record["steps"][1]["state"]) == ("timeout", "skipped")
    assert (tmp_path / "out/result").read_text() == "half\n"


@pytest.mark.parametrize("limit", [12, pytest.param(60, marks=pytest.mark.full)])
def test_no_step_starts_during_the_wind_down(sandglass, limit):
    record = sandglass.run("--json", timeout=f"{limit}s", steps=["sleep .2"] * 1000, code=124).json
    started = [moment(step, "started_at") for step in record["steps"] if step["state"] == "ended"]
    assert ending(record) == ("time_limit", "limit")
    assert max(started) < moment(record, "ends_at") - limit / 24


def test_a_step_has_a_time_limit_of_its_own(sandglass):
    sandglass.run(steps=[{"run": "sleep 1000", "timeout": "200ms"}], code=124)
    assert ending(sandglass.latest().show()) == ("failed", "limit")


def test_qemu_is_gone_by_the_hard_deadline_whatever_is_killed_or_stopped(make_sandglass, tmp_path):
    groups = [["cli"], ["supervisor"], ["keeper"], ["cli", "supervisor", "keeper"]]
    cases = [(number, group) for number in (signal.SIGKILL, signal.SIGSTOP) for group in groups]
    # A guest that runs also powers itself off. One that is stopped leaves it all to the host's kernel.
    cases.append((signal.SIGSTOP, ["cli", "supervisor", "keeper", "qemu"]))
    runs = []
    with ExitStack() as afterwards:
        for index, (number, group) in enumerate(cases):
            sandglass = make_sandglass(tmp_path / str(index))
            cli = sandglass.start("run", "--timeout", "10s", "--", "sh", "-c", "echo ready; sleep 1000")
            assert cli.stdout.readline() == b"ready\n"
            record = sandglass.latest().show()
            processes = {"cli": Process(cli.pid), "supervisor": Process(sandglass.supervisor_pid()),
                         "keeper": Process(record["keeper_pid"]), "qemu": Process(record["qemu_pid"])}
            for name in group:
                processes[name].send(number)
                afterwards.callback(processes[name].send, signal.SIGCONT)
            runs.append((sandglass, processes["qemu"], moment(record, "deadline_at")))
        for case, (_, qemu, deadline) in zip(cases, runs):
            assert qemu.ends_within(deadline + SLACK - time.time()), case
    for case, (sandglass, _, _) in zip(cases, runs):
        assert sandglass.latest().wait()["reason"] in ("time_limit", "cancelled", "vm_lost"), case


@pytest.mark.parametrize("victim", ["keeper_pid", "qemu_pid"])
def test_a_vm_that_vanishes_is_the_platforms_fault_and_is_not_retried(sandglass, victim):
    cli = sandglass.start("run", "--", "sh", "-c", "echo ready; sleep 1000")
    assert cli.stdout.readline() == b"ready\n"
    run = sandglass.latest()
    Process(run.show()[victim]).kill()
    assert cli.wait(60) == 125
    record = run.show()
    assert (*ending(record), record["attempts"]) == ("vm_lost", "platform", 1)
    assert record["steps"][0]["result"]["reason"] == "lost"


def test_stopping_qemu_for_a_lease_ends_the_sandbox(sandglass):
    sandglass.configure(time={"heartbeat": "200ms", "lease": "3s"})
    box = sandglass.create()
    Process(box.show()["qemu_pid"]).send(signal.SIGSTOP)
    assert ending(box.wait()) == ("lease_lost", "platform")


def test_a_stalled_host_does_not_cost_the_guest_its_lease(sandglass):
    sandglass.configure(time={"heartbeat": "200ms", "lease": "3s"})
    box = sandglass.create()
    record = box.show()
    keeper, qemu = Process(record["keeper_pid"]), Process(record["qemu_pid"])
    for process in keeper, qemu:
        process.send(signal.SIGSTOP)
    assert not keeper.ends_within(4)
    for process in keeper, qemu:
        process.send(signal.SIGCONT)
    assert box.sh("sleep .5; echo alive").text == "alive\n"


def test_a_sandbox_whose_keeper_is_stopped_can_be_removed(box):
    record = box.show()
    qemu = Process(record["qemu_pid"])
    Process(record["keeper_pid"]).send(signal.SIGSTOP)
    assert box.remove()["reason"] == "released"
    assert qemu.ends_within(SLACK)


def test_root_setting_the_date_moves_no_deadline(box):
    before = box.show()
    assert box.sh("date -s '+1 year' >/dev/null; sleep .3; echo alive", user="root").text == "alive\n"
    box.sh("date -s '-10 years'; sleep 1000", "--timeout", "1s", user="root", code=124)
    after = box.show()
    assert (after["state"], after["deadline_at"]) == ("running", before["deadline_at"])


def test_extend_moves_the_limit_and_the_hard_deadline(sandglass):
    box = sandglass.create("--timeout", "4s")
    before = box.show()
    after = sandglass("extend", box.id, "1h", "--json").json
    assert moment(after, "ends_at") == pytest.approx(moment(before, "ends_at") + 3600, abs=0.01)
    assert moment(after, "deadline_at") == pytest.approx(moment(after, "ends_at") + 600, abs=0.01)
    eventually(lambda: time.time() > moment(before, "deadline_at") + 1)
    box.sh("true")


def test_extend_stays_within_the_plans_cap(sandglass):
    sandglass.configure(plan="free")
    box = sandglass.create("--timeout", "30m")
    assert "longest_run" in sandglass("extend", box.id, "1801s", code=125).err
    assert sandglass("extend", box.id, "30m", "--json").json["time_limit"] == 3600
