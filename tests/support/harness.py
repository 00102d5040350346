"""Drives the built `sandglass` as a user does: by its command line and its API."""

import http.client
import json
import os
import socket
import struct
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("SANDGLASS_TEST_BUILD", "build")
SECRET = "made-up+Zq7xK2mVw9/Lp4Rt8=Yb3Nc"
# Each size costs the boot of a template, so tests keep to this one and `small`.
TINY = {"cores": 2, "memory": "512MB", "disk": "2GB"}
# Spares would cost each short test a second of CPU, so only those that ask get them.
POOL = {"size": int(os.environ.get("SANDGLASS_TEST_POOL", 0))}
FRAMES = {"Accept": "application/vnd.sandglass.frames"}
OPEN, STDOUT, STDERR, RESULT, FAILURE = 16, 17, 18, 23, 24


def eventually(condition, seconds=60, what=None):
    """Waits for something that sends no event, and returns the condition's value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still not so after {seconds}s: {what or condition}"
        time.sleep(0.02)
    return value


def with_units(limits):
    """A size in config.yaml needs a unit."""
    return {name: value if name == "files" else f"{value}B" for name, value in limits.items()}


def gate(name):
    """A line of shell that waits for `Box.open_gate`."""
    return f"until [ -e /tmp/{name} ]; do sleep .05; done"


def frames(response):
    """The type and payload of each frame of a streamed reply."""
    assert response.status == 200, response.read()
    while header := response.read(8):
        word, _ = struct.unpack("<II", header)
        yield word >> 24, response.read(word & 0xffffff)


@dataclass
class Outcome:
    code: int
    out: bytes
    err: str

    @property
    def text(self):
        return self.out.decode()

    @property
    def json(self):
        return json.loads(self.out)


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class UnixConnection(http.client.HTTPConnection):
    def __init__(self, home):
        super().__init__("localhost", blocksize=256 << 10)
        self.home = home

    def connect(self):
        folder = os.open(self.home, os.O_PATH)
        self.sock = socket.socket(socket.AF_UNIX)
        self.sock.settimeout(300)
        try:
            self.sock.connect(f"/proc/self/fd/{folder}/api.sock")
        finally:
            os.close(folder)

    def send_request(self, method, path, /, body=None, headers=None, **query):
        """Gives the response unread. A dict or list is sent as JSON."""
        body = json.dumps(body).encode() if isinstance(body, (dict, list)) else body
        self.request(method, path + ("?" + urlencode(query) if query else ""), body, headers or {})
        return self.getresponse()

    def call(self, method, path, /, body=None, headers=None, **query):
        response = self.send_request(method, path, body, headers, **query)
        return Reply(response.status, response.headers, response.read())


class Sandglass:
    def __init__(self, home, images):
        self.home = home
        self.project = home.with_name(home.name + "-project")
        self.images = images
        self.program = BUILD / "sandglass"
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("SANDGLASS_")}
        self.env.update(SANDGLASS_HOME=str(home), SANDGLASS_IMAGES=str(images), S=SECRET)
        self.started = []
        home.mkdir(parents=True, exist_ok=True)
        self.configure()

    def configure(self, **settings):
        """Writes config.yaml, which is read whenever a sandbox is created."""
        settings = {"default_class": "small", "classes": {"tiny": TINY}, "pool": POOL, **settings}
        (self.home / "config.yaml").write_text(json.dumps(settings))

    def __call__(self, *words, code=0, input=b"", env=None, cwd=None, timeout=300):
        """Runs the CLI and checks its exit code, unless that is None."""
        done = subprocess.run([self.program, *words], input=input, capture_output=True, cwd=cwd, timeout=timeout,
                              env={**self.env, **(env or {})})
        outcome = Outcome(done.returncode, done.stdout, done.stderr.decode(errors="replace"))
        assert code in (None, outcome.code), f"{words} exited with {outcome.code}: {outcome.err}{outcome.out[-2000:]}"
        return outcome

    def start(self, *words, **options):
        """Starts the CLI with pipes for its output. It is killed after the test."""
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "env": self.env}
        self.started.append(subprocess.Popen([self.program, *words], **{**pipes, **options}))
        return self.started[-1]

    def create(self, *options, **keywords):
        return Box(self, self("create", *options, **keywords).text.strip())

    def run_file(self, **spec):
        """Writes a run file in `project`, the folder that `source="."` copies in."""
        self.project.mkdir(exist_ok=True)
        (self.project / "run.yaml").write_text(json.dumps({"image": "test", **spec}))
        return self.project / "run.yaml"

    def run(self, *options, code=0, env=None, **spec):
        return self("run", self.run_file(**spec), *options, code=code, env=env)

    def run_detached(self, *options, **spec):
        return Box(self, self.run("--detach", *options, **spec).text.strip())

    def latest(self):
        return Box(self, self("ls", "--all", "-q", "-n", "1").text.strip())

    def connect(self):
        """A connection to the API. A command must have started the supervisor."""
        return UnixConnection(self.home)

    def api(self, method, path, /, body=None, headers=None, **query):
        connection = self.connect()
        try:
            return connection.call(method, path, body, headers, **query)
        finally:
            connection.close()

    def supervisor_pid(self):
        self("ls")
        return self.api("GET", "/v1/supervisor").json["pid"]

    def close(self):
        for process in self.started:
            process.kill()
            process.wait()
        self.configure()
        if live := self("ls", "-q").text.split():
            self("rm", *live)
        self("shutdown")


@dataclass
class Box:
    sandglass: Sandglass
    id: str

    def exec(self, *words, **keywords):
        return self.sandglass("exec", self.id, *words, **keywords)

    def sh(self, script, *options, user="agent", **keywords):
        return self.exec("--user", user, *options, "--", "bash", "-c", script, **keywords)

    def start(self, script, *options, user="agent", **keywords):
        return self.sandglass.start("exec", self.id, "--user", user, *options, "--", "bash", "-c", script, **keywords)

    def job(self, name, script, *options, **keywords):
        return self.sh(script, "--detach", "--name", name, *options, **keywords)

    def receipt(self, name):
        """The command's record, once it has ended."""
        return self.sandglass("wait", self.id, name, "--json", code=None).json

    def result(self, script, *options, **keywords):
        return self.sh(script, "--json", *options, code=None, **keywords).json["result"]

    def fs(self, operation, path, *words, **keywords):
        return self.sandglass("fs", operation, f"{self.id}:{path}", *words, **keywords)

    def open_gate(self, name):
        self.fs("write", f"/tmp/{name}")

    def await_log(self, text):
        eventually(lambda: text.encode() in self.logs(), what=f"{text} is in the log")

    def remove(self):
        return self.sandglass("rm", self.id, "--json").json[0]

    def manifest(self):
        return self.sandglass("bundle", self.id, "--json").json

    def stream(self, method, route, /, body=None, headers=None, **query):
        """Gives the response unread. Closing it drops the connection."""
        connection = self.sandglass.connect()
        response = connection.send_request(method, f"/v1/sandboxes/{self.id}{route}", body, headers, **query)
        if connection.sock:
            connection.sock.close()  # The response keeps the socket open.
        return response

    def show(self):
        return self.sandglass("show", self.id, "--json").json

    def wait(self):
        """The record, once the sandbox has ended."""
        return self.sandglass("wait", self.id, "--json", code=None).json

    def logs(self, *options):
        return self.sandglass("logs", self.id, *options).out

    def api(self, method, route, /, body=None, headers=None, **query):
        return self.sandglass.api(method, f"/v1/sandboxes/{self.id}{route}", body, headers, **query)


def ending(record):
    return record["reason"], record["fault"]
