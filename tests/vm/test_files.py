"""The file operations, through the API and `sandglass fs`."""

import json
import os

from support.harness import SECRET, eventually


def failure(reply):
    return reply.status, reply.json["errno"], reply.json["subject"]


def test_a_file_is_written_with_its_parents_and_read_back_exactly_or_in_part(box):
    data = os.urandom(300_000) + SECRET.encode()
    assert box.api("PUT", "/files", data, path="a/b c/é&?.bin").status == 200
    assert box.api("GET", "/files", path="/workspace/a/b c/é&?.bin").body == data
    assert box.api("GET", "/files", path="a/b c/é&?.bin", offset=299_990, length=15).body == data[299_990:300_005]
    assert box.fs("read", "a/b c/é&?.bin", "--offset", "300000").text == SECRET
    assert box.fs("read", "a/b c/é&?.bin", "--offset", "999999").out == b""
    box.fs("write", "empty")
    assert box.fs("read", "empty").out == b""


def test_a_write_that_is_cut_off_leaves_the_old_file_and_nothing_else(box):
    box.fs("write", "file", input=b"old")
    connection = box.sandglass.connect()
    connection.request("PUT", f"/v1/sandboxes/{box.id}/files?path=file", bytes(2 << 20), {"Content-Length": 3 << 20})
    assert box.fs("read", "file").text == "old"
    connection.close()
    eventually(lambda: box.exec("--", "ps", "-u", "agent", "-o", "comm=").text == "ps\n")
    assert box.sh("ls -A; cat file").text == "file\nold"


def test_a_replaced_file_keeps_its_mode_and_a_link_stays_a_link(box):
    box.fs("write", "script", "--mode", "750", input=b"old")
    box.sh("ln -s script link")
    box.fs("write", "link", input=b"new")
    assert box.sh("stat -c '%a %U' script; readlink link; cat script").text == "750 agent\nscript\nnew"


def test_stat_and_list_describe_files_folders_and_links(box):
    box.sh("mkdir d; printf abc >d/f; chmod 640 d/f; touch -d @86400 d/f; ln -s d/f l; mkfifo p; touch $'\\xff'")
    file = box.fs("stat", "d/f", "--json").json
    assert [file[key] for key in ("type", "size", "mode", "uid")] == ["file", 3, 0o640, 1500]
    assert file["modified_at"].startswith("1970-01-02T00:00:00")
    assert box.api("GET", "/files/stat", path="l").json["target"] == "d/f"
    assert box.api("GET", "/files/stat", path="l", follow="true").json["type"] == "file"
    entries = [json.loads(line) for line in box.fs("ls", ".", "-r", "--json").out.splitlines()]
    assert [(entry.get("path_hex", entry["path"]), entry["type"]) for entry in entries] == [
        ("d", "directory"), ("d/f", "file"), ("l", "link"), ("p", "other"), ("ff", "file")]
    assert len(box.api("GET", "/files/list", path=".").body.splitlines()) == 4


def test_folders_are_made_moved_and_removed(box):
    box.fs("mkdir", "a/b", "--mode", "700")
    box.fs("mkdir", "a/b")
    box.fs("write", "a/b/file", input=b"content")
    box.fs("mv", "a", "c/d")
    box.fs("mv", "c", "/tmp/elsewhere")
    assert box.sh("ls; cd /tmp/elsewhere/d; stat -c %a b; cat b/file").text == "700\ncontent"
    assert failure(box.api("DELETE", "/files", path="/tmp/elsewhere")) == (409, "ENOTEMPTY", "/tmp/elsewhere")
    box.sh("touch kept; ln -s /workspace /tmp/elsewhere/link")
    box.fs("rm", "/tmp/elsewhere", "-r")
    box.sh("test ! -e /tmp/elsewhere -a -e kept")


