"""A sandbox that also has qemu-guest-agent, OpenSSH and QEMU's user networking, so that all share one guest.

A stand-in for QEMU on PATH adds their devices. It runs in a network namespace with no route out.
"""

import json
import shutil
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from support import network_world as world
from support.harness import eventually
from support.network_lab import Lab
from timing import fresh_home

SECRETS = {f"SECRET_{number}": f"{number}made-up-Zq7xK2mVw9Lp4Rt8Yb{number}Nc" for number in range(10)}

START_PEERS = f"""set -e
modprobe virtio_net; ip address add 10.0.2.15/24 dev eth0; ip link set eth0 up
ip route add {world.INTERNAL} via 10.0.2.2
usermod -p '*' runner; mkdir -p /run/sshd /home/runner/.ssh; cat >/home/runner/.ssh/authorized_keys
ssh-keygen -q -t ed25519 -N '' -f /etc/ssh/ssh_host_ed25519_key; /usr/sbin/sshd -o UsePAM=no
port=$(grep -lx qga /sys/class/virtio-ports/*/name); port=/dev/$(basename ${{port%/name}})
setsid -f qemu-ga -p $port >/dev/null 2>&1 </dev/null  # In the foreground, as its systemd unit runs it."""


@dataclass
class Peers:
    box: Any
    folder: Path
    ssh: list[str]  # On a shared connection, as runner.
    guest_agent: socket.socket

    def exec(self, *words: str) -> list[Any]:
        return [self.box.sandglass.program, "exec", self.box.id, *words]

    def ask_guest_agent(self, command: str, **arguments: object) -> Any:
        self.guest_agent.sendall(json.dumps({"execute": command, "arguments": arguments}).encode() + b"\n")
        reply = b""
        while not reply.endswith(b"\n"):
            reply += self.guest_agent.recv(65536)
        return json.loads(reply)["return"]


def write_qemu_stand_in(folder: Path) -> None:
    folder.mkdir()
    folder.chmod(0o777)
    stand_in = folder / "qemu-system-x86_64"
    stand_in.write_text(f"""#!/bin/sh
exec {shutil.which(stand_in.name)} "$@" -device virtio-serial-device,id=peer \\
  -chardev socket,id=qga,path={folder}/qga,server=on,wait=off -device virtserialport,bus=peer.0,chardev=qga,name=qga \\
  -netdev user,id=user,hostfwd=tcp:127.0.0.1:2222-:22 -device virtio-net-device,netdev=user\n""")
    stand_in.chmod(0o755)


@contextmanager
def sandbox_with_peers(program: Path) -> Iterator[Peers]:
    with fresh_home(program) as sandglass:
        folder = sandglass.home.parent
        write_qemu_stand_in(folder / "bin")
        sandglass("shutdown")
        sandglass.configure(templates=False, accelerator="emulation", jail_qemu=False)
        lab = Lab(folder / "lab")
        try:
            sandglass.program = lab.wrap(program)
            box = sandglass.create("--image", "test", *[f"--secret={name}" for name in SECRETS],
                                   env={**SECRETS, "PATH": f"{folder}/bin:{sandglass.env['PATH']}"})
            sandglass.program = program
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / "key"], check=True)
            box.sh(START_PEERS, "-i", user="root", input=(folder / "key.pub").read_bytes())
            ssh = ["ssh", "-F", "none", "-S", f"{folder}/control", "-o", "ProxyCommand=false", "runner@127.0.0.1"]
            master = ["ssh", "-F", "none", "-MN", "-S", f"{folder}/control", "-p", "2222", "-i", folder / "key",
                      "-o", "StrictHostKeyChecking=no", "-o", "UserKnownHostsFile=/dev/null",
                      "-oLogLevel=ERROR", "runner@127.0.0.1"]
            lab.processes.append(subprocess.Popen(lab.on_host(*master), stdin=subprocess.DEVNULL))
            eventually((folder / "control").exists)
            with socket.socket(socket.AF_UNIX) as guest_agent:
                guest_agent.connect(str(folder / "bin/qga"))
                yield Peers(box, folder, ssh, guest_agent)
        finally:
            lab.close()
