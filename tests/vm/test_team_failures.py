"""The table of failures on real guests, lost runs, and retries."""

import json
import os
import pty
import shutil
import signal

import pytest

from support.harness import Box, eventually
from support.team import Team, submit

STEPS = """
project: shop
setup: [echo prepared]
steps:
  - {name: first, run: echo first}
  - {name: second, run: sleep 1000}
  - {name: third, run: echo third $MODE | tee result}
bundle: [result]
env: {MODE: fast}
"""


@pytest.fixture
def run_file(tmp_path):
    (tmp_path / "run.yaml").write_text(STEPS)
    return tmp_path / "run.yaml"


def at_second_step(sandglass, run_file, *options, **keywords):
    box = Box(sandglass, sandglass("run", run_file, "-d", *options, **keywords).text.strip())
    eventually(lambda: box.show()["steps"][2]["state"] == "running", 120)
    return box


def lose(operator, box, number=signal.SIGKILL):
    os.kill(Box(operator, box.id).show()["qemu_pid"], number)
    return box.wait()


def actions(sandglass):
    return [entry["action"] for entry in sandglass("audit", "--json").json][::-1]


@pytest.fixture
def dead_image(make_sandglass, images, tmp_path):
    """A Sandglass whose base image has a root of zeroes."""
    store = tmp_path / "images"
    digest = (images / "names/base").read_text().strip().removeprefix("sha256:")
    shutil.copytree(images / "names", store / "names")
    shutil.copytree(images / "images" / digest, store / "images" / digest, ignore=shutil.ignore_patterns("root*"))
    for root in (images / "images" / digest).glob("root*"):
        with (store / "images" / digest / root.name).open("wb") as file:
            file.truncate(64 << 20)
    return make_sandglass(tmp_path / "home", store)


def test_a_second_failed_boot_alerts_the_operator_with_both_consoles(dead_image, tmp_path):
    alert = ["sh", "-c", 'cat >>"$0"', str(tmp_path / "alerts")]
    dead_image.configure(accelerator="emulation", templates=False, location="eu", alert_command=alert)
    outcome = dead_image("run", "--json", "--", "true", code=125)
    record = outcome.json
    assert (record["reason"], record["fault"], record["attempts"]) == ("boot_failed", "platform", 2)
    assert "trying once more" in outcome.err
    assert record["metered"]["seconds"] == 0
    told = json.loads((tmp_path / "alerts").read_text())
    assert (told["id"], told["location"], len(told["consoles"])) == (record["id"], "eu", 2)
    assert all(told["consoles"])


def test_a_cancelled_boot_is_neither_retried_nor_reported(dead_image, tmp_path):
    dead_image.configure(accelerator="emulation", alert_command=["touch", str(tmp_path / "alerts")])
    box = submit(dead_image, "true")
    eventually(lambda: list(dead_image.images.glob("templates/*.draft/console")))
    record = dead_image("rm", box.id, "--json").json[0]
    assert (record["reason"], record["attempts"]) == ("cancelled", 1)
    assert not (tmp_path / "alerts").exists()


def test_a_vm_that_cannot_be_created_is_queued_again_for_later(sandglass):
    sandglass.configure(time={"create_retry": "3s"})
    (sandglass.home / "sandboxes").write_text("in the way of its folder")
    box = submit(sandglass, "echo ran")
    assert "second attempt" in eventually(lambda: box.show().get("waiting"))
    (sandglass.home / "sandboxes").unlink()
    record = box.wait()
    assert (record["reason"], record["attempts"], box.logs()) == ("succeeded", 2, b"ran\n")


