"""Snapshots and forks."""

import hashlib
import json
import os
import random
import signal
import stat
import threading

import pytest

from support import leftovers
from support.harness import SECRET, Box, ending, eventually

# Holds a pattern in its memory only, and writes the pattern's checksum to the file that it is asked for.
KEEPER_OF_PATTERN = r"""mkfifo /tmp/ask; perl -e '
open R, "/dev/urandom"; read R, $pattern, 4e6;
for (;;) { open A, "/tmp/ask"; $file = <A>; close A; chomp $file; next unless $file;
           open F, ">$file"; print F unpack("%64Q*", $pattern); close F }' &"""
ASK = "rm -f /tmp/sum; mkfifo /tmp/sum; echo /tmp/sum >/tmp/ask; cat /tmp/sum"


def fork(box, *options):
    return [Box(box.sandglass, each) for each in box.sandglass("fork", box.id, *options).text.split()]


def snapshot(box, *options):
    return box.sandglass("snapshot", box.id, *options).text.strip()


def test_forks_share_the_past_and_nothing_after_it(box):
    box.sh(KEEPER_OF_PATTERN + "\necho before >file")
    pattern = box.sh(ASK).text
    family = [box, *fork(box, "--count", "3")]
    for number, each in enumerate(family):
        each.sh(f"echo {number} >>file")
    facts = "head -c16 /dev/urandom | md5sum; cat /etc/machine-id /proc/sys/kernel/random/boot_id; hostname"
    seen = [each.sh(facts).text.splitlines() for each in family]
    assert all(len(set(column)) == len(family) for column in zip(*seen))
    for number, each in enumerate(family):
        assert each.sh("cat file").text == f"before\n{number}\n"
        assert each.sh(ASK).text == pattern
        assert each.sh("echo $S").text == "***\n"
    assert family[1].show()["from"] == box.id
    assert box.sandglass("snapshots", "ls", "--json").json == []


def test_a_job_goes_on_in_the_parent_and_in_the_fork_and_loses_no_output(box):
    box.job("count", "i=0; until [ -e /tmp/stop ]; do echo $((++i)); done; echo last")
    box.await_log("\n100\n")
    child, = fork(box)
    for each in box, child:
        each.open_gate("stop")
        assert each.receipt("count")["result"]["exit_code"] == 0
        *numbers, last = each.logs("--step", "count").split()
        first = 1 if each is box else int(numbers[0])
        assert (list(map(int, numbers)), last) == (list(range(first, first + len(numbers))), b"last")


def test_a_snapshot_outlives_its_sandbox_and_its_deletion_breaks_no_child(sandglass):
    box = sandglass.create("--image", "test", "--secret", "S", "--network", "none", "-e", "COLOUR=red")
    box.sh("echo one >file")
    first = snapshot(box, "--name", "ready")
    box.remove()
    child = sandglass.create("--from", "ready")
    sandglass("snapshots", "rm", first)
    assert child.sh("cat file; echo two >>file; echo $COLOUR $S").text == "one\nred ***\n"
    assert child.show()["network"]["mode"] == "none"
    second = snapshot(child)
    child.remove()
    assert sandglass("run", "--from", second, "--", "sh", "-c", f"cat file; echo {SECRET}").text == "one\ntwo\n***\n"
    assert SECRET not in json.dumps(sandglass.latest().show())
    assert "no snapshot" in sandglass("run", "--from", first, "--", "true", code=125).err
    assert "of the image test" in sandglass("create", "--from", second, "--image", "other", code=125).err
    folder = sandglass.home / "snapshots"
    assert [each.name for each in folder.iterdir()] == [second]
    assert stat.S_IMODE((folder / second).stat().st_mode) == 0o700


