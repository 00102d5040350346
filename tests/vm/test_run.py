"""`sandglass run`, from the run file to the bundle."""

from support.harness import ROOT


def test_the_example_builds_greets_and_is_graded(sandglass, tmp_path):
    outcome = sandglass("run", ROOT / "examples/hello/run.yaml", "--out", tmp_path / "bundle")
    assert "The greeting is right." in outcome.text
    assert (tmp_path / "bundle/out/greeting.txt").read_text().startswith("Hello from uid 1500 in sandbox ")
    assert sandglass.latest().show()["reason"] == "succeeded"
