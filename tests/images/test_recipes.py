"""The big recipes, built for real."""

import json
import tarfile
import tempfile
from pathlib import Path

import pytest

from support.containers import busybox, entry, layer, oci_layout
from support.images import build, passes_its_test

pytestmark = pytest.mark.full

PRE_PULLED = ["postgres:16-alpine", "mysql:8", "redis:7-alpine", "node:22-alpine", "python:3.12-slim"]


@pytest.fixture
def hub(sandglass, registry):
    """The registry, in Docker Hub's place. A build has a /tmp of its own, so the setting lies elsewhere."""
    with tempfile.NamedTemporaryFile("w", dir="/var/tmp") as settings:
        print(registry.as_docker_hub, file=settings, flush=True)
        sandglass.env["CONTAINERS_REGISTRIES_CONF"] = settings.name
        assert settings.name.encode() in Path(f"/proc/{sandglass.supervisor_pid()}/environ").read_bytes()
        yield registry


def test_weekly_has_its_tools_and_pre_pulls_from_the_configured_registry(sandglass, hub, tmp_path):
    for number, name in enumerate(PRE_PULLED):
        stand_in = oci_layout(tmp_path / str(number), [layer(*busybox("cat")), layer(entry("name", name.encode()))])
        hub.push(stand_in, f"library/{name}")
    digest = build(sandglass, "weekly")
    hub.close()
    checks = passes_its_test(sandglass, digest)
    assert {"go version", "java --version", *(f"docker image inspect {name}" for name in PRE_PULLED)} <= set(checks)
    packages = sandglass("image", "show", digest, "--json").json["packages"]
    assert packages["conda:jdk/openjdk"].startswith("21.") and packages["container:mysql:8"].startswith("sha256:")
    outcome = sandglass.run(image="weekly", network="none", setup=["docker run mysql:8 cat /name"], steps=["true"])
    assert outcome.text == "mysql:8"


def test_data_has_its_libraries_and_kernels(sandglass):
    assert "git lfs version" in passes_its_test(sandglass, build(sandglass, "data"))


def test_npm_ci_installs_from_a_local_registry(sandglass, enter_lab, tmp_path):
    assert "corepack --version" in passes_its_test(sandglass, build(sandglass, "node"))
    lab = enter_lab()
    package = {"name": "answer", "version": "1.0.0"}
    (tmp_path / "package").mkdir()
    (tmp_path / "package/package.json").write_text(json.dumps(package))
    (tmp_path / "package/index.js").write_text("module.exports = 42")
    with tarfile.open(lab.www / "answer.tgz", "w:gz") as archive:
        archive.add(tmp_path / "package", "package")
    versions = {"1.0.0": {**package, "dist": {"tarball": "https://web.test/answer.tgz"}}}
    (lab.www / "answer").write_text(json.dumps({"name": "answer", "versions": versions}))

    project = {"name": "app", "dependencies": {"answer": "1.0.0"}}
    sandglass.project.mkdir()
    (sandglass.project / "package.json").write_text(json.dumps(project))
    (sandglass.project / "package-lock.json").write_text(json.dumps(
        {"lockfileVersion": 3, "packages": {"": project, "node_modules/answer": {"version": "1.0.0"}}}))
    outcome = sandglass.run("--env", "npm_config_registry=https://web.test/", image="node", source=".",
                            steps=["npm ci --no-audit >&2", "node -p 'require(\"answer\")'"])
    assert outcome.text == "42\n" and "web.test /answer.tgz" in lab.lines("requests")


def test_toolchains_has_what_worked_out_steps_need(sandglass):
    assert "cargo --version" in passes_its_test(sandglass, build(sandglass, "toolchains"))
