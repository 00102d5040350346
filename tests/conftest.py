"""Fixtures for tests of the built programs. A test that leaves a process, disk or socket behind fails."""

import fcntl
import os
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support import leftovers
from support.harness import BUILD, ROOT, Sandglass


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="also run the slow tests")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--full"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("full")])
        items[:] = [item for item in items if not item.get_closest_marker("full")]


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    report = (yield).get_result()
    if report.skipped:
        report.outcome = "failed"
        report.longrepr = f"no test may skip: {report.longrepr}"


@pytest.fixture(scope="session")
def images():
    """The store with `base` and `test` built. It is kept between runs, less the templates of older agents."""
    store = Path(os.environ.get("SANDGLASS_TEST_IMAGES", ROOT / "build/test-images"))
    leftovers.adopt_orphans()
    with tempfile.TemporaryDirectory() as home:
        sandglass = Sandglass(Path(home), store)
        with ThreadPoolExecutor() as pool:
            digests = list(pool.map(lambda recipe: sandglass("image", "build", recipe, timeout=1200).text.strip(),
                                    ("base", ROOT / "tests/images/test.yaml")))
        sandglass("shutdown")
    with open(store / "pruning.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Each worker comes here.
        for note in store.glob("templates/*/image"):
            is_older = note.stat().st_mtime < (BUILD / "sandglass-agent").stat().st_mtime
            if is_older and note.read_text().strip() not in digests:
                shutil.rmtree(note.parent)
    return store


@pytest.fixture
def make_sandglass(images):
    """Makes a Sandglass with a given home. Afterwards its sandboxes are removed, and nothing of them may remain."""
    made = []

    def make(home, store=images):
        made.append(Sandglass(home, store))
        return made[-1]

    yield make
    try:
        for sandglass in made:
            sandglass.close()
    finally:
        left = leftovers.find_and_kill([sandglass.home for sandglass in made])
    assert not left, "left behind: " + "; ".join(left)


@pytest.fixture
def sandglass(make_sandglass, tmp_path):
    return make_sandglass(tmp_path / "home")


@pytest.fixture
def box(sandglass):
    """A running sandbox of the test image, in which $S is the declared secret SECRET."""
    return sandglass.create("--image", "test", "--secret", "S")


@pytest.fixture
def tiny_box(sandglass):
    """The same with little memory and disk, for tests that use them up."""
    return sandglass.create("--image", "test", "--class", "tiny", "--secret", "S")
