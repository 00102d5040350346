"""`sandglass run`, from the run file to the bundle."""

import re
import signal

import pytest

from support.harness import ROOT, ending, gate
from support.processes import Process
from support.terminal import Terminal, without_colours


def test_the_example_builds_greets_and_is_graded(sandglass, tmp_path):
    outcome = sandglass("run", ROOT / "examples/hello/run.yaml", "--out", tmp_path / "bundle")
    assert "The greeting is right." in outcome.text
    assert (tmp_path / "bundle/out/greeting.txt").read_text().startswith("Hello from uid 1500 in sandbox ")
    assert sandglass.latest().show()["reason"] == "succeeded"


def test_a_lone_command_gives_its_own_output_and_exit_code(sandglass):
    outcome = sandglass("run", "--", "sh", "-c", "echo out; echo err >&2; exit 3", code=3)
    assert (outcome.text, outcome.err) == ("out\n", "err\n")
    assert ending(sandglass.latest().show()) == ("failed", "workload")


@pytest.mark.parametrize("command, code", [(["no-such-program"], 127), (["/etc/passwd"], 126),
                                           (["sh", "-c", "kill -TERM $$"], 143)])
def test_run_exits_as_a_shell_would(sandglass, command, code):
    sandglass("run", "--", *command, code=code)


def test_arguments_reach_the_program_without_a_shell(sandglass):
    outcome = sandglass("run", "--", "printf", "[%s]", "$HOME *", "", "--help", b"\xff")
    assert outcome.out == b"[$HOME *][][--help][\xff]"


def test_a_failing_step_ends_the_run_unless_it_may_fail(sandglass):
    steps = [{"name": "may", "run": "exit 1", "continue_on_error": True},
             {"name": "pipe", "run": "(exit 4) | cat; echo unreached"}, "echo unreached"]
    outcome = sandglass.run(steps=steps, code=4)
    assert outcome.text == ""
    assert 'step "pipe" exited with code 4' in outcome.err
    assert [step["state"] for step in sandglass.latest().show()["steps"]] == ["ended", "ended", "skipped"]


def test_files_and_processes_carry_over_between_steps_but_directory_and_variables_do_not(sandglass):
    first = "sleep 1000 & echo $! >pid; export LEFT=1; cd /tmp"
    assert sandglass.run(steps=[first, 'kill -0 "$(cat pid)"; echo "$PWD ${LEFT-unset}"']).text == "/workspace unset\n"


def test_steps_never_prompt(sandglass):
    script = 'wc -c; echo "$CI $GIT_TERMINAL_PROMPT $DEBIAN_FRONTEND"'
    assert sandglass.run(steps=[script]).text == "0\ntrue 0 noninteractive\n"


def test_each_user_gets_the_common_variables_and_its_own(sandglass):
    script = 'echo "$USER $BOTH $OPTION ${R-} ${A-}"'
    outcome = sandglass.run("--env", "OPTION=a=b", setup=[script], steps=[script],
                            runner_env={"R": "r", "BOTH": "010"}, agent_env={"A": "a", "BOTH": "no"})
    assert outcome.text == "runner 010 a=b r \nagent no a=b  a\n"


def test_an_upload_honours_ignore_files_and_follows_no_link(sandglass, tmp_path):
    (tmp_path / "private").write_text("private")
    sandglass.project.mkdir()
    for name, text in {".gitignore": "*.o\n", ".sandglassignore": "notes\n", "a.o": "", "notes": "", "a.c": ""}.items():
        (sandglass.project / name).write_text(text)
    (sandglass.project / "link").symlink_to(tmp_path / "private")
    outcome = sandglass.run(source=".", steps=["ls; test -L link; test ! -e link"])
    assert outcome.text.split() == ["a.c", "link", "run.yaml"]
    assert "left out 2" in outcome.err


def test_the_record_describes_the_machine_and_the_steps(sandglass):
    record = sandglass.run("--json", "--label", "team=a", project="shop", steps=[{"name": "one", "run": "echo 1"}]).json
    assert record == sandglass.latest().show()
    assert (record["state"], *ending(record)) == ("ended", "succeeded", "none")
    assert (record["project"], record["labels"], record["size"]["memory"]) == ("shop", {"team": "a"}, 4 << 30)
    assert record["image_digest"] and record["architecture"] and record["accelerator"] in ("kvm", "emulation")
    assert record["created_at"] <= record["ready_at"] <= record["ended_at"] < record["ends_at"] < record["deadline_at"]
    assert [(step["name"], step["command"], step["user"]) for step in record["steps"]] == [("one", "echo 1", "agent")]


def test_a_detached_run_goes_on_alone_and_can_be_waited_for(sandglass):
    run = sandglass.run_detached(steps=["echo waiting; " + gate("go") + "; exit 5"])
    run.await_log("waiting")
    run.job("release", "touch /tmp/go", code=None)
    sandglass("wait", run.id, code=5)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_collects_what_exists_and_destroys_the_vm(sandglass, tmp_path, number):
    file = sandglass.run_file(steps=["echo half >result; echo ready; sleep 1000", "echo unreached"], bundle=["result"])
    cli = sandglass.start("run", file, "--out", tmp_path / "bundle")
    assert cli.stdout.readline() == b"ready\n"
    qemu = Process(sandglass.latest().show()["qemu_pid"])
    cli.send_signal(number)
    assert cli.wait(60) == 128 + number
    assert qemu.ends_within(0)
    assert (tmp_path / "bundle/result").read_text() == "half\n"
    assert ending(sandglass.latest().show()) == ("cancelled", "none")


def test_the_sandbox_of_a_killed_run_ends_by_itself(sandglass):
    sandglass.configure(time={"heartbeat": "200ms", "lease": "5s"})
    cli = sandglass.start("run", "--", "sh", "-c", "echo ready; sleep 1000")
    assert cli.stdout.readline() == b"ready\n"
    cli.kill()
    record = sandglass.latest().wait()
    assert record["reason"] == "cancelled" and "client" in record["message"]


def test_on_a_terminal_run_shows_each_step_its_output_its_time_and_a_verdict(sandglass):
    file = sandglass.run_file(steps=[{"name": "build", "run": "echo built"}, {"name": "check", "run": "exit 2"}])
    screen = without_colours(Terminal(sandglass, "run", file).finish(2))
    assert re.search(r"build as agent: echo built\r\n│ built\r\nsandglass: build ok after \d.*s\r\n"
                     r"sandglass: check as agent: exit 2\r\nsandglass: check exited with code 2 after \d.*s\r\n"
                     r"sandglass: \w+ failed after .*the workload's fault", screen), screen


def test_ctrl_c_on_a_terminal_cancels_a_run(sandglass):
    terminal = Terminal(sandglass, "run", "--", "sh", "-c", "echo $((6 * 7))th; sleep 1000")
    terminal.expect("42th")
    terminal.type("\x03")
    assert "cancelled" in terminal.finish(130)
