"""`agent` and `runner` share the workspace and nothing else."""

import pytest

from support.harness import gate
from support.processes import parse_status

GIT = "git -c user.name=a -c user.email=a@example.com"
REPOSITORY = f"git init -q . && echo 'echo honest' >grade.sh && git add . && {GIT} commit -qm first"

# Prints the errno of each call. The numbers are those of x86-64.
WAYS_UP = r"""
import ctypes, errno, os, struct
libc = ctypes.CDLL(None, use_errno=True)
new_user = 0x10000000
for name, *call in [
    ("mount", 165, b"none", b"/tmp", b"tmpfs", 0, 0), ("fsopen", 430, b"tmpfs", 0), ("unshare", 272, new_user),
    ("clone", 56, new_user | 17, 0, 0, 0, 0), ("clone3", 435, struct.pack("8Q", new_user, 0, 0, 0, 17, 0, 0, 0), 64),
    ("bpf", 321, 0, 0, 0), ("init_module", 175, 0, 0, b""), ("finit_module", 313, 0, b"", 0),
    ("add_key", 248, b"user", b"k", b"v", 1, -2), ("keyctl", 250, 0, -3, 1), ("setns", 308, 0, 0),
    ("perf_event_open", 298, 0, 0, -1, -1, 0), ("userfaultfd", 323, 1),
    ("setuid", 105, 0), ("ptrace", 101, 16, 1, 0, 0),
]:
    result = libc.syscall(*call)
    print(name, errno.errorcode[ctypes.get_errno()] if result < 0 else "allowed", flush=True)
"""


def test_the_base_image_has_its_users_and_tools_and_no_ssh_host_keys(sandglass):
    box = sandglass.create()
    assert box.sh("id").text == "uid=1500(agent) gid=1500(agent) groups=1500(agent)\n"
    assert box.sh("id -u; sudo id -u", user="runner").text == "1001\n0\n"
    box.sh("for tool in bash git curl python3 gcc make sudo sshd; do command -v $tool || exit; done")
    assert box.sh("find /etc/ssh -name 'ssh_host_*'", user="root").text == ""


def test_agent_cannot_sudo_or_read_runners_home(box):
    box.sh("echo private >~/note", user="runner")
    box.sh("sudo -n true", code=1)
    for path in "/home/runner/note", "/root/.profile", "/etc/shadow", "/dev/vda", "/dev/vdb":
        assert "Permission denied" in box.sh(f"head -c1 {path}", code=1).err
    assert "Permission denied" in box.sh("cat /dev/vport*", code=1).err


def test_agent_has_no_capabilities_and_can_gain_none(box):
    status = parse_status(box.exec("--", "cat", "/proc/self/status").text)
    assert {int(status[name], 16) for name in ("CapInh", "CapPrm", "CapEff", "CapBnd", "CapAmb")} == {0}
    assert (status["NoNewPrivs"], status["Seccomp"]) == ("1", "2")
    box.sh("install -m 4755 /usr/bin/id /usr/local/bin/root-id", user="root")
    assert box.sh("root-id -u").text == "1500\n"


def test_the_usual_ways_up_are_closed_to_agent(box):
    answers = dict(line.split() for line in box.exec("--", "python3", "-c", WAYS_UP).text.splitlines())
    assert set(answers.values()) == {"EPERM"}, answers


def test_a_command_inherits_only_its_three_streams(box):
    for user in "agent", "runner", "root":
        assert box.exec("--user", user, "--", "ls", "/proc/self/fd").text.split() == ["0", "1", "2", "3"]


def test_agent_cannot_leave_or_change_its_cgroup(box):
    assert box.sh("find /sys/fs/cgroup -writable").text == ""


def test_compilers_interpreters_and_a_debugger_work_for_agent(box):
    box.fs("write", "a.c", input=b"int main(void) { return 6 * 7; }")
    box.sh("gcc -g a.c && ./a.out", "--timeout", "5m", code=42)
    python = "import multiprocessing as m; print(m.Pool(1).apply(abs, [-1]))"
    assert box.exec("--timeout", "5m", "--", "python3", "-c", python).text == "1\n"
    node = "process.stdout.write(require('child_process').execSync('echo 2'))"
    assert box.exec("--timeout", "5m", "--", "node", "-e", node).text == "2\n"
    assert "Breakpoint 1, main" in box.sh("gdb -nx -batch -ex 'break main' -ex run ./a.out", "--timeout", "5m").text


def test_root_is_not_confined(box):
    box.sh("mount -t tmpfs none /mnt && echo seen >/mnt/file && unshare --user true", user="root")
    assert box.sh("cat /mnt/file").text == "seen\n"


def test_a_secret_limited_to_runner_is_unreadable_to_agent(sandglass):
    run = sandglass.run_detached("--secret", "S", secrets=[{"name": "S", "users": ["runner"]}],
                                 setup=['echo "has ${#S}"; ' + gate("never")])
    run.await_log("has 31")
    assert set(run.sh("ps -e -o user=").text.split()) == {"agent"}
    assert "made-up" not in run.sh("env; cat /proc/*/environ; grep -rs made-up /run/ /tmp /etc; true", "--raw").text


def test_both_users_edit_everything_in_the_workspace_and_use_git(sandglass):
    def edit(theirs, ours):
        return (f"cd $WORKSPACE; echo >>{theirs}/file; chmod +x {theirs}/file; touch {theirs}/new; umask 077; "
                f"mkdir {ours}; echo >{ours}/file; git add .; {GIT} commit -qm {ours}")

    outcome = sandglass.run(setup=[REPOSITORY, "sudo sh -c 'umask 077; mkdir root; echo >root/file'"], steps=[
        edit("root", "agent"), {"run": edit("agent", "runner"), "user": "runner"}, edit("runner", "again"),
        {"run": "git -C $WORKSPACE status --short", "user": "root"}, "git log --format=%s"])
    assert outcome.text.split() == ["again", "runner", "agent", "first"]


def test_runner_does_not_run_a_script_that_agent_edited(sandglass):
    outcome = sandglass.run(setup=[REPOSITORY, "ln -s /workspace/grade.sh link.sh"], steps=[
        "echo 'echo tampered' >grade.sh; if echo >/source/grade.sh || mv /source /tmp; then exit 1; fi",
        {"run": "pwd; sh grade.sh; sh link.sh; cat $WORKSPACE/grade.sh", "user": "runner"}])
    assert outcome.text == "/source\nhonest\nhonest\necho tampered\n"


@pytest.mark.parametrize("user", ["runner", "root"])
def test_a_privileged_step_does_not_run_a_git_hook_that_agent_planted(sandglass, user):
    plant = ("printf '#!/bin/sh\\ntouch /tmp/ran' >.git/hooks/pre-commit; chmod +x .git/hooks/pre-commit; "
             "git config core.fsmonitor $PWD/.git/hooks/pre-commit")
    commit = f"for place in . $WORKSPACE; do cd $place; git status; {GIT} commit --allow-empty -m second; done"
    sandglass.run(setup=[REPOSITORY], steps=[plant, {"run": commit + "; test ! -e /tmp/ran", "user": user}])


def test_a_program_that_agent_made_setuid_does_not_run_as_runner(box):
    box.sh("install -m 4755 /usr/bin/id id")
    assert box.sh("/workspace/id -u", user="root").text == "0\n"


def test_a_privileged_command_starts_in_its_own_home(box):
    assert [box.sh("pwd", user=user).text for user in ("agent", "runner", "root")] == [
        "/workspace\n", "/home/runner\n", "/root\n"]
