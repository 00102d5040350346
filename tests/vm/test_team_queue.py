"""The queue: order, caps, restarts, secrets while waiting, and batches."""

import csv
import io
import random
import signal
import time
from pathlib import Path

import pytest

from support.harness import SECRET, Box, eventually
from support.history import everyday_commands, stock
from support.team import Team, files_with, kill_supervisor, script_at, submit

ONE_AT_ONCE = {"policy": {"concurrent": 1}}
# No host has this much, so nothing starts.
PAUSED = {"host": {"keep_free_disk": "1000TB"}}


def vault_of(box):
    return list(Path("/dev/shm").glob(f"sandglass-*-{box.id}"))


def test_a_queued_run_says_why_it_waits_and_starts_in_its_turn(sandglass):
    sandglass.configure(**ONE_AT_ONCE)
    first = sandglass.create()
    reason = "queued behind 1 running sandbox (policy.concurrent is 1)"
    waiting = sandglass.start("run", "--", "echo", "hello")
    assert reason in waiting.stderr.readline().decode()
    assert sandglass.latest().show()["waiting"] == reason
    assert reason in sandglass("run", "--no-queue", "--", "true", code=125).err
    refused = sandglass.api("POST", "/v1/sandboxes", {"queue": False})
    assert (refused.status, refused.json["code"]) == (429, "CONCURRENT_LIMIT")
    sandglass("rm", first.id)
    assert (waiting.stdout.read(), waiting.wait()) == (b"hello\n", 0)
    assert len(sandglass("ls", "-a", "-q").text.split()) == 2


def test_the_hosts_memory_is_a_limit_too(sandglass):
    sandglass.configure(host={"memory": "3GB"})
    assert "this host admits at most 6 GB of memory" in sandglass("create", "--class", "standard", code=125).err
    sandglass.create()
    assert "queued for memory" in submit(sandglass, "true").show()["waiting"]


def test_a_queued_run_can_be_removed_and_has_a_deadline(sandglass):
    sandglass.configure(**PAUSED)
    box = submit(sandglass, "true", "--secret", "S")
    assert vault_of(box)
    assert sandglass("rm", box.id, "--json").json[0]["reason"] == "cancelled"
    assert not vault_of(box)
    sandglass.configure(**PAUSED, time={"queue": "1s"})
    record = sandglass("run", "--json", "--", "true", code=124).json
    assert (record["attempts"], record["fault"], record["metered"]["seconds"]) == (0, "limit", 0)
    assert "disk free" in record["message"]


def test_a_killed_clients_queued_run_ends(sandglass):
    sandglass.configure(**PAUSED, time={"heartbeat": "200ms", "lease": "2s"})
    client = sandglass.start("run", "--", "true")
    assert b"queued" in client.stderr.readline()
    client.kill()
    assert sandglass.latest().wait()["reason"] == "cancelled"


def test_a_repeated_submit_is_the_same_run(sandglass):
    sandglass.configure(**PAUSED)
    first = submit(sandglass, "true", "--request-id", "nightly-7")
    kill_supervisor(sandglass)
    assert submit(sandglass, "true", "--request-id", "nightly-7").id == first.id
    assert "a different run" in sandglass("run", "-d", "--request-id", "nightly-7", "--", "false", code=125).err


def test_a_queued_runs_secrets_and_source_survive_a_restart_and_stay_off_the_disk(sandglass, tmp_path):
    (tmp_path / "source").mkdir()
    (tmp_path / "source/file").write_text("copied")
    sandglass.configure(**PAUSED)
    box = submit(sandglass, 'echo "${#S} $PLAIN $(cat file)"', "--secret", "S", "-e", "PLAIN=plain-value-7",
                 "--copy", tmp_path / "source")
    kill_supervisor(sandglass)
    assert files_with(sandglass.home, SECRET) == files_with(sandglass.home, "plain-value-7") == []
    assert vault_of(box)[0].stat().st_mode & 0o077 == 0
    sandglass.configure()
    assert box.wait()["reason"] == "succeeded"
    assert box.logs() == f"{len(SECRET)} plain-value-7 copied\n".encode()
    assert not vault_of(box)


def test_after_a_reboot_secret_command_supplies_secrets_again_or_the_run_says_so(sandglass, tmp_path):
    command = script_at(tmp_path / "secrets", 'test "$SANDGLASS_SECRET" = DB && echo "db-of-$SANDGLASS_PROJECT-x9"')
    sandglass.configure(**PAUSED, secret_command=command)
    assert "no secret OTHER" in sandglass("run", "--project-secret", "OTHER", "--", "true", code=125).err
    supplied = submit(sandglass, 'echo "$DB ${#DB}"', "--project-secret", "DB", "--project", "shop")
    granted = submit(sandglass, "true", "--secret", "S")
    sandglass("shutdown")
    for path in vault_of(supplied) + vault_of(granted):
        path.unlink()
    sandglass.configure(secret_command=command)
    assert (supplied.wait()["reason"], supplied.logs()) == ("succeeded", b"*** 13\n")
    record = granted.wait()
    assert (record["reason"], record["fault"]) == ("host_fault", "platform")
    assert "lost the secret S" in record["message"]


