"""The fixtures fail a test that skips or leaves something behind."""

import os
import shutil
import subprocess
import sys

from support.harness import ROOT

CARELESS_TESTS = """
import os, socket, subprocess, pytest
from support import leftovers

@pytest.fixture
def images(tmp_path, monkeypatch):
    leftovers.adopt_orphans()
    monkeypatch.setattr(leftovers, "PATIENCE", 2)
    return tmp_path

def test_process(sandglass):
    subprocess.run("setsid sleep 100 &", shell=True)

def test_disk(sandglass):
    (sandglass.home / "disk.qcow2").touch()

def test_socket(sandglass):
    os.chdir(sandglass.home)
    socket.socket(socket.AF_UNIX).bind("stale.sock")

def test_skip():
    pytest.skip()
"""


def test_a_test_that_skips_or_leaves_a_process_disk_or_socket_fails(tmp_path):
    shutil.copy(ROOT / "tests/conftest.py", tmp_path)
    (tmp_path / "test_careless.py").write_text(CARELESS_TESTS)
    report = subprocess.run([sys.executable, "-m", "pytest", "--basetemp", tmp_path / "temp"], cwd=tmp_path, text=True,
                            capture_output=True, env={**os.environ, "PYTHONPATH": str(ROOT / "tests")}).stdout
    assert "1 failed, 3 passed, 3 errors" in report, report
    for sign in "(sleep)", "disk.qcow2", "stale.sock", "no test may skip":
        assert sign in report
