"""Input and output arrive whole, once and in bounded memory, whatever the client does."""

import hashlib
import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.harness import FRAMES, RESULT, STDERR, STDOUT, eventually, frames, gate
from support.processes import MB, FlatMemory


def collect(response):
    """Standard output, standard error, and the record that must come last."""
    *output, (kind, record) = frames(response)
    assert kind == RESULT, record
    out, err = (b"".join(payload for kind, payload in output if kind == wanted) for wanted in (STDOUT, STDERR))
    return out, err, json.loads(record)


def await_stall(box, name):
    """Waits until the command has written something and then gets no further."""
    sizes = [0]

    def has_stalled():
        box.sh("true")
        sizes.append(box.api("GET", f"/commands/{name}").json.get("output_size", 0))
        return sizes[-1] > 0 and sizes[-3:] == [sizes[-1]] * 3

    eventually(has_stalled)
    return sizes[-1]


@pytest.mark.parametrize("rounds", [2, pytest.param(25, marks=pytest.mark.full)])
def test_the_exit_follows_the_last_byte_with_twenty_at_once(box, rounds):
    def run(_):
        request = {"script": "seq 200000; echo END >&2; exit 7", "timeout": "5m"}
        out, err, record = collect(box.stream("POST", "/commands", request, FRAMES))
        return len(out), out[-7:], err, record["result"]["exit_code"]

    with ThreadPoolExecutor(20) as pool:
        assert set(pool.map(run, range(20 * rounds))) == {(1_288_895, b"200000\n", b"END\n", 7)}


def test_no_input_is_empty_input(box):
    assert box.exec("--", "wc", "-c", input=b"not passed on").text == "0\n"
    assert box.exec("-i", "--", "wc", "-c").text == "0\n"


def test_a_command_does_not_wait_for_an_input_that_never_ends(box):
    assert box.start("true", "-i", stdin=subprocess.PIPE).wait(60) == 0
    with open("/dev/zero") as endless:
        assert box.start("true", "-i", stdin=endless).wait(60) == 0


def test_64_mb_pass_through_cat_in_flat_memory_and_may_be_cut_short(box):
    data = os.urandom(64 * MB)
    with FlatMemory.of(box, limit=60 * MB):
        cli = box.start("cat", "-i", "--timeout", "5m", stdin=subprocess.PIPE)
        with FlatMemory(cli.pid, limit=60 * MB):
            out, err = cli.communicate(data)
    assert (cli.returncode, err, hashlib.sha256(out).digest()) == (0, b"", hashlib.sha256(data).digest())
    early = box.exec("-i", "--", "head", "-c1", input=data)
    assert (early.out, early.err) == (data[:1], "")


def test_a_megabyte_of_arguments_works(box):
    words = [f"{n:01023}" for n in range(1024)]
    with FlatMemory.of(box):
        assert box.exec("--", "echo", *words).text.split() == words


def test_bytes_that_are_not_text_arrive_exactly(box):
    script = r"printf '\342\202'; sleep .3; printf '\254\377\000z'"
    assert box.sh(script).out == b"\xe2\x82\xac\xff\x00z"
    assert box.api("POST", "/commands", {"script": script}).json["stdout_base64"] == "4oKs/wB6"


def test_a_client_that_stops_reading_costs_no_memory_or_heartbeat_and_can_cancel(sandglass):
    sandglass.configure(time={"heartbeat": "200ms", "lease": "5s"})
    box = sandglass.create()
    with FlatMemory.of(box, limit=60 * MB):
        cli = box.start("head -c 2G /dev/zero", "--name", "flood")
        assert await_stall(box, "flood") < 32 * MB
        box.job("load", "while :; do :; done")
        eventually(lambda: box.show().get("usage", {}).get("cpu_percent", 0) > 10)
        sandglass("kill", box.id, "flood")
        record = box.receipt("flood")
    assert record["result"]["reason"] == "cancelled"
    assert len(cli.stdout.read()) == record["output_size"]


def test_a_reader_that_goes_away_ends_its_command(box):
    cli = box.start("yes", "--name", "yes")
    cli.stdout.readline()
    cli.stdout.close()
    assert cli.wait(60) == 141
    assert box.receipt("yes")["result"]["reason"] == "cancelled"


def test_200_commands_run_at_once_and_a_slow_reader_delays_none(box):
    box.start("yes", "--name", "slow", "--timeout", "10m")
    await_stall(box, "slow")
    request = {"argv": ["cat"], "stdin": True, "timeout": "10m"}
    responses = [box.stream("POST", "/commands", {**request, "name": f"cat-{n}"}, FRAMES) for n in range(200)]
    eventually(lambda: box.sh("pgrep -cx cat").text == "200\n", 300)
    for n in range(200):
        box.api("POST", f"/commands/cat-{n}/stdin", b"%d" % n, eof="true")
    assert [int(collect(response)[0]) for response in responses] == list(range(200))
    assert box.api("GET", "/commands/slow").json["state"] == "running"


def test_a_request_sent_again_runs_once_and_resumes_from_its_offset(box):
    request = {"script": f"echo ran >>count; echo first; {gate('go')}; printf second", "request_id": "once"}
    with box.stream("POST", "/commands", request, FRAMES) as response:
        assert next(payload for kind, payload in frames(response) if kind == STDOUT) == b"first\n"
    again = box.stream("POST", "/commands", {**request, "offset": 3}, FRAMES)
    box.open_gate("go")
    assert collect(again)[0] == b"st\nsecond"
    assert box.api("POST", "/commands", request).json["stdout"] == "first\nsecond"
    assert box.fs("read", "count").text == "ran\n"


def test_a_request_id_cannot_stand_for_another_command(box):
    assert box.sh("echo $RANDOM$RANDOM", "--request-id", "a") == box.sh("echo $RANDOM$RANDOM", "--request-id", "a")
    assert "used once" in box.sh("echo other", "--request-id", "a", code=125).err


def test_an_offset_that_has_expired_or_not_come_is_an_error(box):
    box.job("big", "head -c 20M /dev/zero; printf end")
    size = box.receipt("big")["output_size"]
    assert box.api("GET", "/commands/big/output", offset=size - 3).json["stdout"] == "end"
    expired = box.api("GET", "/commands/big/output", offset=0)
    assert (expired.status, expired.json["code"]) == (410, "OFFSET_EXPIRED")
    assert box.api("GET", "/commands/big/output", offset=size + 1).status == 400


def test_input_sent_again_arrives_once_and_a_gap_is_refused(box):
    response = box.stream("POST", "/commands", {"argv": ["cat"], "stdin": True, "name": "cat"}, FRAMES)
    for offset, piece, status in (0, b"abc", 200), (0, b"abcd", 200), (9, b"x", 409):
        assert box.api("POST", "/commands/cat/stdin", piece, offset=offset).status == status
    box.api("POST", "/commands/cat/stdin", b"de", offset=3, eof="true")
    assert collect(response)[0] == b"abcde"


def test_a_json_reply_says_when_it_is_truncated(box):
    reply = box.api("POST", "/commands", {"script": "head -c 17M /dev/zero | tr '\\0' x", "timeout": "5m"}).json
    assert reply["truncated"] and (len(reply["stdout"]), reply["output_size"]) == (16 * MB, 17 * MB)
