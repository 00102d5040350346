"""Draining a host, its health and metrics, and the supervisor's log."""

import json
import re
import signal
from urllib.request import ProxyHandler, build_opener

from support.harness import SECRET, ending, eventually, gate
from support.processes import Process


def metrics(sandglass):
    lines = sandglass.api("GET", "/metrics").body.decode().splitlines()
    return {name: float(value) for name, value in (line.rsplit(" ", 1) for line in lines if line[0] != "#")}


def test_a_drain_refuses_new_work_and_waits_for_the_old_across_a_restart(sandglass):
    sandglass.configure(policy={"concurrent": 1})
    paused = sandglass.create("--image", "test")
    sandglass("pause", paused.id)
    running = sandglass.run_detached(steps=[gate("go")])
    queued = sandglass.run_detached(steps=["echo late"])
    drain = sandglass.start("drain", "--wait", "--json")
    assert b"still at work: 2" in drain.stderr.readline()

    Process(sandglass.supervisor_pid()).kill()
    assert "being drained" in sandglass.run(steps=["true"], code=125).err
    assert "being drained" in sandglass("resume", paused.id, code=125).err
    health = sandglass.api("GET", "/health")
    assert (health.status, health.json) == (503, {"healthy": False, "problems": ["draining"]})
    assert drain.poll() is None

    running.fs("write", "/tmp/go", code=None)  # The run may end before the answer.
    assert json.load(drain.stdout) == {"draining": True, "at_work": 0} and drain.wait() == 0
    assert ending(running.show()) == ending(queued.show()) == ("succeeded", "none")
    sandglass("drain", "--cancel")
    assert sandglass.api("GET", "/health").status == 200
    assert paused.sh("echo back").text == "back\n"


def test_metrics_follow_the_queue_the_lease_and_endings(sandglass):
    sandglass.configure(policy={"concurrent": 1})
    failing = sandglass.run_detached(steps=[gate("go"), "exit 3"])
    failing.fs("write", "/tmp/go", code=None)
    failing.wait()
    box = sandglass.create("--image", "test")
    sandglass.run_detached(steps=["true"])
    now = metrics(sandglass)
    assert now['sandglass_sandboxes{state="running"}'] == now['sandglass_sandboxes{state="queued"}'] == 1
    assert now['sandglass_endings_total{fault="workload",reason="failed"}'] == 1
    assert now["sandglass_start_seconds_count"] == now['sandglass_start_seconds_bucket{le="600"}'] == 2
    assert now['sandglass_image_age_seconds{architecture="amd64",image="test"}'] > 0

    Process(box.show()["qemu_pid"]).send(signal.SIGSTOP)
    eventually(lambda: metrics(sandglass)["sandglass_lease_age_seconds"] > 3)
    assert metrics(sandglass)["sandglass_queue_wait_seconds"] > now["sandglass_queue_wait_seconds"]
    Process(box.show()["qemu_pid"]).kill()


def test_the_log_is_json_and_the_metrics_port_serves_nothing_else(sandglass, tmp_path):
    path = tmp_path / "serve.log"
    with path.open("wb") as log:
        sandglass.start("serve", "--metrics", "127.0.0.1:0", stderr=log)
    eventually(lambda: "serving on" in path.read_text())
    sandglass.create("--image", "test", "--project", 'a "project" ' + SECRET, "--secret", "S").remove()
    entries = [json.loads(line) for line in path.read_text().splitlines()]
    assert all({"time", "level", "message"} <= set(entry) for entry in entries)
    assert [entry["state"] for entry in entries if "sandbox" in entry] == ["booting", "running", "ended"]
    assert (entries[-1]["reason"], entries[-1]["project"]) == ("released", 'a "project" ***')

    address = re.search(r"http://127.0.0.1:\d+", path.read_text())[0]
    opener = build_opener(ProxyHandler({}))
    opener.error = lambda protocol, request, response, *details: response
    statuses = [opener.open(address + route).status for route in ("/metrics", "/health", "/v1/sandboxes")]
    assert statuses == [200, 200, 404]
