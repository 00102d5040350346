"""A guest reaches only what its policy allows, even as root."""

import pytest

from support import network_world as world
from support.harness import SECRET, eventually

NO_SUCH_HOST, REFUSED = 6, 7


def denials(box):
    return [(each["host"], each.get("port"), each["rule"])
            for each in box.sandglass("egress", box.id, "--denied", "--json").json]


def test_by_default_only_the_web_ports_are_open_and_agent_has_only_443(box):
    box.sh("curl -fsS https://web.test/peer")
    box.sh("curl -fsS http://web.test/peer", user="runner")
    box.sh("curl -sS http://web.test/peer", code=REFUSED)
    box.sh("curl -sS http://web.test:8080/peer", user="root", code=REFUSED)
    assert denials(box) == [("web.test", 80, "the user agent may use only port 443"),
                            ("web.test", 8080, "only ports 443 and 80 are open")]


def test_udp_and_ipv6_fail_at_once(box):
    outcome = box.exec("--", "python3", "-c", f"""
import errno, socket
for family, kind, address in ((socket.AF_INET, socket.SOCK_DGRAM, "{world.WEB}"),
                              (socket.AF_INET6, socket.SOCK_DGRAM, "{world.WEB_IPV6}")):
    try:
        socket.socket(family, kind).sendto(b"x", (address, 443))
    except OSError as error:
        print(errno.errorcode[error.errno])""")
    assert outcome.text.split() in (["EPERM", "ENETUNREACH"], ["EPERM", "EADDRNOTAVAIL"])


def test_with_no_network_nothing_is_looked_up_and_connect_fails(lab, sandglass):
    box = sandglass.create("--image", "test", "--network", "none")
    box.sh("curl -sS https://web.test", user="root", code=NO_SUCH_HOST)
    assert "refused" in box.sh(f"echo >/dev/tcp/{world.WEB}/443", user="root", code=1).err
    assert lab.lines("queries") == lab.lines("requests") == []
    assert {rule for _, _, rule in denials(box)} == {"the sandbox has no network"}


def test_a_name_outside_the_allow_list_is_refused_and_never_resolved(lab, sandglass):
    box = sandglass.create("--image", "test", "--allow", "*.Web.test")
    box.sh("curl -fsS https://API.web.test/peer")
    for name in ("web.test", "neighbour.test"):
        box.sh(f"curl -sS https://{name}", code=NO_SUCH_HOST)
    assert set(lab.lines("queries")) == {"api.web.test"}
    assert denials(box) == [(name, None, "not on the sandbox's allow-list") for name in ("web.test", "neighbour.test")]


def test_an_allowed_name_leads_to_no_private_address_and_no_other_name(lab, sandglass):
    box = sandglass.create("--image", "test", "--allow", "web.test,inside.test,loop.test,own.test")
    for url in ("inside.test", "loop.test", "own.test", "web.test/redirect/neighbour.test"):
        box.sh(f"curl -sSL https://{url}", code=NO_SUCH_HOST)
    assert denials(box) == [("inside.test", None, "it resolves to a private address"),
                            ("loop.test", None, "it resolves to a loopback address"),
                            ("own.test", None, "it resolves to an address of the host itself"),
                            ("neighbour.test", None, "not on the sandbox's allow-list")]
    assert lab.lines("requests") == ["web.test /redirect/neighbour.test"]


def test_a_shared_address_opens_no_other_host(lab, sandglass):
    box = sandglass.create("--image", "test", "--allow", "web.test")
    box.sh("curl -fsS http://web.test/peer", user="root")
    for attempt in (f"--resolve neighbour.test:443:{world.WEB} https://neighbour.test/peer",
                    f"https://{world.WEB}/peer",
                    "-H 'Host: neighbour.test' http://web.test/peer",
                    "--request-target http://neighbour.test/peer http://web.test/"):
        assert box.sh(f"curl -sS {attempt}", user="root", code=None).code in (35, 52, 55, 56)
    second = box.sh(r"""exec 3<>/dev/tcp/web.test/80
        printf 'GET /peer HTTP/1.1\r\nHost: web.test\r\n\r\n' >&3; read -r line <&3; echo "$line"
        printf 'GET /peer HTTP/1.1\r\nHost: neighbour.test\r\n\r\n' >&3; cat <&3""", user="root", code=1)
    assert "200 OK" in second.text
    assert lab.lines("requests") == ["web.test /peer"] * 2
    assert ("neighbour.test", 443, "not on the sandbox's allow-list") in denials(box)


def test_a_cidr_allows_its_addresses_with_any_protocol(sandglass):
    box = sandglass.create("--image", "test", "--allow", f"{world.RAW}/32")
    assert box.sh(f"exec 3<>/dev/tcp/{world.RAW}/443; echo ehello >&3; head -n1 <&3").text == "hello\n"
    box.sh(f"curl -sS https://{world.WEB}/peer", code=REFUSED)


def test_the_host_is_reached_neither_by_agent_nor_by_root_without_the_guests_rules(lab, box):
    lab.serve_on_host("127.0.0.1", world.HOST)
    attempts = f"for to in 127.0.0.1 {world.HOST} loop.test own.test; do curl -skm2 https://$to/peer; done; true"
    assert box.sh(attempts).text == ""
    assert box.sh(attempts, user="root").text == ""
    assert (world.HOST, 443, "an address of the host itself") in denials(box)
    assert box.sh(f"nft flush ruleset; {attempts}; curl -skm2 https://{world.WEB}/peer",
                  user="root", code=28).text == ""
    assert lab.lines("requests") == []


