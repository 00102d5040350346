"""Runs the manual's examples in a network with no route out, and has Sandglass parse those that are files."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
import yaml

from support.examples import EXAMPLES, examples_in, pages
from support.harness import BUILD, ROOT, SECRET
from support.images import build, like_base
from support.processes import Process
from support.team import script_at

# An example finds no other program, so that a new one cannot install or reconfigure anything here.
TOOLS = "cat curl env git jq ln make mkdir node rm scp sleep ssh".split()

SANDBOX = "id=$(sandglass create --copy .)"
SERVICE = """sandglass shutdown; sandglass serve --listen 127.0.0.1:7070 &
    until curl -so /dev/null 127.0.0.1:7070; do sleep .05; done
    export SANDGLASS_API_KEY=$(sandglass key create local) SANDGLASS_URL=http://127.0.0.1:7070"""
REPOSITORY = """git init -qb main; mkdir src; ln data/notes src; git add .; git commit -qm first
    git clone -q --bare . "$WWW/OWNER/NAME"; git -C "$WWW/OWNER/NAME" update-server-info"""
# What a page's examples take for granted. In an example, ID stands for $id, and the lab's web server for GitHub.
BEFORE = {
    "api": SERVICE,
    "cli": SANDBOX + """; sandglass exec $id -- sh -c 'make; seq 9999 >big.log'""",
    "logs-and-bundles": "id=$(sandglass run --detach run.yaml); sandglass wait $id",
    "network": SANDBOX,
    "previews": SANDBOX,
    "snapshots": REPOSITORY,
}


def each_of(*languages, run=True):
    return pytest.mark.parametrize("example", [
        pytest.param(example, id=str(example), marks=[pytest.mark.full] if example.mark == "full" else [])
        for example in EXAMPLES if example.language in languages and example.is_run == run])


@pytest.fixture
def project(sandglass):
    return shutil.copytree(Path(__file__).with_name("docs_project"), sandglass.project)


def build_images(sandglass, example, project):
    """Building takes the package mirrors, which the lab cannot reach. The example then finds its root built."""
    if "tools.yaml" in example.text:
        (project / "tools.yaml").write_text(json.dumps({"extends": str(ROOT / "tests/images/test.yaml")}))
        build(sandglass, like_base(project.parent / "tools.yaml"))
    for recipe in re.findall(r"(?:image build|--image) (\w+)(?=\s)", example.text):
        if (ROOT / f"images/{recipe}.yaml").exists():
            build(sandglass, recipe)


def as_script(example):
    """In a transcript, what `cat` shows is what the file is to hold."""
    text = re.sub(r"\bID\b", "${id}", example.text).replace("github.com", "web.test")
    if example.language != "console":
        return text
    script = ""
    for command, output in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", text, re.M):
        script += f"printf %s {shlex.quote(output)} >{command[4:]}\n" if command.startswith("cat ") else command + "\n"
    return script


def make_tools(folder):
    folder.mkdir()
    for name in TOOLS:
        (folder / name).symlink_to(shutil.which(name))
    words = shlex.join([shutil.which("env"), "PATH=" + os.environ["PATH"], str(BUILD / "sandglass")])
    script_at(folder / "sandglass", f'exec {words} "$@"')
    return folder


@each_of("sh", "console", "")
def test_commands_succeed(example, sandglass, project, enter_lab, tmp_path):
    build_images(sandglass, example, project)
    lab = enter_lab()
    (project / "node_modules").symlink_to(ROOT / "node_modules")
    variables = {"PATH": make_tools(tmp_path / "tools"), "HOME": tmp_path, "WWW": lab.www, "OPENAI_API_KEY": SECRET,
                 "DATABASE_URL": SECRET[::-1], "SANDGLASS_HOME": sandglass.home, "SANDGLASS_IMAGES": sandglass.images}
    (tmp_path / ".gitconfig").write_text("[user]\nname = Reader\nemail = reader@test.invalid\n")
    words = lab.on_host("env", "-iC", project, *(f"{name}={value}" for name, value in variables.items()),
                        shutil.which("bash"), "--norc", "-exo", "pipefail", "-c",
                        BEFORE.get(example.page, "") + "\n" + as_script(example))
    with open(tmp_path / "transcript", "wb") as transcript:
        shell = subprocess.Popen(words, stdin=subprocess.PIPE, stdout=transcript, stderr=transcript,
                                 start_new_session=True)
    try:
        with shell.stdin:
            shell.stdin.write(b"exit\n")  # For an example that opens a terminal.
        # Unreaped, the shell keeps its number for the group of its background jobs.
        Process(shell.pid).ends_within(600 if example.mark else 120)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGKILL)
        shell.wait()
    assert shell.returncode == 0, (tmp_path / "transcript").read_text(errors="replace")[-4000:]
    assert set(lab.lines("queries")) <= {"web.test"}


@each_of("sh", "console", run=False)
def test_commands_that_cannot_run_here_are_shell_and_have_real_options(example, sandglass):
    script = as_script(example)
    subprocess.run(["bash", "-n"], input=script, text=True, check=True)
    for command, rest in re.findall(r"(?<![\w/-])sandglass ((?:image |key |snapshots )?[a-z]+)([^#|&;)\n]*)", script):
        known = re.findall(r"--[\w-]+", sandglass(*command.split(), "--help").text)
        assert set(re.findall(r"(?<= )--[\w-]+", rest.partition(" -- ")[0])) <= set(known)


@each_of("yaml")
def test_files_are_accepted(example, sandglass, project):
    """As a run file, as a recipe or as config.yaml. Each of their parsers refuses the others' keys."""
    file = project / "example.yaml"
    file.write_text(example.text)
    keys = yaml.safe_load(example.text)
    if keys.keys() & {"steps", "branches"}:
        sandglass.configure(host={"keep_free_memory": "1000000GB"})  # It stays in the queue.
        names = [secret["name"] if isinstance(secret, dict) else secret for secret in keys.get("secrets", [])]
        sandglass("run", file, "--detach", "--image", "base", *(f"--secret={name}" for name in names),
                  env=dict.fromkeys(names, SECRET))
        assert sandglass("rm", sandglass.latest().id, "--json").json[0]["attempts"] == 0
    elif keys.keys() & {"extends", "release"}:
        for name in [*keys.get("scripts", []), *keys.get("files", {}).values()]:
            (project / name).write_text("\n")
        sandglass("image", "stage", file, project / "staged")
    else:
        settings = example.text.replace("/etc/sandglass/corp-ca.pem", "/etc/ssl/certs/ca-certificates.crt")
        (sandglass.home / "config.yaml").write_text(settings)
        sandglass("limits")


@each_of("json")
def test_mcp_servers_start(example, sandglass, project):
    text = example.text.replace("/path/to/build", str(BUILD)).replace("/path/to/project", str(project))
    [server] = json.loads(text)["mcpServers"].values()
    ping = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "ping"}) + "\n"
    reply = subprocess.check_output([server["command"], *server["args"]], input=ping, text=True, env=sandglass.env)
    assert json.loads(reply) == {"jsonrpc": "2.0", "id": 1, "result": {}}


@pytest.mark.parametrize("page", pages(), ids=lambda page: page.stem)
def test_every_block_is_tested_or_says_why_not(page):
    examples = examples_in(page)
    assert len(examples) * 2 == len(re.findall(r"^[ >]*(```|~~~)", page.read_text(), re.M))
    for example in examples:
        assert re.fullmatch(r"|full|not run, .+", example.mark), example
        assert not example.is_run or example.language in ("sh", "console", "", "yaml", "json"), example