def test_a_vanished_vm_is_never_retried_and_its_fill_in_is_free(sandglass, run_file, tmp_path):
    sandglass.configure(prices={"core": 1800})
    box = at_second_step(sandglass, run_file, "--secret", "OPENAI_API_KEY", env={"OPENAI_API_KEY": "made-up-key-123"})
    eventually(lambda: sandglass("usage", "--json").json["usage"][0]["seconds"] >= 5)
    running = sandglass("usage", "--json").json["usage"][0]["seconds"]
    record = lose(sandglass, box)
    assert (record["reason"], record["fault"], record["attempts"]) == ("vm_lost", "platform", 1)
    assert [step.get("result", {}).get("reason") for step in record["steps"]] == ["exited", "exited", "lost", None]
    assert 0 < record["metered"]["seconds"] <= running
    assert record["metered"]["cost"] == pytest.approx(record["metered"]["seconds"])
    entry = sandglass("audit", "--json").json[0]
    assert (entry["action"], entry["subject"]) == ("job.auto_acknowledge", box.id)
    assert "OPENAI_API_KEY" in " ".join(entry["details"])

    again = "rerun", box.id, "--remaining", "--json"
    key = {"OPENAI_API_KEY": "made-up-key-123"}
    assert "does not keep the value of MODE" in sandglass(*again, code=125).err
    assert "--secret OPENAI_API_KEY" in sandglass(*again, "-e", "MODE=slow", code=125).err
    fill_in = sandglass(*again, "-e", "MODE=slow", "--secret", *key, "-o", tmp_path / "out", env=key).json
    assert [step["name"] for step in fill_in["steps"]] == ["setup-1", "third"]
    assert (fill_in["retry_of"], fill_in["metered"]["seconds"]) == (box.id, 0)
    assert (tmp_path / "out/result").read_text() == "third slow\n"
    assert box.logs() == b"prepared\nfirst\n"
    assert sandglass(*again, run_file, "--secret", *key, env=key).json["metered"]["seconds"] > 0
    run_file.write_text(STEPS.replace("echo third", "echo other"))
    assert "other steps" in sandglass(*again, run_file, code=125).err


def test_a_guest_that_powers_off_is_the_workloads_fault_and_metered(sandglass):
    record = submit(sandglass, "echo o >/proc/sysrq-trigger; sleep 100", "-u", "root").wait()
    assert (record["reason"], record["fault"], record["attempts"]) == ("vm_lost", "workload", 1)
    assert record["metered"]["seconds"] > 0


def test_a_lost_lease_is_never_retried_and_a_later_secret_needs_a_person(sandglass, run_file):
    sandglass.create()  # So that the template does not boot under the short lease.
    sandglass.configure(time={"heartbeat": "500ms", "lease": "4s"})
    box = at_second_step(sandglass, run_file)
    sandglass("grant", box.id, "S")
    record = lose(sandglass, box, signal.SIGSTOP)
    assert (record["reason"], record["attempts"]) == ("lease_lost", 1)
    assert record["metered"]["seconds"] >= 4
    assert record["loss"] == {"doubts": ["it was later granted a secret that is not a model key"]}


def test_a_run_that_reached_outside_needs_a_person(sandglass, run_file):
    box = at_second_step(sandglass, run_file)
    # The keeper's mark is made by hand, so that the guest need not connect to anything.
    (sandglass.home / "sandboxes" / box.id / "1/reached-outside").touch()
    assert "had a connection" in lose(sandglass, box)["loss"]["doubts"][0]
    assert actions(sandglass) == ["job.lost"]


def test_a_doubtful_loss_holds_its_project_until_a_person_acknowledges_it(sandglass, run_file):
    team = Team(sandglass, accounts={"acme": {"plan": "free"}})
    person, robot = team.member(), team.member("acme", "--project", "shop")
    box = at_second_step(robot, run_file, "--secret", "S")
    queued = submit(robot, "true")
    assert lose(sandglass, box)["loss"] == {"doubts": ["its secret S is not a model key"]}
    eventually(lambda: f"ack {box.id}" in queued.show()["waiting"])

    run = "run", "--project", "shop"
    assert f"sandglass ack {box.id}" in robot(*run, "--confirm", "--", "true", code=125).err
    assert "project's key" in robot("ack", box.id, code=125).err
    assert "--confirm" in person(*run, "--", "true", code=125).err
    person("run", "--project", "other", "--", "true")
    for answer, code in (b"n\n", 125), (b"y\n", 0):
        keyboard, terminal = pty.openpty()
        os.write(keyboard, answer)
        assert person.start(*run, "--", "true", stdin=terminal, stderr=terminal).wait() == code
        assert b"Start it anyway?" in os.read(keyboard, 4096)
        os.close(keyboard), os.close(terminal)

    assert queued.show()["state"] == "queued"
    assert person("ack", box.id, "--json").json["loss"]["acknowledged_by"] == "key " + person.key["id"]
    assert queued.wait()["reason"] == "succeeded"
    assert actions(person) == ["key.create", "key.create", "job.lost", "job.confirm", "job.acknowledge"]
    assert "not a lost run" in person("ack", queued.id, code=125).err
