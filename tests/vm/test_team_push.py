"""`push`: against SeaweedFS under --full, and against a store that misbehaves."""

import hashlib

import pytest

from support.harness import SECRET
from support.object_stores import S3_KEYS, fake_store, s3, seaweedfs, use_store
from support.team import files_with


def test_a_push_is_listed_only_if_it_reads_back_the_same(sandglass, tmp_path):
    box = sandglass.create("--secret", "S")
    box.sh('mkdir -p "$S"; echo content | tee file >"$S/a b"')
    assert "object_store" in sandglass("push", f"{box.id}:file", code=125).err
    with fake_store(sandglass, tmp_path) as store:
        for store.damage, cause in (bytes.upper, "SHA-256 differs"), (bytes.strip, "7 bytes of the 8"):
            assert cause in sandglass("push", f"{box.id}:file", code=125).err
        assert "No such file" in sandglass("push", f"{box.id}:missing", code=125).err
        assert store.objects == {} and box.show()["pushed"] == []
        store.damage = bytes
        pushed = sandglass("push", f"{box.id}:{SECRET}/a b", "--json").json
    assert (pushed["path"], pushed["sha256"]) == ("***/a b", hashlib.sha256(b"content\n").hexdigest())
    assert store.objects == {pushed["url"].removeprefix("s3:/"): b"content\n"}
    assert sandglass("rm", box.id, "--json").json[0]["pushed"] == [pushed]
    assert files_with(sandglass.home, SECRET) == files_with(sandglass.home, S3_KEYS["secret_access_key"]) == []


@pytest.mark.full
def test_files_of_any_size_reach_seaweedfs(sandglass, tmp_path):
    (tmp_path / "store").mkdir()
    with seaweedfs(tmp_path / "store") as endpoint:
        use_store(sandglass, tmp_path, endpoint)
        box = sandglass.create()
        for size in 0, 1000, 16 << 20, (100 << 20) + 1:
            digest = box.sh(f"seq 99999999 | head -c {size} | tee 'a file?' | sha256sum").text.split()[0]
            pushed = sandglass("push", f"{box.id}:a file?", "--json").json
            stored = s3(endpoint, "GET", pushed["url"].removeprefix("s3:/"))
            assert stored.returncode == 0, stored.stderr
            assert (pushed["size"], pushed["sha256"]) == (size, digest)
            assert hashlib.sha256(stored.stdout).hexdigest() == digest
        assert len(box.show()["pushed"]) == 4
        assert S3_KEYS["secret_access_key"].encode() not in box.sh("cat /proc/*/environ; true", user="root").out
        use_store(sandglass, tmp_path, endpoint, {**S3_KEYS, "secret_access_key": "wrong"})
        assert "403" in sandglass("push", f"{box.id}:a file?", code=125).err
