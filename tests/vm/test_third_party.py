"""Somebody else's project, fetched from the host's Debian mirror, is built and tested with no network."""

import json
import re
import subprocess
import tarfile

import pytest

from support.harness import ending


def output_of(*words, **options):
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def debian_source(package, folder):
    """The unpacked upstream source. apt gets a sources list and state of its own, so the host's are left alone."""
    mirror = output_of("apt-get", "indextargets", "--format", "$(REPO_URI)", "Origin: Debian", "Label: Debian",
                       "Identifier: Packages", "Component: main").split()[0]
    (folder / "lists/partial").mkdir(parents=True)
    (folder / "sources.list").write_text(
        f"deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] {mirror} bookworm main\n")
    settings = {"Dir::Etc::SourceList": folder / "sources.list", "Dir::Etc::SourceParts": "/dev/null",
                "Dir::State::Lists": folder / "lists", "Dir::Cache": folder}
    apt = ["apt-get", "-qq", *(f"-o{name}={value}" for name, value in settings.items())]
    output_of(*apt, "update", "--error-on=any")
    output_of(*apt, "source", "--download-only", package, cwd=folder)
    with tarfile.open(next(folder.glob("*.orig.tar.?z"))) as archive:
        archive.extractall(folder / "source")
    return next((folder / "source").iterdir())


@pytest.mark.full
def test_a_debian_source_package_is_built_and_tested_as_agent_with_no_network(sandglass, tmp_path):
    source = debian_source("jsmn", tmp_path / "apt")
    bundle = tmp_path / "bundle"
    sandglass.run("--copy", source, "--out", bundle, image="base", network="none", bundle=["out"], steps=[
        {"name": "build", "run": "mkdir out; make simple_example jsondump 2>&1 | tee out/build.log; ./simple_example"},
        {"name": "test", "run": "make test | tee out/report.txt"}])

    assert "-o jsondump" in (bundle / "out/build.log").read_text()
    results = re.findall(r"PASSED: (\d+)\nFAILED: (\d+)", (bundle / "out/report.txt").read_text())
    assert len(results) == 4 and all(int(passed) > 0 and failed == "0" for passed, failed in results)
    manifest = json.loads((bundle / "sandglass-manifest.json").read_text())
    assert [file["path"] for file in manifest["files"]] == ["out/build.log", "out/report.txt"]
    run = manifest["run"]
    assert ending(run) == ("succeeded", "none") and run["network"]["mode"] == "none"
    assert [step["user"] for step in run["steps"]] == ["agent", "agent"]
    assert b"User: johndoe" in sandglass.latest().logs("--step", "build")
    assert not (source / "jsondump").exists()
