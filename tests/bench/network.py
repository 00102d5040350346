"""The relay, beside QEMU's user networking. Both lead to the same web server."""

from pathlib import Path

from peers import Peers, sandbox_with_peers
from support import network_world as world
from timing import Rows, Trial, interleaved, ms, speeds

MEGABYTES = 256
CONNECT = """
import socket, statistics, sys, time
def once():
    start = time.perf_counter()
    with socket.socket() as tcp:
        tcp.connect((sys.argv[1], 80))
        return time.perf_counter() - start
print(statistics.median(once() for _ in range(100)))"""


def reported(peers: Peers, *words: str) -> Trial:
    return lambda: float(peers.box.exec("-u", "runner", "--timeout", "5m", "--", *words).text)


def measure(sandglass: Path) -> Rows:
    routes = (world.WEB, world.INTERNAL)
    with sandbox_with_peers(sandglass) as peers:
        download = interleaved(5, *(reported(peers, "curl", "-fsSo/dev/null", "-w", "%{time_total}",
                                             f"http://{address}/megabytes/{MEGABYTES}") for address in routes))
        connect = interleaved(5, *(reported(peers, "python3", "-c", CONNECT, address) for address in routes))
    return [("Download by curl", speeds(MEGABYTES, download[0], "user networking", download[1])),
            ("TCP connection set-up", f"{ms(connect[0])}; user networking {ms(connect[1])}")]
