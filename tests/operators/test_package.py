"""The Debian package, built from a clone, on a fresh Debian 12 with systemd and KVM: one of our own sandboxes.

The tests share that host, and the last one purges the package. SANDGLASS_TEST_PACKAGE names a .deb to take instead.
"""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from support import leftovers
from support.harness import ROOT, SECRET, TINY, Sandglass, eventually, gate
from support.images import build, debian_mirrors, kept
from support.installation import AS_ROOT, clone, install, package_names

pytestmark = pytest.mark.full

HERE = Path(__file__).parent
PATIENCE = 3600  # Seconds. KVM runs inside an emulator here.
VMS = "/sandglass.slice/sandglass-vms.service/vms"


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A clone in which the package has been built."""
    source = clone(tmp_path_factory.mktemp("package") / "source")
    # debhelper moves the home, and with it ccache's folder.
    cache = {"CCACHE_DIR": subprocess.check_output(["ccache", "--get-config", "cache_dir"], text=True).strip(),
             "CCACHE_BASEDIR": source, "CCACHE_NOHASHDIR": "1"}
    subprocess.run(["dpkg-buildpackage", "--no-sign", "--build=binary"], cwd=source, check=True,
                   env={**os.environ, **cache, "DEB_BUILD_OPTIONS": "noautodbgsym", "DEB_CXXFLAGS_APPEND": "-g0"})
    return source


@pytest.fixture(scope="module")
def package(request):
    given = os.environ.get("SANDGLASS_TEST_PACKAGE")
    return Path(given) if given else next(request.getfixturevalue("source").parent.glob("sandglass_*.deb"))


class Host:
    """The guest that the package is installed in."""

    def __init__(self, box):
        self.box = box

    def __call__(self, script, user="root", **keywords):
        return self.box.sh("set -eo pipefail; " + script, "--timeout", f"{PATIENCE}s", user=user, timeout=PATIENCE,
                           **keywords)

    def text(self, script, **keywords):
        return self(script, **keywords).text.strip()

    def configure(self, **settings):
        settings = {"default_class": "tiny", "classes": {"tiny": TINY}, "time": {"kvm_probe": "5m"}, **settings}
        self.write("/etc/sandglass/config.yaml", settings)

    def create(self):
        return self.text("sandglass create --network none")

    def inside(self, sandbox, script):
        return self.text(f"sandglass exec {sandbox} --timeout 5m -- bash -c '{script}'")

    def show(self, sandbox):
        return self(f"sandglass show {sandbox} --json").json

    def unit(self, name, field):
        return self.text(f"systemctl show --value --property {field} {name}")

    def copy_in(self, path, to):
        self.box.sandglass("cp", "--user", "root", path, f"{self.box.id}:{to}", timeout=PATIENCE)

    def write(self, path, content):
        self.box.fs("write", path, "--user", "root", input=json.dumps(content).encode())


def fresh_system(package, path):
    """It has the package's dependencies, and little else."""
    needs = package_names(subprocess.check_output(["dpkg-deb", "--field", package, "Depends"], text=True))
    path.write_text(json.dumps({
        "release": "bookworm",
        "packages": ["dbus", "procps", "sudo", "systemd-sysv", "udev", *needs],
        "files": {"/etc/systemd/system/sandglass-agent.service": str(ROOT / "packer/sandglass-agent.service")},
        "scripts": [str(ROOT / "images/scripts/users.sh"), str(HERE / "boot-systemd.sh")]}))
    return path


@pytest.fixture(scope="module")
def host(images, package, tmp_path_factory):
    folder = tmp_path_factory.mktemp("host")
    sandglass = Sandglass(folder / "home", images)
    try:
        image = build(sandglass, fresh_system(package, folder / "debian-12.yaml"), "--candidate")
        host = Host(sandglass.create("--image", image, "--network", "none", "--timeout", "2h", timeout=PATIENCE))
        host.copy_in(package, "/root/sandglass.deb")
        # A real host has nothing mounted there. While ours has, no user namespace may mount a /proc.
        host("umount /proc/sys/kernel/random/boot_id")
        host("dpkg --install /root/sandglass.deb; modprobe kvm_amd; udevadm settle")
        host.configure()
        yield host
    finally:
        sandglass.close()
        assert not leftovers.find_and_kill([sandglass.home])


