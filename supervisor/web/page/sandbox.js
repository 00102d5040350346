// What the list and the view of a run both say about a sandbox, and do to it.
import { post, sandboxPath, send } from "./api.js";
import { h } from "./dom.js";
import { between, duration, words } from "./format.js";
import { ask, askFor, button } from "./parts.js";

/** @param {Sandbox} sandbox */
export function toneOf({ state, reason, fault }) {
  if (state !== "ended") return { queued: "warn", booting: "warn", running: "busy", paused: "idle" }[state];
  if (reason === "succeeded") return "good";
  return fault === "none" ? "idle" : fault === "limit" ? "warn" : "bad";
}

/** @param {Sandbox} sandbox */
export const stateBadge = (sandbox) => h("span", `badge ${toneOf(sandbox)}`, words(sandbox.reason ?? sandbox.state));

/** @param {Sandbox} sandbox */
export function uptime({ ready_at: ready, ended_at: ended, paused_at: paused, time_used: before }) {
  return ready || before ? duration(before + (ready && !paused ? between(ready, ended) : 0)) : "";
}

/** @param {Sandbox} sandbox */
export const timeLeft = ({ state, ends_at }) => (state === "running" ? duration(between(undefined, ends_at)) : "");

/** @param {string} id */
async function extend(id) {
  const by = await askFor(`Extend ${id}`, "By how long?", "30m", "Extend");
  if (by) await post(sandboxPath(id, "/extend"), { by });
}

/** @param {string} id */
async function release(id) {
  const warning = h("p", {}, "Its VM and its files are destroyed. Its log and its bundle stay.");
  if (await ask(`Release ${id}?`, warning, "Release")) await send("DELETE", sandboxPath(id));
}

/** @param {Sandbox} sandbox @param {string} [style] */
export const lifeButtons = ({ id, state }, style) => [
  state === "running" && button("Extend", () => extend(id), style),
  state !== "ended" && button("Release", () => release(id), style),
];
