"""Ordinary tools work in a guest with no settings of their own."""

import hashlib
import io
import json
import subprocess
import tarfile
import zipfile

import pytest

from support import network_world as world


def test_git_clones_over_https_as_agent(lab, box, tmp_path):
    subprocess.run(f"""git init -q source; cd source; echo cloned >file; git add file
        git -c user.name=t -c user.email=t@test.invalid commit -qm first
        git clone -q --bare . '{lab.www}/repo.git'; git -C '{lab.www}/repo.git' update-server-info""",
                   shell=True, check=True, cwd=tmp_path)
    assert box.sh("git clone -q https://web.test/repo.git && cat repo/file").text == "cloned\n"
    [connection, *_] = box.sandglass("egress", box.id, "--json").json
    assert (connection["user"], connection["host"], connection["port"]) == ("agent", "web.test", 443)
    assert connection["address"] == world.WEB and connection["sent"] > 0 and connection["received"] > 0


def test_apt_installs_a_package_as_runner(lab, box, tmp_path):
    control = "Package: greeter\nVersion: 1\nArchitecture: all\nMaintainer: t <t@test.invalid>\nDescription: test\n"
    for name, text in (("DEBIAN/control", control), ("usr/share/greeter", "installed\n")):
        (tmp_path / "deb" / name).parent.mkdir(parents=True, mode=0o755)
        (tmp_path / "deb" / name).write_text(text)
    subprocess.run(["dpkg-deb", "--root-owner-group", "-b", tmp_path / "deb", lab.www / "greeter.deb"], check=True)
    deb = (lab.www / "greeter.deb").read_bytes()
    (lab.www / "Packages").write_text(
        f"{control}Filename: greeter.deb\nSize: {len(deb)}\nSHA256: {hashlib.sha256(deb).hexdigest()}\n")
    outcome = box.sh("""set -e; echo 'deb [trusted=yes] http://web.test/ ./' >/tmp/only.list
        apt="sudo apt-get -qq -o Dir::Etc::SourceList=/tmp/only.list -o Dir::Etc::SourceParts=/nowhere"
        $apt update; $apt install greeter; cat /usr/share/greeter""", "--timeout", "5m", user="runner")
    assert outcome.text.endswith("installed\n")


@pytest.mark.full
def test_pip_and_npm_fetch_over_https_with_the_operators_certificate(lab, box):
    with zipfile.ZipFile(lab.www / "tiny-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("tiny.py", "print('from pip')")
        wheel.writestr("tiny-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1\n")
        wheel.writestr("tiny-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("tiny-1.dist-info/RECORD", "")
    with tarfile.open(lab.www / "tiny.tgz", "w:gz") as tar:
        for name, text in (("package.json", json.dumps({"name": "tiny", "version": "1.0.0"})),
                           ("index.js", "console.log('from npm')")):
            member = tarfile.TarInfo("package/" + name)
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text.encode()))
    outcome = box.sh("""set -e; pip=$(echo /usr/share/python-wheels/pip-*.whl)/pip
        python3 $pip install -q --no-index --disable-pip-version-check -t . https://web.test/tiny-1-py3-none-any.whl
        python3 -m tiny
        npm install --silent --no-audit --no-update-notifier --registry https://web.test https://web.test/tiny.tgz
        node -r tiny -e ''""", "--timeout", "5m")
    assert outcome.text == "from pip\nfrom npm\n"
    assert "PRIVATE KEY" not in box.sh("cat /etc/ssl/certs/ca-certificates.crt", "--raw").text


def test_a_host_with_only_ipv6_is_reached(box):
    assert box.sh("curl -sS https://six.test/peer").text == world.HOST_IPV6


def test_the_operator_sets_the_source_address(lab, sandglass):
    lab.configure(source_address=world.HOST_OTHER)
    box = sandglass.create("--image", "test")
    assert box.sh("curl -sS https://web.test/peer").text == world.HOST_OTHER
    box.sh("curl -sS https://six.test/peer", code=7)


def test_a_bridge_in_the_guest_is_relayed_under_the_same_rules_and_closed_to_agent(sandglass):
    box = sandglass.create("--image", "test", "--allow", "web.test")
    box.sh("""set -e; ip netns add c; ip link add br0 type bridge; ip link add v0 type veth peer name eth0 netns c
        ip link set v0 master br0 up; ip address add 172.17.0.1/16 dev br0; ip link set br0 up
        ip -n c address add 172.17.0.2/16 dev eth0; ip -n c link set eth0 up; ip -n c route add default via 172.17.0.1
        ip netns exec c python3 -m http.server 443 >/dev/null 2>&1 &
        until curl -s 172.17.0.2:443 >/dev/null; do sleep .2; done""", user="root")
    assert box.sh("ip netns exec c curl -sS https://web.test/peer", user="root").text == world.HOST
    box.sh(f"ip netns exec c curl -sS https://{world.RAW}", user="root", code=7)
    [denial] = sandglass("egress", box.id, "--denied", "--json").json
    assert (denial["user"], denial["host"]) == ("container", world.RAW)
    box.sh("curl -sS 172.17.0.2:443", code=7)
