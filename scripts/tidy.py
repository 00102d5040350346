"""Runs clang-tidy on the named sources, several to a translation unit.

Most of its time goes to the standard headers, which a batch reads once. Files that have private names in common go in
different batches, and a batch that still does not compile is split.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"
BATCH_SIZE = 24
PRIVATE_PART = re.compile(r"^namespace \{$.*?^\}  // namespace$", re.MULTILINE | re.DOTALL)
DECLARED_NAME = re.compile(
    r"^(?!TEST_CASE|using State = LiveSandbox|namespace)[\w\[].*?(\w+)(?: final)?(?:\(| ?\{| =| :)", re.MULTILINE)


@dataclass
class Batch:
    files: list[Path] = field(default_factory=list)
    names: set[str] = field(default_factory=set)


def compiler_flags() -> list[str]:
    """Those of all the targets, which differ only in what they can include."""
    commands = [entry["command"] for entry in json.loads((BUILD / "compile_commands.json").read_text())]
    return list(dict.fromkeys(word for command in commands for word in shlex.split(command)
                              if word.startswith(("-I", "-D", "-std"))))


def part_of(file: Path) -> tuple[str, ...]:
    """Sources of different parts may use one name for two things."""
    parts = file.relative_to(ROOT).parts
    if file.stem == "main" or "fuzz" in parts:
        return parts
    return parts[:1] if parts[0] in ("agent", "common") else parts[:2]


def batches_of(files: list[Path]) -> list[Batch]:
    batches: list[Batch] = []
    for file in sorted(files):
        names = {name for part in PRIVATE_PART.findall(file.read_text()) for name in DECLARED_NAME.findall(part)}
        fitting = (each for each in batches if part_of(each.files[0]) == part_of(file)
                   and len(each.files) < BATCH_SIZE and not each.names & names)
        if not (batch := next(fitting, None)):
            batches.append(batch := Batch())
        batch.files.append(file)
        batch.names |= names
    return sorted(batches, key=lambda batch: -len(batch.files))


def objections_to(files: list[Path], flags: list[str]) -> str:
    lines = [(f"{file.relative_to(ROOT)}:{number}", line)
             for file in files for number, line in enumerate(file.read_text().split("\n"), 1)]
    with tempfile.NamedTemporaryFile("w", dir=BUILD, suffix=".cpp") as joined:
        joined.write("\n".join(line for _, line in lines))
        joined.flush()
        done = subprocess.run(["clang-tidy-19", "--quiet", f"--config-file={ROOT}/.clang-tidy", joined.name, "--",
                               "-fno-caret-diagnostics", "-w", *flags], cwd=BUILD, capture_output=True, text=True)
    if len(files) > 1 and "[clang-diagnostic-" in done.stdout:
        cause = re.findall(r": (.*) \[clang-diagnostic-", done.stdout)[0]
        print("tidy: splitting a batch:", cause, file=sys.stderr)
        return objections_to(files[:len(files) // 2], flags) + objections_to(files[len(files) // 2:], flags)
    if done.returncode == 0:
        return ""
    report = done.stdout or f"clang-tidy ended with {done.returncode}: {done.stderr}"
    return re.sub(re.escape(joined.name) + r":(\d+)", lambda place: lines[int(place[1]) - 1][0], report)


if __name__ == "__main__":
    flags = compiler_flags()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        reports = pool.map(lambda batch: objections_to(batch.files, flags),
                           batches_of([Path(name).resolve() for name in sys.argv[1:]]))
        sys.exit(sum(sys.stdout.write(report) for report in reports) > 0)
