"""Testing, promoting, rolling back and collecting images."""

import json
import re

import pytest

from support.images import build, contents, like_base, passes_its_test


def standings(sandglass, name):
    images = sandglass("image", "ls", "--json").json
    return {each["digest"]: each["standing"] for each in images if each["name"] == name}


def current(sandglass, name):
    return sandglass("image", "show", name, "--json").json["digest"]


def test_only_an_image_that_passed_its_test_is_promoted_and_a_rollback_undoes_that(sandglass, tmp_path):
    sandglass.configure(templates=False)
    recipe = tmp_path / "machine.yaml"
    first = build(sandglass, like_base(recipe, checks=[]))
    good = build(sandglass, like_base(recipe, checks=[{"run": "id -un", "prints": "agent"}]), "--candidate")
    assert "has not been tested" in sandglass("image", "promote", good, code=125).err
    assert "agent is confined" in passes_its_test(sandglass, good)
    assert current(sandglass, "machine") == first
    sandglass("image", "promote", good)

    bad = build(sandglass, like_base(recipe, checks=["no-such-tool", {"run": "echo v20", "prints": "v22"}]))
    report = sandglass("image", "test", bad, "--json", code=1).json
    missing, old = [each["problem"] for each in report["checks"] if "problem" in each]
    assert "no-such-tool: command not found" in missing and old == 'it printed "v20", without "v22"'
    assert "failed its test" in sandglass("image", "promote", bad, code=125).err
    assert standings(sandglass, "machine") == {first: "previous", good: "current", bad: "candidate"}

    assert sandglass("image", "rollback", "machine").text.strip() == first == current(sandglass, "machine")
    assert "no earlier image" in sandglass("image", "rollback", "machine", code=125).err


def test_an_image_stays_while_a_sandbox_of_any_home_needs_it(sandglass, make_sandglass, store, tmp_path):
    recipe = tmp_path / "replaced.yaml"
    old = build(sandglass, like_base(recipe, checks=[]))
    other = make_sandglass(tmp_path / "other", store)
    other.configure(policy={"concurrent": 1}, templates=False)
    blocker = other.create()
    queued = other.run_detached(image="replaced", steps=["true"])
    other("shutdown")
    build(sandglass, like_base(recipe, checks=["true"]))
    assert old not in sandglass("image", "gc").text

    blocker.remove()
    record = queued.wait()
    assert (record["reason"], record["image_digest"]) == ("succeeded", old)
    assert old in sandglass("image", "gc").text.split()
    assert "there is no image" in sandglass("run", "--image", old, "--", "true", code=125).err


@pytest.mark.full
def test_a_snapshot_keeps_its_image_and_template(sandglass, tmp_path):
    recipe = tmp_path / "saved.yaml"
    old = build(sandglass, like_base(recipe, checks=[]))
    box = sandglass.create("--image", "saved")
    box.sh("echo kept >file")
    snapshot = sandglass("snapshot", box.id).text.strip()
    box.remove()
    build(sandglass, like_base(recipe, checks=["true"]))
    assert old not in sandglass("image", "gc").text
    assert sandglass("run", "--from", snapshot, "--", "cat", "file").text == "kept\n"


def test_an_image_has_a_week_and_a_manifest_to_compare(sandglass):
    manifest = sandglass("image", "show", "base", "--json").json
    assert re.fullmatch(r"20\d\d-W\d\d", manifest["version"])
    changes = sandglass("image", "diff", "base", "test", "--json").json
    assert list(changes["jq"]) == ["to"] and "jq" not in manifest["packages"]
    assert "git" in manifest["packages"] and "git" not in changes


def alerting(sandglass, tmp_path):
    sandglass.configure(alert_command=["cp", "/dev/stdin", str(tmp_path / "alert")], templates=False)
    return lambda: json.loads((tmp_path / "alert").read_text())


def test_an_update_from_a_broken_recipe_keeps_the_old_image_and_alerts(sandglass, store, tmp_path):
    alert = alerting(sandglass, tmp_path)
    recipe = tmp_path / "broken.yaml"
    build(sandglass, like_base(recipe))
    before = contents(store)
    sandglass("image", "update", like_base(recipe, scripts=["gone.sh"]), code=125)
    assert alert()["event"] == "image_update_failed" and "gone.sh" in alert()["message"]
    assert contents(store) == before


@pytest.mark.full
def test_an_update_builds_afresh_and_promotes_only_what_passes(sandglass, tmp_path):
    alert = alerting(sandglass, tmp_path)
    recipe = tmp_path / "updated.yaml"
    old = build(sandglass, like_base(recipe))
    new = sandglass("image", "update", recipe, timeout=3600).text.strip()
    assert standings(sandglass, "updated") == {old: "previous", new: "current"}
    sandglass("image", "update", like_base(recipe, packages=["sudo"]), code=125, timeout=3600)
    assert "failed its test at `curl --version`" in alert()["message"]
    assert current(sandglass, "updated") == new


@pytest.mark.full
def test_a_failing_script_gives_its_last_words_and_leaves_the_store_as_it_was(sandglass, store, tmp_path):
    before = contents(store)
    (tmp_path / "fails.sh").write_text("echo no such toolchain; exit 3")
    recipe = like_base(tmp_path / "failing.yaml", packages=[], scripts=["fails.sh"])
    refusal = sandglass("image", "build", recipe, code=125, timeout=3600).err
    assert "no such toolchain" in refusal and "the build failed while running fails.sh" in refusal
    assert contents(store) == before


def test_a_build_leaves_no_package_list_or_temporary_file_in_the_image(sandglass):
    leftovers = ["find", "/tmp", "/var/lib/apt/lists", "/var/cache/apt", "-type", "f", "-size", "+0"]
    assert sandglass("run", "--user", "root", "--", *leftovers).text == ""
