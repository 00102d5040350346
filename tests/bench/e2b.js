// Prints, for each measure, the median seconds through the SDK and through the native API, taken in turn.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { Sandbox } from "e2b";

for (const name of ["E2B_API_URL", "E2B_SANDBOX_URL"]) assert.match(process.env[name], /^http:\/\/127\.0\.0\.1:\d+$/);

async function native(method, path, body) {
  const headers = { Authorization: `Bearer ${process.env.E2B_API_KEY}` };
  const reply = await fetch(`${process.env.E2B_API_URL}/v1/sandboxes${path}`, { method, headers, body });
  assert(reply.ok);
  return Buffer.from(await reply.arrayBuffer());
}

/** A trial may return a function that cleans up after it, which is not timed. */
async function compare(rounds, ...trials) {
  const seconds = trials.map(() => []);
  for (let round = 0; round <= rounds; ++round) {
    for (const [at, trial] of trials.entries()) {
      const start = performance.now();
      const cleanUp = await trial();
      if (round > 0) seconds[at].push((performance.now() - start) / 1000);
      if (cleanUp instanceof Function) await cleanUp();
    }
  }
  return seconds.map((all) => all.sort((one, other) => one - other)[rounds >> 1]);
}

const results = {};
results.create = await compare(
  9,
  async () => {
    const made = await Sandbox.create();
    return () => made.kill();
  },
  async () => {
    const { id } = JSON.parse(await native("POST", "", '{"image": "e2b"}'));
    return () => native("DELETE", `/${id}`);
  },
);

const { sandboxId, commands, files } = await Sandbox.create({ timeoutMs: 1_800_000 });
const command = JSON.stringify({ argv: ["/bin/bash", "-l", "-c", "true"], user: "user" });
results["`bash -l -c true`"] = await compare(
  41,
  () => commands.run("true"),
  () => native("POST", `/${sandboxId}/commands`, command),
);

const file = `/${sandboxId}/files?user=user&path=data`;
for (const [label, size, rounds] of [
  ["1 KB", 1 << 10, 41],
  ["64 MB", 64 << 20, 7],
]) {
  const data = new Blob([randomBytes(size)]);
  results[`write ${label}`] = await compare(
    rounds,
    () => files.write("data", data),
    () => native("PUT", file, data),
  );
  results[`read ${label}`] = await compare(
    rounds,
    () => files.read("data", { format: "bytes" }),
    () => native("GET", file),
  );
}
console.log(JSON.stringify(results));
