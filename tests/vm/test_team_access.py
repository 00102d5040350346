"""Keys, scopes, rates, TLS, and requests that are meant to hurt."""

import gzip
import hashlib
import os
import re
import socket
from contextlib import ExitStack
from pathlib import Path

import pytest
import yaml

from support.harness import ROOT, Box, eventually
from support.processes import MB, SANITIZER_MEMORY
from support.team import Member, Team, caddy, files_with, submit

# A unit test holds this file to the routes that are served.
ROUTES = [(method.upper(), path, operation.get("x-access"))
          for path, item in yaml.safe_load((ROOT / "docs/openapi.yaml").read_text())["paths"].items()
          for method, operation in item.items() if method != "parameters"]


@pytest.fixture
def team(sandglass):
    return Team(sandglass)


def test_every_route_with_no_key_a_revoked_key_and_anothers_key(team, tmp_path):
    owner, revoked, rival = team.member(), team.member(), team.member("rival")
    neighbour = team.member("acme", "--project", "other")
    team.operator("key", "revoke", revoked.key["id"])
    (tmp_path / "list.yaml").write_text("- sleep 1000")
    record, = owner("batch", tmp_path / "list.yaml", "-d", "--project", "private", "--json").json
    box = Box(owner, record["id"])
    box.exec("--detach", "--name", "job", "--", "sleep", "1000")
    names = {"id": box.id, "batch": record["batch"], "name": "job", "key": owner.key["id"], "sha256": "0" * 64,
             "snapshot": owner("snapshot", box.id, "--name", "private").text.strip()}

    assert len(ROUTES) > 40
    for method, pattern, access in ROUTES:
        path = pattern.format(**names) + ("?image=base" if pattern == "/v1/images/manifest" else "")
        for stranger in Member(team, {}), Member(team, {"key": "sg_" + "a" * 40}), revoked:
            reply = stranger.api(method, path)
            assert (reply.status, reply.json["code"]) == (401, "UNAUTHENTICATED"), (method, path)
        for other in rival, neighbour:
            reply = other.api(method, path, b'{"retry_of": "%s"}' % box.id.encode() if method == "POST" else None)
            if access == "operator_only" or (access == "account_key" and other is neighbour):
                assert reply.status == 403, (method, path)
            elif "{" in pattern or (method, path) == ("POST", "/v1/sandboxes"):
                assert reply.status == 404 and reply.json["message"].startswith("there is no "), (method, path)
            else:
                assert reply.status == (200 if method == "GET" else 400), (method, path)
                assert box.id.encode() not in reply.body and b"private" not in reply.body, (method, path)

    assert box.show()["state"] == box.api("GET", "/commands/job").json["state"] == "running"
    assert rival("ls", "-a", "-q").text == ""
    for other, reference in (rival, names["snapshot"]), (neighbour, names["snapshot"]), (rival, "private"):
        assert "no snapshot" in other("create", "--from", reference, code=125).err
    assert rival.api("GET", "/v1/usage", account="acme").status == 403
    assert neighbour.api("GET", "/v1/usage", project="private").status == 403


def test_a_key_is_shown_once_and_stored_hashed(team):
    member = team.member("acme", "--name", "ci")
    secret = member.key["key"]
    assert member("ls").code == 0
    assert secret not in team.operator("key", "ls").text + team.operator("key", "ls", "--json").text
    assert files_with(team.operator.home, secret) == []
    assert files_with(team.operator.home, hashlib.sha256(secret.encode()).hexdigest())
    assert "no account" in team.operator("key", "create", "typo", code=125).err
    assert "SANDGLASS_API_KEY" in Member(team, {})("ls", code=125).err
    team.configure(accounts={})
    eventually(lambda: member.api("GET", "/v1/sandboxes").status == 403)


def test_a_member_learns_and_reaches_nothing_of_the_host(team):
    member = team.member()
    box = member.create()
    assert "qemu_pid" in Box(team.operator, box.id).show()
    assert "_pid" not in member("show", box.id, "--json").text + member("ls", "--json").text
    assert member.api("POST", "/v1/sandboxes", {"source": {"dir": "/etc"}}).status == 400
    assert member.api("POST", "/v1/sandboxes", {"image": str(ROOT / "images/base.yaml")}).status == 404
    assert member.api("POST", "/v1/batches", {"list": "- {run: ls, source: /etc}"}).status == 400
    for words in ("image", "build", "base"), ("shutdown",), ("key", "create", "acme"):
        assert "only the operator" in member(*words, code=125).err


def test_request_ids_and_projects_belong_to_their_account(team):
    team.configure(host={"keep_free_disk": "1000TB"})
    acme, rival, robot = team.member(), team.member("rival"), team.member("acme", "--project", "shop")
    assert len({submit(member, "true", "--request-id", "same").id for member in (acme, rival, robot)}) == 3
    assert [record["project"] for record in robot("ls", "--json").json] == ["shop"]
    assert len(acme("ls", "--json").json) == 2
    assert "only for the project" in robot("create", "--project", "other", code=125).err
    team.operator("rm", *team.operator("ls", "-q").text.split())


