"""`sandglass cp`, and folders as archives."""

import filecmp
import io
import os
import tarfile

import pytest

from support.processes import MB, FlatMemory


def describe(folder):
    def about(path):
        if path.is_symlink():
            return os.readlink(path)
        return path.is_dir() or (path.read_bytes(), path.stat().st_mode & 0o100)

    return {path.relative_to(folder): about(path) for path in folder.rglob("*")}


@pytest.mark.parametrize("megabytes", [100, pytest.param(1024, marks=pytest.mark.full)])
def test_a_large_file_goes_in_and_out_intact_in_flat_memory(box, tmp_path, megabytes):
    with open(tmp_path / "in", "wb") as file:
        file.writelines(os.urandom(MB) for _ in range(megabytes))
    with FlatMemory.of(box, limit=60 * MB) as memory:
        for words in (tmp_path / "in", f"{box.id}:big"), (f"{box.id}:big", tmp_path / "out"):
            cli = box.sandglass.start("cp", *words)
            memory.add(cli.pid)
            assert cli.wait() == 0, cli.stderr.read()
    assert filecmp.cmp(tmp_path / "in", tmp_path / "out", shallow=False)
    assert int(box.sh("awk '/VmHWM/ {print $2}' /proc/1/status", user="root").text) << 10 < 16 * MB
    for name in "in", "out":
        (tmp_path / name).unlink()


def test_a_folder_goes_in_and_out_with_its_links_modes_and_odd_names(box, tmp_path):
    tree = tmp_path / "tree"
    (tree / "deep/empty").mkdir(parents=True)
    for name in "-dash", ".dot", "new\nline", os.fsdecode(b"\xff"), "é", "deep/" + "n" * 255, "tool":
        (tree / name).write_bytes(os.urandom(700))
    (tree / "tool").chmod(0o755)
    (tree / "link").symlink_to("deep/empty")
    (tree / "broken").symlink_to("/nowhere")
    box.sandglass("cp", tree, f"{box.id}:")
    box.sandglass("cp", f"{box.id}:tree", tmp_path / "back")
    assert describe(tmp_path / "back") == describe(tree)
    assert box.sh("find tree ! -user agent").text == ""


def test_cp_names_its_target_as_cp_does(box, tmp_path):
    (tmp_path / "src").mkdir()
    (tmp_path / "src/a").write_text("a")
    for source, target in ("src/a", "/workspace"), ("src/a", "b"), ("src/a", "c/"), ("src", "d"), ("src/.", "c"):
        box.sandglass("cp", source, f"{box.id}:{target}", cwd=tmp_path)
    assert sorted(box.sh("find -type f").text.split()) == ["./a", "./b", "./c/a", "./d/a"]
    box.sandglass("cp", f"{box.id}:b", "src", cwd=tmp_path)
    assert (tmp_path / "src/b").read_text() == "a"


def test_a_failed_download_leaves_the_old_file(box, tmp_path):
    (tmp_path / "file").write_text("old")
    assert "Permission denied" in box.sandglass("cp", f"{box.id}:/etc/shadow", tmp_path / "file", code=125).err
    assert (tmp_path / "file").read_text() == "old"


def test_a_download_drops_setuid_bits_and_special_files(box, tmp_path):
    box.sh("mkdir /out; cd /out; install -m 6755 /dev/null tool; mknod device c 1 3; mkfifo pipe", user="root")
    box.sandglass("cp", f"{box.id}:/out", tmp_path / "out")
    box.sandglass("cp", f"{box.id}:/out/tool", tmp_path / "tool")
    assert os.listdir(tmp_path / "out") == ["tool"]
    assert {(tmp_path / name).stat().st_mode & 0o7100 for name in ("tool", "out/tool")} == {0o100}


def test_a_download_never_writes_through_a_link_that_an_earlier_one_made(box, tmp_path):
    outside, target = tmp_path / "outside", tmp_path / "target"
    outside.mkdir()
    (outside / "file").write_text("untouched")
    os.mkfifo(tmp_path / "pipe")
    pipe = os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb")
    box.sh(f"ln -s {outside} folder; ln -s {outside}/file file; ln -s {tmp_path}/pipe pipe")
    box.sandglass("cp", f"{box.id}:.", target)
    box.sh("rm folder file pipe; mkdir folder; echo planted | tee file pipe folder/file")
    for source in "pipe", "folder", "file", ".":
        box.sandglass("cp", f"{box.id}:{source}", target, code=None)
        assert describe(outside) == {outside.joinpath("file").relative_to(outside): (b"untouched", 0)}
        assert not pipe.read(), source


def test_an_uploaded_archive_cannot_leave_its_folder(box):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        tar.addfile(tarfile.TarInfo("../escaped"))
    assert "outside the target" in box.api("PUT", "/archive", archive.getvalue(), path="inner").json["message"]
    assert box.api("PUT", "/archive", b"not a tar archive" * 100, path="inner").status == 400
    assert box.sh("find -type f").text == ""
