"""These tests add, promote and remove images, so each file of them has a store of its own."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from support.containers import Registry
from support.network_lab import Lab


@pytest.fixture(scope="module")
def store(images):
    """It starts with hard links to what the shared store has, and leaves its roots there for the next run."""
    own = Path(tempfile.mkdtemp(prefix="own-", dir=images))

    def link(source, target, *parts):
        present = [source / part for part in parts if (source / part).exists()]
        subprocess.run(["cp", "--archive", "--link", "--no-clobber", *present, target], check=False)

    link(images, own, "images", "names", "probes", "roots", "templates")
    yield own
    link(own, images, "roots")
    shutil.rmtree(own)


@pytest.fixture
def sandglass(make_sandglass, tmp_path, store):
    return make_sandglass(tmp_path / "home", store)


@pytest.fixture
def registry(tmp_path):
    registry = Registry(tmp_path / "registry")
    yield registry
    registry.close()


@pytest.fixture
def enter_lab(sandglass, tmp_path):
    """Moves the supervisor into a network with no route out. Images are built before that."""
    lab = Lab(tmp_path / "lab")
    outside = sandglass.program

    def enter(**network):
        sandglass("shutdown")
        sandglass.program = lab.wrap(outside)
        sandglass.configure(network={"ca_certificates": [str(lab.certificate)], **network})
        return lab

    yield enter
    try:
        sandglass.close()
    finally:
        sandglass.program = outside
        lab.close()
