"""Prints Markdown tables of the named benchmarks, or of all. Words after `matrix` name some of its features."""

import importlib
import itertools
import sys
from collections.abc import Collection, Iterable, Sequence

import matrix
from features import FEATURES
from support.harness import BUILD

NAMES = ["start", "commands", "transfer", "network", "mask", "containers", "forks", "idle", "scale"]
PROGRAM = BUILD / "sandglass"


def print_table(rows: Iterable[Sequence[str]]) -> None:
    for number, row in enumerate(rows):
        print("| " + " | ".join(row) + " |", flush=True)
        if number == 0:
            print("|---" * len(row) + "|")
    print()


def check(kind: str, words: list[str], known: Collection[str]) -> None:
    if unknown := set(words) - set(known):
        sys.exit(f"unknown {kind} {unknown.pop()}; choose from {', '.join(known)}")


def main(words: list[str]) -> None:
    names = list(itertools.takewhile(lambda word: word != "matrix", words))
    features = words[len(names) + 1:]
    check("benchmark", names, [*NAMES, "matrix"])
    check("feature", features, FEATURES)
    if names:
        rows = (row for name in names for row in importlib.import_module(name).measure(PROGRAM))
        print_table(itertools.chain([("Measure", "Result")], rows))
    if "matrix" in words:
        print_table(matrix.table(PROGRAM, features or list(FEATURES)))


if __name__ == "__main__":
    main(sys.argv[1:] or [*NAMES, "matrix"])
