"""docs/guarantees.md names only tests that exist."""

import re

from support.harness import ROOT


def names_in(files, pattern):
    return {name for path in (ROOT / "tests").rglob(files) for name in re.findall(pattern, path.read_text())}


def test_each_promise_names_tests_that_exist():
    tests = names_in("test_*.py", r"def (test_\w+)") | names_in("*_test.cpp", r'TEST_CASE\w*\([^"]*(".*")\)')
    promises = re.split(r"^\d+\. ", (ROOT / "docs/guarantees.md").read_text(), flags=re.M)[1:]
    assert len(promises) == 8
    for promise in promises:
        named = set(re.findall(r"^ +- `(.+)`$", promise, re.M))
        assert named and named - tests == set()
