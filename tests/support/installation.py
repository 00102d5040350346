"""What tests of installing and packaging share."""

import os
import re
import subprocess

from support.harness import ROOT

AS_ROOT = [] if os.geteuid() == 0 else ["unshare", "--map-root-user", "--map-auto"]


def install(build, destination):
    """Gives the prefix, which has thus been moved from where it was configured to be."""
    subprocess.run(["meson", "install", "-C", build, "--no-rebuild", "--quiet", "--destdir", destination], check=True)
    return next(destination.glob("**/bin/sandglass")).parents[1]


def clone(destination):
    """Of what is committed."""
    subprocess.run(["git", "clone", "--quiet", "--depth", "1", ROOT.as_uri(), destination], check=True)
    return destination


def package_names(relations):
    """Of a field such as Depends, the first of each choice."""
    return [re.match(r"\s*([\w.+-]+)", each)[1] for each in relations.split(",") if each.strip()]


def subcommands(sandglass):
    names = re.findall(r"^  (\w+(?: \w+)?)  ", sandglass("--help").text, re.MULTILINE)
    assert {"run", "snapshots search", "doctor"} <= set(names)
    return names
