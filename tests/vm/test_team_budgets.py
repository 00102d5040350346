"""Sizes, prices, budgets, retention and the reloading of config.yaml."""

import csv
import io
import json

from support.harness import eventually
from support.team import Team, submit


def test_limits_shows_the_plan_and_each_class(sandglass):
    sandglass.configure(plan="pro", host={"memory": "16GB", "disk": "1TB"},
                        classes={"small": {"price": 0.07}, "large": {"disabled": True}})
    limits = sandglass("limits", "--json").json
    assert (limits["plan"], limits["policy"]["concurrent"], limits["plan_caps"]["longest_run"]) == ("pro", 3, 14400)
    assert {each["name"]: each["available"] for each in limits["classes"]} == {
        "small": True, "standard": True, "large": False, "xlarge": True, "2xlarge": False, "gpu": False}
    assert "small (default) 2 4 GB 30 GB 0 0.07 yes" in " ".join(sandglass("limits").text.split())


def test_what_cannot_be_had_is_refused_at_once(sandglass):
    sandglass.configure(retired_locations=["us"], plan="free", plans={"free": {"cores": 2}})
    for options, cause in [(("--class", "gpu"), "not yet available"), (("--gpus", "2"), "24 cores and 96 GB"),
                           (("--cores", "82"), "at most 80 cores"), (("--cores", "x"), "not a whole number"),
                           (("--class", "large"), "the plan allows at most 2 cores"),
                           (("--arch", "arm64"), "it has amd64"), (("--location", "us"), "retired; choose auto")]:
        assert cause in sandglass("create", *options, code=125).err
    reply = sandglass.api("POST", "/v1/sandboxes", {"timeout": "61m"})
    assert (reply.status, reply.json["code"]) == (400, "EXECUTION_TTL_EXCEEDS_LIMIT")
    assert sandglass("ls", "-a", "-q").text == ""


def test_a_custom_size_shows_what_was_allocated_and_its_price(sandglass):
    sandglass.configure(prices={"core": 0.25})
    outcome = sandglass("run", "--cores", "1", "--memory", "1GB", "--", "nproc")
    assert outcome.text == "2\n"
    assert "allocated 2 cores, 4 GB of memory and 30 GB of disk, at 0.5 an hour" in outcome.err


def test_disabling_a_class_leaves_its_sandboxes_alone(sandglass):
    box = sandglass.create()
    sandglass.configure(classes={"small": {"disabled": True}})
    assert "is disabled" in sandglass("create", code=125).err
    assert box.sh("echo alive").text == "alive\n"


def test_advice_is_given_and_applied_only_by_choice(sandglass, tmp_path):
    (tmp_path / "run.yaml").write_text("setup: [{run: sleep 100, timeout: 100ms}]")
    sandglass("run", tmp_path / "run.yaml", code=124)
    paused = {"host": {"keep_free_disk": "1000TB", "memory": "64GB"}}
    sandglass.configure(**paused)
    assert "consider --class large, because run" in sandglass("run", "-d", "--", "true").err
    assert sandglass.latest().show()["class"] == "small"
    sandglass.configure(**paused, policy={"apply_advice": True})
    assert submit(sandglass, "true").show()["class"] == "large"
    assert sandglass("audit", "--json").json[0]["action"] == "job.resize"
    assert submit(sandglass, "true", "--class", "small").show()["class"] == "small"
    sandglass("rm", *sandglass("ls", "-q").text.split())


def test_check_runs_only_the_set_up_and_counts_like_a_run(sandglass, tmp_path):
    path = tmp_path / "run.yaml"
    path.write_text("arch: arm64\nsetup: [echo set-up]\nsteps: [echo step]")
    assert sandglass("check", path).text == "set-up\n"
    assert sandglass("usage", "--json").json["usage"][0]["seconds"] > 0
    path.write_text("setup: ['head -c 99 /dev/zero >tool; chmod +x tool; ./tool']")
    assert "not for amd64" in sandglass("check", path, code=126).err


def test_a_used_up_budget_winds_down_what_runs_and_refuses_the_rest(sandglass, tmp_path):
    sandglass.configure(prices={"core": 1800}, policy={"daily_spend": 2, "concurrent": 1})
    (tmp_path / "run.yaml").write_text("steps: ['until test -e go; do sleep .1; done', echo never]")
    sandglass("run", tmp_path / "run.yaml", "-d")
    running = sandglass.latest()
    assert submit(sandglass, "true").wait()["reason"] == "out_of_budget"
    assert "today's budget is spent" in sandglass("create", code=125).err
    reply = sandglass.api("POST", "/v1/sandboxes", {})
    assert (reply.status, reply.json["code"]) == (429, "QUOTA_EXCEEDED")
    running.sh("sleep 2; touch go", code=None)
    record = running.wait()
    assert (record["reason"], record["fault"]) == ("out_of_budget", "limit")
    assert [step["state"] for step in record["steps"]] == ["ended", "skipped"]
    sandglass.configure(policy={"monthly_hours": 0.0005})
    assert "hours are used up" in sandglass("create", code=125).err


def test_usage_is_by_project_and_month_and_no_cell_is_a_formula(sandglass):
    sandglass.configure(classes={"small": {"price": 3600}})
    projects = {"=cmd|'/c x'!A1": "'=cmd|'/c x'!A1", 'a,"b";@c': "a,\"b\";'@c"}
    records = [submit(sandglass, "true", f"--project={project}").wait() for project in projects]
    month = records[0]["ready_at"][:7]
    rows = list(csv.DictReader(io.StringIO(sandglass("usage", "--csv", "--month", month).text)))
    assert [(row["MONTH"], row["PROJECT"], float(row["COST"])) for row in rows] == [
        (month, cell, record["metered"]["seconds"]) for cell, record in zip(projects.values(), records)]
    assert sandglass("usage", "--json", "--month", "2001-01").json["usage"] == []
    assert "not a month" in sandglass("usage", "--month", "2027-13", code=125).err


def test_old_outputs_are_removed_on_schedule_and_the_verdict_stays(sandglass):
    sandglass.configure(retention={"outputs": "1s", "interval": "1s"})
    live = sandglass.create()
    box = submit(sandglass, "echo x | tee out", "--bundle", "out")
    box.wait()
    eventually(lambda: not (sandglass.home / "sandboxes" / box.id).exists())
    assert box.show()["reason"] == "succeeded"
    assert "removed for their age" in sandglass("logs", box.id, code=125).err
    assert box.api("GET", "/bundle").status == 410
    assert live.api("GET", "/logs").status == 200


def test_a_wrong_config_is_refused_and_a_reload_keeps_the_old_one(sandglass):
    team = Team(sandglass, accounts={"acme": {"plan": "pro"}})
    member = team.member()
    (sandglass.home / "config.yaml").write_text("accounts:\n  acme:\n    plan: gold\n")
    complaint = 'config.yaml:3:5: there is no plan "gold"'
    assert complaint in sandglass("create", code=125).err
    assert any(complaint in json.loads(line)["message"] for line in team.log.read_text().splitlines())
    assert member("limits", "--json").json["plan"] == "pro"
    assert member("run", "--", "echo", "served").text == "served\n"
    sandglass("shutdown")
    assert complaint in sandglass("serve", code=125).err
