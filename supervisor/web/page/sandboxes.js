import { get, poll } from "./api.js";
import { h, show } from "./dom.js";
import { size } from "./format.js";
import { button, clipped, row, table, track } from "./parts.js";
import { lifeButtons, stateBadge, timeLeft, uptime } from "./sandbox.js";

const pageSize = 100;
const headings = ["Sandbox", "State", "Class", "Command", "CPU", "Memory", "Uptime", "Time left", ""];

/** Every one that lives, newest first. @param {AbortSignal} signal */
export async function liveSandboxes(signal) {
  /** @type {Sandbox[]} */
  const all = [];
  for (let more = true; more;) {
    /** @type {Sandbox[]} */
    const page = await get(`/v1/sandboxes?limit=1000${all.length ? `&before=${all.at(-1)?.id}` : ""}`, signal);
    all.push(...page);
    more = page.length === 1000;
  }
  return all;
}

/** Each account has a queue of its own, in the order of creation. @param {Sandbox[]} live */
function queuePositions(live) {
  const lengths = new Map();
  return new Map(
    live
      .filter(({ state }) => state === "queued")
      .reverse()
      .map(({ id, account }) => [id, lengths.set(account, (lengths.get(account) ?? 0) + 1).get(account)]),
  );
}

/** @param {Sandbox} sandbox @param {number | undefined} position */
function rowOf(sandbox, position) {
  const { id, usage, current_command: command } = sandbox;
  const owner = sandbox.account === "local" ? sandbox.project : `${sandbox.account} / ${sandbox.project}`;
  return row(
    id,
    h("div", {}, h("a", { href: `#/sandboxes/${id}`, class: "mono" }, id), h("small", {}, clipped(owner))),
    h("div", {}, stateBadge(sandbox), position !== undefined && h("small", {}, `number ${position} in the queue`)),
    h("div", {}, sandbox.class, h("small", {}, sandbox.image)),
    command ? clipped(command, "mono") : clipped(sandbox.waiting ?? sandbox.message ?? "", "muted"),
    usage && h("div", {}, `${Math.round(usage.cpu_percent)}%`, track("busy", usage.cpu_percent / 100)),
    usage && h("div", {}, size(usage.memory_used), track("warn", usage.memory_used / usage.memory_total)),
    uptime(sandbox),
    timeLeft(sandbox),
    h("div", "row", ...lifeButtons(sandbox, "quiet")),
  );
}

/** @param {Sandbox} sandbox @param {string} filter */
function matches(sandbox, filter) {
  const { id, account, project, image, state, reason, current_command: command, labels } = sandbox;
  const pairs = Object.entries(labels).map((pair) => pair.join("="));
  const text = [id, account, project, image, sandbox.class, state, reason, command, ...pairs].join(" ").toLowerCase();
  return filter
    .toLowerCase()
    .split(" ")
    .every((word) => text.includes(word));
}

/** @param {AbortSignal} signal */
export function sandboxesView(signal) {
  /** @type {Record<string, Sandbox[]>} */
  let found = { live: [], ended: [], older: [] };
  let shown = pageSize;
  let hasOlder = false;
  const filter = h("input", { type: "search", placeholder: "Filter", "aria-label": "Filter", input: draw });
  const states = h(
    "select",
    { "aria-label": "State", change: draw },
    ...["All states", "running", "queued", "paused", "ended"].map((name) => h("option", {}, name)),
  );
  const summary = h("span", "muted");
  const list = h("div", "card");

  async function showMore() {
    shown += pageSize;
    const last = found.older.at(-1) ?? found.ended.at(-1);
    if (hasOlder) {
      /** @type {Sandbox[]} */
      const page = await get(`/v1/sandboxes?all=true&limit=${pageSize}&before=${last?.id}`, signal);
      found.older = [...(found.older.length ? found.older : found.ended), ...page];
      hasOlder = page.length === pageSize;
    }
    draw();
  }

  function draw() {
    const positions = queuePositions(found.live);
    const ended = [...found.ended, ...found.older].filter(({ state }) => state === "ended");
    const all = [...new Map([...found.live, ...ended].map((each) => [each.id, each])).values()];
    const wanted = all.filter(
      (each) => matches(each, filter.value) && (!states.selectedIndex || each.state === states.value),
    );
    const running = found.live.filter(({ state }) => state === "running").length;
    show(summary, `${running} running, ${positions.size} queued`);
    show(
      list,
      table(
        headings,
        wanted.slice(0, shown).map((each) => rowOf(each, positions.get(each.id))),
        all.length ? "No sandbox matches." : "There is no sandbox yet. Start one with: sandglass run -- uname -a",
      ),
      (wanted.length > shown || hasOlder) && h("div", "pad", button("Show more", showMore)),
    );
  }

  poll(signal, async () => {
    /** @type {Sandbox[][]} */
    const [live, ended] = await Promise.all([
      liveSandboxes(signal),
      get(`/v1/sandboxes?all=true&limit=${pageSize}`, signal),
    ]);
    found = { ...found, live, ended };
    if (!found.older.length) hasOlder = ended.length === pageSize;
    draw();
  });
  return h("div", "stack", h("div", "row", h("h1", {}, "Sandboxes"), summary, h("span", "push"), filter, states), list);
}
