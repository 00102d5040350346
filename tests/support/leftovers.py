"""Finds what a test has left behind. Every process that a test starts stays a descendant of this one."""

import ctypes
import os
import signal
import time
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36
PATIENCE = 10  # Seconds for a process that is on its way out.


def adopt_orphans():
    assert ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] not in "ZX"
    except (FileNotFoundError, ProcessLookupError):
        return False


def descendants():
    """The live ones, as a name for each pid."""
    parents, names = {}, {}
    for entry in Path("/proc").glob("[0-9]*"):
        try:
            head, _, tail = (entry / "stat").read_text().rpartition(") ")
        except (FileNotFoundError, ProcessLookupError):
            continue
        state, parent = tail.split()[:2]
        if state not in "ZX":
            parents[int(entry.name)], names[int(entry.name)] = int(parent), head.partition("(")[2]

    def is_ours(pid):
        return pid in parents and (parents[pid] == os.getpid() or is_ours(parents[pid]))

    return {pid: name for pid, name in names.items() if is_ours(pid)}


def reap():
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        pass


def find_and_kill(homes):
    """A VM's disk has no name, so it lasts exactly as long as its processes."""
    deadline = time.monotonic() + PATIENCE
    while (processes := descendants()) and time.monotonic() < deadline:
        time.sleep(0.01)
    for pid in processes:
        os.kill(pid, signal.SIGKILL)
    reap()
    files = [path for home in homes for path in home.rglob("*")
             if path.is_socket() or path.suffix in (".qcow2", ".tar")]
    return [f"process {pid} ({name})" for pid, name in processes.items()] + [f"file {path}" for path in files]