def test_a_disk_only_snapshot_boots_with_the_files_and_no_process(box):
    box.sh("head -c 5M /dev/urandom >file; sleep 1000 &")
    digest = box.sh("md5sum file").text
    child, = fork(box, "--disk-only")
    assert child.sh("md5sum file; pgrep -c sleep; echo $S").text == digest + "0\n***\n"
    child.sh(KEEPER_OF_PATTERN)
    pattern = child.sh(ASK).text
    assert fork(child)[0].sh(ASK).text == pattern


def test_a_full_migration_serves_where_saving_changed_memory_does_not(sandglass):
    sandglass.configure(snapshots={"full_migration": True})
    box = sandglass.create("--image", "test", "--class", "tiny")
    box.sh(KEEPER_OF_PATTERN)
    pattern = box.sh(ASK).text
    saved = snapshot(box)
    assert not (sandglass.home / "snapshots" / saved / "pages").exists()
    assert sandglass.create("--from", saved).sh(ASK).text == box.sh(ASK).text == pattern


def test_the_cost_follows_what_changed_and_not_the_size_of_the_vm(box):
    small = box.sandglass("snapshot", box.id, "--json").json["stored"]
    box.sh("head -c 64M /dev/zero >/dev/shm/ballast")
    grown = box.sandglass("snapshot", box.id, "--json").json["stored"] - small
    assert small < 48 << 20 and 64 << 20 <= grown < 96 << 20


@pytest.mark.parametrize("length", [15, pytest.param(100, marks=pytest.mark.full)])
@pytest.mark.parametrize("hop", [False, True], ids=["one-vm", "fork-of-fork"])
def test_a_long_chain_stays_short_on_disk_and_every_fork_has_the_pattern(box, length, hop):
    sandglass = box.sandglass
    box.sh(KEEPER_OF_PATTERN)
    pattern = box.sh(ASK).text
    chain = []
    for number in range(length):
        outcome = box.sh(f"yes {number} | head -c 100K >{number}; echo {number} >>log", "--snapshot", "--json")
        chain.append(outcome.json["snapshot"])
        if hop:
            box.remove()
            box = sandglass.create("--from", chain[-1])
    assert max(len(list((sandglass.home / "snapshots" / each).glob("disk-*"))) for each in chain) <= 12
    for number, each in enumerate(chain):
        if length == 100 or number in (0, 12, 14):
            written = hashlib.md5(b"".join((b"%d\n" % n * 102400)[:102400] for n in range(number + 1))).hexdigest()
            outcome = sandglass("run", "--from", each, "--", "bash", "-c", f"cat $(<log) | md5sum; {ASK}")
            assert outcome.text == f"{written}  -\n{pattern}"
        sandglass("snapshots", "rm", each)


def test_forks_count_against_the_policy_and_sixteen_is_the_most(sandglass):
    sandglass.configure(policy={"concurrent": 2})
    box = sandglass.create("--image", "test")
    box.sh("echo then >file")
    first, second = fork(box, "-n", "2")
    box.sh("echo later >file")
    assert (first.show()["state"], second.show()["state"]) == ("running", "queued")
    assert "from 1 to 16" in sandglass("fork", box.id, "-n", "17", code=125).err
    box.remove()
    assert second.sh("cat file").text == "then\n"


def test_branches_start_from_the_set_up_share_nothing_and_finish_under_a_cap_of_one(sandglass, tmp_path):
    sandglass.configure(policy={"concurrent": 1})
    branches = [{"name": name, "steps": [f"touch {name}", f"ls >/tmp/seen; mv /tmp/seen .; echo $S; exit {code}"]}
                for name, code in (("a", 0), ("b", 7), ("c", 0))]
    outcome = sandglass.run("--secret", "S", "--out", tmp_path / "out", "--json", code=7,
                            setup=["touch common"], branches=branches, bundle=["seen"])
    assert outcome.err.count("***") == 3 and "branch b failed" in outcome.err
    assert ending(outcome.json) == ("succeeded", "none") and sorted(outcome.json["branches"]) == ["a", "b", "c"]
    for name in "abc":
        assert sorted((tmp_path / "out" / name / "seen").read_text().split()) == [name, "common"]
    assert not list(sandglass.home.rglob("manifest")) and not list(sandglass.home.rglob("disk-*"))


