"""From asking for a `standard` sandbox to its first command's result: from the pool, from a template, and cold."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from support.harness import eventually
from timing import Rows, Trial, fresh_home, interleaved, ms, running, timed

COMMANDS = {"`true`": ["true"], "Python": ["python3", "-c", "pass"]}


def settle(pooled: Any) -> None:
    """Lets the last VM go and the pool refill, so that neither takes a core from the next trial."""
    eventually(lambda: b"sandglass_pool_vms 1" in pooled.api("GET", "/metrics").body, 120)
    time.sleep(0.2)


def by_api(home: Any, argv: list[str]) -> Trial:
    def trial() -> float:
        api = home.connect()
        api.connect()
        start = time.perf_counter()
        path = "/v1/sandboxes/" + api.call("POST", "/v1/sandboxes", {}).json["id"]
        assert api.call("POST", path + "/commands", {"argv": argv}).json["result"]["exit_code"] == 0
        seconds = time.perf_counter() - start
        api.call("DELETE", path)
        api.close()
        return seconds

    return trial


def measure(sandglass: Path) -> Rows:
    with fresh_home(sandglass) as pooled, fresh_home(sandglass) as restoring, fresh_home(sandglass) as cold:
        pooled.configure(default_class="standard", pool={"size": 1})
        restoring.configure(default_class="standard")
        cold.configure(default_class="standard", templates=False)
        for home in pooled, restoring, cold:
            home("run", "--", "true")

        def row(label: str, trial_for: Callable[[Any], Trial]) -> tuple[str, str]:
            def settled(trial: Trial) -> Trial:
                def run() -> float:
                    settle(pooled)
                    return trial()

                return run

            spare, restored, booted = interleaved(7, *(settled(trial_for(home)) for home in (pooled, restoring, cold)))
            return label, (f"pool {ms(spare)}, {booted / spare:.1f} times as fast; no pool {ms(restored)}, "
                           f"{booted / restored:.1f}; cold boot {ms(booted)}")

        rows = [row(f"Create to the result of {name}, by API", lambda home: by_api(home, argv))
                for name, argv in COMMANDS.items()]
        return [*rows, row("`run -- true`", lambda home: timed(running([sandglass, "run", "--", "true"], home.env)))]
