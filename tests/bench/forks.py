"""From asking for a fork of a running `standard` sandbox to its first command's result."""

from pathlib import Path
from typing import Any

from support.harness import Box
from timing import Rows, Trial, fresh_home, interleaved, ms, timed


def forking(parent: Any) -> Trial:
    forks: list[Any] = []

    def fork_and_run() -> None:
        forks.append(Box(parent.sandglass, parent.api("POST", "/forks").json[0]["id"]))
        assert forks[-1].api("POST", "/commands", {"argv": ["true"]}).json["result"]["exit_code"] == 0

    def trial() -> float:
        seconds = timed(fork_and_run)()
        forks.pop().remove()
        return seconds

    return trial


def measure(sandglass: Path) -> Rows:
    rows = []
    with fresh_home(sandglass) as ours, fresh_home(sandglass) as migrating:
        migrating.configure(snapshots={"full_migration": True})
        parents = [each.create("--class", "standard") for each in (ours, migrating)]
        for label, size in ("nothing", "0"), ("0.1 GB", "100M"), ("1 GB", "1G"):
            for parent in parents:
                parent.sh(f"yes | head -c {size} >/dev/shm/ballast", "--timeout", "10m")
            changed, whole = interleaved(3, *map(forking, parents))
            rows.append((f"Fork to first result, class standard, {label} written to memory",
                         f"{ms(changed)}; full QEMU migration {ms(whole)}; {whole / changed:.1f} times as fast"))
    return rows