@pytest.fixture(scope="module")
def base(host, images):
    """Gives the service the root of `base`, which would take long to build there."""
    digest = (images / "names/base").read_text().split()[0].removeprefix("sha256:")
    disk = images / "images" / digest / "root"
    root = next(each.parent for each in images.glob("roots/*/root") if each.samefile(disk))
    unpack = "mkdir -p /var/lib/sandglass/images/roots; tar --extract --directory /var/lib/sandglass/images/roots"
    with subprocess.Popen(["tar", "--create", "--sparse", "--directory", root.parent, root.name],
                          stdout=subprocess.PIPE) as tar:
        assert host.box.start(f"runuser -u sandglass -- sh -ec '{unpack}'", "-i", "--timeout", f"{PATIENCE}s",
                              user="root", stdin=tar.stdout).wait() == 0
    host("sandglass image build base")


def test_lintian_has_no_objection(package):
    subprocess.run(["lintian", "--fail-on", "error,warning", package], check=True)


def test_the_clone_installs_and_runs_without_its_source(source, tmp_path, images):
    sandglass = Sandglass(tmp_path / "home", images)
    sandglass.program = install(next(source.glob("obj-*")), tmp_path / "installed") / "bin/sandglass"
    shutil.rmtree(source)
    try:
        image = build(sandglass, "base", "--candidate")
        example = sandglass.program.parents[1] / "share/doc/sandglass/examples/hello/run.yaml"
        sandglass("run", example, "--image", image, "--network", "none", cwd=tmp_path)
    finally:
        sandglass.close()


def test_the_service_starts_as_its_own_user_and_the_weekly_timer_does_not(host):
    assert host.text("systemctl is-active sandglass.socket sandglass sandglass-vms").split() == ["active"] * 3
    assert host.text(f"ps -o user:20= {host.unit('sandglass', 'MainPID')}") == "sandglass"
    assert host.text("systemctl is-enabled sandglass.socket sandglass").split() == ["enabled"] * 2
    assert host.text("systemctl is-enabled sandglass-image.timer", code=1) == "disabled"
    assert host("systemd-analyze verify --man=no /lib/systemd/system/sandglass*").err == ""


def test_only_root_and_the_group_reach_it(host):
    host("useradd --create-home visitor; useradd --create-home --groups sandglass member")
    assert "join that group" in host("runuser -u visitor -- sandglass ls", code=125).err
    host("runuser -u visitor -- env SANDGLASS_HOME=/home/visitor/own sh -ec 'sandglass ls; sandglass shutdown'")
    host("sudo sandglass ls", user="runner")
    host("runuser -u member -- sandglass ls; test ! -e /home/member/.local; test ! -e /root/.local")
    assert "Permission denied" in host("runuser -u member -- ls /var/lib/sandglass", code=2).err


def test_a_run_succeeds_under_kvm_and_doctor_speaks_for_the_service(host, base):
    assert host.text("sudo sandglass run --network none -- cat /sys/devices/system/clocksource/*/current_clocksource",
                     user="runner") == "kvm-clock"
    assert host.show(host.text("sandglass ls --all --quiet --limit 1"))["accelerator"] == "kvm"
    findings = {each["check"]: each for each in host("sandglass doctor --json").json}
    assert findings["home"]["detail"].startswith("/var/lib/sandglass,")
    assert {name: each for name, each in findings.items() if each["status"] != "ok"} == {}


def test_under_kvm_a_restore_a_pause_and_a_fork_keep_the_state_and_set_the_clock(host, base):
    def now():
        return float(host.text("date +%s.%N"))

    def check_clock(sandbox, set_after):
        # It is set as the VM starts, and then keeps this host's pace.
        first, second = map(float, host.inside(sandbox, "echo $EPOCHREALTIME; sleep 2; echo $EPOCHREALTIME").split())
        assert set_after <= first <= second - 2 and second <= now()

    start = now()
    parent = host.create()
    check_clock(parent, start)
    host(f"sandglass exec {parent} --detach --name job -- bash -c 'kept=$(</proc/sys/kernel/random/uuid); "
         f"echo $kept >/dev/shm/memory; echo $kept >disk; {gate('go')}; echo $kept >job'")
    kept_value = host.inside(parent, "until [ -s disk ]; do sleep 1; done; sync; cat disk")
    host(f"sandglass pause {parent}")
    time.sleep(30)  # For a clock that is not set to fall behind.
    start = now()
    host(f"sandglass resume {parent}")
    check_clock(parent, start)
    start = now()
    child = host.text(f"sandglass fork {parent}")
    check_clock(child, start)

    finish = "touch /tmp/go; until [ -s job ]; do sleep 1; done; cat job /dev/shm/memory disk"
    results = [host.inside(each, finish + "; od -An -N8 -tx8 /dev/urandom").split() for each in (parent, child)]
    assert results[0][:3] == results[1][:3] == [kept_value] * 3 and results[0][3] != results[1][3]
    assert [host.show(each)["accelerator"] for each in (parent, child)] == ["kvm"] * 2
    host(f"sandglass rm {parent} {child}; ls /var/lib/sandglass/images/templates/*/saves-changed-memory")


