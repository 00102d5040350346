import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import http from "node:http";
import { setTimeout } from "node:timers/promises";
import { promisify } from "node:util";

export const settings = JSON.parse(process.env.SETTINGS);

/** Waits for something that sends no event, and returns the condition's value. */
export async function eventually(condition) {
  for (const deadline = Date.now() + 60_000; ; await setTimeout(25)) {
    const value = await condition();
    if (value) return value;
    assert(Date.now() < deadline, `still not so: ${condition}`);
  }
}

/** Runs the CLI as the operator, and gives what it prints. */
export async function sandglass(...words) {
  return (await promisify(execFile)(settings.program, words, { env: settings.env })).stdout.trim();
}

/** Asks the supervisor for a preview's host name, which nothing needs to resolve. */
export function visit(host, headers = {}) {
  return new Promise((resolve, reject) => {
    const request = http.get({ host: "127.0.0.1", port: settings.port, headers: { host, ...headers } });
    request.on("error", reject).on("response", async (reply) => {
      resolve({ status: reply.statusCode, text: Buffer.concat(await reply.toArray()).toString() });
    });
  });
}
