// The E2B SDK's side of interfaces.py. Each line of input is a method with its arguments, and gets a line in reply.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import readline from "node:readline";
import { pipeline } from "node:stream/promises";
import { Sandbox } from "e2b";

// With either address missing, the SDK would call the public service.
for (const name of ["E2B_API_URL", "E2B_SANDBOX_URL"]) assert.match(process.env[name], /^http:\/\/127\.0\.0\.1:\d+$/);

const FILES_IN_AN_UPLOAD = 10_000;
const patient = { requestTimeoutMs: 600_000 };
const known = new Map();

function remember(sandbox) {
  known.set(sandbox.sandboxId, sandbox);
  return sandbox.sandboxId;
}

async function box(id) {
  if (!known.has(id)) remember(await Sandbox.connect(id));
  return known.get(id);
}

const methods = {
  start: async () => remember(await Sandbox.create()),
  destroy: (id) => Sandbox.kill(id),
  run: async (id, script) => (await (await box(id)).commands.run(script, { timeoutMs: 600_000 })).stdout.length,
  put_file: async (id, source, target) => (await box(id)).files.write(target, fs.readFileSync(source), patient),
  async get_file(id, source, target) {
    const stream = await (await box(id)).files.read(source, { format: "stream", ...patient });
    await pipeline(stream, fs.createWriteStream(target));
  },
  async put_tree(id, source, target) {
    const files = fs
      .readdirSync(source, { recursive: true })
      .filter((name) => fs.statSync(path.join(source, name)).isFile())
      .map((name) => ({ path: path.join(target, name), data: fs.readFileSync(path.join(source, name)) }));
    while (files.length > 0) await (await box(id)).files.writeFiles(files.splice(0, FILES_IN_AN_UPLOAD), patient);
  },
  fork: async (id, count) => (await (await box(id)).fork({ count })).map(remember),
  pause: (id) => Sandbox.pause(id),
  resume: async (id) => remember(await Sandbox.connect(id)),
  count: async () => (await Sandbox.list().nextItems()).length,
};

for await (const line of readline.createInterface({ input: process.stdin })) {
  const [method, ...given] = JSON.parse(line);
  console.log(JSON.stringify((await methods[method](...given)) ?? null));
}
