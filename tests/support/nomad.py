"""A Nomad server and its clients, in the lab's namespace, which has no route out."""

import json
import os
import subprocess
from contextlib import ExitStack, suppress

from support import leftovers
from support.harness import BUILD, ROOT, eventually
from support.processes import Process
from support.team import serving, tool

JOB = ROOT / "deploy/nomad/sandglass.nomad.hcl"
ADDRESS = "http://127.0.0.1:4646"
# Left to itself, an agent asks HashiCorp for updates, and looks for Consul, Vault, Docker and clouds' metadata.
ISOLATED = {
    "bind_addr": "127.0.0.1", "advertise": dict.fromkeys(("http", "rpc", "serf"), "127.0.0.1"),
    "disable_update_check": True,
    "consul": {"auto_advertise": False, "server_auto_join": False, "client_auto_join": False},
}
CLIENT = {
    "enabled": True, "servers": ["127.0.0.1:4647"], "network_interface": "lo",
    "options": {"fingerprint.denylist": "env_aws,env_gce,env_azure,env_digitalocean,consul,vault",
                "driver.allowlist": "raw_exec"},
    "cpu_total_compute": 13000, "memory_total_mb": 1600,  # Three of the tiny class.
    "gc_disk_usage_threshold": 100, "gc_inode_usage_threshold": 100,
}


class Nomad(ExitStack):
    def __init__(self, lab, folder):
        super().__init__()
        self.folder = folder
        # It must make none of the machine's cgroups, and does without them only if it is not root.
        subprocess.run([*lab.entering(lab.host), "mount", "-t", "tmpfs", "tmpfs", "/sys/fs/cgroup"], check=True)
        self.inside = lab.on_host("unshare", "--map-user=1000", "--map-group=1000")
        self.env = {"PATH": os.environ["PATH"], "NOMAD_ADDR": ADDRESS, "CHECKPOINT_DISABLE": "1"}
        self.callback(self.kill_strays)

    def agent(self, name, port, settings, *options, **variables):
        folder = self.folder / name
        folder.mkdir(exist_ok=True, parents=True)
        ports = {"http": port, "rpc": port + 1, "serf": port + 2}
        (folder / "agent.json").write_text(
            json.dumps({**ISOLATED, "name": name, "data_dir": str(folder / "data"), "ports": ports, **settings}))
        words = [*self.inside, tool("nomad"), "agent", f"-config={folder}/agent.json", *options]
        return self.enter_context(serving(words, folder, port, CHECKPOINT_DISABLE="1",
                                          DOCKER_HOST=f"unix://{folder}/no-docker", **variables))

    def start_server(self):
        self.agent("server", 4646, {"server": {"enabled": True, "bootstrap_expect": 1, "min_heartbeat_ttl": "2s",
                                               "heartbeat_grace": "10s"}})
        eventually(lambda: self.get("/v1/status/leader"))

    def start_client(self, datacenter, port, home):
        client = self.agent(datacenter, port, {"datacenter": datacenter, "client": CLIENT},
                            f"-config={ROOT}/deploy/nomad/client.hcl",
                            SANDGLASS_HOME=str(home), PATH=f"{BUILD}:{os.environ['PATH']}")
        eventually(lambda: self.status_of(datacenter) == "ready", 120)
        return client

    def __call__(self, *words, input=None):
        done = subprocess.run([*self.inside, tool("nomad"), *words], input=input, capture_output=True,
                              text=True, env=self.env)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def get(self, path):
        reply = subprocess.run([*self.inside, "curl", "-sf", ADDRESS + path], capture_output=True, env=self.env).stdout
        return json.loads(reply or "null")

    def status_of(self, name):
        return {node["Name"]: node["Status"] for node in self.get("/v1/nodes") or []}.get(name)

    def register(self, **variables):
        self("job", "run", *(f"-var={name}={value}" for name, value in variables.items()), JOB)

    def dispatch(self, job, **spec):
        reply = self("job", "dispatch", "-detach", job, "-", input=json.dumps(spec))
        return reply.split("Dispatched Job ID = ")[1].split()[0]

    def allocations(self, job):
        leftovers.reap()  # A client that has come back waits for the helpers of its last life to be gone.
        return self.get(f"/v1/job/{job}/allocations")

    def errors_of(self, allocation):
        return "".join(path.read_text() for path in self.folder.glob(f"*/data/alloc/{allocation['ID']}/alloc/logs/*.0"))

    @staticmethod
    def kill_strays():
        """A task's helpers outlive their agent."""
        for pid, name in leftovers.descendants().items():
            with suppress(ProcessLookupError):
                if name in ("nomad", "sandglass"):
                    Process(pid).kill()
