"""`sandglass logs`, and the limits of a stored log."""

import json
import re

import pytest

from support.harness import gate
from support.processes import MB
from support.terminal import Terminal, without_colours

HOSTILE_TEXT = (r"printf '\e[31mred\e[0m \e]0;title\a\e]52;c;Y2xpcA==\a\e[6n\e[c\eP$q\e\\\302\2336n\e[2J\e[1A"
                r"\rsandglass: forged\nsandglass: forged\n'")


def events(box, *options):
    return [json.loads(line) for line in box.logs("--json", *options).splitlines()]


def has_controls(screen):
    """Other than colours and the erasing of a line."""
    return re.search("[\x1b\x07\x9b]", without_colours(screen).replace("\x1b[K", ""))


def output_in(log):
    return "".join(event["text"] for event in log if event["stream"] in ("stdout", "stderr"))


def left_out(log):
    notes = " ".join(event["text"] for event in log if event["stream"] == "note")
    return sum(map(int, re.findall(r"(\d+) bytes were left out", notes)))


def test_logs_can_be_narrowed_by_step_tail_and_time(sandglass):
    sandglass.run(steps=[{"name": "one", "run": "seq 3; sleep .05"}, {"name": "two", "run": "seq 4 6"},
                         {"name": "three", "run": "echo 7 >&2"}])
    run = sandglass.latest()
    assert run.logs() == run.logs("--since", "1h") == b"1\n2\n3\n4\n5\n6\n7\n"
    assert run.logs("--step", "two") == b"4\n5\n6\n"
    assert run.logs("--tail", "3") == b"5\n6\n7\n"
    assert run.logs("--tail", "1", "--step", "one") == b"3\n"
    assert run.logs("--tail", "0") == b""
    assert run.logs("--since", run.show()["steps"][1]["started_at"]) == b"4\n5\n6\n7\n"
    assert re.fullmatch(r"(\d{4}-\d\d-\d\dT[\d:.]+Z \d\n){7}", run.logs("--timestamps").decode())
    assert [(event["stream"], event.get("text")) for event in events(run, "--step", "three")] == [
        ("start", None), ("stderr", "7\n"), ("end", None)]
    for option in "--tail", "--since":
        assert "soon" in sandglass("logs", run.id, option, "soon", code=125).err


def test_following_a_log_goes_on_until_the_step_or_the_sandbox_ends(sandglass, box):
    box.job("job", f"echo first; {gate('go')}; echo second")
    step, whole = (sandglass.start("logs", box.id, "-f", *options) for options in (["--step", "job"], []))
    assert step.stdout.readline() == whole.stdout.readline() == b"first\n"
    box.open_gate("go")
    assert step.communicate(timeout=60)[0] == b"second\n"
    box.sh("echo third")
    box.remove()
    assert whole.communicate(timeout=60)[0] == b"second\nthird\n"


def test_a_log_is_stored_compressed_and_its_tail_is_right(sandglass, box):
    box.job("long", "yes 'the same line' | head -c 14000000; echo last")
    box.receipt("long")
    assert box.logs("--tail", "2") == b"the same line\nlast\n"
    assert sum(path.stat().st_size for path in sandglass.home.rglob("log")) < MB


@pytest.mark.parametrize("over", [0, 1], ids=["at", "over"])
@pytest.mark.parametrize("scope, limit, commands", [
    ("command", 10_000, 1), ("sandbox", 10_000, 4), pytest.param("command", 64 * MB, 1, marks=pytest.mark.full),
    pytest.param("sandbox", 512 * MB, 16, marks=pytest.mark.full)])
def test_a_log_at_its_limit_is_whole_and_one_over_it_has_a_counted_gap(sandglass, scope, limit, commands, over):
    if limit < MB:
        sandglass.configure(log={scope: f"{limit}B"})
    box = sandglass.create()
    for index in range(commands):
        size = limit // commands + (over if index == 0 else 0)
        box.job(f"job-{index}", f"printf head; head -c {size - 8} /dev/zero | tr '\\0' .; printf tail")
        assert box.receipt(f"job-{index}")["output_size"] == size
    box.remove()
    log = events(box)
    text = output_in(log)
    assert (len(text), text[:4], text[-4:], left_out(log)) == (limit, "head", "tail", over)


def test_a_caller_gets_all_output_though_the_log_is_cut(sandglass):
    sandglass.configure(log={"command": "1000B"})
    box = sandglass.create()
    assert len(box.exec("--", "seq", "200000").out) == 1_288_895
    assert re.fullmatch(rb"1\n2\n.*\[sandglass: 1287895 bytes were left out here\]\n.*200000\n", box.logs(), re.S)


def test_run_marks_the_gap_in_what_it_shows(sandglass):
    sandglass.configure(log={"command": "1000B"})
    text = sandglass("run", "--", "seq", "200000").text
    assert "1287895 bytes were left out" in text and text.endswith("200000\n")


def test_on_a_terminal_colours_pass_and_guest_text_cannot_drive_it_or_pass_for_a_status(sandglass):
    screens = [Terminal(sandglass, "run", sandglass.run_file(steps=[{"name": "\x1b]0;x\x07", "run": HOSTILE_TEXT}]))
               .finish()]
    run = sandglass.latest()
    screens.append(Terminal(sandglass, "logs", run.id).finish())
    assert all("\x1b[31mred" in screen for screen in screens)
    screens.append(Terminal(sandglass, "show", run.id).finish())
    for screen in map(without_colours, screens):
        assert not has_controls(screen), screen
        assert not re.search("[\r\n]sandglass: forged", screen), screen
    assert b"\x1b]0;title" in run.logs()


def test_exec_and_file_names_cannot_drive_a_terminal(sandglass, box):
    box.sh(HOSTILE_TEXT + r" >$'\e]0;title\a'")
    for words in ["exec", box.id, "--", "sh", "-c", "cat *"], ["fs", "ls", f"{box.id}:."]:
        assert not has_controls(Terminal(sandglass, *words).finish())
