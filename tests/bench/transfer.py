"""Output, a large file and a tree of small ones, beside OpenSSH."""

import os
import shlex
from pathlib import Path

from mask import build_logs, write_repeated
from peers import sandbox_with_peers
from timing import Rows, interleaved, ms, running, speeds, timed

MEGABYTES = 128
FILES = 5000


def make_tree(root: Path) -> None:
    for number in range(FILES):
        (root / str(number // 100)).mkdir(parents=True, exist_ok=True)
        (root / str(number // 100) / f"file{number}").write_bytes(os.urandom(number % 4000))


def measure(sandglass: Path) -> Rows:
    with sandbox_with_peers(sandglass) as peers:
        box, env, ssh = peers.box, peers.box.sandglass.env, shlex.join(peers.ssh)
        log = write_repeated(peers.folder / "log", build_logs(), MEGABYTES << 20)
        make_tree(peers.folder / "tree")

        def compare(ours: list[object], theirs: str, rounds: int = 3) -> list[float]:
            return interleaved(rounds, timed(running(ours, env)), timed(running(["sh", "-c", theirs])))

        copy: list[object] = [sandglass, "cp", "-u", "runner"]
        into = compare([*copy, log, f"{box.id}:log"], f"{ssh} 'cat >other' <{log}")
        out = compare([*copy, f"{box.id}:log", peers.folder / "back"], f"{ssh} cat log >{peers.folder}/other")
        output = compare(peers.exec("-u", "runner", "--", "cat", "log"), f"{ssh} cat log")
        tree = compare([*copy, peers.folder / "tree", f"{box.id}:."],
                       f"tar -cC {peers.folder}/tree . | {ssh} 'mkdir -p tar && tar -xC tar'")
    return [
        ("Output with 10 secrets masked", speeds(MEGABYTES, output[0], "ssh, unmasked,", output[1])),
        (f"`cp` of {MEGABYTES} MB in", speeds(MEGABYTES, into[0], "ssh", into[1])),
        (f"`cp` of {MEGABYTES} MB out", speeds(MEGABYTES, out[0], "ssh", out[1])),
        (f"`cp` of {FILES:,} small files in", f"{ms(tree[0])}; tar over ssh {ms(tree[1])}; "
                                              f"{tree[1] / tree[0]:.1f} times as fast"),
    ]
