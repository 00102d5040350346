"""A guest's port by host name. Requests go to the supervisor's loopback address, with that name as their Host."""

import os
import socket
import ssl
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from support.harness import eventually
from support.team import TcpConnection, Team, caddy, free_ports

SERVER = Path(__file__).with_name("preview_server.py")


def serve_in(box):
    box.fs("write", "server.py", input=SERVER.read_bytes())
    box.job("server", "python3 server.py")
    box.await_log("listening")
    return box


def link_to(box, *options, port=8000):
    return box.sandglass("preview", box.id, str(port), "--json", *options).json


def visit(link, path, method="GET", body=None, **headers):
    place = urlsplit(link["url"])
    connection = TcpConnection(place.port)
    try:
        return connection.call(method, path, body, {"Host": place.netloc, **headers})
    finally:
        connection.close()


def with_token(link):
    return {"Sandglass-Preview-Token": link["token"]}


def test_a_preview_is_private_until_it_is_made_public(sandglass):
    team = Team(sandglass)
    member = team.member()
    box = serve_in(member.create("--image", "test"))
    link = link_to(box)
    assert visit(link, "/x").status == 401
    assert visit(link, "/x", **with_token(link_to(box, port=8001))).status == 401
    assert visit(link, "/x", Authorization="Bearer " + member.key["key"]).status == 401
    assert team.member("rival").api("POST", f"/v1/sandboxes/{box.id}/previews", {"port": 8000}).status == 404

    entry = visit(link, f"//x?a=1&{urlsplit(link['url']).query}&a=2")
    assert (entry.status, entry.headers["Location"]) == (307, "/.//x?a=1&a=2")
    assert "HttpOnly" in entry.headers["Set-Cookie"]
    cookie = entry.headers["Set-Cookie"].split(";")[0]
    reply = visit(link, "/v1/sandboxes?a=1&a=%", Cookie=f"own=1; {cookie}", Range="bytes=0-1")
    assert [reply.json[name] for name in ("path", "cookie", "range")] == ["/v1/sandboxes?a=1&a=%", "own=1", "bytes=0-1"]
    assert reply.headers["Set-Cookie"] == "own=1; Path=/"
    assert link["token"].encode() not in visit(link, "/x", **with_token(link)).body
    assert visit(link, "/x", Cookie=cookie, Origin=f"http://3000-{box.id}.localhost:{team.port}").status == 200
    assert visit(link, "/x", Cookie=cookie, Origin=f"http://3000-another.localhost:{team.port}").status == 401

    assert visit(link_to(box, "--public"), "/x").status == 200
    assert visit(link_to(box, port=8001), "/x").status == 401
    assert visit(link_to(box, "--private"), "/x").status == 401
    sandglass("key", "revoke", member.key["id"])
    assert visit(link, "/x", **with_token(link)).status == 401


def test_a_preview_keeps_its_limits_and_explains_a_guest_that_fails(sandglass, box):
    sandglass.configure(previews={"request_body": "2MB"})
    link = link_to(serve_in(box), "--public")
    body = os.urandom(2 << 20)
    assert visit(link, "/", "POST", body).body == body
    assert visit(link, "/", "POST", iter([body[:5], body[5:]])).body == body
    assert visit(link, "/", "POST", body + b"x").status == 413
    assert visit(link, "/", "POST", iter([body, b"x"])).status == 413
    for path, cause in ("/garbage", b"did not answer in HTTP"), ("/switch", b"switched protocols"):
        reply = visit(link, path)
        assert reply.status == 502 and cause in reply.body
    refused = visit(link_to(box, "--public", port=8001), "/")
    assert refused.status == 502 and b"Connection refused" in refused.body
    sandglass.configure(previews={"silence": "1s"})
    assert visit(link_to(box), "/silent").status == 504
    box.remove()
    assert visit(link, "/").status == 502


@pytest.mark.full
def test_previews_pass_through_the_shipped_caddyfile(sandglass, tmp_path):
    port, = free_ports(1)
    domain = f"preview.localhost:{port}"
    team = Team(sandglass, previews={"domain": domain})
    link = link_to(serve_in(team.member().create("--image", "test")))
    place = urlsplit(link["url"])
    assert place.scheme == "https" and place.netloc.endswith("." + domain)
    with caddy(tmp_path, team.port, previews=domain) as variables:
        context = ssl.create_default_context(cafile=variables["SSL_CERT_FILE"])
        eventually(lambda: (tmp_path / "server.log").read_text().count("certificate obtained successfully") == 2)
        with context.wrap_socket(socket.create_connection(("127.0.0.1", port)), server_hostname=place.hostname) as tls:
            tls.sendall(f"GET /socket HTTP/1.1\r\nHost: {place.netloc}\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
                        f"Sec-WebSocket-Key: a\r\nCookie: __Host-sandglass_token={link['token']}\r\n\r\n".encode())
            assert tls.recv(4096).startswith(b"HTTP/1.1 101")
            tls.sendall(b"\x81\x82\0\0\0\0hi")
            assert tls.recv(4096) == b"\x81\x02HI"
