"""Every test here has its supervisor in a network namespace with no route out."""

import functools

import pytest

from support.network_lab import Lab


@pytest.fixture(autouse=True)
def lab(sandglass, tmp_path):
    lab = Lab(tmp_path / "lab")
    outside = sandglass.program
    sandglass.program = lab.wrap(outside)
    lab.configure = functools.partial(configure, sandglass, lab)
    lab.configure()
    yield lab
    try:
        sandglass.close()
    finally:
        sandglass.program = outside
        lab.close()


def configure(sandglass, lab, **network):
    sandglass.configure(network={"ca_certificates": [str(lab.certificate)], **network})


@pytest.fixture
def box(sandglass, lab):
    return sandglass.create("--image", "test", "--secret", "S")
