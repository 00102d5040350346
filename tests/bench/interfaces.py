"""The four ways to use Sandglass, behind the same methods. Each uses its interface as a user of it would."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

from support.e2b import sdk_variables
from support.harness import FRAMES, RESULT, SECRET, STDOUT, frames

IMAGE = "e2b"
PROJECT = "default"
PIECE = 1 << 20


class NotOffered(Exception):
    def __str__(self) -> str:
        return str(self.args[0]) if self.args else "not offered"


class Interface:
    """`box` is a sandbox's id. A path of the host is a Path, and one of the guest a str. A target does not exist."""

    name: str

    def start(self) -> str:
        raise NotOffered

    def start_with_bundle(self, pattern: str) -> str:
        raise NotOffered

    def start_with_tree(self, source: Path) -> str:
        box = self.start()
        self.put_tree(box, source, "/workspace/" + source.name)
        return box

    def destroy(self, box: str) -> None:
        raise NotOffered

    def run(self, box: str, script: str) -> int:
        """Gives the size of the output."""
        raise NotOffered

    def put_file(self, box: str, source: Path, target: str) -> None:
        raise NotOffered

    def get_file(self, box: str, source: str, target: Path) -> None:
        raise NotOffered

    def put_tree(self, box: str, source: Path, target: str) -> None:
        raise NotOffered

    def get_tree(self, box: str, source: str, target: Path) -> None:
        raise NotOffered

    def get_bundle(self, box: str, target: Path) -> None:
        raise NotOffered

    def read_log(self, box: str, step: str) -> int:
        """Gives its size."""
        raise NotOffered

    def fork(self, box: str, count: int) -> list[str]:
        raise NotOffered

    def pause(self, box: str) -> None:
        raise NotOffered

    def resume(self, box: str) -> None:
        raise NotOffered

    def import_image(self, source: Path, name: str) -> None:
        raise NotOffered

    def count(self) -> int:
        """Lists the sandboxes that live."""
        raise NotOffered


def size_of(stream: Any) -> int:
    size = 0
    while piece := stream.read(PIECE):
        size += len(piece)
    return size


class Cli(Interface):
    name = "CLI"

    def __init__(self, home: Any) -> None:
        self.home = home

    def words(self, *words: object) -> list[str]:
        return list(self.home(*map(str, words), timeout=1200).text.split())

    def printed(self, *words: str) -> int:
        with self.home.start(*words, stderr=None) as process:
            size = size_of(process.stdout)
        assert process.returncode == 0
        return size

    def start(self) -> str:
        return self.words("create", "--image", IMAGE)[0]

    def start_with_bundle(self, pattern: str) -> str:
        return self.words("create", "--image", IMAGE, "--secret", "S", "--bundle", pattern)[0]

    def destroy(self, box: str) -> None:
        self.words("rm", box)

    def run(self, box: str, script: str) -> int:
        return self.printed("exec", box, "--timeout", "10m", "--", "bash", "-c", script)

    def put_file(self, box: str, source: Path, target: str) -> None:
        self.words("cp", source, f"{box}:{target}")

    def get_file(self, box: str, source: str, target: Path) -> None:
        self.words("cp", f"{box}:{source}", target)

    put_tree = put_file
    get_tree = get_file

    def get_bundle(self, box: str, target: Path) -> None:
        self.words("bundle", box, "--out", target)

    def read_log(self, box: str, step: str) -> int:
        return self.printed("logs", box, "--step", step)

    def fork(self, box: str, count: int) -> list[str]:
        return self.words("fork", box, "--count", count)

    def pause(self, box: str) -> None:
        self.words("pause", box)

    def resume(self, box: str) -> None:
        self.words("resume", box)

    def import_image(self, source: Path, name: str) -> None:
        self.words("image", "import", source, "--name", name)

    def count(self) -> int:
        return len(self.words("ls", "-q"))


class Api(Interface):
    name = "Native API"

    def __init__(self, home: Any) -> None:
        self.connection = home.connect()

    def send(self, method: str, route: str, body: object = None, headers: object = None, **query: str) -> Any:
        response = self.connection.send_request(method, "/v1/" + route, body, headers, **query)
        assert response.status < 300, response.read()
        return response

    def ask(self, method: str, route: str, body: object = None, **query: str) -> Any:
        return json.loads(self.send(method, route, body, **query).read())

    def unpack(self, response: Any, target: Path) -> None:
        target.mkdir()
        with subprocess.Popen(["tar", "-xC", target], stdin=subprocess.PIPE) as tar:
            assert tar.stdin
            shutil.copyfileobj(response, tar.stdin, PIECE)
        assert tar.returncode == 0

    def start(self) -> str:
        return str(self.ask("POST", "sandboxes", {"image": IMAGE})["id"])

    def start_with_bundle(self, pattern: str) -> str:
        order = {"image": IMAGE, "bundle": [pattern], "secrets": ["S"], "secret_values": {"S": SECRET}}
        return str(self.ask("POST", "sandboxes", order)["id"])

    def destroy(self, box: str) -> None:
        self.ask("DELETE", f"sandboxes/{box}")

    def run(self, box: str, script: str) -> int:
        size = 0
        request = {"argv": ["bash", "-c", script], "timeout": "10m"}
        for kind, payload in frames(self.send("POST", f"sandboxes/{box}/commands", request, FRAMES)):
            size += len(payload) if kind == STDOUT else 0
        assert kind == RESULT and json.loads(payload)["result"]["exit_code"] == 0
        return size

    def put_file(self, box: str, source: Path, target: str) -> None:
        with source.open("rb") as file:
            self.ask("PUT", f"sandboxes/{box}/files", file, path=target)

    def get_file(self, box: str, source: str, target: Path) -> None:
        with target.open("wb") as file:
            shutil.copyfileobj(self.send("GET", f"sandboxes/{box}/files", path=source), file, PIECE)

    def put_tree(self, box: str, source: Path, target: str) -> None:
        with subprocess.Popen(["tar", "-cC", source, "."], stdout=subprocess.PIPE) as tar:
            self.ask("PUT", f"sandboxes/{box}/archive", tar.stdout, path=target)

    def get_tree(self, box: str, source: str, target: Path) -> None:
        self.unpack(self.send("GET", f"sandboxes/{box}/archive", path=source), target)

    def get_bundle(self, box: str, target: Path) -> None:
        self.unpack(self.send("GET", f"sandboxes/{box}/bundle"), target)

    def read_log(self, box: str, step: str) -> int:
        return size_of(self.send("GET", f"sandboxes/{box}/logs", None, {"Accept": "text/plain"}, step=step))

    def fork(self, box: str, count: int) -> list[str]:
        return [each["id"] for each in self.ask("POST", f"sandboxes/{box}/forks", {"count": count})]

    def pause(self, box: str) -> None:
        self.ask("POST", f"sandboxes/{box}/pause")

    def resume(self, box: str) -> None:
        self.ask("POST", f"sandboxes/{box}/resume")

    def import_image(self, source: Path, name: str) -> None:
        events = self.send("POST", "images/import", {"source": str(source), "name": name}).read().splitlines()
        assert "image" in json.loads(events[-1]), events

    def count(self) -> int:
        return len(self.ask("GET", "sandboxes"))


