"""How a command starts and ends, and what its result says."""

import signal
import time

import pytest

from support.harness import ending, eventually, gate
from support.processes import MB, parse_status, size_of
from support.terminal import Terminal

SERVER = r"""
use IO::Socket::INET;
my $server = IO::Socket::INET->new(LocalAddr => "127.0.0.1:8000", Listen => 5) or die;
fork and exit;
print { $server->accept } "answer\n" while 1;
"""


def test_a_command_takes_a_user_a_directory_and_variables(box):
    script = 'echo "$(id -un) $PWD $A"'
    assert box.sh(script, "--cwd", "/etc", "--env", "A=b c", user="1001").text == "runner /etc b c\n"
    assert box.sh(script, "--cwd", "/", user="nobody").text == "nobody / \n"


def test_output_is_separate_or_merged_in_the_order_written(box):
    script = "for n in {1..200}; do echo out $n; echo err $n >&2; done"
    apart = box.sh(script)
    assert (apart.text, apart.err) == tuple("".join(f"{side} {n}\n" for n in range(1, 201)) for side in ("out", "err"))
    assert box.sh(script, "--merge").text == "".join(f"out {n}\nerr {n}\n" for n in range(1, 201))


def test_a_command_can_open_its_own_streams_by_name(box):
    outcome = box.sh("cat /dev/stdin >/dev/stdout; echo err >/dev/stderr", "-i", input=b"in")
    assert (outcome.text, outcome.err) == ("in", "err\n")


def test_a_command_that_cannot_start_is_an_error_and_not_an_exit(box):
    for words, code, cause in [(["--user", "stranger", "--", "true"], 125, "stranger"),
                               (["--cwd", "/missing", "--", "true"], 125, 'directory "/missing"'),
                               (["--cwd", "/root", "--", "true"], 125, "Permission denied"),
                               (["--", "missing"], 127, '"missing": no such program'),
                               (["--", "/etc/passwd"], 126, "Permission denied")]:
        outcome = box.exec("--json", *words, code=code)
        assert outcome.json["result"]["reason"] == "not_started" and cause in outcome.err
    assert box.result("exit 127")["reason"] == "exited"


def test_the_result_has_the_times_and_the_peak_memory(box):
    busy = box.result("dd if=/dev/zero of=/dev/null bs=64M count=2; sleep .2; exit 3")
    assert (busy["reason"], busy["exit_code"]) == ("exited", 3)
    assert busy["wall_time"] >= 0.2 and busy["cpu_time"] > 0 and 64 * MB <= busy["peak_memory"] < 128 * MB
    assert not busy["out_of_memory"] and not busy["disk_full"]
    assert box.result("true")["peak_memory"] < 16 * MB


def test_a_timeout_kills_a_detached_grandchild(box):
    script = f"setsid sh -c 'trap \"\" TERM; {gate('go')}; touch late' & wait"
    assert box.result(script, "--timeout", "1s")["reason"] == "timeout"
    box.open_gate("go")
    assert box.exec("--", "ps", "-u", "agent", "-o", "comm=").text == "ps\n"
    box.sh("test ! -e late")


def test_a_stopped_command_gets_term_first(box):
    cli = box.start("trap 'echo tidied; exit 0' TERM; echo ready; sleep 1000 & wait", "--name", "neat")
    assert cli.stdout.readline() == b"ready\n"
    box.sandglass("kill", box.id, "neat")
    assert cli.stdout.read() == b"tidied\n"
    assert box.receipt("neat")["result"]["reason"] == "cancelled"


def test_a_command_returns_at_once_and_what_it_left_running_still_reaches_the_log(box):
    assert box.sh(f"({gate('go')}; touch alive; echo late) & echo up").text == "up\n"
    box.open_gate("go")
    box.await_log("late")
    box.sh("test -e alive")


def test_a_background_writer_that_never_pauses_does_not_hold_up_the_result(box):
    """The reader is slow, so that standard output could always use all the room that there is."""
    client = box.start("yes & sleep .5; echo END >&2", "--timeout", "10m")
    taken = 0
    while piece := client.stdout.read(65536):
        taken += len(piece)
        assert taken < 256 << 20
        time.sleep(0.002)
    assert (client.wait(), client.stderr.read()) == (0, b"END\n")


def test_a_server_outlives_another_commands_timeout(box):
    box.exec("--", "perl", "-e", SERVER)
    box.sh("sleep 1000", "--timeout", "200ms", code=124)
    assert box.sh("head -1 </dev/tcp/127.0.0.1/8000").text == "answer\n"


def test_signals_are_reset(box):
    assert box.sh('yes | head -1; echo "${PIPESTATUS[0]}"').text == "y\n141\n"
    for user in "agent", "root":
        status = parse_status(box.exec("--user", user, "--", "cat", "/proc/self/status").text)
        assert int(status["SigBlk"], 16) == int(status["SigIgn"], 16) == 0


