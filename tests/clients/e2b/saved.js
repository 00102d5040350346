import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually, settings, visit } from "../support.js";
import { e2b, output } from "./sdk.js";

const { Sandbox } = e2b;
const sandbox = await Sandbox.create({ metadata: { n: "1" }, envs: { A: "b" } });
await sandbox.files.write("file", "parent");
const { pid } = await sandbox.commands.run("exec sleep 1000", { background: true, timeoutMs: 0 });
const state = (each) => output(each, `echo $A $(cat file) $(cat /proc/${pid}/comm)`);

test("a paused sandbox is out of reach until it is connected to, and keeps its processes", async () => {
  assert.deepEqual([await sandbox.pause(), await sandbox.betaPause(), await sandbox.isRunning()], [true, false, false]);
  await assert.rejects(sandbox.commands.run("true"), e2b.SandboxNotFoundError);
  assert.equal((await visit(sandbox.getHost(8000))).status, 502);
  const [listed] = await Sandbox.list({ query: { state: ["paused"] } }).nextItems();
  assert.deepEqual([listed.sandboxId, listed.state], [sandbox.sandboxId, "paused"]);
  await sandbox.connect({ timeoutMs: 1000_000 });
  assert((await sandbox.getInfo()).endAt - Date.now() > 900_000);
  assert.equal(await state(sandbox), "b parent sleep\n");
  assert.equal((await sandbox.commands.list())[0].pid, pid);
});

test("forks start as their parent, and part from it", async () => {
  const forks = await sandbox.fork({ count: 2 });
  await forks[0].files.write("file", "fork");
  assert.deepEqual(await Promise.all([...forks, sandbox].map(state)), [
    "b fork sleep\n",
    "b parent sleep\n",
    "b parent sleep\n",
  ]);
  const inherited = await forks[0].commands.connect(pid);
  await inherited.kill();
  await assert.rejects(inherited.wait(), { exitCode: -1 });
  await Promise.all(forks.map((each) => each.kill()));
});

test("a snapshot is a template of its own account's, until it is deleted", async () => {
  const snapshot = await sandbox.createSnapshot({ name: "prepared" });
  assert.deepEqual(await sandbox.listSnapshots().nextItems(), [
    { snapshotId: snapshot.snapshotId, names: ["prepared"] },
  ]);
  for (const template of [snapshot.snapshotId, "prepared"]) {
    const heir = await Sandbox.create(template);
    assert.equal(await state(heir), "b parent sleep\n");
    await heir.kill();
  }
  const rival = { apiKey: settings.rivalKey };
  assert.deepEqual(await Sandbox.listSnapshots(rival).nextItems(), []);
  await assert.rejects(Sandbox.create(snapshot.snapshotId, rival), /404/);
  const remove = (options) => Sandbox.deleteSnapshot(snapshot.snapshotId, options);
  assert.deepEqual([await remove(rival), await remove(), await remove()], [false, true, false]);
});

test("a sandbox pauses at its timeout, and is woken by use", async () => {
  const lifecycle = { onTimeout: "pause", autoResume: true };
  const sleeper = await Sandbox.create({ lifecycle });
  await sleeper.files.write("file", "kept");
  await sleeper.setTimeout(1000);
  await eventually(async () => (await sleeper.getInfo()).state === "paused");
  const info = await sleeper.getInfo();
  assert.deepEqual([info.lifecycle, info.metadata], [lifecycle, {}]);
  assert.equal(await sleeper.files.read("file"), "kept");
  assert.equal(await sleeper.kill(), true);
});
