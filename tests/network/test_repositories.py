"""Cloning a repository, working out its steps, and the dependency cache."""

import base64
import hashlib
import io
import json
import subprocess
import tarfile

import pytest

from support import leftovers
from support.harness import SECRET, ending, eventually
from support.team import files_with

GIT = "git -c user.name=t -c user.email=t@test.invalid -c init.defaultBranch=main -c protocol.file.allow=always"


def publish(lab, name, script):
    """Runs `script` in a new repository, commits, serves that as https://web.test/NAME.git, and gives the commit."""
    work = lab.folder / name
    work.mkdir()
    return subprocess.run(["bash", "-ec", f"""git() {{ command {GIT} "$@"; }}
        git init -q; {script}
        git add -A; git commit -qm first --allow-empty; git clone -q --bare . '{lab.www}/{name}.git'
        git -C '{lab.www}/{name}.git' update-server-info; git rev-parse HEAD"""],
                          check=True, cwd=work, stdout=subprocess.PIPE, text=True).stdout.strip()


def clones(lab, name):
    return sum(f"/{name}.git/info/refs" in line for line in lab.lines("requests"))


def test_a_repository_is_cloned_once_for_four_branches_and_read_with_no_vm(lab, sandglass):
    library = publish(lab, "library", "echo shared >library.txt")
    commit = publish(lab, "app", f"""echo hello >README; git update-index --add --cacheinfo 160000,{library},lib
        mkdir lib; printf '[submodule "lib"]\\npath = lib\\nurl = ../library.git\\n' >.gitmodules""")
    branches = [{"name": name, "steps": [f"touch {name}.mine", "echo *.mine $(cat lib/library.txt)"]}
                for name in "abcd"]
    outcome = sandglass.run("--snapshot", source={"repo": "git@web.test:app.git"}, branches=branches)
    assert outcome.text == "".join(f"{name}.mine shared\n" for name in "abcd")
    assert clones(lab, "app") == 1
    assert sandglass.latest().show()["checkout"] == {"repo": "https://web.test/app.git", "commit": commit, "folder": ""}
    eventually(lambda: not any("qemu" in name for name in leftovers.descendants().values()))
    saved, = sandglass("snapshots", "ls", "--json").json
    assert sandglass("snapshots", "read", saved["id"], "README").text == "hello\n"


def test_a_link_to_a_folder_of_a_branch_has_its_steps_worked_out_there(lab, sandglass):
    publish(lab, "mono", """git commit -qm root --allow-empty; git checkout -qb feature/x; mkdir 'my tool'
        printf 'all:\\n\\t@echo built\\ncheck:\\n\\t@id -un; pwd\\n' >'my tool/Makefile'
        git add -A; git commit -qm tool; git checkout -q main""")
    outcome = sandglass("run", "--repo", "https://web.test/mono.git/-/tree/feature/x/my%20tool?ref_type=heads")
    assert outcome.text == "built\nagent\n/workspace/my tool\n"
    assert "the plan for make (Makefile)" in outcome.err and "test: make check" in outcome.err
    assert sandglass.latest().show()["time_limit"] == 7200 and sandglass("ls", "-q").text == ""


def test_a_clone_that_fails_means_that_the_code_did_not_run(lab, sandglass):
    publish(lab, "app", "echo hello >README")
    for options, cause in (
        (["https://web.test/absent.git"], "missing or private; git said: fatal: repository"),
        (["https://web.test/app.git", "--commit", "0123abc"], "has no commit 0123abc"),
        (["https://web.test/app.git/-/tree/main/absent"], "has no folder absent"),
        (["https://web.test/app.git", "--allow", "other.test"], "the network denied web.test"),
    ):
        outcome = sandglass("run", "--repo", *options, "--", "echo", "ran", code=125)
        assert "the code did not run" in outcome.err and cause in outcome.err and outcome.text == ""
        assert ending(sandglass.latest().show()) == ("failed", "workload")
    sandglass.configure(time={"clone": "1s"})
    assert "took longer than 1s" in sandglass("run", "--repo", "https://raw.test/a/b", "--", "true", code=125).err
    assert ending(sandglass.latest().show()) == ("failed", "limit")


def test_only_the_set_up_fills_a_projects_own_cache_and_never_with_a_secret(sandglass):
    def run(setup, *options, step="true"):
        setup = f"mkdir -p ~/.cache/pip; cd ~/.cache/pip; echo *; {setup}"
        return sandglass.run("--cache", "--secret", "S", *options, setup=[setup],
                             steps=[{"run": step, "user": "runner"}])

    run("touch first", step="touch ~/.cache/pip/from-a-step")
    assert run("true", "--project", "other").text.startswith("*\n")
    assert "a secret is in it" in run("echo $S | base64 >leak").text
    assert "\nfirst\n" in run("true").text
    assert files_with(sandglass.home / "caches", SECRET[:12]) == [] != list((sandglass.home / "caches").iterdir())


@pytest.mark.full
def test_a_second_run_installs_its_dependencies_with_the_registry_down(lab, sandglass):
    package = io.BytesIO()
    with tarfile.open(fileobj=package, mode="w:gz") as tar:
        for name, text in (("package.json", '{"name": "tiny", "version": "1.0.0"}'), ("index.js", "console.log('hi')")):
            member = tarfile.TarInfo("package/" + name)
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text.encode()))
    (lab.www / "tiny.tgz").write_bytes(package.getvalue())
    integrity = "sha512-" + base64.b64encode(hashlib.sha512(package.getvalue()).digest()).decode()
    version = {"name": "tiny", "version": "1.0.0",
               "dist": {"tarball": "https://web.test/tiny.tgz", "integrity": integrity}}
    (lab.www / "tiny").write_text(
        json.dumps({"name": "tiny", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": version}}))
    spec = {"runner_env": {"npm_config_registry": "https://web.test"}, "steps": ["node -r tiny -e ''"],
            "setup": ["echo //web.test/:_authToken=$S >~/.npmrc; npm install --no-audit --no-update-notifier tiny"]}
    assert "stored" in sandglass.run("--cache", "--secret", "S", **spec).text
    (lab.www / "tiny.tgz").unlink()
    (lab.www / "tiny").unlink()
    assert sandglass.run("--cache", "--secret", "S", "--network", "none", **spec).text.endswith("hi\n")
    assert files_with(sandglass.home / "caches", SECRET) == []
