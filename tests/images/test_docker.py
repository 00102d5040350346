"""Docker in the guest, a run file's services, and steps in a project's own container."""

import json
import subprocess
import tarfile

import pytest

from support import network_world as world
from support.containers import busybox, entry, folder, layer, oci_layout
from support.harness import ending
from support.images import build, debian_mirrors, kept, passes_its_test

MIRROR = "mirror.test:5000"

QUERY = r"""
import socket, struct
def framed(body): return struct.pack(">I", len(body) + 4) + body
server = socket.create_connection(("127.0.0.1", 5432))
server.sendall(framed(b"\0\3\0\0user\0postgres\0\0") + b"Q" + framed(b"select 6 * 7\0") + b"X" + framed(b""))
reply = server.makefile("rb")
while kind := reply.read(1):
    body = reply.read(struct.unpack(">I", reply.read(4))[0] - 4)
    if kind == b"D":
        print("answer", body[6:].decode())
"""


@pytest.fixture
def docker(sandglass):
    build(sandglass, "docker")


def make_postgres_layer(path):
    """Debian's PostgreSQL, less its compiler of queries."""
    unwanted = ("LLVM", "libz3", "/bitcode", "/perl", "share/doc", "share/locale", "share/i18n", "share/man", "/gconv")
    packages = path.with_suffix(".all.tar")
    subprocess.run(["mmdebstrap", "--quiet", "--variant=extract", "--include=postgresql-15", "bookworm", packages,
                    *debian_mirrors()], check=True)
    with tarfile.open(packages) as source, tarfile.open(path, "w") as target:
        for member in source:
            if not any(word in member.name for word in unwanted) and not member.isdev():
                target.addfile(member, source.extractfile(member) if member.isreg() else None)
    packages.unlink()


def postgres_image(images, path):
    start = "initdb --no-sync -A trust && echo 'host all all all trust' >>/data/pg_hba.conf && exec postgres -h '*'"
    extras = layer(*busybox(), entry("etc/passwd", b"postgres:x:70:70::/data:/bin/sh\n"), folder("data", uid=70),
                   folder("var/run/postgresql", uid=70))
    return oci_layout(path, [kept(images, "postgres.tar", make_postgres_layer).read_bytes(), extras], User="70",
                      Env=["PATH=/usr/lib/postgresql/15/bin:/bin", "PGDATA=/data"], Cmd=["sh", "-c", start])


def write(sandglass, **files):
    for name, content in files.items():
        (sandglass.project / name).parent.mkdir(parents=True, exist_ok=True)
        (sandglass.project / name).write_text(content if isinstance(content, str) else json.dumps(content))


@pytest.mark.parametrize("key", ["services", "container"])
def test_the_file_lies_within_the_source_and_needs_an_image_with_docker(sandglass, key):
    assert "within the source" in sandglass.run(**{key: "../compose.yaml"}, steps=["true"], code=125).err
    assert "has no Docker" in sandglass.run(**{key: "it's $(here)"}, steps=["true"], code=1).err


@pytest.mark.full
def test_the_image_passes_its_test_and_docker_is_up_without_a_template_too(sandglass, docker):
    assert "! docker version" in passes_its_test(sandglass, "docker")
    sandglass.configure(templates=False)
    sandglass("run", "--image", "docker", "--network", "none", "--user", "runner", "--", "docker", "ps")


@pytest.mark.full
def test_agent_queries_postgresql_by_its_published_port_and_containers_obey_the_policy(
        sandglass, docker, images, registry, enter_lab, tmp_path):
    registry.push(postgres_image(images, tmp_path / "postgres"), "postgres")
    lab = enter_lab(internal_hosts=[MIRROR])
    registry.serve_in(lab, f"{world.INTERNAL}:5000")
    health = {"test": ["CMD", "pg_isready", "-h", "127.0.0.1"], "interval": "3s", "retries": 200}
    write(sandglass, **{"query.py": QUERY, "compose.yaml": {"services": {"db": {
        "image": f"{MIRROR}/postgres", "container_name": "db", "ports": ["5432:5432"], "healthcheck": health}}}})
    address = "docker inspect -f '{{range .NetworkSettings.Networks}}{{.IPAddress}}{{end}}' db >address"
    outcome = sandglass("run", sandglass.run_file(
        image="docker", source=".", services="compose.yaml", network={"allow": ["mirror.test", "web.test"]},
        setup=[address, "docker exec db wget -qO- http://web.test/peer; echo",
               "docker exec db wget -qO- http://neighbour.test/peer || echo name refused",
               f"docker exec db wget -qO- http://{world.RAW}:443/ || echo address refused"],
        steps=["python3 query.py", "docker ps || echo socket refused",
               "(: <>/dev/tcp/$(cat address)/5432) || echo network refused"]), timeout=1200)
    assert outcome.text.splitlines() == [world.HOST, "name refused", "address refused", "answer 42", "socket refused",
                                         "network refused"]
    assert lab.lines("requests") == ["web.test /peer"] and "neighbour.test" not in lab.lines("queries")


