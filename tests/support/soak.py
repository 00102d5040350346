"""Takes many runs through a host while faults strike, and notes what their clients were told."""

import json
import os
import random
import re
import signal
import subprocess
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from support import leftovers
from support.network_world import RAW
from support.processes import Process

AT_ONCE = 8
STEPS = 3
LEASE = 8
SHORT_LIMIT, GRACE = 2, 5  # Of a run that never finishes.
SLACK = 15  # For a busy host to get round to a process that is due to die.
PATIENCE = 240  # For a client.

# Each pass through the deck deals every fault. "stop" goes on after a moment, "stall" after more than a lease, and
# "freeze" never. A "spare" is a VM that no sandbox has yet. Under the last five the run never finishes by itself.
DECK = Counter({
    "none": 13, "kill cli": 3, "kill supervisor": 4, "kill keeper": 3, "kill qemu": 3, "kill spare keeper": 1,
    "kill spare qemu": 1, "stop cli": 2, "stop supervisor": 2, "stop keeper": 2, "stop qemu": 2, "stall keeper": 1,
    "fill disk": 1, "shift clock": 4, "overload cpu": 1, "refill pool": 2,
    "hang": 1, "freeze keeper": 1, "freeze qemu": 1, "freeze keeper qemu": 1, "abandon": 1,
})


@dataclass
class Run:
    name: str
    fault: str
    after_lines: int  # The fault strikes once this many steps have been heard from, and `delay` has passed.
    delay: float
    strength: float  # From 0 to 1.
    pauses: list
    id: str = None
    lines: list = field(default_factory=list)  # Of the steps' output, for each client.
    verdict: dict = None
    transcript: str = ""
    began: float = 0
    ended: float = float("inf")  # Nobody sees an abandoned one end.
    struck: bool = False
    outlived_deadline: bool = False

    @property
    def has_short_limit(self):
        return self.fault.startswith(("hang", "freeze"))

    def spec(self):
        """Builtins only. A project of its own keeps its loss from holding up the others."""
        steps = [f"exec 3<>/dev/tcp/{RAW}/443; echo n{self.name} {step} >&3; read <&3; echo {step} >>done; "
                 f"echo did {step}; read -t {pause:.3f} <&3 || :" for step, pause in enumerate(self.pauses)]
        if self.has_short_limit or self.fault == "abandon":
            steps[-1] += "; kill -STOP $$"
        return {"project": self.name, "steps": steps, "bundle": ["done"],
                "timeout": f"{SHORT_LIMIT}s" if self.has_short_limit else "1h"}


def deal(seed, count):
    """The last supervisor is spared for a quarter of the runs, so that whatever it leaks adds up."""
    chance = random.Random(seed)
    faults = []
    while len(faults) < count:
        faults += chance.sample(list(DECK.elements()), DECK.total())
    runs = []
    for number, fault in enumerate(faults[:count]):
        spared = fault == "kill supervisor" and number >= count * 3 / 4
        after_lines = 0 if fault.startswith(("hang", "freeze")) else chance.randrange(STEPS + 1)
        runs.append(Run(f"run-{number}", "none" if spared else fault, after_lines,
                        chance.uniform(0, 0.1 if after_lines else 0.6), chance.random(),
                        [chance.uniform(0.001, 0.1) for _ in range(STEPS)]))
    return runs


def pin(pid):
    """Gives the process only if it descends from this one."""
    try:
        process = Process(pid)
    except ProcessLookupError:
        return None
    return process if pid in leftovers.descendants() else None


def named(name):
    return [pid for pid, its_name in leftovers.descendants().items() if its_name == name]


@contextmanager
def stopped(process):
    process.send(signal.SIGSTOP)
    try:
        yield
    finally:
        process.send(signal.SIGCONT)


class Client:
    """One `sandglass run`. With the same request id, a second one follows the same run."""

    def __init__(self, sandglass, run, file):
        self.run = run
        self.lines = []
        run.lines.append(self.lines)
        self.news = threading.Condition()
        self.over = False
        self.cli = sandglass.start("run", file, "--json", "--request-id", run.name)
        self.process = Process(self.cli.pid)
        self.listener = threading.Thread(target=self.listen)
        self.listener.start()

    def listen(self):
        for line in map(bytes.decode, self.cli.stderr):
            with self.news:
                self.run.transcript += line
                if found := re.match(r"sandglass: (\w+): tiny on", line):
                    self.run.id = found[1]
                if line.startswith("did "):
                    self.lines.append(line.strip())
                self.news.notify_all()
        with self.news:
            self.over = True
            self.news.notify_all()

    def await_lines(self, count):
        with self.news:
            self.news.wait_for(lambda: self.over or len(self.lines) >= count, PATIENCE)

    def finish(self):
        if not self.process.ends_within(PATIENCE):
            self.run.transcript += "(the client hung)\n"
            self.process.kill()
        self.listener.join()
        with self.cli, self.process.handle:
            printed = self.cli.stdout.read()
        if printed.endswith(b"}\n"):
            self.run.verdict = json.loads(printed)


