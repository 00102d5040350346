// The native API. The session travels in a header, which no other site can make a browser send.
import { report } from "./parts.js";

export const session = {
  get: () => localStorage.getItem("session"),
  /** @param {string | null} value */
  set: (value) => (value ? localStorage.setItem("session", value) : localStorage.removeItem("session")),
};

export class ApiError extends Error {
  /** @param {string} message @param {number} status */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/**
 * @param {string} method @param {string} path
 * @param {{body?: BodyInit, signal?: AbortSignal, accept?: string, key?: string}} [options]
 */
export async function send(method, path, { body, signal, accept = "application/json", key } = {}) {
  const headers = { Authorization: `Bearer ${key ?? session.get()}`, Accept: accept };
  const response = await fetch(path, { method, body, signal, headers, cache: "no-store" }).catch((error) => {
    throw signal?.aborted ? error : new Error("The supervisor cannot be reached.");
  });
  if (response.ok) return response;
  if (response.status === 401 && path.startsWith("/v1/") && !key) {
    session.set(null);
    dispatchEvent(new Event("hashchange"));
  }
  const failure = await response.json().catch(() => ({ message: `The server answered ${response.status}.` }));
  throw new ApiError(failure.message, response.status);
}

/** @template T @param {string} path @param {AbortSignal} signal @returns {Promise<T>} */
export const get = async (path, signal) => (await send("GET", path, { signal })).json();

/** @param {string} path @param {object} body */
export const post = async (path, body) => (await send("POST", path, { body: JSON.stringify(body) })).json();

/** @param {string} id @param {string} [route] */
export const sandboxPath = (id, route = "") => `/v1/sandboxes/${encodeURIComponent(id)}${route}`;

/** @param {Response} response */
export async function* pieces(response) {
  const reader = /** @type {ReadableStream<Uint8Array<ArrayBuffer>>} */ (response.body).getReader();
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
  } finally {
    reader.cancel().catch(() => {});
  }
}

/**
 * Does `work` every second while the tab shows, until it returns true or the view is left.
 * @param {AbortSignal} signal @param {() => Promise<boolean | void>} work
 */
export async function poll(signal, work) {
  for (let failed = false; !signal.aborted; await new Promise((resolve) => setTimeout(resolve, 1000))) {
    if (document.hidden) continue;
    try {
      const done = await work();
      if (failed) report(null);
      failed = false;
      if (done) return;
    } catch (error) {
      if (signal.aborted) return;
      failed = true;
      report(error);
      if (error instanceof ApiError && [404, 410].includes(error.status)) return;
    }
  }
}
