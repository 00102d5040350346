#!/usr/bin/python3
"""sandglass-container FILE

Builds a Dockerfile, or the container that a devcontainer.json describes, and makes it the root filesystem of this
sandbox's later commands. Docker only builds it: it is never started, so nothing in FILE can give it a privilege.
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

ROOT = "/var/lib/sandglass/container"
TAG = "sandglass-container"
WORKSPACE = "/workspace"
CACHE = Path.home() / ".cache/sandglass"
CACHED_COMMITS = 3
CACHED_SECONDS = 30 * 86400

LIFTING_KEYS = ("privileged", "mounts", "initializeCommand", "runArgs", "capAdd", "securityOpt", "workspaceMount")
UNSUPPORTED_KEYS = {
    "features": "install them in the Dockerfile",
    "dockerComposeFile": "give the Compose file as the run file's `services`",
}
SETUP_KEYS = ("onCreateCommand", "updateContentCommand", "postCreateCommand", "postStartCommand")

STRING = r'"(?:[^"\\]|\\.)*"'

Settings = dict[str, Any]


class Refusal(Exception):
    pass


def read_devcontainer(file: Path) -> Settings:
    """The format is JSON with comments and trailing commas."""
    text = file.read_text(encoding="utf-8-sig")
    for ignored in (r"//[^\n]*|/\*.*?\*/", r",(?=\s*[]}])"):
        text = re.sub(f"({STRING})|{ignored}", lambda match: match[1] or "\n" * match[0].count("\n"), text, flags=re.S)
    settings = json.loads(text)
    if not isinstance(settings, dict):
        raise Refusal("it is not a JSON object")
    return settings


def refuse_keys(settings: Settings) -> None:
    if lifting := [f'"{key}"' for key in LIFTING_KEYS if settings.get(key)]:
        raise Refusal(f"{', '.join(lifting)} would lift the sandbox's confinement or run outside it; remove that")
    for key, remedy in UNSUPPORTED_KEYS.items():
        if settings.get(key):
            raise Refusal(f'"{key}" is not supported; {remedy}')


def expand(text: str, variables: dict[str, str]) -> str:
    def value(match: re.Match[str]) -> str:
        kind, name, default = (match[1].split(":", 2) + ["", ""])[:3]
        if kind in ("containerEnv", "localEnv"):
            return variables.get(name, default) if kind == "containerEnv" else default
        return WORKSPACE if kind in ("containerWorkspaceFolder", "localWorkspaceFolder") else match[0]

    return re.sub(r"\$\{([^}]*)\}", value, text)


def docker(*words: str) -> str:
    return subprocess.run(["docker", *words], check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def as_root(script: str, *words: str, text: str = "") -> None:
    subprocess.run(["sudo", "bash", "-eo", "pipefail", "-c", script, "bash", *words], input=text, text=True, check=True)


def cached_image(command: list[str]) -> Path | None:
    """Where the image belongs, if the run has a cache and the workspace is exactly a commit. Makes room for it."""
    if "SANDGLASS_CACHE" not in os.environ:
        return None
    state = subprocess.run("git rev-parse HEAD && git status --porcelain --ignored", shell=True, capture_output=True)
    if state.returncode != 0 or len(state.stdout.splitlines()) != 1:
        return None
    archive = CACHE / f"image-{hashlib.sha256(state.stdout + json.dumps(command).encode()).hexdigest()}"
    CACHE.mkdir(parents=True, exist_ok=True)
    others = sorted(set(CACHE.glob("image-*")) - {archive}, key=lambda each: -each.stat().st_mtime)
    for each in {*others[CACHED_COMMITS - 1:], *(each for each in CACHE.glob("image-*") if is_expired(each))}:
        each.unlink()
    return archive


def is_expired(file: Path) -> bool:
    return time.time() - file.stat().st_mtime > CACHED_SECONDS


def build(folder: Path, settings: Settings) -> str:
    """Gives the name of the image."""
    recipe = settings.get("build", {})
    dockerfile = recipe.get("dockerfile", settings.get("dockerFile"))
    if not dockerfile:
        if "image" not in settings:
            raise Refusal('it has neither "image" nor "build.dockerfile"')
        return str(settings["image"])
    options = [f"--build-arg={name}={expand(value, {})}" for name, value in recipe.get("args", {}).items()]
    options += [f"--target={recipe['target']}"] if "target" in recipe else []
    context = folder / recipe.get("context", settings.get("context", "."))
    command = ["docker", "build", f"--tag={TAG}", f"--file={folder / dockerfile}", *options, str(context)]
    archive = cached_image(command)
    if archive and archive.exists():
        print("the image of this commit is in the project's cache", flush=True)
        docker("load", "--quiet", f"--input={archive}")
        return TAG
    subprocess.run(command, check=True)
    if archive:
        docker("save", f"--output={archive}", TAG)
    return TAG


def environment(container: str, settings: Settings) -> list[str]:
    listed = json.loads(docker("inspect", "--format", "{{json .Config.Env}}", container)) or []
    variables = dict(entry.split("=", 1) for entry in listed)
    for key in ("containerEnv", "remoteEnv"):
        given = settings.get(key, {}).items()
        variables |= {name: expand(value, variables) for name, value in given if value is not None}
    return [f"{name}={value}" for name, value in variables.items()]


def shell_lines(command: Any) -> list[str]:
    """A command is a line of shell, a list of arguments, or several of those by name."""
    if isinstance(command, dict):
        return [line for each in command.values() for line in shell_lines(each)]
    words = ["/bin/sh", "-c", command] if isinstance(command, str) else command
    return [shlex.join(expand(word, {}) for word in words)] if command else []


def enter(file: Path) -> None:
    settings = read_devcontainer(file) if file.suffix == ".json" else {"build": {"dockerfile": file.name}}
    refuse_keys(settings)
    script = "".join(line + "\n" for key in SETUP_KEYS for line in shell_lines(settings.get(key)))
    container = docker("create", "--", build(file.parent, settings), "never-started")
    config = json.dumps({"Env": environment(container, settings)})
    as_root('mkdir -p "$2"; docker export "$1" | /run/sandglass/agent apply-layer "$2"', container, ROOT)
    docker("rm", "--volumes", container)
    as_root("cat >/run/sandglass/container-setup", text=script)
    as_root('/run/sandglass/agent enter-container "$1"', ROOT, text=config)


def main() -> str | None:
    file = Path(sys.argv[1])
    try:
        file.stat()
        enter(file.absolute())
    except subprocess.CalledProcessError:
        return f"{file}: the container could not be made"
    except (Refusal, OSError, ValueError) as error:
        return f"{file}: {error}"
    except (AttributeError, TypeError) as error:
        return f"{file}: a value has the wrong type: {error}"
    return None


if __name__ == "__main__":
    sys.exit(main())