def test_each_account_has_its_own_policy(team):
    team.configure(accounts={"acme": {"policy": {"allow_root": False, "largest_transfer": "1KB"}}})
    member = team.member()
    box = member.create()
    assert "does not allow root" in box.sh("id", user="root", code=125).err
    assert box.api("PUT", "/files", b"x" * 1024, path="f").status == 200
    assert box.api("PUT", "/files", b"x" * 1025, path="f").status == 413


def test_work_cannot_starve_a_delete(team):
    team.configure(rates={"runtime": 2})
    box = team.member().create()
    replies = [box.api("GET", "/files/stat", path="/") for _ in range(5)]
    assert (replies[0].headers["X-RateLimit-Limit"], replies[0].headers["X-RateLimit-Remaining"]) == ("2", "1")
    refused = next(reply for reply in replies if reply.status == 429)
    body, headers = refused.json, refused.headers
    assert (body["code"], body["bucket"], body["limit"]) == ("RATE_LIMIT_EXCEEDED", "runtime", 2)
    assert 1 <= body["retryAfter"] == int(headers["Retry-After"]) <= 60
    assert (headers["X-RateLimit-Bucket"], int(headers["X-RateLimit-Reset"]) % 60) == ("runtime", 0)
    for _ in range(5):
        reply = Box(team.operator, box.id).api("GET", "/files/stat", path="/")
        assert reply.status == 200 and "X-RateLimit-Limit" not in reply.headers
    removed = box.api("DELETE", "")
    assert (removed.status, removed.headers["X-RateLimit-Bucket"]) == (200, "management")
    capped = team.member("rival", "--rate", "1")
    assert 429 in [capped.api("GET", "/v1/limits").status for _ in range(3)]


def test_plain_http_beyond_loopback_is_refused(sandglass):
    # The name is refused before anything is bound, and the URL before anything is sent.
    assert "--behind-proxy" in sandglass("serve", "--listen", "0.0.0.0:0", code=125).err
    assert "not HOST:PORT" in sandglass("serve", "--listen", "7070", code=125).err
    assert "in the clear" in sandglass("ls", env={"SANDGLASS_URL": "http://0.0.0.0:0"}, code=125).err
    assert "no path or user" in sandglass("ls", env={"SANDGLASS_URL": "localhost/v1"}, code=125).err


def test_the_cli_works_the_same_through_caddy(team, tmp_path):
    team.configure(time={"heartbeat": "500ms", "lease": "8s"})
    member = team.member()
    (tmp_path / "caddy").mkdir()
    (tmp_path / "source").mkdir()
    data = os.urandom(8 << 20)
    (tmp_path / "source/data").write_bytes(data)
    with caddy(tmp_path / "caddy", team.port) as variables:
        assert "not trusted" in member("ls", env={"SANDGLASS_URL": variables["SANDGLASS_URL"]}, code=125).err
        member.env.update(variables)
        outcome = member("run", "--secret", "S", "--copy", tmp_path / "source", "--bundle", "data", "-o",
                         tmp_path / "out", "--", "sh", "-c", "echo $S; exit 3", code=3)
        assert (outcome.text, (tmp_path / "out/data").read_bytes()) == ("***\n", data)
        box = member.create()
        assert box.exec("-i", "--raw", "--", "cat", input=data).out == data

        client = member.start("run", "--", "sh", "-c", "echo at once; sleep 1000")
        assert client.stdout.readline() == b"at once\n"
        client.kill()
        assert member.latest().wait()["message"] == "the client that started it has gone"

        client = member.start("exec", box.id, "--", "sh", "-c", "echo 1; sleep 2; echo 2")
        assert client.stdout.readline() == b"1\n"
        team.process.kill()
        team.process.wait()
        Team(team.operator, team.port)
        assert (client.stdout.read(), client.wait()) == (b"2\n", 0)


def memory_peak(team):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{team.process.pid}/status").read_text())[1]) << 10


def test_hurtful_requests_get_a_4xx_in_bounded_memory_beside_500_idle_connections(team):
    member = team.member()
    with ExitStack() as stack:
        idle = [stack.enter_context(socket.create_connection(("127.0.0.1", team.port))) for _ in range(500)]
        idle[0].sendall(b"GET /v1/limits HTTP/1.1\r\nHost:")
        idle[1].sendall(b"POST /v1/sandboxes HTTP/1.1\r\nAuthorization: Bearer %s\r\nContent-Length: 9\r\n\r\n{"
                        % member.key["key"].encode())
        before = memory_peak(team)
        for path in "/v1/sandboxes", "/v1/batches":
            for body, headers, status in [
                (b" " * ((1 << 20) + 1), {}, 413),
                ((b" " * (1 << 20) for _ in range(200)), {}, 413),
                (gzip.compress(b" " * (100 << 20), 1), {"Content-Encoding": "gzip"}, 415),
                (b"[" * 500_000, {}, 400),
                (b"{}", {"X-Padding": "x" * 40_000}, 413),
            ]:
                assert member.api("POST", path, body, headers).status == status
        for text in "[" * 500_000, "- &a [x,x]\n" + "".join(f"- &a [{'*a,' * 50}]\n" for _ in range(9)):
            assert member.api("POST", "/v1/batches", {"list": text}).status == 400
        assert memory_peak(team) - before < 200 * MB + SANITIZER_MEMORY
        assert member("run", "--", "echo", "served").text == "served\n"
        for slow in idle[:2]:
            assert slow.recv(12) == b"HTTP/1.1 408"
