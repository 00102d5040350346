#!/usr/bin/python3
"""`ls`, `show` and submitting, with 100,000 stored runs and with 100.

Usage: tests/bench/scale.py [SANDGLASS]
"""

import importlib
import sys
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]


def measure(sandglass: Path) -> list[tuple[str, str]]:
    history, timing = (importlib.import_module(name) for name in ("support.history", "timing"))
    rows = []
    with timing.fresh_home(sandglass) as short, timing.fresh_home(sandglass) as long:
        commands = [history.everyday_commands(history.stock(*each)) for each in ((short, 100), (long, 100_000))]
        for name in commands[0]:
            few, many = timing.interleaved(31, *(timing.timed(timing.running([sandglass, *words[name]], home.env))
                                                 for words, home in zip(commands, (short, long))))
            rows.append((f"`{name}` with 100,000 stored runs",
                         f"{timing.ms(many)}; with 100, {timing.ms(few)}; {many / few:.2f} times as long"))
    return rows


if __name__ == "__main__":
    sys.path.append(str(TESTS))
    program = Path(sys.argv[1]).resolve() if len(sys.argv) > 1 else TESTS.parent / "build/sandglass"
    for label, result in measure(program):
        print(f"{label}: {result}")
