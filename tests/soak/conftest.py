from contextlib import closing

import pytest

from support.network_lab import Lab
from support.unsteady_host import UnsteadyHost


@pytest.fixture
def lab(sandglass, tmp_path):
    with closing(Lab(tmp_path / "lab")) as lab:
        yield lab


@pytest.fixture
def host(sandglass, lab):
    with closing(UnsteadyHost(sandglass, lab)) as host:
        yield host