def write_container(sandglass, folder="."):
    sandglass.project.mkdir(exist_ok=True)
    (sandglass.project / "root.tar").write_bytes(layer(*busybox()))
    write(sandglass, **{f"{folder}/Dockerfile": "FROM scratch\nADD root.tar /\nARG WORD=built\nENV FROM_IMAGE=yes\n"
                                                "RUN echo $WORD >/made-by-docker\n"})


@pytest.mark.full
def test_an_unhealthy_service_fails_the_run_before_its_steps(sandglass, docker):
    write_container(sandglass)
    write(sandglass, **{"compose.yaml": {"services": {"sick": {
        "build": ".", "command": ["sh", "-c", "echo my last words; exec sleep 600"],
        "healthcheck": {"test": ["CMD", "false"], "interval": "1s", "retries": 1}}}}})
    outcome = sandglass.run(image="docker", source=".", network="none", services="compose.yaml", steps=["echo ran"],
                            code=1)
    assert "my last words" in outcome.text and "unhealthy" in outcome.err and "ran\n" not in outcome.text


@pytest.mark.full
def test_steps_run_in_a_dockerfiles_root_under_the_usual_rules(sandglass, docker, enter_lab):
    enter_lab()
    write_container(sandglass)
    outcome = sandglass.run(
        "--out", sandglass.project / "got", image="docker", source=".", container="Dockerfile", bundle=["made"],
        network={"allow": ["web.test"]}, setup=["echo by runner >made; wget -qO- http://web.test/peer; echo"], code=124,
        steps=["echo $(cat /made-by-docker) $FROM_IMAGE $(whoami) $PWD",
               "test ! -e /usr/bin/docker; echo by agent >>made",
               "grep -E '^(Seccomp|NoNewPrivs):' /proc/self/status; unshare -U true || echo no namespace",
               "wget -qO- http://web.test/peer || echo no port 80; ls /home/runner || echo no home",
               {"run": "pwd", "user": "runner"}, {"run": "sleep 600", "timeout": "1s"}])
    assert outcome.text.splitlines()[-8:] == [world.HOST, "built yes agent /workspace", "NoNewPrivs:\t1", "Seccomp:\t2",
                                              "no namespace", "no port 80", "no home", "/source"]
    assert ending(sandglass.latest().show()) == ("failed", "limit")
    [made] = (sandglass.project / "got").rglob("made")
    assert made.read_text() == "by runner\nby agent\n"


@pytest.mark.full
def test_a_commits_image_is_built_once_with_the_cache(sandglass, docker):
    write_container(sandglass)
    file = sandglass.run_file(image="docker", source=".", network="none", container="Dockerfile",
                              steps=["cat /made-by-docker"])
    subprocess.run("git init -q && git add . && git -c user.name=t -c user.email=t@test.invalid commit -qm first",
                   shell=True, check=True, cwd=sandglass.project)
    for is_cached in False, True:
        text = sandglass("run", file, "--cache").text
        assert ("is in the project's cache" in text) == is_cached and text.endswith("built\n")


@pytest.mark.full
def test_a_devcontainer_is_built_and_keys_that_lift_the_confinement_are_refused(sandglass, docker):
    def run(settings, code):
        write(sandglass, **{".devcontainer/devcontainer.json": settings})
        return sandglass.run(image="docker", source=".", network="none", container=".devcontainer/devcontainer.json",
                             steps=["echo $(cat /made-by-docker created) $ADDRESS"], code=code)

    write_container(sandglass, ".devcontainer")
    assert run("""{ // A comment.
        "build": {"dockerfile": "Dockerfile", "context": "..", "args": {"WORD": "argued"},},
        "containerEnv": {"ADDRESS": "x://${containerEnv:FROM_IMAGE}"}, /* Another. */ "privileged": false,
        "postCreateCommand": "whoami >created",
    }""", 0).text.endswith("argued agent x://yes\n")
    refusal = run({"image": "any", "privileged": True, "mounts": ["/:/host"], "initializeCommand": "true"}, 1).err
    assert '"privileged", "mounts", "initializeCommand" would lift' in refusal
