"""`push`: against SeaweedFS under --full, and against a store that misbehaves."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from support.harness import SECRET
from support.team import S3_KEYS, files_with, s3, seaweedfs


def use_store(sandglass, folder, endpoint, keys=S3_KEYS):
    (folder / "keys.yaml").write_text(json.dumps(keys))
    sandglass.configure(
        object_store={"endpoint": endpoint, "bucket": "outputs", "credentials_file": str(folder / "keys.yaml")})
    sandglass("limits")


class FakeStore(BaseHTTPRequestHandler):
    def answer(self, body=b""):
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_PUT(self):
        self.server.objects[self.path] = self.rfile.read(int(self.headers["Content-Length"]))
        self.answer()

    def do_GET(self):
        self.answer(self.server.damage(self.server.objects[self.path]))

    def do_DELETE(self):
        del self.server.objects[self.path]
        self.answer()


def test_a_push_is_listed_only_if_it_reads_back_the_same(sandglass, tmp_path):
    box = sandglass.create("--secret", "S")
    box.sh('mkdir -p "$S"; echo content | tee file >"$S/a b"')
    assert "object_store" in sandglass("push", f"{box.id}:file", code=125).err
    with HTTPServer(("127.0.0.1", 0), FakeStore) as store:
        store.objects = {}
        threading.Thread(target=store.serve_forever, daemon=True).start()
        use_store(sandglass, tmp_path, f"http://127.0.0.1:{store.server_port}")
        for store.damage, cause in (bytes.upper, "SHA-256 differs"), (bytes.strip, "7 bytes of the 8"):
            assert cause in sandglass("push", f"{box.id}:file", code=125).err
        assert "No such file" in sandglass("push", f"{box.id}:missing", code=125).err
        assert store.objects == {} and box.show()["pushed"] == []
        store.damage = bytes
        pushed = sandglass("push", f"{box.id}:{SECRET}/a b", "--json").json
        store.shutdown()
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
