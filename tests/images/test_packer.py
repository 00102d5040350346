"""An image that Packer makes, in which systemd runs the agent."""

import json
import os
import struct
import subprocess

import pytest
import yaml

from support.harness import ROOT, Sandglass
from support.images import debian_mirrors, kept, passes_its_test
from support.installation import AS_ROOT

pytestmark = pytest.mark.full

# A Debian system like a cloud image, but with no boot loader, and with cloud-init held to the seed on a disk.
MAKE_SYSTEM = """
mmdebstrap --quiet --mode=unshare --variant=apt --include="$1" --dpkgopt="$2" bookworm tree "${@:3}" \\
  --customize-hook='APT_CONFIG=$MMDEBSTRAP_APT_CONFIG apt-get -qq -o APT::Sandbox::User=root download libc6'
mv libc6_*.deb tree/var/libc6.deb
echo 'datasource_list: [NoCloud]' >tree/etc/cloud/cloud.cfg.d/99-seed.cfg
echo '/dev/vda1 / ext4 defaults 0 0' >tree/etc/fstab
cp -L tree/vmlinuz tree/initrd.img .
truncate --size 2G disk
/sbin/mke2fs -q -t ext4 -E offset=1048576 -d tree disk 2047M
rm -rf tree
"""
SYSTEM = ["cloud-init", "dbus", "ifupdown", "isc-dhcp-client", "linux-image-cloud-amd64", "systemd-sysv", "udev"]


def make_bare_system(path):
    """It has the recipe's packages already, since a test's guest may not reach a mirror."""
    path.mkdir()
    packages = SYSTEM + yaml.safe_load((ROOT / "images/base.yaml").read_text())["packages"]
    subprocess.run([*AS_ROOT, "bash", "-ec", MAKE_SYSTEM, "bash", " ".join(packages), ROOT / "images/builder/dpkg.cfg",
                    *debian_mirrors()], cwd=path, check=True)
    with open(path / "disk", "r+b") as disk:
        disk.seek(446)
        disk.write(struct.pack("<4xB3xII48x", 0x83, 2048, 2047 * 2048) + b"\x55\xaa")


@pytest.fixture(scope="module")
def packed(images, store, tmp_path_factory):
    """The name of the imported image."""
    bare = kept(images, "bare-system", make_bare_system)
    folder = tmp_path_factory.mktemp("packer")
    boot = [["-kernel", str(bare / "vmlinuz")], ["-initrd", str(bare / "initrd.img")],
            ["-append", "root=/dev/vda1 rw console=ttyS0 no_timer_check norandmaps mitigations=off"]]
    variables = {"source_image": bare / "disk", "source_checksum": "none", "offline": "true", "disk_size": "3G",
                 "extra_qemu_args": json.dumps(boot)}
    subprocess.run([ROOT / "packer/build", "base", "amd64", folder / "output",
                    *(f"-var={name}={value}" for name, value in variables.items())], check=True)
    sandglass = Sandglass(folder / "home", store)
    try:
        sandglass("image", "import", folder / "output/disk.qcow2", "--name", "packed", timeout=3600)
    finally:
        sandglass.close()
    return "packed"


def test_the_template_is_valid_for_both_architectures(tmp_path):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "key"], check=True)
    (tmp_path / "recipe.tar").touch()
    variables = {"inputs": tmp_path, "output": tmp_path / "output", "source_image": tmp_path / "recipe.tar",
                 "source_checksum": "none"}
    subprocess.run(["packer", "validate", *(f"-var={name}={value}" for name, value in variables.items()),
                    ROOT / "packer/sandglass.pkr.hcl"], check=True, env={**os.environ, "CHECKPOINT_DISABLE": "1"})


def test_it_passes_its_test_under_systemd_and_runs_the_example(sandglass, packed):
    assert {"systemctl is-active sandglass-agent", "git --version"} <= set(passes_its_test(sandglass, packed))
    sandglass("run", ROOT / "examples/hello/run.yaml", "--image", packed, "--network", "none")
    box = sandglass.create("--image", packed, "--network", "none")
    assert box.sh("cat /proc/1/comm; ls /boot/vmlinuz-$(uname -r) >&2; modprobe loop", user="root").text == "systemd\n"
    assert box.result("setsid sleep 600 & wait", "--timeout", "1s")["reason"] == "timeout"
    assert box.sh("pgrep sleep; test ! -s /root/.ssh/authorized_keys", user="root").text == ""


def test_reinstalling_libc_right_after_boot_finds_no_lock_and_leaves_the_agent_alone(sandglass, packed):
    pid = "systemctl show --property MainPID --property NRestarts sandglass-agent"
    steps = [{"run": f"{pid}; dpkg --install /var/libc6.deb >&2; systemctl daemon-reexec", "user": "root"},
             "true", {"run": pid, "user": "root"}]
    lines = sandglass.run(image=packed, network="none", steps=steps).text.splitlines()
    assert lines[:2] == lines[2:] and "NRestarts=0" in lines and "MainPID=0" not in lines
