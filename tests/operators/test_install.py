"""What `meson install` gives: programs that run from there, a manual page and completions."""

import os
import re
import socket
import subprocess

import pytest

from support.harness import BUILD, UnixConnection
from support.installation import install, subcommands

# Presses Tab at the end of a line as bash does, and prints what is offered.
BASH = """source "$1"; COMP_LINE=$2 COMP_POINT=${#2}
$(complete -p sandglass | sed -E 's/.*-F (\\S+).*/\\1/') sandglass; printf '%s\\n' "${COMPREPLY[@]}"
"""
# zsh completes only at a terminal, so this types the line into another, and prints what it then shows.
ZSH = """zmodload zsh/zpty; zpty shell zsh -f -i
zpty -w shell "fpath=(${(q)1} \\$fpath); autoload compinit; compinit -uD; bindkey -e"
zpty -w shell "$2"$'\\t\\C-aprint -r completed:; print -r \\C-e; print over$?'
zpty -r shell shown '*over0*'; print -r -- ${shown##*completed:}
"""


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    return install(BUILD, tmp_path_factory.mktemp("installed"))


@pytest.fixture
def installed(sandglass, prefix):
    sandglass.program = prefix / "bin/sandglass"
    sandglass.env["PATH"] = f"{prefix / 'bin'}:{os.environ['PATH']}"
    return sandglass


def offers(installed, prefix, line):
    script = prefix / "share/bash-completion/completions/sandglass"
    return subprocess.check_output(["bash", "-c", BASH, "bash", script, line], env=installed.env, text=True).split()


def test_it_runs_from_the_prefix_with_the_recipes_there(installed, prefix, tmp_path):
    assert installed("run", "--image", "test", "--", "echo", "hello").text == "hello\n"
    assert os.readlink(f"/proc/{installed.supervisor_pid()}/exe") == f"{prefix}/libexec/sandglass/sandglass-supervisor"
    (prefix / "share/sandglass/images/only-here.yaml").write_text("extends: base\n")
    installed("image", "stage", "only-here", tmp_path / "staged")


def test_a_supervisor_and_a_keeper_go_on_when_their_programs_are_replaced(installed, prefix):
    box = installed.create("--image", "test")
    supervisor = installed.supervisor_pid()
    for program in (prefix / "libexec/sandglass").glob("sandglass*"):
        subprocess.run(["cp", program, prefix / "new"], check=True)
        (prefix / "new").rename(program)
    assert os.readlink(f"/proc/{supervisor}/exe").endswith(" (deleted)")
    assert box.sh("echo old").text == "old\n"
    assert installed("run", "--image", "test", "--", "echo", "new").text == "new\n"
    assert installed.supervisor_pid() == supervisor


def test_the_manual_page_has_every_subcommand_with_its_options(installed, prefix):
    shown = subprocess.run(["man", "--warnings", "--local-file", prefix / "share/man/man1/sandglass.1"], text=True,
                           capture_output=True, check=True, env={**os.environ, "MANWIDTH": "200", "LC_ALL": "C"})
    assert shown.stderr == ""
    sections = re.split(r"^   sandglass ", shown.stdout, flags=re.MULTILINE)[1:]
    for name, section in zip(subcommands(installed), sections, strict=True):
        assert re.match(rf"{name}\s", section)
        options = set(re.findall(r"--[a-z][a-z-]+", installed(*name.split(), "--help").text)) - {"--help"}
        assert options <= set(re.findall(r"--[a-z][a-z-]+", section)), name
    assert "fs read ID:PATH" in shown.stdout


def test_bash_completes_subcommands_and_options_and_starts_no_supervisor(installed, prefix):
    names = [name.split() for name in subcommands(installed)]
    assert set(offers(installed, prefix, "sandglass ")) == {name[0] for name in names}
    for group in {name[0] for name in names if len(name) == 2}:
        assert set(offers(installed, prefix, f"sandglass {group} ")) == {name[1] for name in names if name[0] == group}
    assert offers(installed, prefix, "sandglass run --env A=b:c --ima") == ["--image"]
    assert offers(installed, prefix, "sandglass serve --l") == ["--listen"]
    for line in "run -- ls --", "run --image --", "nothing ", "exec ":
        assert offers(installed, prefix, "sandglass " + line) == []
    assert not (installed.home / "supervisor.lock").exists()


def test_bash_completes_a_sandbox_where_one_is_due(installed, prefix):
    box = installed.create("--image", "test")
    for line in "exec ", "exec --user root ", f"logs {box.id[:2]}", "rm other ":
        assert offers(installed, prefix, "sandglass " + line) == [box.id]
    assert offers(installed, prefix, f"sandglass extend {box.id} ") == []


@pytest.mark.full
@pytest.mark.parametrize("line, completed", [("sandglass image rollb", "rollback"), ("sandglass run --ima", "--image"),
                                             ("sandglass run a-fi", "a-file.yaml")])
def test_zsh_and_fish_complete_too(installed, prefix, tmp_path, line, completed):
    (tmp_path / "a-file.yaml").touch()

    def shell(*words):
        return subprocess.check_output(words, env={**installed.env, "HOME": tmp_path, "TERM": "dumb"}, cwd=tmp_path,
                                       text=True, timeout=120).split()

    assert completed in shell("zsh", "-f", "-c", ZSH, "zsh", prefix / "share/zsh/site-functions", line)
    assert shell("fish", "--no-config", "-c", "source $argv[1]; complete --do-complete $argv[2] | cut -f 1",
                 prefix / "share/fish/vendor_completions.d/sandglass.fish", line) == [completed]


def serve_as_systemd_would(sandglass, listener):
    sandglass.started.append(subprocess.Popen(
        ["bash", "-c", 'LISTEN_PID=$$ LISTEN_FDS=1 exec "$0" serve 3<&0 </dev/null', sandglass.program],
        stdin=listener, stderr=subprocess.PIPE, env=sandglass.env))
    return sandglass.started[-1]


def test_a_request_waits_in_systemds_socket_for_the_supervisor(sandglass, tmp_path):
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(tmp_path / "api.sock"))
        listener.listen()
        connection = UnixConnection(tmp_path)
        connection.request("GET", "/v1/sandboxes")
        serve_as_systemd_would(sandglass, listener)
        assert connection.getresponse().status == 200


def test_a_tcp_socket_from_systemd_is_refused_since_it_would_need_no_key(sandglass):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        supervisor = serve_as_systemd_would(sandglass, listener)
        assert supervisor.wait(60) == 125 and b"unix socket" in supervisor.stderr.read()