def test_errors_carry_the_errno_and_the_path(box):
    box.sh("touch file; ln -s loop loop")
    for method, route, path, status, name in [
        ("GET", "/files", "missing", 404, "ENOENT"), ("GET", "/files", "/etc", 400, "EISDIR"),
        ("GET", "/files", "loop", 400, "ELOOP"), ("GET", "/files/stat", "file/x", 400, "ENOTDIR"),
        ("GET", "/files/list", "file", 400, "ENOTDIR"), ("GET", "/files/watch", "missing", 404, "ENOENT"),
        ("GET", "/archive", "missing", 404, "ENOENT"), ("PUT", "/files", "/tmp", 403, "EACCES"),
        ("PUT", "/files", "/workspace", 403, "EACCES"), ("DELETE", "/files", "missing", 404, "ENOENT"),
        ("POST", "/files/mkdir", "file", 409, "EEXIST"), ("GET", "/files", "n" * 256, 400, "ENAMETOOLONG"),
    ]:
        assert failure(box.api(method, route, path=path)) == (status, name, path), route
    assert "missing: No such file or directory" in box.fs("read", "missing", code=125).err


def test_a_wrong_file_request_is_refused(box):
    for query in {}, {"path": "a\0b"}, {"path": "a", "ofset": 1}, {"path": "a", "offset": -1}:
        assert box.api("GET", "/files", **query).json["code"] == "INVALID_ARGUMENT"
    assert box.api("PUT", "/files", path="a", mode="rw").json["code"] == "INVALID_ARGUMENT"
    assert box.api("GET", "/files", path="a", user="stranger").json["code"] == "UNKNOWN_USER"


def test_every_operation_has_only_the_named_users_permissions(box):
    box.fs("write", "note", "--user", "runner", input=b"private")
    box.sh("ln -s /home/runner/note link")
    note = "/home/runner/note"
    for method, route, query in [
        ("GET", "/files", {"path": note}), ("GET", "/files", {"path": "link"}), ("PUT", "/files", {"path": note}),
        ("PUT", "/files", {"path": "/etc/passwd"}), ("DELETE", "/files", {"path": note}),
        ("GET", "/files/stat", {"path": note}), ("GET", "/files/list", {"path": "/home/runner"}),
        ("GET", "/files/watch", {"path": "/home/runner"}), ("POST", "/files/mkdir", {"path": "/etc/new"}),
        ("POST", "/files/move", {"path": note, "to": "mine"}),
        ("POST", "/files/move", {"path": "link", "to": "/etc/x"}),
        ("GET", "/archive", {"path": "/home/runner"}), ("PUT", "/archive", {"path": "/home/runner/x"}),
    ]:
        assert failure(box.api(method, route, **query))[:2] == (403, "EACCES"), (route, query)
    assert box.fs("read", note, "--user", "runner").text == box.fs("read", note, "--user", "root").text == "private"


def test_a_read_that_hangs_blocks_nothing_and_ends_with_its_client(box):
    def processes():
        return len(box.exec("--", "ps", "-u", "agent", "-o", "pid=").text.split())

    box.sh("mkfifo pipe")
    cli = box.sandglass.start("fs", "read", f"{box.id}:pipe")
    eventually(lambda: processes() == 2)
    cli.kill()
    eventually(lambda: processes() == 1)


def test_watch_reports_changes_also_in_new_folders(box):
    cli = box.sandglass.start("fs", "watch", f"{box.id}:/workspace", "-r")

    def expect(line):
        assert line.encode() + b"\n" in iter(cli.stdout.readline, b"")

    expect("ready /workspace")
    for script, line in [("mkdir -p a/b; touch a/b/c", "created /workspace/a/b/c"),
                         ("echo >>a/b/c", "modified /workspace/a/b/c"), ("mv a/b/c d", "moved_away /workspace/a/b/c"),
                         ("rm d", "removed /workspace/d")]:
        box.sh(script)
        expect(line)
    box.fs("write", "by-runner", "--user", "runner")
    box.fs("mv", "by-runner", "/workspace/shared", "--user", "runner")
    expect("created /workspace/shared")