def test_a_vm_is_held_in_a_cgroup_that_outlasts_a_restart_and_goes_with_it(host, base):
    def group_of(sandbox):
        group = host.text(f"cat /proc/{host.show(sandbox)['qemu_pid']}/cgroup").removeprefix("0::")
        assert group.startswith(VMS + "/")
        return "/sys/fs/cgroup" + group

    first = host.create()
    memory, quota, period, tasks = map(int, host.text(f"cd {group_of(first)}; cat memory.max cpu.max pids.max").split())
    assert 512 << 20 < memory <= 2 << 30 and 2 <= quota / period <= 3 and 2 < tasks <= 1024
    host("systemctl daemon-reload; systemctl restart sandglass")
    host("systemctl restart sandglass-vms", code=4)
    second = host.create()
    groups = {group_of(first), group_of(second)}
    assert len(groups) == 2 and host.inside(first, "echo alive") == "alive"
    host(f"sandglass rm {first} {second}")
    eventually(lambda: all(host(f"test -e {group}", code=None).code == 1 for group in groups))


def test_a_reinstall_during_a_run_loses_nothing(host, base):
    host.configure(policy={"concurrent": 1})
    host.write("/root/run.yaml", {"network": "none", "bundle": ["count"], "steps": [
        f"echo first | tee -a count; {gate('go')}; echo second", "echo third | tee -a count"]})
    attached = host.box.start("cd /root; sandglass run run.yaml --out out", "--timeout", f"{PATIENCE}s", user="root")
    assert attached.stdout.readline() == b"first\n"
    running = host.text("sandglass ls --quiet")
    queued = host.text(f"S='{SECRET}' sandglass run --detach --network none --secret S -- sh -c 'echo $S ${{#S}}'")
    before, supervisor = host.show(running), host.unit("sandglass", "MainPID")

    host("dpkg --install /root/sandglass.deb")
    assert host.unit("sandglass", "MainPID") not in (supervisor, "0")
    assert host.text(f"readlink /proc/{before['keeper_pid']}/exe").endswith("sandglass-keeper (deleted)")
    assert (host.show(running)["qemu_pid"], host.show(queued)["state"]) == (before["qemu_pid"], "queued")
    host.inside(running, "touch /tmp/go")
    output, errors = attached.communicate(timeout=PATIENCE)
    assert (attached.returncode, output) == (0, b"second\nthird\n"), errors
    assert host.text("cat /root/out/count") == "first\nthird"
    assert f"*** {len(SECRET)}" in host.text(f"sandglass wait {queued}; sandglass logs {queued}")
    host.configure()


def test_the_service_builds_an_image(host, images):
    def make_mirror(path):
        subprocess.run([*AS_ROOT, "bash", HERE / "make-mirror.sh", path, *debian_mirrors()], check=True)

    host.copy_in(kept(images, "small-mirror", make_mirror), "/srv/mirror")
    host("chmod -R a+rX /srv/mirror; cat /srv/mirror/key.gpg >>/usr/share/keyrings/debian-archive-keyring.gpg;"
         "cp /srv/mirror/key.gpg /etc/apt/trusted.gpg.d/;"
         "echo deb copy:/srv/mirror bookworm main >/etc/apt/sources.list; apt-get update")
    host.write("/etc/sandglass/least.yaml", {"release": "bookworm", "packages": ["sudo"],
                                             "scripts": ["/usr/share/sandglass/images/scripts/users.sh"]})
    host("sandglass image build /etc/sandglass/least.yaml")
    assert host.text("sandglass run --image least --network none -- stat -c %u /home/agent /usr") == "1500\n0"


def test_removing_ends_the_vms_and_keeps_the_records_and_purging_says_what_it_leaves(host, base):
    host.configure(policy={"concurrent": 1})
    host.create()
    host(f"S='{SECRET}' sandglass run --detach --secret S --network none -- true; ls /dev/shm/sandglass-*")
    host("touch /etc/sandglass/mine; dpkg --remove sandglass; test -s /var/lib/sandglass/sandglass.db")
    eventually(lambda: host("pgrep --uid sandglass", code=None).code == 1)
    assert "the user and group sandglass stay" in host.text("dpkg --purge sandglass")
    left = host.text("find /dev/shm /etc /run /usr /var/lib /sys/fs/cgroup -path /run/sandglass -prune"
                     " -o -name 'sandglass*' ! -name 'sandglass-agent*' -print")
    assert left == "/etc/sandglass"
    host("test -e /etc/sandglass/mine; test ! -e /etc/sandglass/config.yaml")