class Soak:
    def __init__(self, host, runs):
        self.host = host
        self.sandglass = host.sandglass
        self.runs = runs
        self.full_disks = []  # From and to.
        self.spare_kills = []
        self.filling = threading.Lock()
        self.configure(spares=2)
        self.sandglass.project.mkdir()

    def configure(self, spares):
        self.host.configure(time={"heartbeat": "500ms", "lease": f"{LEASE}s", "create_retry": "200ms"},
                            pool={"size": spares})

    def carry_out(self):
        with ThreadPoolExecutor(AT_ONCE) as pool:
            list(pool.map(self.take_through, self.runs))

    def take_through(self, run):
        file = self.sandglass.project / f"{run.name}.yaml"
        file.write_text(json.dumps(run.spec()))
        run.began = time.monotonic()
        client = Client(self.sandglass, run, file)
        try:
            client.await_lines(run.after_lines)
            time.sleep(run.delay)
            verb, *victims = run.fault.split()
            run.struck = bool(getattr(self, verb)(run, client, *victims))
        finally:
            client.finish()
        if run.fault == "kill cli":
            Client(self.sandglass, run, file).finish()
        if run.fault != "abandon":
            run.ended = time.monotonic()

    def status_of(self, run, client, states):
        """Waits for the run's VM to be in one of the states. Gives None if the run is over first."""
        while not client.over:
            for status in self.host.statuses(run.id)[-1:] if run.id else []:
                if status["state"] in states:
                    return status
            time.sleep(0.01)

    def find(self, run, client, role):
        if role == "cli":
            return client.process
        if role == "supervisor":
            return next(filter(None, map(pin, named("supervisor"))), None)
        status = self.status_of(run, client, ("booting", "running"))
        return status and pin(status[role + "_pid"])

    # The faults. Each says whether it found its mark.

    def none(self, run, client):
        return True

    def kill(self, run, client, *victim):
        if victim[0] == "spare":
            return self.refill(run, client, until=lambda: self.kill_spare(victim[1]))
        if process := self.find(run, client, *victim):
            process.kill()
        return process

    def kill_spare(self, role):
        """Its keeper is held still, so that it cannot become a sandbox's between the look and the blow."""
        for pid in filter(began_as_spare, named("keeper")):
            if not (keeper := pin(pid)):
                continue
            with stopped(keeper):
                over = {run.id for run in self.runs if run.verdict}
                live = [status for sandbox in set(os.listdir(self.sandglass.home / "sandboxes")) - over
                        for status in self.host.statuses(sandbox)]
                if any(status.get("keeper_pid") == pid for status in live) or not (qemu := pin_child(pid)):
                    continue
                self.spare_kills.append(time.monotonic())
                (keeper if role == "keeper" else qemu).kill()
                return True

    def stop(self, run, client, role, seconds=None):
        if process := self.find(run, client, role):
            with stopped(process):
                time.sleep(seconds or run.strength)
        return process

    def stall(self, run, client, role):
        return self.stop(run, client, role, LEASE + run.strength)

    def freeze(self, run, client, *roles):
        status = self.status_of(run, client, ("running",))
        due = time.monotonic() + SHORT_LIMIT + GRACE
        processes = status and {role: pin(status[role + "_pid"]) for role in ("keeper", "qemu")}
        if not processes or not all(processes.values()):
            return False
        with ExitStack() as frozen:
            for role in roles:
                frozen.enter_context(stopped(processes[role]))
            run.outlived_deadline = not processes["qemu"].ends_within(due + SLACK - time.monotonic())
        return True

    hang = freeze

    def abandon(self, run, client):
        return self.kill(run, client, "cli")

    def fill(self, run, client, _):
        with self.filling:
            began = time.monotonic()
            try:
                self.host.fill_disk()
                for _ in range(int(run.strength * 50)):
                    time.sleep(0.02)
                    self.host.fill_disk()
            finally:
                self.host.free_disk()
                self.full_disks.append((began, time.monotonic()))
        return True

    def refill(self, run, client, _=None, until=lambda: False):
        """For three seconds the pool makes spares, which the next runs take, warm or not."""
        due = time.monotonic() + 3
        try:
            while time.monotonic() < due:
                self.host.show_idle_core(True)
                time.sleep(0.1 + run.strength / 2)
                if until():
                    return True
        finally:
            self.host.show_idle_core(False)
        return run.fault == "refill pool"

    def shift(self, run, client, _):
        """Within a day in all, which is as long as a run may be queued."""
        self.host.shift_clock(int((run.strength * 2 - 1) * 11 * 3600))
        return True

    def overload(self, run, client, _):
        with ExitStack() as busy:
            for _ in range(16):
                loop = busy.enter_context(subprocess.Popen(["sh", "-c", "while :; do :; done"]))
                busy.callback(loop.kill)
            time.sleep(1 + run.strength * 2)
        return True


def began_as_spare(pid):
    with suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/cmdline").read_bytes().endswith(b"\0spare\0")


def pin_child(pid):
    with suppress(FileNotFoundError, ProcessLookupError):
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            return pin(int(child))