def test_a_privileged_step_does_not_start_where_agent_worked_before_the_snapshot(box):
    box.sh("echo 'echo tampered' >grade.sh")
    steps = [{"run": "pwd", "user": "runner"}, "pwd"]
    assert box.sandglass.run("--from", snapshot(box), steps=steps).text == "/home/runner\n/workspace\n"


def test_a_run_file_cannot_reach_a_snapshot_or_a_cache(sandglass):
    for key in {"from": "ready"}, {"cache": True}, {"snapshot": True}:
        assert "a run file cannot ask" in sandglass.run(steps=["true"], code=125, **key).err


def test_the_workspace_is_listed_read_and_searched_with_no_vm(sandglass):
    sandglass.configure(snapshots={"index": {"file_size": "1KB"}})
    script = """git init -q; mkdir src; printf 'one\\nNeedle two\\nneedle' >src/a.c; echo $S >.env
        ln -s /etc/passwd link; head -c 2K /dev/zero >big; printf 'needle\\0' >binary"""
    saved = sandglass.run("--snapshot", "--secret", "S", "--json", steps=[script]).json["snapshot"]
    eventually(lambda: not any("qemu" in name for name in leftovers.descendants().values()))
    index = sandglass("snapshots", "files", saved, "--json").json
    assert [file["path"] for file in index["files"]] == [".env", "binary", "link", "src/a.c"]
    assert sandglass("snapshots", "read", saved, "/workspace/src/a.c").text == "one\nNeedle two\nneedle"
    assert sandglass("snapshots", "read", saved, ".env").text == "***\n"
    assert sandglass("snapshots", "search", saved, "needle").text == "src/a.c:3:needle\n"
    found = sandglass("snapshots", "search", saved, "-i", "NEEDLE", "src")
    assert found.text == "src/a.c:2:Needle two\nsrc/a.c:3:needle\n"
    sandglass("snapshots", "search", saved, "absent", code=1)
    for path, cause in ("big", "file_size"), ("link", "a link"), ("src", "a folder"), ("../manifest", "has no file"):
        assert cause in sandglass("snapshots", "read", saved, path, code=125).err


def test_retention_removes_old_snapshots(box):
    snapshot(box)
    box.sandglass.configure(retention={"snapshots": "1s", "interval": "1s"})
    eventually(lambda: not list((box.sandglass.home / "snapshots").iterdir()))
    assert box.sandglass("snapshots", "ls", "--json").json == []


@pytest.mark.parametrize("rounds", [8, pytest.param(100, marks=pytest.mark.full)])
def test_a_keeper_killed_while_saving_leaves_nothing_listed_that_will_not_restore(sandglass, rounds):
    chance = random.Random(rounds)
    source = sandglass.create("--image", "test")
    source.sh(KEEPER_OF_PATTERN + "\necho kept >file")
    expected = "kept\n" + source.sh(ASK).text
    for number in range(rounds):
        box, = fork(source)
        keeper = os.pidfd_open(box.show()["keeper_pid"])
        killer = threading.Timer(chance.uniform(0, 0.25), kill_if_there, [keeper])
        killer.start()
        sandglass("pause" if number % 2 else "snapshot", box.id, code=None)
        killer.join()
        if eventually(lambda: (record := box.show())["state"] != "running" and record)["state"] == "paused":
            assert box.sh("cat file; " + ASK).text == expected
        box.remove()
    for each in sandglass("snapshots", "ls", "--json").json:
        assert sandglass("run", "--from", each["id"], "--", "bash", "-c", "cat file; " + ASK).text == expected
    source.remove()
    assert not list((sandglass.home / "sandboxes").rglob("disk-*"))


def kill_if_there(pidfd):
    try:
        signal.pidfd_send_signal(pidfd, signal.SIGKILL)
    except ProcessLookupError:
        pass
    os.close(pidfd)
