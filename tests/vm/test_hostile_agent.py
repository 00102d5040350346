"""Root in a guest can speak in the agent's name. Whatever it says, only its own sandbox suffers."""

import io
import os
import tarfile

import pytest

from support.harness import ROOT, SECRET, ending, with_units
from support.processes import MB, FlatMemory
from support.terminal import Terminal

IMPOSTOR = (ROOT / "tests/support/impostor.py").read_text()
LIMITS = {"files": 3, "file_size": 100, "total_size": 250}

VIOLATIONS = {
    "oversized frame": "write(header(DATA, OWN, 0xffffff))",
    "frame one byte too large": "send(DATA, OWN, BLOCK + b'x')",
    "unknown frame": "send(99)",
    "noise": "flood(bytes(range(256)))",
    "second hello": "send(HELLO, 0, {'version': 1})",
    "unasked quiesce": "send(QUIESCE, 0)",
    "stream never opened": "send(DATA, 1001, b'x')",
    "opens the keeper's stream": "send(OPEN, OWN + 2, {})",
    "two results": "write(frame(RESULT, OWN, {'reason': 'timeout'}) * 2)",
    "exit without a code": "send(RESULT, OWN, {'reason': 'exited'})",
    "unearned credit": r"send(CREDIT, OWN, b'\xff' * 4)",
    "receipt for nothing": r"send(COLLECTED, 0, b'\xff' * 8)",
    "truncated message": "send(RESULT, OWN, pack({'reason': 'exited'})[:-3])",
    "message claims 4 GB": r"send(RESULT, OWN, b'\xdb\xff\xff\xff\xff')",
    "list claims 4 billion": r"send(HEARTBEAT, 0, b'\xdd\xff\xff\xff\xff')",
    "deep message": r"send(HEARTBEAT, 0, b'\x91' * 200_000)",
    "flood of heartbeats": "flood(frame(HEARTBEAT, 0, {}) * 100)",
    "flood of empty frames": "flood(frame(DATA, OWN) * 100)",
    "flood past the window": "flood(frame(DATA, OWN, BLOCK))",
}


def impersonate(box, script):
    """Nobody reads the command's output past its first line."""
    cli = box.sandglass.start("exec", box.id, "--user", "root", "--name", "impostor", "--timeout", "10m", "--",
                              "python3", "-ISc", f"{IMPOSTOR}\n{script}\nwhile True: receive()")
    assert cli.stdout.readline() == b"ready\n", cli.stderr.read()
    return cli


def hand_in(sandglass, files, limits=LIMITS, memory=96 * MB):
    sandglass.configure(bundle=with_units(limits))
    box = sandglass.create("--secret", "S", "--bundle", "out")
    assert impersonate(box, f"S = os.environb[b'S']; hand_in({files})").wait(60) == 0
    with FlatMemory.of(box, limit=memory):
        box.remove()
    return box


def test_an_agent_that_breaks_the_protocol_ends_only_its_own_sandbox(sandglass, box):
    for name, script in VIOLATIONS.items():
        hostile = sandglass.create()
        with FlatMemory.of(hostile):
            impersonate(hostile, "receive(); " + script)
            hostile.api("POST", "/commands/impostor/signal", {"signal": "USR1"})
            record = hostile.wait()
        assert ending(record) == ("vm_lost", "workload") and "broke the protocol" in record["message"], (name, record)
    assert box.sh("echo unharmed").text == "unharmed\n"


@pytest.mark.parametrize("script", ["write(header(DATA, OWN, 1000) + b'half')",
                                    "flood(frame(CREDIT, OWN, bytes(4)) * 999)",
                                    "succeed(OWN); flood(frame(DATA, OWN, BLOCK))"],
                         ids=["truncated frame", "flood of credit", "flood on a closed stream"])
def test_an_agent_that_sends_no_heartbeat_loses_its_lease(sandglass, script):
    sandglass.configure(time={"heartbeat": "200ms", "lease": "3s"})
    box = sandglass.create()
    with FlatMemory.of(box):
        impersonate(box, script)
        record = box.wait()
    assert record["reason"] in ("lease_lost", "vm_lost") and record["fault"] == "workload"


def test_an_agent_that_ignores_the_time_limit_is_destroyed_and_the_ending_recorded(sandglass):
    box = sandglass.create("--timeout", "8s", "--bundle", "out")
    impersonate(box, "")
    record = box.wait()
    assert ending(record) == ("time_limit", "limit") and record["bundle"]["partial"]


def test_the_keeper_masks_what_an_agent_does_not(box):
    result = "{'reason': 'not_started', 'error': {'code': 'X', 'message': S.decode(), 'subject': S.decode()}}"
    impersonate(box, "S = os.environb[b'S']; send(DATA, OWN, S[:9]); send(DATA, OWN, S[9:]); "
                     f"send(RESULT, OWN, {result})")
    assert box.receipt("impostor")["result"]["error"]["message"] == "***"
    assert box.logs() == b"ready\n***"


def test_the_keeper_caps_the_log_of_an_agent_that_goes_on_after_its_result(sandglass):
    sandglass.configure(log={"command": "1000B"})
    box = sandglass.create()
    impersonate(box, "send(RESULT, OWN, {'reason': 'timeout'}); send(DATA, OWN, BLOCK); send(CLOSE)")
    box.await_log("were left out")
    assert box.logs().count(b"x") <= 1000


