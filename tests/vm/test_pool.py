"""Spare VMs: each is used once, is as fresh as any other, and ends when it is not wanted."""

import signal
import time
from contextlib import suppress
from pathlib import Path

import pytest

from support import leftovers
from support.harness import SECRET, eventually
from support.processes import Process

IDENTITY = "hostname; cat /etc/machine-id /proc/sys/kernel/random/boot_id; head -c16 /dev/urandom | base64"


def keepers():
    return {pid for pid, name in leftovers.descendants().items() if name.startswith("sandglass-keep")}


def qemus():
    return {pid for pid, name in leftovers.descendants().items() if name.startswith("qemu")}


def is_spare(pid):
    with suppress(OSError):
        return b"spare" in Path(f"/proc/{pid}/cmdline").read_bytes()


def await_spares(sandglass, count):
    eventually(lambda: f"sandglass_pool_vms {count}\n" in sandglass.api("GET", "/metrics").body.decode(), 300)
    return keepers()


@pytest.fixture
def pooled(sandglass):
    sandglass.configure(pool={"size": 1}, default_class="tiny")
    sandglass.run(steps=["true"])
    return sandglass


def test_a_spare_becomes_a_sandbox_like_any_other(pooled):
    identities = []
    for _ in range(2):
        spares = await_spares(pooled, 1)
        box = pooled.create("--image", "test", "--secret", "S")
        assert box.show()["keeper_pid"] in spares
        assert box.sh("echo $S; ls /tmp /workspace; pgrep -c python3; :").text == "***\n/tmp:\n\n/workspace:\n0\n"
        assert abs(float(box.sh("date +%s.%N").text) - time.time()) < 30
        identities += box.sh(f"touch /tmp/used; {IDENTITY}").text.split()
        assert box.id in identities
        pooled("pause", box.id)
        assert box.sh("ls /tmp").text == "used\n"
        assert SECRET.encode() not in box.logs()
        box.remove()
    assert len(set(identities)) == 8


def test_a_spare_that_is_still_warming_up_takes_a_run_with_its_source(pooled):
    (pooled.project / "given").write_text("here\n")

    def a_spare_took_it(delay):
        spare = Process(max(eventually(lambda: set(filter(is_spare, keepers())), 300)))
        time.sleep(delay)
        assert pooled.run(source=".", steps=["cat given"]).text == "here\n"
        return spare.ends_within(5)

    for delay in 0, 0.15, 0.4:
        eventually(lambda: a_spare_took_it(delay), 300)


def test_a_spare_serves_only_its_own_class_and_a_dead_one_is_passed_over(pooled):
    spare, = await_spares(pooled, 1)
    qemu, = qemus()
    pooled.configure(pool={"size": 1})
    assert pooled.create("--image", "test", "--class", "small").show()["keeper_pid"] != spare
    ending = Process(spare)
    Process(qemu).kill()
    assert ending.ends_within(60)
    assert pooled.create("--image", "test", "--class", "tiny").show()["attempts"] == 1


@pytest.mark.parametrize("cause", ["idle", "memory", "drain", "crash"])
def test_spares_leave(pooled, cause):
    await_spares(pooled, 1)
    if cause == "idle":
        pooled.configure(pool={"size": 1, "idle": "1s"})
    elif cause == "memory":
        pooled.configure(pool={"size": 1}, host={"keep_free_memory": "1000GB"})
    elif cause == "drain":
        pooled("drain", "--wait")
    else:
        Process(pooled.supervisor_pid()).kill()
    eventually(lambda: not keepers() and not qemus(), 30)


def test_the_hard_deadline_ends_a_spare_that_is_stopped_with_its_supervisor(sandglass):
    sandglass.configure(pool={"size": 1, "idle": "8s"}, default_class="tiny")
    supervisor = Process(sandglass.supervisor_pid())

    def running_spare():
        sandglass.run(steps=["true"])
        for _ in range(70):
            time.sleep(0.1)
            if spares := [pid for pid in keepers() if is_spare(pid) and qemus()]:
                return spares

    spares = eventually(running_spare, 300)
    supervisor.send(signal.SIGSTOP)
    try:
        for spare in spares:
            with suppress(ProcessLookupError):
                Process(spare).send(signal.SIGSTOP)
        eventually(lambda: not keepers() and not qemus(), 40)
    finally:
        supervisor.send(signal.SIGCONT)
