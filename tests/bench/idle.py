"""What an idle sandbox costs its host, in memory and in CPU."""

import os
import time
from pathlib import Path
from typing import Any

from support.processes import MB, parse_status, size_of
from timing import Rows, fresh_home

RESTORED = 50
# Cold-booted VMs share only QEMU's code, which a few already spread thinly.
COLD_BOOTED = 5
SETTLING_SECONDS = 15
WATCHED_SECONDS = 30


def idle_processes(home: Any, count: int, **settings: object) -> list[int]:
    """The keepers and QEMUs of sandboxes that have each run one command."""
    home.configure(default_class="standard", host={"overcommit": 100}, pool={"size": 0}, **settings)
    pids = []
    for _ in range(count):
        box = home.create()
        box.exec("--", "true")
        record = box.show()
        pids += [record["keeper_pid"], record["qemu_pid"]]
    time.sleep(SETTLING_SECONDS)
    return pids


def megabytes(pids: list[int]) -> float:
    return float(sum(size_of(parse_status(Path(f"/proc/{pid}/smaps_rollup").read_text())["Pss"]) for pid in pids) / MB)


def cpu_seconds(pids: list[int]) -> float:
    """User and system time, of all threads."""
    fields = (Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in pids)
    return sum(int(each[11]) + int(each[12]) for each in fields) / os.sysconf("SC_CLK_TCK")


def measure(sandglass: Path) -> Rows:
    with fresh_home(sandglass) as home:
        pids = idle_processes(home, RESTORED)
        ours = megabytes(pids) / RESTORED
        pids.append(home.supervisor_pid())
        before = cpu_seconds(pids)
        time.sleep(WATCHED_SECONDS)
        share = (cpu_seconds(pids) - before) / WATCHED_SECONDS / RESTORED
    with fresh_home(sandglass) as home:
        cold = megabytes(idle_processes(home, COLD_BOOTED, templates=False)) / COLD_BOOTED
    return [(f"Host memory (PSS of keeper and QEMU) per idle sandbox, class standard, {RESTORED} at once",
             f"{ours:.0f} MB; cold-booted {cold:.0f} MB; {ours / cold:.2f} of that"),
            ("An idle sandbox's host CPU, with its part of the supervisor's", f"{share:.2%} of a core")]
