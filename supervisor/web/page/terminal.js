// A shell in a drawer. It is a command like any other: the log has what it shows, and it ends when the drawer closes.
import { pieces, post, sandboxPath, send } from "./api.js";
import { h } from "./dom.js";
import { outcome } from "./format.js";
import { button } from "./parts.js";

const frameTypes = { open: 16, data: 17, result: 23, failure: 24 };
const shell = ["sh", "-c", "command -v bash >/dev/null && exec bash -l; exec sh -l"];

/** A frame is 24 bits of length, 8 of type and 32 more, then its payload. @param {Response} response */
async function* frames(response) {
  let pending = new Uint8Array();
  for await (const piece of pieces(response)) {
    const joined = new Uint8Array(pending.length + piece.length);
    joined.set(pending);
    joined.set(piece, pending.length);
    for (pending = joined; pending.length >= 8;) {
      const end = 8 + (pending[0] | (pending[1] << 8) | (pending[2] << 16));
      if (pending.length < end) break;
      yield { type: pending[3], payload: pending.subarray(8, end) };
      pending = pending.subarray(end);
    }
  }
}

/** Keys are sent in order, a request at a time. @param {string} path */
function keyboardFor(path) {
  let unsent = "";
  let sending = Promise.resolve();
  const flush = async () => {
    const body = unsent;
    unsent = "";
    if (body) await send("POST", `${path}/stdin`, { body });
  };
  return (/** @type {string} */ keys) => {
    unsent += keys;
    sending = sending.then(flush).catch(() => {}); // The output's end says why.
  };
}

/**
 * Returns how it ended.
 * @param {import("@xterm/xterm").Terminal} terminal @param {string} id @param {string} user @param {AbortSignal} signal
 */
async function runShell(terminal, id, user, signal) {
  const size = () => ({ rows: terminal.rows, columns: terminal.cols });
  const body = JSON.stringify({ argv: shell, user, stdin: true, terminal: size() });
  const accept = "application/vnd.sandglass.frames";
  const response = await send("POST", sandboxPath(id, "/commands"), { body, accept, signal });
  const path = sandboxPath(id, `/commands/${response.headers.get("Sandglass-Command")}`);
  signal.addEventListener("abort", () => send("DELETE", path).catch(() => {}));
  terminal.onData(keyboardFor(path));
  terminal.onResize(() => post(`${path}/resize`, size()).catch(() => {}));
  for await (const { type, payload } of frames(response)) {
    if (type === frameTypes.data) await new Promise((resolve) => terminal.write(payload, () => resolve(null)));
    if (type !== frameTypes.result && type !== frameTypes.failure) continue;
    const record = JSON.parse(new TextDecoder().decode(payload));
    return record.message ?? record.result.error?.message ?? outcome(record).text;
  }
  return "the connection was lost";
}

let closing = new AbortController();

/** @param {string} id @param {AbortSignal} leaving @param {string} [user] */
export async function openTerminal(id, leaving, user = "agent") {
  const [{ Terminal }, { FitAddon }] = await Promise.all([import("./xterm.mjs"), import("./addon-fit.mjs")]).catch(
    () => {
      throw new Error(
        "This build has no xterm.js. Install npm, run scripts/setup and build again, or use: sandglass exec -it",
      );
    },
  );
  closing.abort();
  closing = new AbortController();
  const signal = AbortSignal.any([leaving, closing.signal]);
  const opener = /** @type {HTMLElement | null} */ (document.activeElement);
  const status = h("span", { class: "muted", role: "status" }, "Ctrl+] leaves the terminal");
  const users = h(
    "select",
    { "aria-label": "User", change: (event) => openTerminal(id, leaving, event.target.value) },
    ...["agent", "runner", "root"].map((name) => h("option", { selected: name === user && "" }, name)),
  );
  const close = button("Close", () => closing.abort(), "quiet push");
  const screen = h("div");
  const style = h("link", { rel: "stylesheet", href: "/page/xterm.css" });
  const drawer = h(
    "section",
    { class: "drawer", "aria-label": "Terminal" },
    h("header", "row", h("h2", {}, "Terminal"), users, status, close, style),
    h("div", "screen", screen),
  );
  signal.addEventListener("abort", () => {
    drawer.remove();
    opener?.focus();
  });
  document.body.append(drawer);
  await new Promise((resolve) => style.addEventListener("load", resolve));

  const fontFamily = getComputedStyle(drawer).getPropertyValue("--mono");
  const theme = { background: "#131417", foreground: "#e6e5e1", cursor: "#efb24f" };
  // A guest's links are only text.
  const terminal = new Terminal({
    fontFamily,
    fontSize: 13,
    theme,
    minimumContrastRatio: 4.5,
    linkHandler: { activate() {} },
  });
  const fit = new FitAddon();
  terminal.loadAddon(fit);
  terminal.open(screen);
  terminal.attachCustomKeyEventHandler((event) => {
    if (event.ctrlKey && event.key === "]") close.focus();
    return !(event.ctrlKey && event.key === "]");
  });
  fit.fit();
  terminal.focus();
  const observer = new ResizeObserver(() => fit.fit());
  observer.observe(screen);
  signal.addEventListener("abort", () => {
    observer.disconnect();
    terminal.dispose();
  });
  status.textContent = `Ended: ${await runShell(terminal, id, user, signal).catch((error) => error.message)}`;
}
