"""A host whose state disk can fill and whose wall clock can jump, for one Sandglass and nothing else on the machine."""

import json
import mmap
import os
import shlex
import shutil
import struct
import subprocess
from contextlib import suppress
from pathlib import Path

from support.harness import BUILD

DISK = "384M"
ROOM = {"disk": "1000GB", "keep_free_disk": "16MB"}


class UnsteadyHost:
    """Moves `sandglass` into the lab, where its home and /dev/shm are filesystems of their own."""

    def __init__(self, sandglass, lab):
        self.sandglass = sandglass
        self.outside = sandglass.home, sandglass.program
        self.root = Path(f"/proc/{lab.host}/root")
        for place in sandglass.home, "/dev/shm":
            subprocess.run([*lab.entering(lab.host), "mount", "-t", "tmpfs", "-o", f"size={DISK}", "tmpfs", place],
                           check=True)
        self.load = lab.folder / "loadavg"
        self.load.touch()
        self.show_idle_core(False)
        subprocess.run([*lab.entering(lab.host), "mount", "--bind", self.load, "/proc/loadavg"], check=True)
        sandglass.home = self.root / sandglass.home.relative_to("/")
        sandglass.program = lab.wrap(self.install(lab.folder / "bin"))
        self.configure()

    def install(self, folder):
        """The programs pass on no environment, so each is replaced by a script that preloads the clock."""
        folder.mkdir()
        with open(folder / "shift", "w+b") as file:
            file.truncate(8)
            self.shift = mmap.mmap(file.fileno(), 8)
        shutil.copy(BUILD / "tests/soak/libshifted-clock.so", folder)
        shutil.copy(BUILD / "sandglass-agent", folder)
        preload = shlex.join([f"LD_PRELOAD={folder}/libshifted-clock.so", f"CLOCK_SHIFT={folder}/shift",
                              "ASAN_OPTIONS=verify_asan_link_order=0"])
        for name, role in ("sandglass", "cli"), ("sandglass-supervisor", "supervisor"), ("sandglass-keeper", "keeper"):
            shutil.copy(BUILD / name, folder / role)
            (folder / name).write_text(f'#!/bin/sh\nexport {preload}\nexec {shlex.quote(str(folder / role))} "$@"\n')
            (folder / name).chmod(0o755)
        return folder / "sandglass"

    def configure(self, **settings):
        self.sandglass.configure(default_class="tiny", host=ROOM, **settings)

    def show_idle_core(self, is_idle):
        """Spare VMs are made only while there seems to be one."""
        with open(self.load, "r+") as file:
            file.write(f"0.00 0.00 0.00 {1 if is_idle else 9999:04}/9999 1\n")

    def shift_clock(self, seconds):
        self.shift[:] = struct.pack("q", seconds)

    def fill_disk(self):
        """Takes whatever is free now."""
        with open(self.sandglass.home / "filler", "ab") as filler, suppress(OSError):
            while free := os.fstatvfs(filler.fileno()).f_bavail * 4096:
                os.posix_fallocate(filler.fileno(), os.fstat(filler.fileno()).st_size, min(free, 8 << 20))

    def free_disk(self):
        (self.sandglass.home / "filler").unlink(missing_ok=True)

    def statuses(self, sandbox):
        """What its keepers last wrote, oldest attempt first. It needs no supervisor."""
        return [json.loads(path.read_text()) for path in
                sorted(self.sandglass.home.glob(f"sandboxes/{sandbox}/*/status.json"))]

    def close(self):
        self.free_disk()
        try:
            self.sandglass.close()
        finally:
            self.sandglass.home, self.sandglass.program = self.outside
