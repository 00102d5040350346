"""What tests of images share."""

import functools
import json
import subprocess

import yaml

from support.harness import ROOT


def build(sandglass, recipe, *options):
    return sandglass("image", "build", recipe, *options, timeout=3600).text.strip()


def passes_its_test(sandglass, image, *options):
    """Gives the checks that it passed."""
    outcome = sandglass("image", "test", image, "--json", *options, timeout=3600)
    assert outcome.json["passed"]
    return [each["check"] for each in outcome.json["checks"]]


def like_base(path, **changes):
    """A recipe that has the root of `base`, unless the changes are to more than its checks."""
    recipe = yaml.safe_load((ROOT / "images/base.yaml").read_text())
    recipe["scripts"] = [str(ROOT / "images" / script) for script in recipe["scripts"]]
    path.write_text(json.dumps({**recipe, **changes}))
    return path


def contents(store):
    return {part: sorted(path.name for path in (store / part).glob("*")) for part in ("names", "images", "scratch")}


@functools.cache
def debian_mirrors():
    """The host's, as mmdebstrap takes them."""
    lines = subprocess.check_output(["apt-get", "indextargets", "--format", "$(REPO_URI) $(CODENAME)", "Origin: Debian",
                                     "Identifier: Packages", "Component: main"], text=True).splitlines()
    return sorted({f"deb {uri} bookworm{''.join(name.partition('-')[1:])} main" for uri, name in map(str.split, lines)})


def kept(images, name, make):
    """A file that is slow to make, and so stays beside the test images."""
    path = images / "fixtures" / name
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        draft = path.with_name("draft-" + name)
        subprocess.run(["rm", "-rf", draft], check=True)
        make(draft)
        draft.rename(path)
    return path
