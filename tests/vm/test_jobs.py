"""Detached commands and their receipts."""

from support.harness import gate
from support.processes import Process


def test_a_job_survives_the_supervisor_and_wait_blocks_on_it(sandglass, box):
    assert box.job("train", f"echo begun; {gate('go')}; echo finished; exit 6").text == "train\n"
    waiting = sandglass.start("wait", box.id, "train")
    Process(sandglass.supervisor_pid()).kill()
    box.await_log("begun")
    assert waiting.poll() is None
    box.open_gate("go")
    assert waiting.wait(60) == 6
    assert box.logs("--step", "train") == b"begun\nfinished\n"


def test_a_name_is_used_once(box):
    box.job("once", "echo ran >>count")
    box.receipt("once")
    assert "used once" in box.job("once", "echo ran >>count", code=125).err
    assert box.fs("read", "count").text == "ran\n"


def test_a_receipt_and_its_log_outlive_the_vm(sandglass, box):
    box.job("done", "echo output; exit 3")
    box.job("unfinished", "sleep 1000")
    before = box.receipt("done")
    box.remove()
    sandglass("shutdown")
    assert box.receipt("done") == before
    assert (before["state"], before["result"]["exit_code"]) == ("ended", 3)
    assert before["started_at"] <= before["ended_at"]
    assert box.logs("--step", "done") == b"output\n"
    assert box.receipt("unfinished")["result"]["reason"] == "cancelled"


def test_a_job_whose_keeper_is_killed_is_lost(box):
    box.job("long", "sleep 1000")
    Process(box.show()["keeper_pid"]).kill()
    assert box.receipt("long")["result"]["reason"] == "lost"


def test_a_job_that_cannot_start_says_so_at_once(box):
    assert "no such program" in box.exec("--detach", "--", "missing", code=127).err


def test_an_unknown_job_is_named(sandglass, box):
    for words in ["wait", box.id, "nobody"], ["kill", box.id, "nobody"], ["logs", box.id, "--step", "nobody"]:
        assert '"nobody"' in sandglass(*words, code=125).err


def test_an_attached_command_goes_on_when_its_client_is_killed(box):
    cli = box.start(f"echo ready; {gate('go')}; echo later", "--name", "orphan")
    assert cli.stdout.readline() == b"ready\n"
    cli.kill()
    box.open_gate("go")
    assert box.receipt("orphan")["result"]["exit_code"] == 0
    assert box.logs() == b"ready\nlater\n"
