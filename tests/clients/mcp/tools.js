import assert from "node:assert/strict";
import fs from "node:fs";
import { after, test } from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { eventually, settings } from "../support.js";

const clients = [];
after(() => Promise.all(clients.map((each) => each.close())));

async function connect(...options) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(
    new StdioClientTransport({ command: settings.program, args: ["mcp", ...options], env: settings.env }),
  );
  clients.push(client);
  return client;
}

fs.mkdirSync("granted/private", { recursive: true });
fs.mkdirSync("outside");
fs.writeFileSync("granted/.gitignore", "private\n");
fs.writeFileSync("granted/main.sh", "echo from the host");
fs.symlinkSync("../outside", "granted/door");
const client = await connect("--dir", "granted");

const used = new Set();
let sandbox;

async function callTool(name, given, { by = client, isError = false, signal } = {}) {
  used.add(name);
  const isAboutOne = !["request_sandbox", "sandbox_options"].includes(name);
  const result = await by.callTool({ name, arguments: isAboutOne ? { sandbox, ...given } : given }, undefined, {
    signal,
  });
  assert.equal(result.isError, isError, result.content[0].text);
  return result.content[0].text;
}
const refusal = (name, given, options) => callTool(name, given, { isError: true, ...options });

test("the options have prices and limits", async () => {
  const text = await callTool("sandbox_options");
  assert.match(text, /small \(default\).*0\.5 USD an hour/);
  assert.match(text, /Images: base.*\nLongest timeout: 1h/);
  assert.match(await refusal("request_sandbox", { timeout: "2h" }), /more than the 1h allowed.*\nAsk for less/);
  assert.match(await refusal("request_sandbox", { timout: "2h" }), /did you mean "timeout"/);
});

test("a sandbox starts with a copy of the granted folder", async () => {
  const text = await callTool("request_sandbox", { image: "test", copy: ".", allow: [], env: { A: "b" } });
  [, sandbox] = text.match(/Sandbox (\w+) is running.*Network: none/);
  assert.match(
    await callTool("exec", { command: "sh main.sh; echo $A; ls" }),
    /code 0.\nfrom the host\nb\ndoor\nmain.sh\n$/,
  );
  assert.match(await callTool("get_sandbox", { sandbox: undefined }), new RegExp(`^Sandbox ${sandbox} is running`));
  assert.match(await callTool("extend_sandbox", { by: "20m" }), /destroyed in (4\d|50)m/);
});

test("long output is bounded, and says how to read the rest", async () => {
  const whole = Array.from({ length: 60000 }, (_, at) => `é${at + 1}\n`).join("");
  const text = await callTool("exec", { command: "seq 60000 | sed s/^/é/" });
  assert(Buffer.byteLength(text) < 17_000 && text.endsWith("é60000\n"));
  const [, head, name, start] = text.match(/code 0.\n(.*)\n\[\d+ bytes .* name "(\w+)" and offset (\d+)\]/s);
  let read = head;
  for (let offset = start; offset;) {
    const page = await callTool("read_log", { name, offset: Number(offset) });
    const [, content, next] = page.match(/^(.*?)(?:\n\[more follows.* (\d+)\])?$/s);
    [read, offset] = [read + content, next];
  }
  assert.equal(read, whole);
});

test("a limit or a denial is explained", async () => {
  assert.match(await refusal("exec", { command: "sleep 9", timeout: "200ms" }), /use start_job/);
  assert.match(await refusal("exec", { command: "getent hosts denied.invalid" }), /denied\.invalid.*"allow"/);
  assert.match(await refusal("write_file", { path: "/etc/x", content: "" }), /Permission denied\nWork beneath/);
});

test("a job is waited for, or cancelled", async () => {
  await callTool("start_job", { name: "job", command: "until [ -e go ]; do sleep .1; done; echo finished; exit 4" });
  assert.match(await callTool("wait_job", { name: "job", wait: "50ms" }), /still running/);
  const waiting = refusal("wait_job", { name: "job" });
  await callTool("write_file", { path: "go", content: "" });
  assert.match(await waiting, /code 4.\nfinished\n$/);
  await callTool("start_job", { name: "server", command: "sleep 100" });
  assert.match(await callTool("cancel_job", { name: "server" }), /cancelled/);
});

test("a cancelled call stops its command", async () => {
  const cancel = new AbortController();
  const call = callTool("exec", { command: "sleep 1234", timeout: "10m" }, { signal: cancel.signal });
  const isRunning = async () => (await callTool("exec", { command: "pgrep -xc sleep || true" })).endsWith("\n1\n");
  await eventually(isRunning);
  cancel.abort();
  await assert.rejects(call);
  await eventually(async () => !(await isRunning()));
});

test("files are written, read in pages and pulled", async () => {
  const content = `x${"é".repeat(9000)}`;
  await callTool("write_file", { path: "out/sub/text", content, executable: true });
  assert.match(await callTool("read_file", { path: "out/sub/text" }), /é\n\[more follows.* offset 16383\]$/);
  assert.equal(await callTool("read_file", { path: "out/sub/text", offset: 16383 }), "é".repeat(809));
  assert.match(await refusal("read_file", { path: "/bin/true" }), /binary/);
  await callTool("pull_outputs", { path: "out", to: "results/1" });
  await callTool("pull_outputs", { path: "out/sub/text", to: `${process.cwd()}/granted/results/2` });
  for (const path of ["1/sub/text", "2/text"])
    assert.equal(fs.readFileSync(`granted/results/${path}`, "utf8"), content);
});

test("a fork has its parent's files, and keeps its own", async () => {
  const [, fork] = (await callTool("fork_sandbox")).match(/^Sandbox (\w+) is running/);
  await callTool("exec", { sandbox: fork, command: "rm out/sub/text" });
  await callTool("exec", { command: "test -e out/sub/text" });
  await callTool("release_sandbox", { sandbox: fork });
});

test("nothing is touched outside the granted folder and project, or overwritten within it", async () => {
  for (const to of ["../outside/x", `${process.cwd()}/outside/x`, "door/x", "results/1", ".git/hooks", "."]) {
    await refusal("pull_outputs", { path: "out", to });
  }
  for (const copy of ["..", "door"]) await refusal("request_sandbox", { copy });
  assert.deepEqual(fs.readdirSync("outside"), []);
  const by = await connect("--project", "other");
  assert.match(await refusal("request_sandbox", { copy: "." }, { by }), /no folder of the host was granted/);
  assert.match(await refusal("exec", { command: "true" }, { by }), /there is no sandbox/);
});

test("a released sandbox takes no command, and keeps its log", async () => {
  assert.match(await callTool("release_sandbox"), /is ended.*released/);
  assert.match(await refusal("exec", { command: "true" }), /request_sandbox/);
  assert.equal(await callTool("read_log", { name: "job" }), "finished\n");
});

test("every tool has been used", async () => {
  assert.deepEqual(new Set((await client.listTools()).tools.map(({ name }) => name)), used);
});
