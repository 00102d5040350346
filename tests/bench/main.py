"""Prints a Markdown table of the named benchmarks, or of all."""

import importlib
import sys

from support.harness import BUILD

NAMES = ["start", "commands", "transfer", "network", "outputs", "e2b", "mask", "containers", "forks", "scale"]

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(NAMES):
        sys.exit(f"unknown benchmark {unknown.pop()}; choose from {', '.join(NAMES)}")
    print("| Measure | Result |\n|---|---|")
    for name in sys.argv[1:] or NAMES:
        for label, result in importlib.import_module(name).measure(BUILD / "sandglass"):
            print(f"| {label} | {result} |", flush=True)
