"""The page, in Chromium. The cases are in page/. With SCREENSHOTS set to a folder, they save every view there."""

import os
import shutil

import pytest

from support.team import Team
from vm.test_team_failures import dead_image  # noqa: F401


def in_browser(node, file, sandglass, **more):
    assert shutil.which("chromium"), "Chromium is missing; run scripts/setup test"
    node(file, {"program": str(sandglass.program), "env": sandglass.env, "chromium": shutil.which("chromium"),
                "screenshots": os.environ.get("SCREENSHOTS"), **more})


def test_the_page_follows_a_run_and_keeps_its_text_as_text(sandglass, node):
    sandglass.configure(time={"heartbeat": "200ms"}, prices={"core": 0.04},
                        policy={"concurrent": 1, "monthly_hours": 50})
    in_browser(node, "page/live.js", sandglass)


@pytest.mark.full
def test_the_page_shows_the_console_of_a_failed_boot(dead_image, node):  # noqa: F811
    dead_image.configure(accelerator="emulation", templates=False)
    dead_image("run", "--", "true", code=125)
    in_browser(node, "page/failed-boot.js", dead_image, failedBoot=dead_image.latest().id)


@pytest.mark.full
def test_the_page_acknowledges_a_lost_run(sandglass, node):
    in_browser(node, "page/lost-run.js", sandglass)


def test_a_link_signs_in_once_and_gives_no_more_than_its_maker_has(sandglass):
    team = Team(sandglass)
    member = team.member()

    def session_of(user):
        ticket = user("ui").text.strip().rpartition("/")[2]
        assert member.api("GET", "/v1/limits", headers={"Authorization": "Bearer " + ticket}).status == 401
        session = member.api("POST", "/page/sign-in", ticket).json["session"]
        assert member.api("POST", "/page/sign-in", ticket).status == 401
        return session

    def ask(session, path="/v1/limits"):
        return member.api("GET", path, headers={"Authorization": "Bearer " + session})

    operators, members = session_of(sandglass), session_of(member)
    assert (ask(operators).json["account"], ask(members).json["account"]) == ("local", "acme")
    assert ask(operators, "/v1/keys").status == 403
    member.api("POST", "/page/sign-out", operators)
    sandglass("key", "revoke", member.key["id"])
    assert ask(operators).status == ask(members).status == 401
