"""A short run of each fuzz target from a fixed seed, and a longer one with --full."""

import subprocess
from pathlib import Path

import pytest

from support.harness import BUILD, ROOT

TARGETS = sorted({path.stem for path in Path(__file__).parent.glob("*.cpp")} - {"main"})


@pytest.fixture(scope="module")
def fuzzers():
    subprocess.run([ROOT / "scripts/build", "fuzzers"], check=True)
    return BUILD / "tests/fuzz"


@pytest.mark.parametrize("runs", [10_000, pytest.param(200_000, marks=pytest.mark.full)])
@pytest.mark.parametrize("target", TARGETS)
def test_a_parser_survives_fuzzing(fuzzers, tmp_path, target, runs):
    (tmp_path / "corpus").mkdir()
    done = subprocess.run([fuzzers / f"fuzz-{target}", "corpus", "-seed=1", f"-runs={runs}", "-malloc_limit_mb=32",
                           "-timeout=60"], cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stderr[-4000:]
