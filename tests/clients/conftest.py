"""Fixtures for the tests that are written against a client's own library, in JavaScript."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest


@pytest.fixture
def node(tmp_path):
    """Runs a file of node:test cases, with no proxy and nothing else of our environment, and fails if any case does."""
    def run(file, settings, **variables):
        environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "SETTINGS": json.dumps(settings), **variables}
        done = subprocess.run([shutil.which("node"), "--test-reporter=spec", Path(__file__).parent / file],
                              env=environment, cwd=tmp_path, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT, text=True, timeout=600)
        print(done.stdout)
        assert done.returncode == 0 and "ℹ pass 0" not in done.stdout and "ℹ skipped 0" in done.stdout

    return run