def test_an_internal_host_is_open_only_as_the_operator_listed_it(lab, sandglass):
    lab.serve_on_host("127.0.0.1")
    lab.configure(internal_hosts=["mirror.test", "loop.test:8080"])
    box = sandglass.create("--image", "test")
    box.sh("curl -fsS https://mirror.test/peer")
    box.sh("curl -fsS http://loop.test:8080/peer", user="runner")
    box.sh("curl -sS http://loop.test/peer", user="runner", code=REFUSED)
    box.sh(f"curl -skS https://{world.INTERNAL}/peer", code=REFUSED)
    box.sh("curl -sS --connect-to ::mirror.test: https://inside.test/peer", code=35)
    assert lab.lines("requests") == ["mirror.test /peer", "loop.test:8080 /peer"]


def test_a_step_narrows_the_policy_and_its_failure_names_the_denials(sandglass, tmp_path):
    (tmp_path / "run.yaml").write_text("""
        network: {allow: [web.test]}
        setup: ["curl -fsS https://web.test/peer"]
        steps:
          - {run: "! curl -s https://neighbour.test/peer", network: default}
          - {name: test, run: "curl -sS https://web.test/peer", network: none}""")
    outcome = sandglass("run", tmp_path / "run.yaml", code=NO_SUCH_HOST)
    assert 'step "test" exited with code 6; the network denied web.test (the step has no network)' in outcome.err


def test_changing_the_policy_closes_the_connections_that_it_no_longer_allows(sandglass, box):
    for name in ("web.test", "neighbour.test"):
        box.exec("-d", "--name", name, "--", "curl", "-sSo/dev/null", "--limit-rate", "1M",
                 f"https://{name}/megabytes/100000")

    def states():
        """Of the connections that are past their TLS handshake, in which a reset has another exit code."""
        listed = sandglass("egress", box.id, "--json").json
        return {each["host"]: each["state"] for each in listed if each["received"] > 100_000}

    eventually(lambda: len(states()) == 2)
    assert sandglass("network", box.id, "--allow", "web.test").text == "allow web.test\n"
    assert states() == {"web.test": "open", "neighbour.test": "closed"}
    sandglass("wait", box.id, "neighbour.test", code=56)
    sandglass("network", box.id, "--network", "default")
    box.sh("curl -fsS https://neighbour.test/peer")


def test_connections_are_capped(lab, sandglass):
    lab.configure(max_connections=2)
    box = sandglass.create("--image", "test")
    outcome = box.sh("for n in 3 4 5; do eval \"exec $n<>/dev/tcp/raw.test/443\" && echo $n; done", code=1)
    assert outcome.text == "3\n4\n"
    assert denials(box) == [("raw.test", 443, "the sandbox has its 2 connections open")]


def test_malformed_dns_and_tls_close_only_their_own_stream(lab, sandglass):
    box = sandglass.create("--image", "test", "--allow", "web.test")
    box.exec("--", "python3", "-c", r"""
import random, socket
random.seed(1)
udp = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
for size in range(300):
    udp.sendto(b"\0\1\1\0\0\1\0\0\0\0\0\0"[:size] + random.randbytes(size), ("198.18.0.1", 53))
for hello in (b"\x16\3\1\0\5hello", b"\x16\3\1\0\0", b"\0\1\2", b"\x16\3\1\0\6\1\0\0\2ab"):
    with socket.create_connection(("web.test", 443)) as tcp:
        tcp.sendall(hello)
        try:
            raise SystemExit(f"not reset: {tcp.recv(1)}")
        except ConnectionResetError:
            pass""")
    box.sh("curl -fsS https://web.test/peer")
    assert ("web.test", 443, "it named no server, by TLS or HTTP") in denials(box)


def test_a_secret_in_a_host_name_is_masked_in_the_record(sandglass):
    secret = "".join(filter(str.isalnum, SECRET))
    box = sandglass.create("--image", "test", "--network", "none", "--secret", "S", env={"S": secret})
    outcome = box.sh("getent ahostsv4 $S.web.test", code=2)
    assert denials(box) == [("***.web.test", None, "the sandbox has no network")]
    assert "the network denied ***.web.test" in outcome.err


@pytest.mark.parametrize("setup, step, reached", [
    ("curl -fsS https://web.test/peer", "curl -fsS https://api.web.test/peer", False),
    ("true", "curl -fsS https://web.test/peer", True),
    ("true", "curl -fsS --connect-to ::api.web.test: https://web.test/peer", True),
    ("exec 3<>/dev/tcp/raw.test/443; sleep 100 &", "true", True),
])
def test_contact_with_anything_but_a_model_host_after_setup_leaves_a_flag(
        lab, sandglass, tmp_path, setup, step, reached):
    lab.configure(model_hosts=["api.web.test"])
    (tmp_path / "run.yaml").write_text(f"{{setup: ['{setup}'], steps: ['{step}']}}")
    sandglass("run", tmp_path / "run.yaml")
    assert bool(list(sandglass.home.rglob("reached-outside"))) == reached


@pytest.mark.parametrize("entry",
                         ["https://web.test/", "web.test:443", "10.0.0.1/8", "300.1.1.1", "a..b", "*", "a*.test"])
def test_a_malformed_entry_is_refused_by_name(sandglass, entry):
    assert f'"{entry}"' in sandglass("create", "--allow", entry, code=125).err


def test_an_allow_list_has_at_most_100_entries(sandglass):
    names = [f"host{number}.test" for number in range(101)]
    sandglass("run", "--allow", ",".join(names[:100]), "--", "true")
    assert "101 entries; the limit is 100" in sandglass("create", "--allow", ",".join(names), code=125).err
