"""Sandboxes that descend from one template share nothing."""

import os
import subprocess
import time

import pytest

from support import leftovers
from support.harness import ending, eventually

IDENTITY = "head -c16 /dev/urandom | base64; hostname; cat /etc/machine-id /proc/sys/kernel/random/{boot_id,uuid}"


def test_eight_sandboxes_have_eight_random_streams_and_identities(sandglass):
    answers = [sandglass("run", "--", "bash", "-c", IDENTITY).text.split() for _ in range(8)]
    assert [len(set(column)) for column in zip(*answers)] == [8] * 5


def test_nothing_of_one_sandbox_is_left_in_the_next(sandglass):
    places = "/marker /workspace/marker /run/marker /dev/shm/marker"
    sandglass("run", "--user", "root", "--", "sh", "-c", f"touch {places}; sync")
    assert sandglass("run", "--user", "root", "--", "sh", "-c", f"ls {places}", code=2).text == ""


def test_a_sandbox_does_not_change_its_template(sandglass):
    sandglass("run", "--", "true")
    before = {path: path.stat().st_mtime_ns for path in sandglass.images.glob("templates/*/*")}
    sandglass("run", "--", "sh", "-c", "head -c 20M /dev/urandom | tee file >/dev/shm/file; sync")
    assert before and before == {path: path.stat().st_mtime_ns for path in before}


def test_an_ended_sandbox_is_never_used_again(box):
    assert ending(box.remove()) == ("released", "none")
    assert "has ended (released)" in box.sh("true", code=125).err
    assert box.api("GET", "/files", path="/etc/passwd").json["code"] == "SANDBOX_ENDED"


def test_the_clock_and_the_name_are_right_at_once_after_a_restore(sandglass):
    sandglass("run", "--", "true")
    before = time.time()
    box = sandglass.create()
    now, name = box.sh("date +%s.%N; hostname").text.split()
    assert before - 1 < float(now) < time.time() + 1
    assert name == box.id


def test_the_guest_has_the_size_of_its_class(box):
    cores, memory, disk = map(int, box.sh("nproc; free -b | awk '/Mem/ {print $2}'; df -B1 --output=size / | tail -1")
                              .text.split())
    assert cores == 2 and 0.9 < memory / (4 << 30) <= 1 and 0.9 < disk / (30 << 30) <= 1


@pytest.mark.parametrize("boots", [1, pytest.param(20, marks=pytest.mark.full)])
def test_cold_boots_succeed_with_two_cores_busy(sandglass, boots):
    sandglass.configure(templates=False)
    load = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in range(2)]
    try:
        for _ in range(boots):
            assert sandglass("run", "--json", "--", "true").json["attempts"] == 1
    finally:
        for process in load:
            process.kill()
            process.wait()


def test_a_keeper_reaps_its_qemu(box):
    record = box.show()
    box.remove()
    eventually(lambda: not leftovers.is_alive(record["keeper_pid"]))
    assert not os.path.exists(f"/proc/{record['qemu_pid']}")
