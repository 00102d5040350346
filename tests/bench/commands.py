"""The cost of running /bin/true, and of the idle agent."""

import socket
from pathlib import Path

from peers import Peers, sandbox_with_peers
from timing import Rows, interleaved, ms, running, timed

REPEATS = 21
FLOOR = f"""
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
int main(void) {{
  for (int i = 0; i < {REPEATS}; ++i) {{
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    if (vfork() == 0) execl("/bin/true", "true", NULL);
    wait(NULL);
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("%f\\n", end.tv_sec - start.tv_sec + (end.tv_nsec - start.tv_nsec) / 1e9);
  }}
}}"""


def through_guest_agent(peers: Peers) -> None:
    pid = peers.ask_guest_agent("guest-exec", **{"path": "/bin/true", "capture-output": True})["pid"]
    while not peers.ask_guest_agent("guest-exec-status", pid=pid)["exited"]:
        pass


def through_api(api: socket.socket, sandbox: str) -> None:
    body = '{"argv":["/bin/true"]}'
    api.sendall(f"POST /v1/sandboxes/{sandbox}/commands HTTP/1.1\r\nHost: localhost\r\n"
                f"Content-Length: {len(body)}\r\n\r\n{body}".encode())
    reply = api.recv(65536)
    assert b'"exit_code":0' in reply and reply.endswith(b"}\n"), reply


def resident(peers: Peers, pid: str) -> float:
    return int(peers.box.sh(f"grep VmRSS /proc/{pid}/status", user="root").text.split()[1]) / 1024


def measure(sandglass: Path) -> Rows:
    with sandbox_with_peers(sandglass) as peers:
        box = peers.box
        peers.ask_guest_agent("guest-ping")
        ours_resident, theirs_resident = resident(peers, "1"), resident(peers, "$(pgrep qemu-ga)")
        box.sh("gcc -O2 -x c -o /tmp/floor -", "-i", input=FLOOR.encode())
        connection = box.sandglass.connect()
        connection.connect()
        floor, api, guest_agent, cli, ssh = interleaved(
            15,
            lambda: sorted(map(float, box.exec("--", "/tmp/floor").text.split()))[REPEATS // 2],
            timed(lambda: through_api(connection.sock, box.id), REPEATS),
            timed(lambda: through_guest_agent(peers), REPEATS),
            timed(running(peers.exec("--", "/bin/true"), box.sandglass.env), REPEATS),
            timed(running([*peers.ssh, "/bin/true"]), REPEATS))
    on_disk = sandglass.with_name("sandglass-agent").stat().st_size / 2**20
    return [
        ("`/bin/true` by API, kept alive", f"{ms(api)}; qemu-guest-agent {ms(guest_agent)}; in the guest {ms(floor)}; "
                                           f"{(api - floor) / (guest_agent - floor):.2f} of its cost over that floor"),
        ("`sandglass exec -- /bin/true`",
         f"{ms(cli)}; ssh, shared connection {ms(ssh)}; {ssh / cli:.1f} times as fast"),
        ("Idle agent", f"{ours_resident:.1f} MB resident, {on_disk:.1f} MB on disk; "
                       f"qemu-guest-agent {theirs_resident:.1f} MB resident"),
    ]
