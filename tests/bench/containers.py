"""From nothing to a finished `docker run`, with Docker up in the template and from a cold boot."""

from pathlib import Path

from support.containers import busybox, docker_archive, layer, oci_layout
from timing import Rows, fresh_home, interleaved, ms, running, timed


def measure(sandglass: Path) -> Rows:
    with fresh_home(sandglass) as warm, fresh_home(sandglass) as cold:
        cold.configure(templates=False)
        # Docker loads the archives in this folder when it starts, as it does those of a recipe's `containers`.
        archive = docker_archive(oci_layout(warm.home / "layout", [layer(*busybox("true"))]), warm.home / "tiny.tar")
        recipe = warm.home / "docker-bench.yaml"
        recipe.write_text(f"extends: docker\nfiles: {{/var/lib/sandglass/containers/tiny.tar: {archive.name}}}\n")
        warm("image", "build", recipe, timeout=3600)
        words = [sandglass, "run", "--image", recipe.stem, "--network", "none", "--user", "runner", "--",
                 "docker", "run", "made", "true"]
        restored, booted = interleaved(5, *(timed(running(words, each.env)) for each in (warm, cold)))
    return [("`run -- docker run`, class small", f"{ms(restored)}; cold boot {ms(booted)}; "
                                                 f"{booted / restored:.1f} times as fast")]
