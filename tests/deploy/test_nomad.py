"""The shipped job on Nomad, with two clients that start with no image, and SeaweedFS."""

import json
import re
from collections import Counter
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from support import leftovers
from support.harness import BUILD, SECRET, Box, ending, eventually
from support.network_lab import Lab
from support.network_world import RAW
from support.nomad import JOB, Nomad
from support.object_stores import files_in, s3, seaweedfs, store_settings
from support.processes import Process
from support.team import files_with

PORTS = {"east": 5646, "west": 6646}
TINY_JOB = {"class": "tiny", "classes": "{tiny = {cores = 2, memory = 512, disk = 2048}}"}
AWKWARD_SECRET = SECRET + ' "quoted" <&> \\ $HOME #\nand a second line'


class Cluster:
    def __init__(self, stack, make_sandglass, folder):
        self.lab = stack.enter_context(closing(Lab(folder / "lab")))
        (folder / "store").mkdir()
        self.endpoint = stack.enter_context(seaweedfs(folder / "store", self.lab.on_host()))
        self.hosts = {name: make_sandglass(folder / name, folder / f"{name}-images") for name in PORTS}
        builder = make_sandglass(folder / "builder")
        program = self.lab.wrap(BUILD / "sandglass")
        for name, host in {**self.hosts, "builder": builder}.items():
            host.configure(location=name, object_store=store_settings(folder, self.endpoint), idle_exit="1h",
                           accelerator="emulation", time={"heartbeat": "500ms", "lease": "10s"})
            stack.callback(setattr, host, "program", host.program)
            stack.callback(host.close)
            host.program = program
            host("ls")
        self.image = builder("image", "push", "base").text.strip()
        self.nomad = stack.enter_context(Nomad(self.lab, folder / "nomad"))
        self.nomad.start_server()
        self.clients = {name: self.start_client(name) for name in PORTS}

    def start_client(self, name):
        return self.nomad.start_client(name, PORTS[name], self.hosts[name].home)

    def dispatch(self, job, name, script):
        """A run that has its name noted outside the guest."""
        note = f"exec 3<>/dev/tcp/{RAW}/443; echo n{name} >&3; read <&3; echo {name} >result"
        return self.nomad.dispatch(job, image=self.image, project=name, steps=[note, script], bundle=["result"])

    def start_waiting(self, name):
        """On the west client, until its gate is opened."""
        job = self.dispatch("sandglass-tiny-west", name, "echo waiting; until [ -e /tmp/go ]; do sleep .2; done")
        eventually(lambda: name in self.lab.lines("noted"), 300)
        box = self.hosts["west"].latest()
        box.await_log("waiting")
        return job, box

    def stored(self, job, name):
        return s3(self.endpoint, "GET", f"/outputs/runs/{job}/{name}", inside=self.lab.on_host()).stdout

    def ending_of(self, job, seconds=120):
        """Its one allocation, once that is over."""
        [allocation] = eventually(lambda: (all_of_them := self.nomad.allocations(job)) and all(
            each["ClientStatus"] in ("complete", "failed") for each in all_of_them) and all_of_them, seconds)
        return allocation


@pytest.fixture
def cluster(make_sandglass, tmp_path):
    with ExitStack() as stack:
        yield Cluster(stack, make_sandglass, tmp_path)


def test_the_job_knows_the_built_in_classes(sandglass):
    shipped = re.findall(r'"(\w+)" += { cores = (\d+), memory = (\d+), disk = (\d+) }', JOB.read_text())
    offered = [(each["name"], str(each["cores"]), str(each["memory"] >> 20), str(each["disk"] >> 20))
               for each in sandglass("limits", "--json").json["classes"] if each["name"] not in ("tiny", "gpu")]
    assert sorted(shipped) == sorted(offered)


@pytest.mark.full
def test_twenty_dispatched_runs_finish_on_both_clients(cluster):
    nomad = cluster.nomad
    nomad("var", "put", "nomad/jobs/sandglass-tiny", "S=-", input=AWKWARD_SECRET)
    nomad.register(**TINY_JOB, secrets='["S"]')
    script = 'echo "$S"; printenv S | wc -c >>result'
    jobs = {f"run-{number}": cluster.dispatch("sandglass-tiny", f"run-{number}", script) for number in range(20)}
    locations = Counter()
    for name, job in jobs.items():
        allocation = cluster.ending_of(job, 600)
        assert allocation["ClientStatus"] == "complete", (allocation["TaskStates"], nomad.errors_of(allocation))
        record = json.loads(cluster.stored(job, "record.json"))
        assert (record["reason"], record["image_digest"]) == ("succeeded", cluster.image)
        assert record["location"] == allocation["NodeName"]
        result = files_in(cluster.stored(job, "bundle.tar.zst"))["result"].decode()
        assert result.split() == [name, str(len(AWKWARD_SECRET) + 1)]
        details = nomad.get("/v1/allocation/" + allocation["ID"])
        assert details["AllocatedResources"]["Tasks"]["run"]["Memory"]["MemoryMB"] == 512
        assert SECRET not in json.dumps(details) + nomad.errors_of(allocation)
        locations[record["location"]] += 1
    assert set(locations) == set(PORTS)
    assert Counter(cluster.lab.lines("noted")) == Counter(jobs.keys())
    assert [files_with(host.home, SECRET) for host in cluster.hosts.values()] == [[], []]


def processes_of(job):
    """The task's `sandglass run`, and the executor that started it."""
    [pid] = [pid for pid, name in leftovers.descendants().items()
             if name == "sandglass" and job.encode() in Path(f"/proc/{pid}/cmdline").read_bytes()]
    return Process(int(Path(f"/proc/{pid}/stat").read_text().split()[3])), Process(pid)


@pytest.mark.full
def test_stopping_restarting_and_killing_a_client_leak_no_vm_and_repeat_no_run(cluster):
    nomad, west = cluster.nomad, cluster.hosts["west"]
    nomad.register(**TINY_JOB, location="west")

    # Nomad sends SIGTERM, and then starts the task again.
    job, box = cluster.start_waiting("restarted")
    nomad("alloc", "restart", nomad.allocations(job)[0]["ID"])
    assert "no run is repeated" in nomad.errors_of(cluster.ending_of(job))
    assert json.loads(cluster.stored(job, "record.json"))["reason"] == "cancelled"
    assert files_in(cluster.stored(job, "bundle.tar.zst"))["result"] == b"restarted\n"

    # The client dies with one of its tasks, and the other goes on without it.
    survivor, surviving_box = cluster.start_waiting("survivor")
    victim, box = cluster.start_waiting("victim")
    qemu = Process(box.show()["qemu_pid"])
    for process in Process(cluster.clients["west"].pid), *processes_of(victim):
        process.kill()
    assert qemu.ends_within(60) and ending(box.wait()) == ("cancelled", "none")
    eventually(lambda: nomad.status_of("west") in ("disconnected", "down"), 120)
    surviving_box.open_gate("go")
    assert json.loads(eventually(lambda: cluster.stored(survivor, "record.json")))["reason"] == "succeeded"

    cluster.start_client("west")
    assert cluster.ending_of(survivor)["ClientStatus"] == "complete"
    assert "no run is repeated" in nomad.errors_of(cluster.ending_of(victim))
    assert cluster.lab.lines("noted") == ["restarted", "survivor", "victim"]
    assert [Box(west, each).show()["state"] for each in west("ls", "--all", "-q").text.split()] == ["ended"] * 3
    assert cluster.hosts["east"]("ls", "--all", "-q").text == ""
