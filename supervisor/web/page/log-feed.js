import { ApiError, pieces, poll, send } from "./api.js";

/** @typedef {import("./log-view.js").LogView} LogView */

/**
 * Gives the offset after each event. It ends with the reply, or when the view can hold no more.
 * @param {string} path @param {LogView} view @param {AbortSignal} signal
 */
async function* feed(path, view, signal) {
  const decoder = new TextDecoder();
  let rest = "";
  for await (const piece of pieces(await send("GET", path, { signal }))) {
    const lines = decoder.decode(piece, { stream: true }).split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? "";
    for (const line of lines) {
      /** @type {LogEvent} */
      const event = JSON.parse(line);
      if (event.stream === "note" && event.offset === 0 && path.includes("follow")) continue; // It is not stored.
      view.log.add(event);
      yield event.offset;
    }
    view.refresh();
    if (!view.log.full) continue;
    view.log.add({ stream: "note", text: "The page holds no more. `sandglass logs` prints all of it." });
    return;
  }
}

/**
 * A hidden tab lets go of its connection, since a browser has only six for the supervisor.
 * @param {string} path @param {LogView} view @param {AbortSignal} signal
 */
export function followLog(path, view, signal) {
  let offset = 0;
  poll(signal, async () => {
    const hidden = new AbortController();
    document.addEventListener("visibilitychange", () => hidden.abort(), { signal: hidden.signal });
    try {
      for await (offset of feed(
        `${path}?follow=true&offset=${offset}`,
        view,
        AbortSignal.any([signal, hidden.signal]),
      ));
      return true;
    } catch (error) {
      return error instanceof ApiError && [404, 410].includes(error.status); // The view of the run tells of both.
    } finally {
      hidden.abort();
    }
  });
}

/** @param {string} path @param {LogView} view @param {AbortSignal} signal */
export async function loadLog(path, view, signal) {
  const events = feed(path, view, signal);
  while (!(await events.next()).done);
}
