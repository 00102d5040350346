"""What a bundle brings back, and what it says about the rest."""

import hashlib
import json
import os
import subprocess

import pytest

from support.harness import SECRET, gate, with_units
from support.processes import MB, FlatMemory, Process

MANIFEST = "sandglass-manifest.json"


class Bundle:
    """The bundle of a run that makes it with `script`."""

    def __init__(self, sandglass, script, *patterns):
        self.folder = sandglass.project / "bundle"
        self.outcome = sandglass.run("--secret", "S", "--out", self.folder, steps=[script], bundle=patterns or ["."])
        self.manifest = json.loads((self.folder / MANIFEST).read_bytes().decode())
        self.files = {file["path"]: file for file in self.manifest["files"]}
        self.omitted = {file["path"]: file["reason"] for file in self.manifest["omitted"]}
        self.partial = self.manifest["run"]["bundle"]["partial"]
        assert self.partial == ("with a partial bundle" in self.outcome.err)


def test_the_manifest_describes_each_file_and_the_run(sandglass):
    bundle = Bundle(sandglass, "mkdir -p out/deep reports; seq 99999 >out/deep/a; touch reports/{a.xml,b.txt} other",
                    "out", "reports/*.xml", "absent/*")
    assert list(bundle.files) == ["out/deep/a", "reports/a.xml"]
    for name, file in bundle.files.items():
        content = (bundle.folder / name).read_bytes()
        assert (file["size"], file["sha256"], file["masked"]) == (len(content), hashlib.sha256(content).hexdigest(), 0)
    assert bundle.manifest["run"] == sandglass.latest().show()
    assert bundle.manifest["unmatched_patterns"] == ["absent/*"] and 'nothing matched "absent/*"' in bundle.outcome.err
    assert not bundle.partial


def test_a_bundle_is_written_as_a_tar_zst(sandglass, tmp_path):
    bundle = Bundle(sandglass, "mkdir out; seq 99999 >out/a")
    sandglass("bundle", sandglass.latest().id, "--out", tmp_path / "bundle.tar.zst")
    (tmp_path / "unpacked").mkdir()
    subprocess.run(["tar", "--zstd", "-xf", tmp_path / "bundle.tar.zst", "-C", tmp_path / "unpacked"], check=True)
    subprocess.run(["diff", "-r", tmp_path / "unpacked", bundle.folder], check=True)


def test_text_is_masked_binary_with_a_secret_withheld_and_compressed_marked(sandglass):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    bundle = Bundle(sandglass, f'echo "$S {token}" >text; printf "\\0$S" >binary; printf "\\0ok" >clean; gzip -k clean')
    assert (bundle.folder / "text").read_text() == f"*** {token}\n" and bundle.files["text"]["masked"] == 1
    assert bundle.omitted == {"binary": "secret"} and bundle.partial
    assert (bundle.folder / "clean").read_bytes() == b"\0ok"
    assert [name for name, file in bundle.files.items() if file["unscanned"]] == ["clean.gz"]


def test_links_are_recorded_and_never_followed(sandglass):
    links = {"private": "/etc/shadow", "nowhere": "missing", "here": ".", "etc": "/etc", "up": "../.."}
    bundle = Bundle(sandglass, "; ".join(f"ln -s {target} {name}" for name, target in links.items()), ".", "etc/passwd")
    assert {name: file["link_target"] for name, file in bundle.files.items()} == links
    assert bundle.manifest["unmatched_patterns"] == ["etc/passwd"]
    assert all(path.resolve().is_relative_to(bundle.folder) for path in bundle.folder.iterdir())


def test_agent_cannot_bundle_a_file_that_it_cannot_read(sandglass):
    sandglass.run(setup=["echo private >~/note; sudo cp ~/note /tmp/note; sudo chmod 600 /tmp/note"], bundle=["."],
                  steps=["ln /home/runner/note a || ln /tmp/note a || ln /etc/shadow a || mv /tmp/note a || true"])
    assert sandglass.latest().manifest()["files"] == []


def test_a_huge_sparse_file_is_left_out_by_its_apparent_size(sandglass):
    bundle = Bundle(sandglass, "truncate -s 1T s; touch t")
    assert [(file["size"], file["reason"]) for file in bundle.manifest["omitted"]] == [(1 << 40, "file_size")]
    assert list(bundle.files) == ["t"]


@pytest.mark.parametrize("unit", [1024, pytest.param(MB, marks=pytest.mark.full)])
def test_hard_links_count_as_unpacked(sandglass, unit):
    if unit != MB:
        sandglass.configure(bundle={"total_size": "512KB"})
    bundle = Bundle(sandglass, f"head -c {60 * unit} /dev/zero >1; for n in {{2..9}}; do ln 1 $n; done")
    assert list(bundle.files) == list("12345678") and bundle.omitted == {"9": "total_size"}
    assert (bundle.folder / "8").stat().st_size == 60 * unit


