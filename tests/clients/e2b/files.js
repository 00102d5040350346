import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { eventually } from "../support.js";
import { call, e2b, output, request } from "./sdk.js";

const sandbox = await e2b.Sandbox.create();
const { files } = sandbox;

test("bytes survive every way of writing and reading", async () => {
  const bytes = Buffer.concat([randomBytes(700_000), Buffer.from("\r\n--\r\n"), Buffer.alloc(900_000)]);
  const blob = new Blob([bytes]);
  for (const [data, options] of [[blob], [blob, { gzip: true }], [blob, { useOctetStream: true }], [blob.stream()]]) {
    const { name, type, path } = await files.write("new/folder/data", data, options);
    assert.deepEqual([name, type, path], ["data", "file", "/home/user/new/folder/data"]);
    assert(bytes.equals(await files.read(path, { format: "bytes" })));
  }
  assert.equal((await files.read("~/new/folder/data", { format: "blob", gzip: true })).size, bytes.length);
  const stream = await files.read("new/folder/data", { format: "stream" });
  assert(bytes.equals(Buffer.from(await new Response(stream).arrayBuffer())));
});

test("many files go in one request, whatever their names", async () => {
  const entries = ['many/é "q".txt', "/tmp/a/b", "many/line\nfeed"].map((path, at) => ({ path, data: "x".repeat(at) }));
  assert.equal((await files.writeFiles(entries)).length, 3);
  for (const { path, data } of entries) assert.equal(await files.read(path), data);
});

test("an upload of hundreds of files keeps each apart, and stops at the first that fails", async () => {
  const entries = Array.from({ length: 300 }, (_, number) => ({
    path: `~/batch/${number % 7}/${number}`,
    data: `${number}\n`.repeat(number === 100 ? 200_000 : number),
  }));
  const written = await files.writeFiles(entries, { metadata: { kind: "batch" } });
  assert.deepEqual(
    written.map(({ path, metadata }) => [path, metadata]),
    entries.map(({ path }) => [path.replace("~", "/home/user"), { kind: "batch" }]),
  );
  assert.equal(await output(sandbox, "find batch -type f -user user | wc -l"), "300\n");
  for (const at of [0, 1, 100, 101, 299]) assert.equal(await files.read(entries[at].path), entries[at].data);

  const failing = ["batch/before", "batch/0", "batch/after"].map((path) => ({ path, data: entries[100].data }));
  await assert.rejects(files.writeFiles(failing), /batch\/0.*directory/);
  assert.deepEqual([await files.exists("batch/before"), await files.exists("batch/after")], [true, false]);
});

test("files are the user's, even where only root may write", async () => {
  await files.write("/app/src/main.py", "print(1)");
  await files.write("by-root", "", { user: "root" });
  assert.equal(await output(sandbox, "sudo stat -c %U /app /app/src/main.py /root/by-root"), "user\nuser\nroot\n");
  await assert.rejects(files.read("/etc/shadow", { user: "agent" }), /403.*Permission denied/);
});

test("an entry has its owner, mode, time and metadata", async () => {
  const written = await files.write("info.txt", "12345", { metadata: { Author: "a b%41" } });
  const { modifiedTime, ...info } = await files.getInfo("info.txt");
  assert.deepEqual(info, {
    ...written,
    size: 5,
    mode: 0o644,
    permissions: "-rw-r--r--",
    owner: "user",
    group: "user",
    symlinkTarget: undefined,
  });
  assert.deepEqual(info.metadata, { author: "a b%41" });
  assert(Math.abs(modifiedTime - Date.now()) < 120_000);
  assert.equal((await files.write("info.txt", "")).metadata, undefined);
});

test("folders are made, listed, moved and removed", async () => {
  assert.deepEqual([await files.makeDir("tree/a/b"), await files.makeDir("tree/a/b")], [true, false]);
  await sandbox.commands.run("ln -s a tree/link");
  const paths = async (options) =>
    (await files.list("tree", options)).map(({ path }) => path.replace("/home/user/", ""));
  assert.deepEqual(await paths(), ["tree/a", "tree/link"]);
  assert.deepEqual(await paths({ depth: 2 }), ["tree/a", "tree/a/b", "tree/link"]);
  assert.equal((await files.getInfo("tree/link")).symlinkTarget, "a");
  const moved = await files.rename("tree", "moved/tree");
  assert.deepEqual([moved.path, moved.type], ["/home/user/moved/tree", "dir"]);
  await files.remove("moved");
  await files.remove("moved");
  assert.deepEqual([await files.exists("moved"), await files.exists("/")], [false, true]);
});

