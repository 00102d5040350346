import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually } from "../support.js";
import { e2b, output } from "./sdk.js";

const sandbox = await e2b.Sandbox.create();
const { commands, pty } = sandbox;
const background = (command, options) => commands.run(command, { background: true, ...options });

test("output is streamed, whole and in its own stream", async () => {
  let streamed = "";
  const script = String.raw`printf '\342\202'; seq 100000 >&2; printf '\254'`;
  const result = await commands.run(script, { onStderr: (text) => void (streamed += text) });
  assert.deepEqual([result.exitCode, result.stdout, result.stderr.length], [0, "€", 588_895]);
  assert.equal(streamed, result.stderr);
});

test("user, folder and variables are honoured", async () => {
  assert.equal(
    await output(sandbox, "echo $USER $PWD $A", { user: "root", cwd: "/tmp", envs: { A: "b" } }),
    "root /tmp b\n",
  );
  assert.equal(await output(sandbox, "pwd; cat", { cwd: "~/.local" }), "/home/user/.local\n");
});

test("failures are the SDK's own errors", async () => {
  const failed = { name: "CommandExitError", exitCode: 3, stderr: "no\n", message: "exit status 3" };
  await assert.rejects(commands.run("echo no >&2; exit 3"), failed);
  await assert.rejects(background("true", { cwd: "/absent" }), e2b.InvalidArgumentError);
  await assert.rejects(commands.run("true", { user: "absent" }), e2b.AuthenticationError);
  await assert.rejects(commands.connect(999_999), e2b.NotFoundError);
  await assert.rejects(commands.sendStdin(999_999, "x"), e2b.NotFoundError);
  assert.equal(await commands.kill(999_999), false);
});

test("a command that runs out of time is stopped", async () => {
  await assert.rejects(commands.run("sleep 100", { timeoutMs: 300 }), e2b.TimeoutError);
  await eventually(async () => (await commands.list()).length === 0);
});

test("a background command is listed under its real pid, and can be killed", async () => {
  const script = "echo $$; sleep 100";
  const handle = await background(script, { envs: { A: "b" }, cwd: "/tmp" });
  assert.equal(Number(await eventually(() => handle.stdout)), handle.pid);
  const listed = { pid: handle.pid, cmd: "/bin/bash", args: ["-l", "-c", script], envs: { A: "b" }, cwd: "/tmp" };
  assert.deepEqual(await commands.list(), [listed]);
  await assert.rejects(handle.sendStdin("x"), /without standard input/);
  assert.equal(await handle.kill(), true);
  await assert.rejects(handle.wait(), { exitCode: -1, message: "signal: killed" });
});

test("a command outlives a disconnect, and takes input", async () => {
  const handle = await background("cat", { stdin: true });
  await handle.sendStdin("early\n");
  await eventually(() => handle.stdout);
  await handle.disconnect();
  const again = await commands.connect(handle.pid);
  await commands.sendStdin(handle.pid, new TextEncoder().encode("late ÿ?>\n"));
  await commands.closeStdin(handle.pid);
  assert.equal((await again.wait()).stdout, "late ÿ?>\n");
});

test("a terminal is typed into, resized, rejoined and killed", async () => {
  let screen = "";
  const onData = (bytes) => void (screen += Buffer.from(bytes));
  const handle = await pty.create({ cols: 100, rows: 30, onData, envs: { A: "b" } });
  const { pid } = handle;
  const type = (text) => pty.sendInput(pid, Buffer.from(`${text}\n`));
  await type("echo $A $(stty size)");
  await eventually(() => screen.includes("b 30 100"));
  await handle.disconnect();
  const again = await pty.connect(pid, { onData });
  await pty.resize(pid, { cols: 120, rows: 40 });
  await type("stty size");
  await eventually(() => screen.includes("40 120"));
  assert.equal(await pty.kill(pid), true);
  await assert.rejects(again.wait(), { exitCode: -1 });
  assert.equal(await pty.kill(pid), false);
});
