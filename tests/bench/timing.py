"""Times things in turn, because the speed of an emulated guest drifts."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from support.harness import BUILD, ROOT, Sandglass

Rows = list[tuple[str, str]]
Trial = Callable[[], float]


def timed(work: Callable[[], object], repeats: int = 1) -> Trial:
    """A trial that gives the median seconds of its repeats."""
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return lambda: statistics.median(once() for _ in range(repeats))


def interleaved(rounds: int, *trials: Trial) -> list[float]:
    """The median of each, after one round to warm up."""
    results = [[trial() for trial in trials] for _ in range(rounds + 1)]
    return [statistics.median(column) for column in zip(*results[1:])]


def running(words: list[Any], env: dict[str, str] | None = None) -> Callable[[], object]:
    return lambda: subprocess.run(words, env=env, check=True, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                                  stderr=subprocess.DEVNULL)


def ms(seconds: float) -> str:
    return f"{seconds * 1000:,.{1 if seconds < 0.1 else 0}f} ms"


def speeds(megabytes: float, ours: float, peer: str, theirs: float) -> str:
    return f"{megabytes / ours:,.0f} MB/s; {peer} {megabytes / theirs:,.0f} MB/s; {theirs / ours:.1f} times as fast"


@contextmanager
def fresh_home(program: Path) -> Iterator[Any]:
    """A Sandglass of its own, with the test images."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        store = Path(os.environ.get("SANDGLASS_TEST_IMAGES", BUILD / "test-images"))
        sandglass = Sandglass(Path(folder) / "home", store)
        sandglass.program = program
        try:
            for recipe in ("base", ROOT / "tests/images/test.yaml"):
                sandglass("image", "build", recipe, timeout=1200)
            yield sandglass
        finally:
            sandglass.close()
