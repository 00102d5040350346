"""Runs of several steps under random faults. SOAK_SEED and SOAK_RUNS choose the seed and the count.

The seed fixes each run's fault and when it is due. How the faults of neighbouring runs interleave is up to the machine.
"""

import os
import re
from collections import Counter
from pathlib import Path

import pytest

from support import leftovers
from support.harness import Box, ending, eventually
from support.soak import DECK, STEPS, Soak, deal
from support.team import kill_supervisor

KEPT = re.compile(r"config\.yaml|(start|supervisor)\.lock|supervisor\.log|sandglass\.db(-wal|-shm)?|"
                  r"sandboxes/\w+/\d/(status\.json|log|console|usage|connections|denials|reached-outside|"
                  r"bundle/(manifest\.json|[0-9a-f]{64}))")


def met_full_disk(soak, run):
    return any(run.began <= to and since <= run.ended for since, to in soak.full_disks)


def excusable_endings(soak, run, has_begun):
    """Whatever else a run ends by, a healthy guest was declared dead or a client deserted."""
    endings = {("succeeded", "none")}
    if run.has_short_limit:
        endings = {("time_limit", "limit")}
    if run.fault == "abandon":
        endings = {("cancelled", "none")}
    if run.fault in ("kill keeper", "kill qemu", "freeze keeper", "freeze keeper qemu"):
        endings |= {("vm_lost", "platform")}
    # A keeper that is found dead is taken to have met its deadline if the wall clock says so.
    if run.fault == "kill keeper" or run.has_short_limit:
        endings |= {("time_limit", "platform")}
    failed_boots = sum(run.began <= moment <= run.ended for moment in soak.spare_kills)
    if failed_boots and not has_begun:  # Its guest may have answered just before it was killed as a spare.
        endings |= {("vm_lost", "platform")}
    if failed_boots + (run.fault in ("kill keeper", "kill qemu")) >= 2:
        endings |= {("boot_failed", "platform")}
    if met_full_disk(soak, run):
        endings |= {("host_fault", "platform"), ("boot_failed", "platform")}
    return endings


def objections(soak, run, record, effects):
    counts = [effects[f"{run.name} {step}"] for step in range(STEPS)]
    if max(counts) > 1:
        yield f"a step ran twice: {counts}"
    if run.outlived_deadline:
        yield "its VM outlived the hard deadline"
    if "(the client hung)" in run.transcript:
        yield "its client hung"
    if not run.verdict and run.fault != "abandon" and (record or not met_full_disk(soak, run)):
        yield "its client got no verdict"
    if not record:
        if run.id or any(counts):
            yield "it was accepted, and has no record"
        return
    if ending(record) not in excusable_endings(soak, run, any(counts)):
        yield f"it ended as {ending(record)}: {record['message']}"
    if run.verdict and any(run.verdict[key] != record[key] for key in ("id", "reason", "fault", "exit_code", "steps")):
        yield f"its client was told {ending(run.verdict)}, and the record says {ending(record)}: {record['message']}"
    done = [step.get("result", {}).get("exit_code") == 0 for step in record["steps"]]
    for step, count, is_done in zip(record["steps"], counts, done):
        if count != is_done and (is_done or step["state"] == "skipped"):
            yield f"{step['name']} is recorded as {step['state']}, and ran {count} times"
    yield from objections_to_outputs(Box(soak.sandglass, record["id"]), run, record, done)


def objections_to_outputs(box, run, record, done):
    log = box.api("GET", "/logs", headers={"Accept": "text/plain"}).body.decode()
    lines = re.findall(r"^did \d+$", log, re.M)
    if lines != [f"did {step}" for step in range(len(lines))] or any(lines[:len(seen)] != seen for seen in run.lines):
        yield f"its log has {lines}, and its clients saw {run.lines}"
    if record["reason"] != "succeeded":
        return
    if not all(done) or len(lines) != STEPS or (run.verdict and run.lines[-1] != lines):
        yield f"it succeeded with the output {lines}, of which its client saw {run.lines[-1]}"
    if not record["bundle"]["partial"]:
        [file] = box.api("GET", "/bundle/manifest").json["files"]
        if box.api("GET", "/bundle/files/" + file["sha256"]).body.split() != [b"%d" % step for step in range(STEPS)]:
            yield "its bundle is not that of its last step"


def all_records(sandglass):
    records = []
    while page := sandglass.api("GET", "/v1/sandboxes", all="true", **{"before": r["id"] for r in records[-1:]}).json:
        records += page
    return records


def holdings(pid):
    return {"descriptors": len(os.listdir(f"/proc/{pid}/fd")), "threads": len(os.listdir(f"/proc/{pid}/task")),
            "children": sum(len(path.read_text().split()) for path in Path(f"/proc/{pid}/task").glob("*/children"))}


def settles_to(pid, most):
    def has_settled():
        try:
            return all(count <= most[kind] for kind, count in holdings(pid).items())
        except (FileNotFoundError, ProcessLookupError):  # A thread has just ended.
            return False

    eventually(has_settled, what=f"the supervisor holds no more than {most}; it had {holdings(pid)}")


@pytest.mark.parametrize("count", [DECK.total(), pytest.param(2000, marks=pytest.mark.full)])
def test_under_random_faults_no_vm_is_late_no_step_repeats_and_nothing_is_lost_or_left(sandglass, host, lab, count):
    seed = int(os.environ.get("SOAK_SEED", 1))
    soak = Soak(host, deal(seed, int(os.environ.get("SOAK_RUNS", count))))
    bystanders = set(leftovers.descendants())
    sandglass("run", "--", "true")  # Boots the template.
    at_first = holdings(sandglass.supervisor_pid())

    soak.carry_out()
    eventually(lambda: sandglass("ls", "-q").text == "", what="every run has ended")
    soak.configure(spares=0)
    settles_to(sandglass.supervisor_pid(), at_first)
    kill_supervisor(sandglass)
    eventually(lambda: sandglass("ls", "-q").text == "", what="every run has ended for the next supervisor too")

    records = all_records(sandglass)
    by_run = {record["project"]: record for record in records}
    assert len(by_run) == len(records), "a request made two runs"
    effects = Counter(lab.lines("noted"))
    problems = [f"{run.name} ({run.fault}): {objection}\n{run.transcript}" for run in soak.runs
                for objection in objections(soak, run, by_run.get(run.name), effects)]
    print(f"seed {seed}, {len(soak.runs)} runs, {effects.total()} side effects")
    print("faults that struck:", dict(Counter(run.fault for run in soak.runs if run.struck)))
    print("endings:", dict(Counter(record["reason"] for record in records)))
    (lab.folder / "supervisor.log").write_bytes((sandglass.home / "supervisor.log").read_bytes())
    print("the supervisors' log is in", lab.folder)

    sandglass("shutdown")
    eventually(lambda: set(leftovers.descendants()) == bystanders, what="no process is left")
    files = [str(path.relative_to(sandglass.home)) for path in sandglass.home.rglob("*") if not path.is_dir()]
    problems += [f"{name} is left" for name in files if not KEPT.fullmatch(name)]
    problems += [f"/dev/shm/{name} is left" for name in os.listdir(host.root / "dev/shm")]
    assert not problems, "\n".join(problems)