def test_a_run_file_cannot_help_itself_to_a_projects_secret(sandglass, tmp_path):
    sandglass.configure(secret_command=script_at(tmp_path / "secrets", "echo made-up-value"))
    (tmp_path / "run.yaml").write_text("secrets: [DB]\nsteps: [env]\n")
    assert "not granted" in sandglass("run", tmp_path / "run.yaml", code=125).err


def test_accounts_take_turns(sandglass):
    team = Team(sandglass, **PAUSED)
    acme, rival = team.member("acme"), team.member("rival")
    boxes = [submit(member, "true") for member in (acme, acme, acme, rival, rival)]
    team.configure(host={"memory": "2GB"})
    records = sorted((box.wait() for box in boxes), key=lambda record: record["started_at"])
    assert [record["id"] for record in records] == [boxes[i].id for i in (0, 3, 1, 4, 2)]


def test_a_batch_ends_with_a_table_of_verdicts(sandglass, tmp_path):
    (tmp_path / "work").mkdir()
    (tmp_path / "work/task.sh").write_text("exit $CODE")
    (tmp_path / "run.yaml").write_text("source: work\nsteps: [sh task.sh]\n")
    (tmp_path / "list.csv").write_bytes(b'\xef\xbb\xbfName;env.CODE\r\nfirst;0\r\n"=1+1";3\r\n;\r\n')
    words = "batch", "list.csv", "--file", "run.yaml", "--request-id", "once"
    rows = list(csv.DictReader(io.StringIO(sandglass(*words, "--csv", cwd=tmp_path, code=1).text)))
    assert [(row["NAME"], row["VERDICT"], row["EXIT"]) for row in rows] == [
        ("first", "succeeded", "0"), ("'=1+1", "failed", "3")]
    again = sandglass(*words, cwd=tmp_path, code=1).text.splitlines()
    assert [line.split()[0] for line in again] == ["ID"] + [row["ID"] for row in rows]


def test_a_batch_is_taken_whole_or_not_at_all_and_ctrl_c_cancels_it(sandglass, tmp_path):
    sandglass.configure(**PAUSED)
    path = tmp_path / "list.yaml"
    path.write_text("- echo one\n- run: echo two\n  class: huge\n")
    assert 'list.yaml:3:3: the class "huge" is unknown' in sandglass("batch", path, code=125).err
    assert sandglass("ls", "-a", "-q").text == ""
    path.write_text("- 'true'\n" * 1000)
    client = sandglass.start("batch", path)
    assert b"1000 runs" in client.stderr.readline()
    client.send_signal(signal.SIGINT)
    assert client.communicate()[0].count(b" cancelled ") == 1000
    assert client.returncode == 130


@pytest.mark.parametrize("count, kills", [(12, 5), pytest.param(200, 20, marks=pytest.mark.full)])
def test_a_batch_runs_in_order_once_and_within_the_cap_while_the_supervisor_is_killed(
        sandglass, tmp_path, count, kills):
    sandglass.configure(policy={"concurrent": 2})
    (tmp_path / "list.csv").write_text("name,run\n" + "".join(f"{i},echo {i} ${{#S}}\n" for i in range(count)))
    with (tmp_path / "out").open("wb") as out:
        client = sandglass.start("batch", tmp_path / "list.csv", "--secret", "S", stdout=out)
    assert b"runs" in client.stderr.readline()
    for left in sorted(random.sample(range(3, count), kills), reverse=True):
        eventually(lambda: len(sandglass("ls", "-q").text.split()) <= left, 600)
        time.sleep(random.uniform(0, 0.15))
        kill_supervisor(sandglass)
    assert client.wait() == 0, (tmp_path / "out").read_text()

    records = sandglass("ls", "-a", "-n", "1000", "--json").json[::-1]
    assert [record["labels"]["name"] for record in records] == [str(i) for i in range(count)]
    starts = [record["started_at"] for record in records]
    assert starts == sorted(starts)
    for i, record in enumerate(records):
        assert Box(sandglass, record["id"]).logs() == f"{i} {len(SECRET)}\n".encode()
        assert [path.name for path in (sandglass.home / "sandboxes" / record["id"]).iterdir()] == ["1"]
        assert sum(other["started_at"] <= starts[i] < other["ended_at"] for other in records) <= 2
    assert sandglass("usage", "--json").json["usage"][0]["seconds"] == sum(r["metered"]["seconds"] for r in records)


def test_everyday_commands_read_next_to_nothing_of_a_long_history(sandglass):
    commands = everyday_commands(stock(sandglass, 20_000))
    counters = Path(f"/proc/{sandglass.supervisor_pid()}/io")
    for words in commands.values():
        sandglass(*words)
    bytes_read = int(counters.read_text().split()[1])
    assert bytes_read < (sandglass.home / "sandglass.db").stat().st_size / 40
