#!/usr/bin/python3
"""Measures `sandglass mask`, with every form and shape on, against `rg -c -F -f` given only the plain secrets.

Usage: tests/bench/mask.py [SANDGLASS]
"""

import base64
import gzip
import json
import os
import random
import statistics
import string
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LOG_SIZE = 128 << 20
HOSTILE_SIZE = 8 << 20
ROUNDS = 5
ALPHANUMERICS = string.ascii_letters + string.digits


@dataclass
class Speed:
    """In MB a second, of elapsed and of processor time."""

    wall: float
    cpu: float

    def __str__(self) -> str:
        return f"{self.wall:,.0f} MB/s ({self.cpu:,.0f} by CPU time)"


def build_logs() -> bytes:
    """The logs of this project's build, of package installs, and of the test runs that Debian ships with compilers."""
    commands = subprocess.run(["ninja", "-C", ROOT / "build", "-t", "commands"], capture_output=True, check=False)
    paths = [
        *ROOT.glob("build/meson-logs/*.txt"),
        *Path("/var/log").glob("dpkg.log"),
        *Path("/var/log/apt").glob("term.log"),
        *Path("/usr/share/doc").glob("**/*.log.gz"),
    ]
    logs = [commands.stdout]
    for path in sorted(path for path in paths if os.access(path, os.R_OK)):
        data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        logs.append(data[: 2 << 20])
    # rg would treat a file with a zero byte as binary.
    return b"".join(logs).replace(b"\0", b"")


def make_secrets(count: int, shortest: int, longest: int) -> list[str]:
    rng = random.Random(count)
    return ["".join(rng.choices(ALPHANUMERICS, k=rng.randint(shortest, longest))) for _ in range(count)]


def hostile_inputs(secrets: list[str]) -> dict[str, bytes]:
    """What a program that knows the secrets could print to keep the masker on its slow paths."""
    rng = random.Random(0)
    forms = secrets + [base64.b64encode(secret.encode()).decode() for secret in secrets]
    pieces: dict[str, Callable[[], str]] = {
        "secrets only": lambda: rng.choice(forms),
        "near misses": lambda: rng.choice(secrets)[:19] + " ",
        "near misses, coloured letter by letter": lambda: "\x1b[1m".join(rng.choice(secrets)[:19] + " "),
        "near misses, with escaped line breaks": lambda: "\\n".join(rng.choice(secrets)[:19] + " "),
        "nested escapes": lambda: rng.choice(forms)[:2] + rng.choice(["%250A", "\\\\n", "&amp;#10;", "%5Cn"]),
        "runs of escaped line breaks": lambda: rng.choice(["\\n", "%0A"]) * 20 + rng.choice(secrets)[1:4],
        "escape signs": lambda: rng.choice("\\%&"),
        "one-letter lines": lambda: rng.choice(ALPHANUMERICS) + "\n",
        "prefixes of shapes": lambda: rng.choice(["sk-", "ghp_", "://", "eyJ.", "?sig=", "hf_"]),
    }
    return {name: "".join(piece() for _ in range(50_000)).encode() for name, piece in pieces.items()}


def write_repeated(path: Path, sample: bytes, size: int) -> Path:
    path.write_bytes((sample * (size // len(sample) + 1))[:size])
    return path


def run_once(command: list[str], source: Path) -> Speed:
    with source.open("rb") as stdin:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdin=stdin, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        elapsed = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    # rg exits with 1 when it finds nothing.
    if process.returncode != (1 if command[0] == "rg" else 0):
        raise subprocess.CalledProcessError(process.returncode, command)
    megabytes = source.stat().st_size / 1e6
    return Speed(megabytes / elapsed, megabytes / (usage.ru_utime + usage.ru_stime))


def median_speeds(commands: list[list[str]], source: Path, rounds: int) -> list[Speed]:
    """The commands take turns, so that other load on the machine slows them alike."""
    runs = zip(*([run_once(command, source) for command in commands] for _ in range(rounds)))
    return [Speed(statistics.median(r.wall for r in own), statistics.median(r.cpu for r in own)) for own in runs]


def mask_command(sandglass: Path, folder: Path, secrets: list[str]) -> list[str]:
    (folder / "secrets.json").write_text(json.dumps(secrets))
    return [str(sandglass), "mask", "--secrets-file", str(folder / "secrets.json")]


def against_rg(sandglass: Path, log: Path, secrets: list[str]) -> str:
    patterns = log.with_name("secrets.txt")
    patterns.write_text("\n".join(secrets) + "\n")
    commands = [mask_command(sandglass, log.parent, secrets), ["rg", "-c", "-F", "-f", str(patterns), str(log)]]
    ours, theirs = median_speeds(commands, log, ROUNDS)
    return f"{ours}; rg {theirs}; {ours.wall / theirs.wall:.1f} times ({ours.cpu / theirs.cpu:.1f})"


def on_hostile_inputs(sandglass: Path, folder: Path, secrets: list[str]) -> list[tuple[str, Speed]]:
    command = mask_command(sandglass, folder, secrets)
    return [
        (name, median_speeds([command], write_repeated(folder / "hostile", sample, HOSTILE_SIZE), 3)[0])
        for name, sample in hostile_inputs(secrets).items()
    ]


def measure(sandglass: Path) -> list[tuple[str, str]]:
    usual = make_secrets(100, 20, 60)
    sets = {
        "100 secrets": usual,
        "1,000 secrets": make_secrets(1000, 20, 60),
        "100 secrets of 8 bytes": make_secrets(100, 8, 8),
    }
    with tempfile.TemporaryDirectory() as name:
        log = write_repeated(Path(name) / "build.log", build_logs(), LOG_SIZE)
        rows = [(f"Masker, {label}", against_rg(sandglass, log, secrets)) for label, secrets in sets.items()]
        worst, speed = min(on_hostile_inputs(sandglass, Path(name), usual), key=lambda row: row[1].cpu)
    return [*rows, ("Masker, 100 secrets, worst input", f"{speed}, on {worst}")]


if __name__ == "__main__":
    for label, result in measure(Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT / "build" / "sandglass"):
        print(f"{label}: {result}")