def test_a_signal_reaches_a_command(box):
    cli = box.start("trap 'echo hup' HUP; echo ready; while :; do sleep .05; done 2>/dev/null", "--name", "daemon")
    assert cli.stdout.readline() == b"ready\n"
    assert "not a signal" in box.sandglass("kill", box.id, "daemon", "--signal", "NOPE", code=125).err
    box.sandglass("kill", box.id, "daemon", "--signal", "HUP")
    assert cli.stdout.readline() == b"hup\n"
    box.api("POST", "/commands/daemon/signal", {"signal": "SIGUSR1"})
    assert cli.wait(60) == 128 + signal.SIGUSR1
    assert box.receipt("daemon")["result"]["reason"] == "signalled"


@pytest.mark.parametrize("number, reason", [(signal.SIGINT, "signalled"), (signal.SIGTERM, "cancelled")])
def test_interrupting_exec_ends_its_command(box, number, reason):
    cli = box.start("echo ready; exec sleep 1000", "--name", "long")
    assert cli.stdout.readline() == b"ready\n"
    cli.send_signal(number)
    assert cli.wait(60) == 128 + number
    assert box.receipt("long")["result"]["reason"] == reason


def test_orphans_are_reaped(box):
    box.sh("for n in {1..20}; do (true &); done")
    eventually(lambda: "Z" not in box.exec("--user", "root", "--", "ps", "-e", "-o", "state=").text)


def test_files_can_be_read_with_the_guests_programs_gone(box):
    box.sh("mv /usr/bin /usr/gone; /usr/gone/mv /usr/lib /usr/lost", user="root")
    assert box.fs("read", "/etc/hostname").text == box.id + "\n"


@pytest.mark.parametrize("key", ["o", "b", "c"], ids=["power off", "reboot", "panic"])
def test_a_guest_that_stops_itself_is_lost_by_the_workloads_fault(box, key):
    outcome = box.sh(f"echo {key} >/proc/sysrq-trigger; sleep 1000", "--json", user="root", code=125)
    assert outcome.json["result"]["reason"] == "lost" and "exit_code" not in outcome.json["result"]
    assert ending(box.wait()) == ("vm_lost", "workload")


def test_exec_limits_come_from_the_configuration(sandglass):
    sandglass.configure(time={"exec": "200ms"}, policy={"longest_exec": "10m"})
    box = sandglass.create()
    assert box.api("POST", "/commands", {"script": "sleep 1000"}).json["result"]["reason"] == "timeout"
    assert "longest_exec" in box.sh("true", "--timeout", "601s", code=125).err
    assert "100ms" in box.sh("true", "--timeout", "99ms", code=125).err


def test_ls_shows_samples_the_current_command_and_the_time_left(sandglass):
    sandglass.configure(time={"heartbeat": "200ms"})
    box = sandglass.create("--timeout", "1h")
    box.job("spin", "while :; do :; done")
    eventually(lambda: box.show().get("usage", {}).get("cpu_percent", 0) > 10)
    usage = box.show()["usage"]
    assert 0 < usage["memory_used"] < usage["memory_total"] and 0 < usage["disk_used"] < usage["disk_total"]
    heading, row = sandglass("ls").text.splitlines()
    cell = {name: row[heading.index(name):] for name in heading.split()}
    assert cell["LEFT"].startswith("5") and "%" in cell["CPU"] and "B" in cell["MEMORY"].split("  ")[0]
    assert "while :" in cell["COMMAND"]


def test_the_idle_agent_is_small(box):
    assert (box.sandglass.program.parent / "sandglass-agent").stat().st_size < 3 * MB
    assert size_of(parse_status(box.fs("read", "/proc/1/status", "--user", "root").text)["VmRSS"]) < 4 * MB


def test_a_terminal_echoes_resizes_and_passes_ctrl_c(box):
    terminal = Terminal(box.sandglass, "exec", box.id, "-it", "--env", "PS1=ready> ", "--", "sh", rows=30, columns=100)
    terminal.expect("ready> ")
    for key in "stty size; tty; echo $TERM # mad":  # The last three could begin the secret.
        terminal.type(key)
        terminal.expect(key)
    terminal.type("\r")
    terminal.expect("30 100\r\n/dev/pts/0\r\nxterm\r\n")
    terminal.type("until [ \"$(stty size)\" = '40 120' ]; do sleep .05; done; echo resized$?\r")
    terminal.resize(40, 120)
    terminal.expect("resized0")
    terminal.type("sh -c 'echo sleeping$?; exec sleep 1000'\r")
    terminal.expect("sleeping0")
    terminal.type("\x03")
    terminal.expect("ready> ")
    terminal.type('echo "<$S>"; exit 9\r')
    terminal.expect("<***>")
    terminal.finish(9)
    assert terminal.settings() == terminal.first_settings


def test_a_terminals_output_is_whole_when_its_command_exits(box):
    assert box.exec("-t", "--", "seq", "20000").text == "".join(f"{n}\r\n" for n in range(1, 20001))
