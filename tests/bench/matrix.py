"""Every feature through every interface, at a usual size and at ten times that."""

import statistics
import time
from collections.abc import Iterator
from pathlib import Path

from features import FEATURES, MB, Feature, Lab, Trial
from interfaces import IMAGE, Api, Cli, Interface, Mcp, NotOffered, Sdk
from support.processes import size_of, status_of
from support.team import Team
from timing import fresh_home, ms

MOST_ROUNDS = 9
SECONDS_OF_ROUNDS = 1.0

# Seconds, or why there are none.
Result = float | str


def median_seconds(lab: Lab, trial: Trial, via: Interface) -> Result:
    """A quick trial is repeated."""
    rounds: list[float] = []
    deadline = time.monotonic() + SECONDS_OF_ROUNDS
    while len(rounds) < MOST_ROUNDS and time.monotonic() < deadline:
        try:
            trial(via)
        except NotOffered as refusal:
            return str(refusal)
        rounds.append(lab.seconds)
    return statistics.median(rounds)


def cell(usual: Result, tenfold: Result) -> str:
    if isinstance(usual, str):
        return usual
    if isinstance(tenfold, str):
        return f"{ms(usual)}; {tenfold}"
    return f"{ms(usual).removesuffix(' ms')}; {ms(tenfold)} (×{tenfold / usual:.1f})"


def row(lab: Lab, interfaces: list[Interface], feature: Feature, supervisor: int) -> list[str]:
    sizes = feature.usual_size, 10 * feature.usual_size
    results: list[list[Result]] = []
    peaks = []
    for size in sizes:
        Path(f"/proc/{supervisor}/clear_refs").write_text("5")  # Resets the peak.
        trial = feature.prepare(lab, size)
        if not results:
            trial(lab.cli)  # The first use of a feature may make a template or run a probe.
        results.append([median_seconds(lab, trial, via) for via in interfaces])
        peaks.append(size_of(status_of(supervisor)["VmHWM"]) // MB)
        lab.clear()
    return [feature.label.format("{:,}; {:,}".format(*sizes)), *map(cell, *results), "{}; {} MB".format(*peaks)]


def table(sandglass: Path, names: list[str]) -> Iterator[list[str]]:
    """The heading, and a row for each of the named features."""
    with fresh_home(sandglass) as home:
        home("image", "build", IMAGE, timeout=1200)
        home("run", "--image", IMAGE, "--", "true")  # Makes the template.
        home("shutdown")
        team = Team(home, host={"overcommit": 100})
        lab = Lab(home, home.project)
        lab.folder.mkdir()
        interfaces = [Cli(home), Api(home), Sdk(team.member("local")), Mcp(home, lab.folder)]
        yield ["Feature", *(each.name for each in interfaces), "Supervisor's peak memory"]
        for name in names:
            yield row(lab, interfaces, FEATURES[name], team.process.pid)