test("failures are the SDK's own errors", async () => {
  const missing = [
    () => files.read("no"),
    () => files.list("no"),
    () => files.getInfo("no"),
    () => files.rename("no", "x"),
    () => files.watchDir("no", () => {}),
  ];
  for (const work of missing) await assert.rejects(work, e2b.FileNotFoundError);
  const file = "/etc/passwd";
  const wrong = [
    () => files.read("/tmp"),
    () => files.write("/tmp", "x"),
    () => files.list(file),
    () => files.makeDir(file),
    () => files.watchDir(file, () => {}),
  ];
  for (const work of wrong) await assert.rejects(work, e2b.InvalidArgumentError);
  await assert.rejects(files.read(file, { user: "absent" }), e2b.AuthenticationError);
  await sandbox.commands.run("mkdir full && sudo mount -t tmpfs -o size=64k none full");
  await assert.rejects(files.write("full/x", "x".repeat(3_000_000)), e2b.NotEnoughSpaceError);
});

test("an upload that is cut short leaves the old file", async () => {
  await files.write("kept", "old");
  const part = '--b\r\nContent-Disposition: form-data; name="file"; filename="kept"\r\n\r\nnew, and never finished';
  const uploads = [
    { headers: { "Content-Type": "multipart/form-data; boundary=b" }, body: part },
    { headers: { "Content-Encoding": "gzip" }, body: gzipSync("new").subarray(0, -4) },
  ];
  for (const each of uploads)
    assert.equal((await request(sandbox, "/files?path=kept", { method: "POST", ...each })).status, 400);
  assert.equal(await files.read("kept"), "old");
});

test("a watch reports changes beneath its folder", async () => {
  await files.makeDir("watched/sub");
  const events = [];
  const handle = await files.watchDir("watched", (event) => void events.push(event), {
    recursive: true,
    includeEntry: true,
  });
  await sandbox.commands.run("cd watched; echo x >sub/a; chmod +x sub/a; mv sub/a b; rm b; touch last");
  const { entry } = await eventually(() => events.find(({ name }) => name === "last"));
  await handle.stop();
  const seen = events.slice(0, 6).map(({ type, name }) => `${type} ${name}`);
  assert.deepEqual(seen, ["create sub/a", "write sub/a", "chmod sub/a", "rename sub/a", "create b", "remove b"]);
  assert.equal(entry.path, "/home/user/watched/last");
});

test("a watcher can be polled, as the Python SDK does", async () => {
  await files.makeDir("polled");
  const watcher = await call(sandbox, "filesystem.Filesystem/CreateWatcher", { path: "polled" });
  const poll = () => call(sandbox, "filesystem.Filesystem/GetWatcherEvents", watcher);
  await files.makeDir("polled/a");
  assert.deepEqual(await eventually(async () => (await poll()).events[0]), { name: "a", type: "EVENT_TYPE_CREATE" });
  assert.deepEqual(await poll(), { events: [] });
  await call(sandbox, "filesystem.Filesystem/RemoveWatcher", watcher);
  assert.equal((await poll()).code, "not_found");
});

test("a signed URL allows one operation on one path, for a time", async () => {
  const body = new FormData();
  body.append("file", new Blob(["<script>1</script>"]), "ignored");
  const upload = await sandbox.uploadUrl("signed.html", { useSignatureExpiration: 600 });
  assert.equal((await fetch(upload, { method: "POST", body })).status, 200);
  const download = await sandbox.downloadUrl("signed.html");
  const reply = await fetch(download);
  assert.equal(await reply.text(), "<script>1</script>");
  assert.equal(reply.headers.get("Content-Type"), "application/octet-stream");
  const expired = await sandbox.downloadUrl("signed.html", { useSignatureExpiration: -10 });
  for (const url of [upload, expired, download.replace("signed.html", "kept"), `${download}&username=root`]) {
    assert.equal((await fetch(url)).status, 401);
  }
});
