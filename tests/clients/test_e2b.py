"""The official E2B SDK against `sandglass serve`. The cases are in e2b/."""

import pytest

from support.e2b import sdk_variables
from support.team import Team

SDKS = ["e2b", pytest.param("e2b-older", marks=pytest.mark.full)]
SUITES = ["lifecycle", "commands", "files", "git", "saved", pytest.param("slow", marks=pytest.mark.full)]


@pytest.fixture
def team(sandglass):
    sandglass("image", "build", "e2b", timeout=1200)
    sandglass("shutdown")
    return Team(sandglass, accounts={"acme": {"policy": {"concurrent": 4}}, "rival": {}}, host={"overcommit": 100},
                time={"heartbeat": "200ms"})


@pytest.mark.parametrize("sdk", SDKS)
@pytest.mark.parametrize("suite", SUITES)
def test_the_sdk_runs_unchanged(team, node, suite, sdk):
    operator = team.operator
    settings = {"sdk": sdk, "port": team.port, "program": str(operator.program), "env": operator.env,
                "rivalKey": sdk_variables(team.member("rival"))["E2B_API_KEY"]}
    node(f"e2b/{suite}.js", settings, **sdk_variables(team.member("acme")))
