"""A supervisor that listens on loopback, its members, and the servers around it."""

import http.client
import os
import re
import shutil
import signal
import socket
import subprocess
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from support.harness import BUILD, ROOT, Box, Sandglass, UnixConnection, eventually
from support.leftovers import is_alive


def submit(sandglass, script, *options, **keywords):
    """A detached run of one shell command."""
    return Box(sandglass, sandglass("run", "-d", *options, "--", "sh", "-c", script, **keywords).text.strip())


def kill_supervisor(sandglass):
    pid = sandglass.supervisor_pid()
    os.kill(pid, signal.SIGKILL)
    eventually(lambda: not is_alive(pid))


def script_at(path, text):
    path.write_text("#!/bin/sh\n" + text + "\n")
    path.chmod(0o755)
    return str(path)


def files_with(folder, text):
    return [path for path in folder.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]


class TcpConnection(UnixConnection):
    def __init__(self, port):
        http.client.HTTPConnection.__init__(self, "127.0.0.1", port, timeout=300)

    connect = http.client.HTTPConnection.connect


class Member(Sandglass):
    """Someone with a key, or with none, and a home of their own that never has a supervisor."""

    def __init__(self, team, key):
        super().__init__(team.operator.home.parent / "member", team.operator.home.parent / "no-images")
        self.port, self.key, self.started = team.port, key, team.operator.started
        self.env.update(SANDGLASS_URL=f"http://127.0.0.1:{team.port}", SANDGLASS_API_KEY=key.get("key", ""))

    def connect(self):
        return TcpConnection(self.port)

    def api(self, method, path, /, body=None, headers=None, **query):
        authorization = {"Authorization": "Bearer " + self.key["key"]} if self.key else {}
        return super().api(method, path, body, {**authorization, **(headers or {})}, **query)


class Team:
    """Has the accounts acme and rival."""

    def __init__(self, operator, port=0, **settings):
        self.operator = operator
        self.configure(**settings)
        self.log = operator.home.parent / "serve.log"
        with self.log.open("wb") as log:
            self.process = operator.start("serve", "--listen", f"127.0.0.1:{port}", stderr=log)
        eventually(lambda: "serving on" in self.log.read_text(), what=self.log.read_text())
        self.port = int(self.log.read_text().split("http://127.0.0.1:")[1].split('"')[0])

    def configure(self, **settings):
        self.operator.configure(**{"accounts": {"acme": {}, "rival": {}}, **settings})

    def member(self, account="acme", *options):
        return Member(self, self.operator("key", "create", account, *options, "--json").json)


def free_ports(count):
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in sockets]


def is_listening(port, pid):
    """In the network namespace of that process."""
    with suppress(OSError):
        sockets = "".join(path.read_text() for path in Path(f"/proc/{pid}/net").glob("tcp*"))
        return re.search(rf":{port:04X} 0+:0000 0A ", sockets)


@contextmanager
def serving(words, folder, port, **variables):
    """Runs a server that knows of no proxy and no home but `folder`."""
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), **variables}
    with (folder / "server.log").open("wb") as log:
        process = subprocess.Popen(words, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
    try:
        eventually(lambda: is_listening(port, process.pid) or process.poll() is not None, 120)
        assert process.poll() is None, (folder / "server.log").read_text()
        yield process
    finally:
        process.kill()
        process.wait()


@contextmanager
def caddy(folder, upstream_port, previews=None):
    """The shipped Caddyfile on loopback, with a certificate from Caddy's own authority. Gives the CLI's variables."""
    port, = free_ports(1)
    private = "{\nadmin off\nlocal_certs\nskip_install_trust\nauto_https disable_redirects\ndefault_bind 127.0.0.1\n"
    shipped = (ROOT / "deploy/Caddyfile").read_text()
    assert shipped.count("\n{\n") == 1
    (folder / "Caddyfile").write_text(shipped.replace("\n{\n", "\n" + private).replace("\tadmin off\n", ""))
    with serving(["caddy", "run", "--config", "Caddyfile"], folder, port, SANDGLASS_DOMAIN=f"localhost:{port}",
                 SANDGLASS_LISTEN=f"127.0.0.1:{upstream_port}", SANDGLASS_PREVIEWS=f"*.{previews}" if previews else ""):
        eventually(lambda: "certificate obtained successfully" in (folder / "server.log").read_text())
        yield {"SANDGLASS_URL": f"https://localhost:{port}",
               "SSL_CERT_FILE": str(folder / ".local/share/caddy/pki/authorities/local/root.crt")}


def tool(name):
    """One that scripts/setup keeps in the build folder."""
    path = shutil.which(name, path=f"{os.environ['PATH']}:{BUILD}/tools/bin:{BUILD}/prometheus/usr/bin")
    assert path, f"{name} is missing; run scripts/setup full"
    return path
