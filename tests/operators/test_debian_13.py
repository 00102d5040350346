"""The source on the next Debian, with its compiler, libraries and QEMU, in a root of its own."""

import os
import re
import subprocess

import pytest

from support.harness import ROOT
from support.images import debian_mirrors, kept
from support.installation import AS_ROOT, clone, package_names

pytestmark = pytest.mark.full

# Not chroot, within which the tests could make no namespaces.
ENTER = """mount --bind "$1" "$1"; cd "$1"
mount -t proc proc proc; mount --rbind /dev dev; mount --rbind /sys sys; mount --bind "$2" source; mount --bind "$3" srv
/sbin/pivot_root . mnt; cd /source
exec env -i PATH=/usr/local/bin:/usr/bin:/usr/sbin HOME=/root SANDGLASS_HOME=/source/home SANDGLASS_IMAGES=/srv \\
  bash -ec "$4"
"""


def make_system(path):
    fields = re.findall(r"Depends:\n((?: \w.*\n)+)", (ROOT / "debian/control").read_text())
    packages = {"ccache", "doctest-dev", "g++", "git", *package_names("".join(fields))} - {"debhelper-compat"}
    subprocess.run([*AS_ROOT, "mmdebstrap", "--quiet", "--mode=unshare", "--format=directory", "--variant=apt",
                    f"--include={' '.join(packages)}", f"--dpkgopt={ROOT / 'images/builder/dpkg.cfg'}", "trixie", path,
                    *(line.replace("bookworm", "trixie") for line in debian_mirrors())], check=True)
    (path / "source").mkdir()


def test_it_builds_passes_its_unit_tests_installs_and_runs(images, tmp_path):
    system, source = kept(images, "trixie", make_system), clone(tmp_path / "source")

    def inside(script):
        done = subprocess.run([*AS_ROOT, "unshare", "--mount", "--pid", "--kill-child", "bash", "-ec", ENTER, "bash",
                               system, source, images, script], text=True, capture_output=True)
        assert done.returncode == 0, done.stdout[-8000:] + done.stderr
        return done.stdout

    assert inside("cat /etc/debian_version").startswith("13.")
    inside(f"meson setup build; ninja -C build --quiet -k 0 -j {os.cpu_count()} all tests/unit/unit-tests")
    assert "Status: SUCCESS" in inside("build/tests/unit/unit-tests --no-colors")
    inside("meson install -C build; rm -r build images")
    assert inside("""image=$(sandglass image build base --candidate)
        box=$(sandglass create --image $image --class small --network none)
        echo kept | sandglass fs write $box:file
        sandglass exec $(sandglass fork $box) -- cat file""") == "kept\n"