def exchange(process: Any, message: object) -> Any:
    """A line of JSON each way."""
    process.stdin.write(json.dumps(message).encode() + b"\n")
    process.stdin.flush()
    return json.loads(process.stdout.readline())


class Sdk(Interface):
    name = "E2B SDK"

    def __init__(self, member: Any) -> None:
        variables = {"PATH": os.environ["PATH"], **sdk_variables(member)}
        self.node = subprocess.Popen(["node", Path(__file__).with_name("sdk.js")], env=variables,
                                     stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        member.started.append(self.node)

    def call(self, *message: object) -> Any:
        return exchange(self.node, message)

    def start(self) -> str:
        return str(self.call("start"))

    def destroy(self, box: str) -> None:
        assert self.call("destroy", box)

    def run(self, box: str, script: str) -> int:
        return int(self.call("run", box, script))

    def put_file(self, box: str, source: Path, target: str) -> None:
        self.call("put_file", box, str(source), target)

    def get_file(self, box: str, source: str, target: Path) -> None:
        self.call("get_file", box, source, str(target))

    def put_tree(self, box: str, source: Path, target: str) -> None:
        self.call("put_tree", box, str(source), target)

    def fork(self, box: str, count: int) -> list[str]:
        return list(self.call("fork", box, count))

    def pause(self, box: str) -> None:
        assert self.call("pause", box)

    def resume(self, box: str) -> None:
        self.call("resume", box)

    def count(self) -> int:
        return int(self.call("count"))


class Mcp(Interface):
    name = "MCP"
    LONGEST_MESSAGE = 16 << 20

    def __init__(self, home: Any, folder: Path) -> None:
        self.server = home.start("mcp", "--dir", folder, "--project", PROJECT, stdin=subprocess.PIPE, stderr=None)
        self.request("initialize", protocolVersion="2025-11-25")

    def request(self, method: str, **params: object) -> Any:
        return exchange(self.server, {"jsonrpc": "2.0", "id": 1, "method": method, "params": params})["result"]

    def tool(self, tool: str, **arguments: object) -> str:
        result = self.request("tools/call", name=tool, arguments=arguments)
        assert not result["isError"], result
        return str(result["content"][0]["text"])

    def running(self, tool: str, **arguments: object) -> list[str]:
        return re.findall(r"Sandbox (\S+) is running", self.tool(tool, **arguments))

    def start(self) -> str:
        return self.running("request_sandbox", image=IMAGE)[0]

    def start_with_tree(self, source: Path) -> str:
        return self.running("request_sandbox", image=IMAGE, copy=str(source), wait="10m")[0]

    def destroy(self, box: str) -> None:
        self.tool("release_sandbox", sandbox=box)

    def run(self, box: str, script: str) -> int:
        output = self.tool("exec", sandbox=box, command=script, timeout="10m").partition("\n")[2]
        gap = re.search(r"\n\[(\d+) bytes are left out here.*\]\n", output)
        return len(output) + (int(gap[1]) - len(gap[0]) if gap else 0)

    def put_file(self, box: str, source: Path, target: str) -> None:
        if source.stat().st_size > self.LONGEST_MESSAGE:
            raise NotOffered("over its limit")
        self.tool("write_file", sandbox=box, path=target, content=source.read_text())

    def get_file(self, box: str, source: str, target: Path) -> None:
        self.get_tree(box, source, target.with_suffix(".pulled"))
        (target.with_suffix(".pulled") / Path(source).name).rename(target)

    def get_tree(self, box: str, source: str, target: Path) -> None:
        self.tool("pull_outputs", sandbox=box, path=source, to=str(target))

    def read_log(self, box: str, step: str) -> int:
        offset = 0
        while True:
            page = self.tool("read_log", sandbox=box, name=step, offset=offset)
            if not (more := re.search(r"call read_log with offset (\d+)\]$", page[-60:])):
                return offset + len(page)
            offset = int(more[1])

    def fork(self, box: str, count: int) -> list[str]:
        return self.running("fork_sandbox", sandbox=box, count=count)

    def count(self) -> int:
        return len(self.running("get_sandbox"))