def test_odd_names_are_kept_exactly(sandglass):
    bundle = Bundle(sandglass, r"touch -- $'new\nline' -dash .dot $'\xff' 'é \'")
    assert set(os.listdir(bytes(bundle.folder))) == {b"new\nline", b"-dash", b".dot", b"\xff", "é \\".encode(),
                                                     MANIFEST.encode()}
    assert bundle.files["\ufffd"]["path_hex"] == "ff"


def test_a_fifo_is_skipped_and_a_setuid_bit_dropped(sandglass):
    bundle = Bundle(sandglass, "mkfifo pipe; install -m 6755 /dev/null tool")
    assert bundle.omitted == {"pipe": "special_file"}
    assert (bundle.folder / "tool").stat().st_mode & 0o7100 == 0o100


def test_a_growing_file_is_cut_at_a_recorded_size(sandglass):
    grow = """perl -e '$| = 1; while (1) { print "x"; select undef, undef, undef, 0.001 }' >>log 2>&- &"""
    bundle = Bundle(sandglass, f"yes | head -c 16M >log || true; {grow} until [ $(tail -c1 log) ]; do :; done")
    content, file = (bundle.folder / "log").read_bytes(), bundle.files["log"]
    assert (file["size"], file["sha256"]) == (len(content), hashlib.sha256(content).hexdigest())


SMALL = {"files": 3, "file_size": 1000, "total_size": 2500}
REAL = {"files": 10_000, "file_size": 64 * MB, "total_size": 512 * MB}


@pytest.mark.parametrize("over", [0, 1], ids=["at", "over"])
@pytest.mark.parametrize("limit", list(REAL))
@pytest.mark.parametrize("limits", [SMALL, pytest.param(REAL, marks=pytest.mark.full)], ids=["small", "real"])
def test_a_bundle_at_a_limit_is_whole_and_one_over_it_is_partial(sandglass, limits, limit, over):
    if limits is SMALL:
        sandglass.configure(bundle=with_units(limits))
    whole, rest = divmod(limits[limit] + over, limits["file_size"])
    sizes = {"files": [0] * (limits["files"] + over),
             "file_size": [1, limits["file_size"] + over],
             "total_size": [limits["file_size"]] * whole + [rest] * (rest > 0)}[limit]
    names = [f"{index:05}" for index in range(len(sizes))]
    script = f"seq -f %05g 0 {len(sizes) - 1} | xargs touch; echo made"
    script += "".join(f"; truncate -s {size} {name}" for name, size in zip(names, sizes) if size)
    bundle = Bundle(sandglass, script)
    assert list(bundle.files) == names[:len(names) - over]
    assert (bundle.omitted, bundle.partial) == ({names[-1]: limit} if over else {}, bool(over))
    assert bundle.manifest["limits"] == limits and ("over the limit" in bundle.outcome.err) == bool(over)
    assert bundle.manifest["run"]["reason"] == "succeeded" and sandglass.latest().logs() == b"made\n"


@pytest.mark.parametrize("victim", ["qemu_pid", "keeper_pid"])
def test_a_lost_vm_keeps_what_was_handed_in_after_its_last_whole_step(sandglass, tmp_path, victim):
    run = sandglass.run_detached(bundle=["."], steps=[
        "echo 1 | tee same changed gone; sleep .1", "echo 2 >changed; rm gone", "echo 3 >same; echo ready; sleep 1000"])
    run.await_log("ready")
    Process(run.show()[victim]).kill()
    record = run.wait()
    assert record["reason"] == "vm_lost" and record["bundle"]["partial"]
    sandglass("bundle", run.id, "--out", tmp_path / "out")
    kept = {path.name: path.read_text() for path in (tmp_path / "out").iterdir() if path.name != MANIFEST}
    assert kept == {"same": "1\n", "changed": "2\n"}
    assert record["bundle"]["files"] == 2


def test_a_failed_step_still_gives_its_bundle(sandglass, tmp_path):
    sandglass.run("--out", tmp_path / "out", steps=["echo why >report; false"], bundle=["report"], code=1)
    assert (tmp_path / "out/report").read_text() == "why\n"


def test_a_bundle_streams_in_flat_memory(sandglass):
    box = sandglass.create("--bundle", "*")
    box.sh("truncate -s 64M a b")
    with FlatMemory.of(box, limit=60 * MB):
        assert box.remove()["bundle"]["size"] == 128 * MB
        assert len(box.api("GET", "/bundle").body) > 128 * MB


def test_a_secret_granted_later_is_masked_in_a_file_that_was_handed_in_before(sandglass):
    (sandglass.project / "source").mkdir(parents=True)
    (sandglass.project / "source/file").write_text(SECRET)
    run = sandglass.run_detached(source="source", bundle=["file"], steps=["sleep .1", "echo ready; " + gate("never")])
    run.await_log("ready")
    sandglass("grant", run.id, "S")
    run.remove()
    assert [path.read_text() for path in sandglass.home.rglob("bundle/*") if path.suffix != ".json"] == ["***"]
