import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually } from "../support.js";
import { e2b, output } from "./sdk.js";

test("the default template has Python with pip, and Node.js with npm", async () => {
  const sandbox = await e2b.Sandbox.create({ allowInternetAccess: false });
  const script = "python -c 'print(6 * 7)'; pip config list; npm prefix -g";
  assert.equal(
    await output(sandbox, script, { timeoutMs: 0 }),
    "42\nglobal.break-system-packages='true'\n/home/user/.local\n",
  );
  await sandbox.kill();
});

test("an image with no user named user is a template too", async () => {
  const sandbox = await e2b.Sandbox.create("test");
  await sandbox.files.write("a", "b");
  assert.equal(await output(sandbox, "echo $USER $PWD; cat a"), "agent /workspace\nb");
  await sandbox.kill();
});

test("a terminal outlives a long disconnect, and a command the API's usual time limit", async () => {
  const sandbox = await e2b.Sandbox.create();
  const terminal = await sandbox.pty.create({ cols: 80, rows: 24, onData() {}, timeoutMs: 0 });
  await terminal.disconnect();
  assert.equal(await output(sandbox, "sleep 32; echo done", { timeoutMs: 0 }), "done\n");
  assert.equal(await sandbox.pty.kill(terminal.pid), true);
  await sandbox.kill();
});

test("one sandbox more than the policy allows is a rate limit", async () => {
  const all = await Promise.all([1, 2, 3, 4].map(() => e2b.Sandbox.create()));
  await assert.rejects(e2b.Sandbox.create({ retries: 0 }), e2b.RateLimitError);
  await Promise.all(all.map((each) => each.kill()));
  await eventually(async () => (await e2b.Sandbox.list().nextItems()).length === 0);
});

test("a pause without memory keeps only the files", async () => {
  const sandbox = await e2b.Sandbox.create();
  await sandbox.commands.run("echo kept >file; sleep 1000 &>/dev/null &");
  await sandbox.pause({ keepMemory: false });
  await sandbox.connect();
  assert.equal(await output(sandbox, "cat file; pgrep -c sleep || true"), "kept\n0\n");
  await sandbox.kill();
});
