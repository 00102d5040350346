"""`run --deliver`, and images that travel through the object store."""

import json
import signal

import pytest

from support.harness import SECRET
from support.images import contents
from support.object_stores import fake_store, files_in, s3, seaweedfs, use_store
from support.processes import Process
from support.team import kill_supervisor

UNKNOWN = "sha256:" + "0" * 64


@pytest.fixture
def store(sandglass, tmp_path):
    with fake_store(sandglass, tmp_path) as store:
        yield store


@pytest.fixture
def endpoint(sandglass, tmp_path):
    (tmp_path / "store").mkdir()
    with seaweedfs(tmp_path / "store") as endpoint:
        use_store(sandglass, tmp_path, endpoint)
        yield endpoint


@pytest.fixture
def other_host(make_sandglass, tmp_path):
    return make_sandglass(tmp_path / "other", tmp_path / "other-images")


def test_a_name_is_run_once_and_its_results_outlast_a_store_that_falters(sandglass, store):
    outages = [True]
    store.refuses = lambda path: path.endswith(".zst") and outages and outages.pop()
    spec = {"steps": ['echo "made with $S" >result; exit 3'], "bundle": ["result"]}
    assert "trying again" in sandglass.run("--deliver", "nightly/7", "--secret", "S", code=3, **spec).err
    assert files_in(store.objects["/outputs/runs/nightly/7/bundle.tar.zst"])["result"] == b"made with ***\n"
    assert json.loads(store.objects["/outputs/runs/nightly/7/record.json"]) == sandglass.latest().show()
    assert not any(SECRET.encode() in content for content in store.objects.values())
    assert "no run is repeated" in sandglass.run("--deliver", "nightly/7", code=125, **spec).err
    assert len(sandglass("ls", "--all", "-q").text.split()) == 1


def test_a_run_that_is_told_to_stop_delivers_what_it_has(sandglass, store):
    cli = sandglass.start("run", "--deliver", "stopped", "--bundle", "half", "--",
                          "sh", "-c", "echo so far >half; echo ready; sleep 1000")
    assert cli.stdout.readline() == b"ready\n"
    cli.terminate()
    assert cli.wait(120) == 128 + signal.SIGTERM
    assert files_in(store.objects["/outputs/runs/stopped/bundle.tar.zst"])["half"] == b"so far\n"
    assert json.loads(store.objects["/outputs/runs/stopped/record.json"])["reason"] == "cancelled"


def test_each_branch_is_delivered(sandglass, store):
    branches = [{"name": name, "steps": [f"echo {name} >result"]} for name in ("left", "right")]
    sandglass.run("--deliver", "tree", setup=["true"], branches=branches, bundle=["result"])
    assert files_in(store.objects["/outputs/runs/tree/branches/right/bundle.tar.zst"])["result"] == b"right\n"
    assert "/outputs/runs/tree/record.json" in store.objects


def test_nothing_runs_without_a_claim(sandglass, store):
    for name in "", "a//b", "/a", "../a", "a?b", "a" * 600:
        sandglass("run", "--deliver", name, "--", "true", code=125)
    store.refuses = lambda path: True
    assert "503" in sandglass("run", "--deliver", "fine", "--", "true", code=125).err
    sandglass.configure()
    assert "object_store" in sandglass("run", "--deliver", "fine", "--", "true", code=125).err
    assert sandglass("ls", "--all", "-q").text == "" and store.objects == {}


def test_an_image_that_is_missing_or_damaged_in_the_store_is_refused(other_host, tmp_path):
    assert "there is no image" in other_host("run", "--image", UNKNOWN, "--", "true", code=125).err
    with fake_store(other_host, tmp_path) as store:
        assert "sandglass image push" in other_host.run(image=UNKNOWN, steps=["true"], code=125).err
        store.objects[f"/outputs/images/{UNKNOWN[7:]}.1.zst"] = b"not an image"
        assert "is damaged" in other_host("image", "pull", UNKNOWN, code=125).err
        assert "is not a digest" in other_host("image", "pull", "../base", code=125).err
    assert contents(other_host.images) == {"names": [], "images": [], "scratch": []}


@pytest.mark.full
def test_of_many_simultaneous_claims_one_is_granted(sandglass, endpoint):
    clients = [sandglass.start("run", "--deliver", "wanted", "--", "true") for _ in range(12)]
    assert sorted(client.wait() for client in clients) == [0] + [125] * 11


@pytest.mark.full
def test_an_image_reaches_another_host_though_pulls_race_and_are_killed(sandglass, endpoint, other_host, tmp_path):
    digest = sandglass("image", "push", "test").text.strip()
    use_store(other_host, tmp_path, endpoint)
    pull = other_host.start("image", "pull", digest)
    assert b"% of" in pull.stderr.readline()
    Process(pull.pid).kill()
    kill_supervisor(other_host)

    runs = [other_host.start("run", "--image", digest, "--class", "tiny", "--", "jq", "-n", "6 * 7") for _ in range(4)]
    assert [run.communicate()[0] for run in runs] == [b"42\n"] * 4
    assert contents(other_host.images) == {"names": [], "images": [digest[7:]], "scratch": []}
    original, copy = (host.images / "images" / digest[7:] for host in (sandglass, other_host))
    assert (copy / "initramfs").read_bytes() == (original / "initramfs").read_bytes()
    assert (copy / "root").stat().st_blocks <= (original / "root").stat().st_blocks * 1.01
    parcel = s3(endpoint, "GET", f"/outputs/images/{digest[7:]}.1.zst").stdout
    assert 0 < len(parcel) < (original / "root").stat().st_blocks * 512 / 2
