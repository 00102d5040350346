import assert from "node:assert/strict";
import { settings } from "../support.js";

// With either address missing, the SDK would call the public service.
for (const name of ["E2B_API_URL", "E2B_SANDBOX_URL"]) assert.match(process.env[name], /^http:\/\/127\.0\.0\.1:\d+$/);
assert.match(process.env.E2B_DOMAIN, /\.invalid$/);

export const e2b = await import(settings.sdk);
export const isCurrent = settings.sdk === "e2b";

export const output = async (sandbox, command, options) => (await sandbox.commands.run(command, options)).stdout;

/** A request to a sandbox, in a form that the JavaScript SDK does not send. */
export function request(sandbox, path, { headers, ...options } = {}) {
  const access = { "E2b-Sandbox-Id": sandbox.sandboxId, "X-Access-Token": sandbox.envdAccessToken };
  return fetch(process.env.E2B_SANDBOX_URL + path, { headers: { ...access, ...headers }, ...options });
}

export async function call(sandbox, method, message) {
  const headers = { "Content-Type": "application/json" };
  return (await request(sandbox, `/${method}`, { method: "POST", headers, body: JSON.stringify(message) })).json();
}
