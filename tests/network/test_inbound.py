"""Nothing reaches a guest but a forward or an ssh that was asked for."""

import os
import subprocess

import pytest

from support.harness import SECRET, eventually

SERVER = """
import socket, socketserver, struct
class Handler(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"%d" % len(self.rfile.read()))
server = socketserver.ThreadingTCPServer(("127.0.0.1", 7000), Handler)
print("listening", flush=True)
server.serve_forever()"""

CLIENT = """
import socket, sys
tcp = socket.create_connection(("127.0.0.1", int(sys.argv[1])))
tcp.sendall(bytes(int(sys.argv[2]))); tcp.shutdown(socket.SHUT_WR); print(tcp.makefile().read())"""


@pytest.fixture
def on_host(lab, sandglass, tmp_path):
    sandglass.env["HOME"] = str(tmp_path)

    def run(*words, **keywords):
        return subprocess.run(lab.on_host(*words), capture_output=True, text=True, env=sandglass.env, timeout=120,
                              stdin=subprocess.DEVNULL, **keywords)

    return run


def test_forward_listens_on_loopback_and_carries_a_half_close(sandglass, box, on_host):
    box.exec("-d", "--name", "server", "--", "python3", "-c", SERVER)
    eventually(lambda: box.logs("--step", "server"))
    forward = sandglass.start("forward", box.id, "0:7000", "0:7001")
    open_port, closed_port = (forward.stdout.readline().decode().strip().removeprefix("127.0.0.1:") for _ in range(2))
    assert on_host("ss", "-Hltn").stdout.split()[3::5] in (
        [f"127.0.0.1:{port}" for port in order] for order in ((open_port, closed_port), (closed_port, open_port)))
    for size in (0, 5_000_000):
        assert on_host("python3", "-c", CLIENT, open_port, size).stdout == f"{size}\n"
    assert "ConnectionResetError" in on_host("python3", "-c", CLIENT, closed_port, 0).stderr
    assert b"cannot connect to the guest's port 7001" in forward.stderr.readline()
    sandglass("rm", box.id)
    assert forward.wait(60) == 0


def test_agent_over_ssh_is_as_confined_as_over_exec(sandglass, box, on_host):
    probe = ("id; grep -E 'Cap|NoNewPrivs|Seccomp:' /proc/self/status; sudo -n id; unshare -U id; ls /home/runner; "
             "ps -eo user= | sort -u; cut -d/ -f2 /proc/self/cgroup; stat -c %U /workspace")
    over_ssh = sandglass("ssh", box.id, "--", probe)
    assert over_ssh.text == box.sh(probe).text and "NoNewPrivs:\t1" in over_ssh.text
    assert sandglass("ssh", box.id, "--", 'echo "$S"; exit 3', code=3).text == SECRET + "\n"
    assert sandglass("ssh", box.id, "-u", "runner", "--", "sudo id -u").text == "0\n"
    assert sandglass("ssh", box.id, "-u", "root", "--", "id -u").text == "0\n"
    assert box.sh("ss -Hltn | grep -v 198.18.0.1:", user="root", code=1).text == ""


def test_what_an_ssh_session_leaves_running_lives_on(sandglass, box, on_host):
    sandglass("ssh", box.id, "--", "nohup sleep 777 >/dev/null 2>&1 &")
    eventually(lambda: box.sh("pgrep sshd", code=None).code == 1)
    box.sh("pgrep -f 'sleep 77[7]'")


def test_ssh_scp_and_rsync_work_from_the_printed_config(sandglass, box, on_host, tmp_path):
    key, config = tmp_path / "it's my 100% key", tmp_path / "config"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    config.write_bytes(sandglass("ssh", box.id, "--config", "-i", key).out)
    (tmp_path / "tree/deep").mkdir(parents=True)
    data = os.urandom(3_000_000)
    (tmp_path / "tree/deep/data").write_bytes(data)
    on_host("rsync", "-a", "-e", f"ssh -F {config}", f"{tmp_path}/tree", f"{box.id}:/workspace/", check=True)
    on_host("scp", "-F", config, f"{box.id}:/workspace/tree/deep/data", tmp_path / "back", check=True)
    assert (tmp_path / "back").read_bytes() == data
    assert "/dev/pts/" in on_host("ssh", "-tt", "-F", config, box.id, "tty", check=True).stdout


def test_ssh_takes_only_the_callers_key_and_only_this_sandboxs_host_key(sandglass, box, on_host, tmp_path):
    config = sandglass("ssh", box.id, "--config").text
    other = sandglass.create("--image", "test")
    keys = {sandglass("ssh", each.id, "--host-key").text.split()[2] for each in (box, box, other)}
    assert len(keys) == 2

    (tmp_path / "config").write_text(config.replace(f"'{box.id}' --user %r --proxy", f"'{other.id}' --user %r --proxy"))
    assert "Host key verification failed" in on_host("ssh", "-F", tmp_path / "config", box.id, "true").stderr

    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "stranger"], check=True)
    lines = [line for line in config.splitlines() if "IdentityFile" not in line]
    (tmp_path / "config").write_text("\n".join([*lines, f"IdentityFile {tmp_path}/stranger"]))
    assert "Permission denied" in on_host("ssh", "-F", tmp_path / "config", box.id, "true").stderr
