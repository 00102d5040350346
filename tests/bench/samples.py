"""Inputs that nothing was tuned to: this machine's headers, cut at seeded random places."""

import functools
import random
from pathlib import Path

CORPUS_SIZE = 32 << 20


@functools.cache
def corpus() -> bytes:
    """ASCII, since some interfaces carry only text."""
    text = bytearray()
    for path in sorted(Path("/usr/include").rglob("*.h*")):
        if len(text) < CORPUS_SIZE and path.is_file():
            text += path.read_text("ascii", "ignore").encode()
    return bytes(text)


def text(size: int, start: int = 0) -> bytes:
    first = corpus()[start:start + size]
    return first + text(size - len(first)) if len(first) < size else first


def write_tree(root: Path, files: int, total_size: int) -> Path:
    """Sizes are log-normal, as in a source tree, and a folder has 20 files on average."""
    rng = random.Random(files)
    weights = [rng.lognormvariate(0, 1) for _ in range(files)]
    scale = total_size / sum(weights)
    folders = [root]
    root.mkdir()
    for number, weight in enumerate(weights):
        if rng.randrange(20) == 0:
            folders.append(rng.choice(folders) / f"folder{number}")
            folders[-1].mkdir()
        (folders[-1] / f"file{number}.h").write_bytes(text(int(weight * scale), rng.randrange(len(corpus()))))
    return root
