"""Emulated arm64 guests, with a cross-built agent."""

import subprocess

import pytest

from support.harness import ROOT, SECRET, ending
from support.images import build, passes_its_test

pytestmark = pytest.mark.full


@pytest.fixture(autouse=True)
def arm_base(sandglass):
    subprocess.run([ROOT / "scripts/build-agent", "arm64"], check=True, stdout=subprocess.DEVNULL)
    build(sandglass, "base", "--arch", "arm64")


def test_the_example_runs(sandglass):
    record = sandglass("run", ROOT / "examples/hello/run.yaml", "--arch", "arm64", "--json", timeout=900).json
    assert (record["reason"], record["architecture"], record["size"]["cores"]) == ("succeeded", "arm64", 1)
    assert sandglass("run", "--", "uname", "-m").text == "x86_64\n"


def test_timeouts_masking_and_confinement_hold(sandglass):
    assert "agent is confined" in passes_its_test(sandglass, "base", "--arch", "arm64")
    box = sandglass.create("--arch", "arm64", "--secret", "S")
    assert box.sh('uname -m; echo "$S"; printf %s "$S" | base64').text.startswith("aarch64\n***\n***")
    assert SECRET.encode() not in box.logs()
    assert box.result("setsid sleep 600 & wait", "--timeout", "1s")["reason"] == "timeout"
    assert box.sh("pgrep sleep; sudo -n true || unshare --user true || ls /home/runner || echo no").text == "no\n"


def test_check_moves_a_project_with_an_arm64_program_and_says_how_to_go_back(sandglass):
    sandglass.project.mkdir()
    subprocess.run(["aarch64-linux-gnu-gcc", "-x", "c", "-o", sandglass.project / "tool", "-"], check=True,
                   input=b"int main() { return 0; }")
    spec = {"image": "base", "project": "shop", "source": ".", "steps": ["uname -m"]}

    both = sandglass("check", sandglass.run_file(**spec, setup=["./tool; false"]), code=1)
    assert "failed on both amd64" in both.err and sandglass("arch", "--project", "shop").text == "auto\n"

    file = sandglass.run_file(**spec, setup=["./tool"])
    moved = sandglass("check", file, "--json")
    assert moved.json["architecture"] == "arm64" and "`sandglass arch auto --project shop`" in moved.err
    assert sandglass("run", file).text == "aarch64\n"
    assert "not for amd64" in sandglass("arch", "--project", "shop").err
    assert "project.architecture" in sandglass("audit").text

    sandglass("arch", "auto", "--project", "shop")
    assert ending(sandglass("run", file, "--json", code=126).json) == ("failed", "workload")
