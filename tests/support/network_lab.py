"""Two network namespaces joined by a cable, with no route out: one for Sandglass, and one for the servers."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

from support import network_world as world

IS_ROOT = os.geteuid() == 0
PATH = os.environ["PATH"] + ":/usr/sbin:/sbin"


class Lab:
    def __init__(self, folder):
        self.folder = folder
        self.www = folder / "www"
        self.www.mkdir(parents=True)
        self.certificate = folder / "server.pem"
        self.processes = []
        self.make_certificate()
        (folder / "resolv.conf").write_text(f"nameserver {world.RESOLVER}\n")
        self.host = self.hold(["unshare", "--net", "--mount", *([] if IS_ROOT else ["--map-root-user"])])
        self.world = self.hold([*self.entering(self.host), "unshare", "--net"])
        self.connect_namespaces()
        self.serve(self.world, "world")

    def make_certificate(self):
        names = ",".join([f"DNS:{name}" for name in world.NAMES] + [f"IP:{world.WEB}"])
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                        "-subj", "/CN=Sandglass test", "-addext", f"subjectAltName={names}",
                        "-keyout", self.certificate, "-out", self.certificate], check=True, capture_output=True)

    def start(self, words):
        self.processes.append(subprocess.Popen(words, stdout=subprocess.PIPE, env={**os.environ, "PATH": PATH}))
        assert self.processes[-1].stdout.readline() == b"ready\n"
        return self.processes[-1].pid

    def hold(self, words):
        return self.start([*words, "sh", "-c", "echo ready; exec sleep infinity"])

    @staticmethod
    def entering(pid):
        user = [] if IS_ROOT else ["--user", "--preserve-credentials"]
        return ["nsenter", f"--target={pid}", "--net", "--mount", *user]

    def connect_namespaces(self):
        def addresses(*each):
            return "".join(f"ip address add {address}/{'64 nodad' if ':' in address else 24} dev cable; "
                           for address in each) + "ip link set lo up; ip link set cable up; "

        for pid, script in (
            (self.host, f"mount --bind {shlex.quote(str(self.folder))}/resolv.conf /etc/resolv.conf; "
                        f"ip link add cable type veth peer name cable netns {self.world}; "
                        + addresses(world.HOST, world.HOST_OTHER, world.HOST_IPV6)
                        + f"ip route add {world.INTERNAL} dev cable"),
            (self.world, addresses(world.WEB, world.RAW, world.RESOLVER, world.INTERNAL, world.WEB_IPV6)),
        ):
            subprocess.run([*self.entering(pid), "sh", "-ec", script], check=True, env={**os.environ, "PATH": PATH})

    def serve(self, pid, what):
        self.start([*self.entering(pid), sys.executable, world.__file__, self.folder, what])

    def serve_on_host(self, *addresses):
        """Web servers beside Sandglass, which no guest may reach."""
        self.serve(self.host, json.dumps(addresses))

    def on_host(self, *words):
        """The words that run a program beside Sandglass, as the user who runs the tests."""
        as_self = [] if IS_ROOT else ["unshare", f"--map-user={os.getuid()}", f"--map-group={os.getgid()}"]
        return [*self.entering(self.host), *as_self, *map(str, words)]

    def wrap(self, program):
        """A program that runs `program` beside Sandglass. A supervisor that it starts stays there too."""
        wrapper = self.folder / Path(program).name
        wrapper.write_text(f'#!/bin/sh\nexec {shlex.join(self.on_host(program))} "$@"\n')
        wrapper.chmod(0o755)
        return wrapper

    def lines(self, name):
        """What the servers have seen: "queries", "requests", "counted" or "noted"."""
        path = self.folder / name
        return path.read_text().splitlines() if path.exists() else []

    def close(self):
        for process in reversed(self.processes):
            process.kill()
            process.wait()
