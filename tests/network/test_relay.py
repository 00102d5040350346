"""A relayed connection behaves like a real one, and costs nothing once it is closed."""

import hashlib
import os
import signal
from pathlib import Path

import pytest

from support import network_world as world
from support.harness import eventually

CONNECT = f"import socket, struct\ndef connect(): return socket.create_connection(('{world.RAW}', 443))\n"


def python(box, script, **keywords):
    return box.exec("--timeout", "10m", "--", "python3", "-c", CONNECT + script, timeout=600, **keywords)


def resident_kilobytes(status):
    return int(status.partition("VmRSS:")[2].split()[0])


def test_a_half_close_carries_through_in_each_direction(lab, box):
    assert python(box, """
with connect() as tcp:
    tcp.sendall(b"c" + bytes(3_000_000)); tcp.shutdown(socket.SHUT_WR); print(tcp.makefile().read())
with connect() as tcp:
    tcp.sendall(b"h"); assert tcp.recv(1) == b""; tcp.sendall(bytes(2_000_000))""").text == "3000000\n"
    assert eventually(lambda: lab.lines("counted")) == ["2000000"]


def test_a_reset_or_refusal_by_the_server_reaches_the_guest(box):
    assert "ConnectionResetError" in python(box, 'tcp = connect(); tcp.sendall(b"r"); tcp.recv(1)', code=1).err
    box.sh("curl -sS http://raw.test", user="runner", code=7)


def test_a_reset_by_the_guest_reaches_the_server(lab, box):
    python(box, """
tcp = connect(); tcp.sendall(b"x"); tcp.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
other = connect(); other.sendall(b"e!"); other.recv(1); tcp.close()""")
    assert eventually(lambda: lab.lines("counted")) == ["reset"]


def test_a_reader_that_stalls_holds_the_server_back_and_delays_no_command(sandglass, box):
    box.exec("-d", "-u", "runner", "--", "bash", "-c", "curl -s http://web.test/megabytes/100000 | sleep 600")
    seen = []

    def has_stalled():
        box.exec("--", "sleep", "1.2")
        seen.append(sum(each["received"] for each in sandglass("egress", box.id, "--json").json))
        return len(seen) > 1 and seen[-1] == seen[-2] > 0

    eventually(has_stalled)
    assert seen[-1] < 32 << 20


def test_a_download_is_intact_across_a_restart_of_the_supervisor(sandglass, box):
    box.exec("-d", "--name", "get", "-u", "runner", "--", "bash", "-c",
             "curl -sS http://web.test/megabytes/64 | (until [ -e /tmp/go ]; do sleep .1; done; md5sum)")
    eventually(lambda: [each for each in sandglass("egress", box.id, "--json").json if each["received"]])
    os.kill(sandglass.supervisor_pid(), signal.SIGKILL)
    box.sh("touch /tmp/go")
    sandglass("wait", box.id, "get")
    assert box.logs("--step", "get").split()[0].decode() == hashlib.md5(world.BLOCK * 64).hexdigest()


@pytest.mark.parametrize("in_a_row", [200, pytest.param(10_000, marks=pytest.mark.full)])
def test_a_thousand_connections_at_once_and_many_in_a_row_leak_nothing(sandglass, box, in_a_row):
    keeper = Path(f"/proc/{box.show()['keeper_pid']}")

    def descriptors():
        in_agent = box.sh("ls /proc/1/fd | wc -l", user="root").text
        return int(in_agent), (keeper / "fd").stat().st_size or len(os.listdir(keeper / "fd"))

    def memory():
        return (resident_kilobytes(box.sh("cat /proc/1/status", user="root").text),
                resident_kilobytes((keeper / "status").read_text()))

    def at_once():
        python(box, """
every = [connect() for _ in range(1000)]
for number, tcp in enumerate(every): tcp.sendall(b"e%4d" % number)
for number, tcp in enumerate(every): assert tcp.recv(4, socket.MSG_WAITALL) == b"%4d" % number""")

    python(box, "connect()")
    before = descriptors()
    at_once()
    warm = memory()
    python(box, f"""
for _ in range({in_a_row}):
    with connect() as tcp: tcp.sendall(b"e!"); assert tcp.recv(1) == b"!" """)
    at_once()
    spare_cgroups = 4 * 5
    eventually(lambda: all(now <= was + spare_cgroups for now, was in zip(descriptors(), before)))
    assert all(now < was + 1024 for now, was in zip(memory(), warm))
    assert len(sandglass("egress", box.id, "--json").json) == 2001 + in_a_row
