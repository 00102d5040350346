"""A whole `run -- true`, from a template and from a cold boot."""

from pathlib import Path

from timing import Rows, fresh_home, interleaved, ms, running, timed


def measure(sandglass: Path) -> Rows:
    with fresh_home(sandglass) as warm, fresh_home(sandglass) as cold:
        warm.configure(default_class="standard")
        cold.configure(default_class="standard", templates=False)
        restored, booted = interleaved(7, *(timed(running([sandglass, "run", "--", "true"], each.env))
                                            for each in (warm, cold)))
    return [("`run -- true`, class standard", f"{ms(restored)}; cold boot {ms(booted)}; "
                                              f"{booted / restored:.1f} times as fast")]
