"""A workload that uses up memory, disk, processes or CPU does not take the agent with it."""

import pytest

from support.harness import ending
from support.processes import Process

# All start to grow at once, and the first death ends the rest.
CROWD = """
pipe $start, $go;
for (1..300) { next if fork; close $go; <$start>; $hoard = "x"; $hoard x= 2e6; sleep 1000 }
close $go; wait; $SIG{TERM} = "IGNORE"; kill TERM, 0; 1 while wait > 0;
"""


@pytest.mark.full
def test_many_small_processes_that_use_up_memory_are_killed_and_the_agent_lives(tiny_box):
    outcome = tiny_box.exec("--json", "--timeout", "4m", "--", "perl", "-e", CROWD, code=None)
    assert outcome.json["result"]["out_of_memory"] and "memory" in outcome.err
    assert tiny_box.sh("echo alive").text == "alive\n"


def test_one_process_that_uses_up_memory_ends_for_that_reason(tiny_box):
    outcome = tiny_box.exec("--json", "--", "dd", "if=/dev/zero", "of=/dev/null", "bs=400M", "count=1", code=137)
    assert outcome.json["result"]["reason"] == "out_of_memory" and "ran out of memory" in outcome.err
    killed = tiny_box.result("kill -9 $$")
    assert (killed["reason"], killed["signal"], killed["out_of_memory"]) == ("signalled", 9, False)


@pytest.mark.parametrize("user", ["agent", "root"])
@pytest.mark.parametrize("fill", ["fallocate -l 2G fill; cat /dev/zero >>fill",
                                  pytest.param("cat /dev/zero >fill", marks=pytest.mark.full)], ids=["most", "all"])
def test_a_full_disk_is_reported_and_the_bundle_still_streams_out(sandglass, tmp_path, user, fill):
    outcome = sandglass.run("--class", "tiny", "--user", user, "--out", tmp_path / "out", bundle=["result"],
                            steps=[f"echo kept >result; set +e; {fill}; echo here"])
    assert outcome.text == "here\n" and "the disk is full" in outcome.err
    assert sandglass.latest().show()["steps"][0]["result"]["disk_full"]
    assert (tmp_path / "out/result").read_text() == "kept\n"


def test_a_file_written_to_a_full_disk_fails_with_the_cause_and_keeps_the_old_one(tiny_box):
    tiny_box.sh("echo old >file; fallocate -l 2G fill; cat /dev/zero >>fill", code=1)
    reply = tiny_box.api("PUT", "/files", b"x" * 200_000, path="file")
    assert (reply.status, reply.json["code"], reply.json["errno"]) == (507, "DISK_FULL", "ENOSPC")
    assert tiny_box.fs("read", "file").text == "old\n"


@pytest.mark.parametrize("leases", [1.5, pytest.param(5, marks=pytest.mark.full)])
@pytest.mark.parametrize("load", ["exec 2>&-; bomb() { bomb | bomb & }; bomb; sleep 1000; while :; do :; done",
                                  "for n in {1..200}; do while :; do :; done & done; wait"], ids=["bomb", "loops"])
def test_a_busy_guest_keeps_its_lease_and_can_be_cancelled(sandglass, load, leases):
    sandglass.configure(time={"heartbeat": "200ms", "lease": "5s"})
    box = sandglass.create("--image", "test", "--class", "tiny")
    qemu = Process(box.show()["qemu_pid"])
    box.job("load", load)
    assert not qemu.ends_within(5 * leases), box.show()["message"]
    sandglass("kill", box.id, "load")
    assert box.receipt("load")["result"]["reason"] in ("cancelled", "out_of_memory")
    assert box.sh("echo alive").text == "alive\n"
    assert ending(box.remove()) == ("released", "none")


def test_killing_every_process_leaves_the_agent(box):
    box.sh("kill -9 -1; kill -9 1; kill -STOP 1; kill -SEGV 1", user="root")
    assert box.sh("echo alive").text == "alive\n"


def test_agent_stopping_all_its_processes_wedges_nothing(box):
    box.job("freezer", "while :; do kill -STOP -1; done 2>&-")
    for _ in range(5):
        assert box.result("sleep 1000", "--timeout", "100ms")["reason"] == "timeout"
    box.sandglass("kill", box.id, "freezer")
    box.receipt("freezer")
    assert box.sh("echo alive").text == "alive\n"
