"""Watches and signals the host's processes that a test has started."""

import os
import select
import signal
import threading
from contextlib import suppress
from pathlib import Path

MB = 1 << 20
# What sanitizers take for themselves.
SANITIZER_MEMORY = 1500 * MB if "SANDGLASS_TEST_BUILD" in os.environ else 0


def parse_status(text):
    return {key: value.strip() for key, _, value in (line.partition(":") for line in text.splitlines())}


def status_of(pid):
    return parse_status(Path(f"/proc/{pid}/status").read_text())


def size_of(field):
    return int(field.split()[0]) << 10


class Process:
    """Holds a pidfd, so that a signal cannot reach another process that has been given the same pid."""

    def __init__(self, pid):
        self.handle = os.fdopen(os.pidfd_open(pid))

    def send(self, number):
        with suppress(ProcessLookupError):
            signal.pidfd_send_signal(self.handle.fileno(), number)

    def ends_within(self, seconds):
        return bool(select.select([self.handle], [], [], max(seconds, 0))[0])

    def kill(self):
        self.send(signal.SIGKILL)
        assert self.ends_within(60)


class FlatMemory:
    """Fails its block if one of the processes has ever held more than the limit. They may exit meanwhile."""

    def __init__(self, *pids, limit=96 * MB):
        self.peaks = dict.fromkeys(pids, 0)
        self.limit = limit + SANITIZER_MEMORY
        self.over = threading.Event()
        self.sampler = threading.Thread(target=self.sample_until_over)

    @classmethod
    def of(cls, box, **options):
        return cls(box.show()["keeper_pid"], box.sandglass.supervisor_pid(), **options)

    def add(self, pid):
        self.peaks[pid] = 0

    def sample(self):
        for pid in list(self.peaks):
            with suppress(FileNotFoundError, ProcessLookupError, KeyError):
                self.peaks[pid] = size_of(status_of(pid)["VmHWM"])

    def sample_until_over(self):
        while not self.over.wait(0.02):
            self.sample()

    def __enter__(self):
        self.sample()
        self.sampler.start()
        return self

    def __exit__(self, failure, *details):
        self.over.set()
        self.sampler.join()
        self.sample()
        assert failure or max(self.peaks.values()) < self.limit, f"peak memory by pid: {self.peaks}"