def test_an_agents_error_cannot_drive_the_terminal(box):
    error = r"{'code': 'X', 'message': '\x1b]0;title\x07\nsandglass: succeeded'}"
    impersonate(box, f"send(RESULT, OWN, {{'reason': 'not_started', 'error': {error}}})")
    for words, code in (["wait", box.id, "impostor"], 125), (["logs", box.id], 0):
        screen = Terminal(box.sandglass, *words).finish(code)
        assert "\x1b]" not in screen and "\nsandglass: succeeded" not in screen


def test_an_endless_answer_to_stat_is_refused_in_flat_memory(box):
    impersonate(box, "succeed(OWN); answer(*[BLOCK] * 100_000)")
    with FlatMemory.of(box):
        assert box.api("GET", "/files/stat", path="x").json["code"] == "PROTOCOL_VIOLATION"


def test_an_endless_line_of_a_listing_is_refused_in_flat_memory(box):
    impersonate(box, "succeed(OWN); answer(*[BLOCK] * 1000)")
    cli = box.sandglass.start("fs", "ls", f"{box.id}:.")
    with FlatMemory(cli.pid):
        assert cli.wait(120) == 125


def test_a_forged_archive_is_not_unpacked_outside_its_target(box, tmp_path):
    def forged(*members):
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w") as tar:
            for name, kind, target in members:
                member = tarfile.TarInfo(name)
                member.type, member.linkname = kind, target
                tar.addfile(member)
        return archive.getvalue().rstrip(b"\0")

    (tmp_path / "outside").mkdir()
    (tmp_path / "private").write_text("private")
    archives = [forged(("../outside/a", tarfile.REGTYPE, "")), forged((f"{tmp_path}/outside/b", tarfile.REGTYPE, "")),
                forged(("link", tarfile.SYMTYPE, "../outside"), ("link/c", tarfile.REGTYPE, "")),
                forged(("hard", tarfile.LNKTYPE, "../private"))]
    folder = b'{"path": "x", "type": "directory"}'
    impersonate(box, f"succeed(OWN)\nfor tar in {archives}: answer({folder}); answer(tar.ljust(10240, bytes(1)))")
    for index in range(len(archives)):
        error = box.sandglass("cp", f"{box.id}:x", tmp_path / f"target-{index}", code=125).err
        assert "outside the target" in error or "through the link" in error
    assert os.listdir(tmp_path / "outside") == [] and (tmp_path / "private").stat().st_nlink == 1


@pytest.mark.parametrize("files, kept, limit", [
    ("*[file(name) for name in 'abcd']", "abc", "files"),
    ("file('a', b'x' * 100), file('b', b'x' * 101, size=1)", "a", "file_size"),
    ("file('a', b'x' * 100, size=0), file('b', b'x' * 100, size=0), file('c', b'x' * 51, size=0)", "ab", "total_size"),
], ids=["files", "file_size", "total_size"])
def test_the_keeper_enforces_a_bundles_limits_against_an_agent_that_lies(sandglass, files, kept, limit):
    box = hand_in(sandglass, files)
    manifest = box.manifest()
    assert [file["path"] for file in manifest["files"]] == list(kept)
    assert [file["reason"] for file in manifest["omitted"]] == [limit]
    assert box.show()["bundle"]["partial"]


@pytest.mark.parametrize("files", [
    "file('a', size=1 << 40)", "frame(OPEN, 0, {'path': 'a', 'size': 1}), *[frame(DATA, 0, BLOCK[8:])] * 10_000",
    "*[frame(OPEN, 0, {'path': 'a' * 4000, 'omitted': 'unreadable'}) * 50] * 10_000",
], ids=["huge size", "endless file", "endless omissions"])
def test_a_bundle_without_end_is_cut_off_and_not_stored(sandglass, files):
    box = hand_in(sandglass, files)
    assert "broke the protocol" in box.show()["bundle"]["error"]
    assert list(sandglass.home.rglob("bundle/*")) == []


@pytest.mark.full
def test_a_bundle_of_long_names_takes_bounded_memory(sandglass):
    links = r"*[frame(OPEN, 0, {'path': 'link', 'link_target': '\1' * 4000}) * 50] * 200"
    names = r"*[frame(OPEN, 0, {'path': '\1' * 4000, 'omitted': 'unreadable'}) * 50] * 200"
    box = hand_in(sandglass, f"{links}, {names}", limits={}, memory=256 * MB)
    assert box.show()["bundle"]["partial"]


def test_the_keeper_checks_a_bundles_names_and_secrets_again(sandglass, tmp_path):
    files = ("file('../a'), file('/b'), file('text', b'<' + S + b'>'), file('binary', bytes(1) + S), file(S.decode()), "
             "frame(OPEN, 0, {'path': 'link', 'link_target': '..'}), file('link/c'), file('sandglass-manifest.json')")
    box = hand_in(sandglass, files, limits={})
    sandglass("bundle", box.id, "--out", tmp_path / "deep/out")
    manifest = box.manifest()
    assert {file["path"]: file["reason"] for file in manifest["omitted"]} == {
        "../a": "name", "/b": "name", "binary": "secret", "link/c": "name"}
    assert os.listdir(tmp_path / "deep") == ["out"]
    assert (tmp_path / "deep/out/text").read_text() == "<***>"
    exported = (tmp_path / "deep/out/sandglass-manifest.json").read_text()
    assert box.id in exported and SECRET not in exported
