// The parts of a run's view that are drawn from its record.
import { post, sandboxPath } from "./api.js";
import { chart } from "./chart.js";
import { h } from "./dom.js";
import { between, counted, duration, outcome, size, words } from "./format.js";
import { ask, button, card, clipped, track } from "./parts.js";
import { timeLeft, toneOf, uptime } from "./sandbox.js";

const faults = {
  none: "",
  workload: "The fault is the workload's.",
  limit: "A limit ended it.",
  platform: "The fault is the platform's, not the workload's.",
};

/** @param {string} tone @param {string} title @param {...Child} content */
const notice = (tone, title, ...content) =>
  h("div", { class: `notice row ${tone}`, "data-key": title }, h("strong", {}, title), ...content);

/** @param {string} text */
const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {Sandbox} sandbox */
function lossNotice({ id, loss }) {
  if (!loss) return null;
  if (loss.acknowledged_by) return notice("idle", "Acknowledged", `by ${loss.acknowledged_by}`);
  const acknowledge = async () => {
    const text = h(
      "p",
      {},
      "Say so once you have checked what it may have changed. Its project then takes runs again.",
    );
    if (await ask("Acknowledge the lost run?", text, "Acknowledge")) await post(sandboxPath(id, "/ack"), {});
  };
  return notice(
    "warn",
    "Its project is on hold",
    `It may have changed something outside its VM: ${loss.doubts.join("; ")}.`,
    button("Acknowledge", acknowledge, "push"),
  );
}

/** @param {Sandbox} sandbox */
export function notices(sandbox) {
  const { reason, fault = "none", message, waiting, advice, warnings } = sandbox;
  return [
    reason &&
      notice(
        toneOf(sandbox),
        capitalised(words(reason)),
        h("span", {}, message),
        h("span", "muted push", faults[fault]),
      ),
    waiting && notice("warn", "Waiting", waiting),
    lossNotice(sandbox),
    advice &&
      notice(
        "busy",
        advice.applied ? `Moved to the class ${advice.class}` : `Try the class ${advice.class}`,
        advice.reason,
      ),
    ...warnings.map((warning) => notice("warn", "Warning", warning)),
    sandbox.outputs_expired && notice("idle", "Expired", "The log and the bundle have been removed for their age."),
  ];
}

/** @param {Sandbox} sandbox */
export function facts(sandbox) {
  const {
    size: { cores, memory },
    network,
  } = sandbox;
  return Object.entries({
    Project: sandbox.project,
    Image: sandbox.image,
    From: sandbox.from,
    Class: `${sandbox.class}: ${counted(cores, "core")}, ${size(memory)}`,
    Network: network.mode === "listed" ? network.allow.join(", ") || "none" : network.mode,
    Created: new Date(sandbox.created_at).toLocaleString(),
    Uptime: uptime(sandbox),
    "Time left": timeLeft(sandbox),
    Labels: Object.entries(sandbox.labels)
      .map((pair) => pair.join("="))
      .join(", "),
  }).map(([name, value]) => value && h("div", {}, h("dt", {}, name), h("dd", {}, clipped(value))));
}

/** @param {Sandbox} sandbox @param {(name: string) => void} choose */
export function stepsCard({ steps, ended_at: ended }, choose) {
  if (steps.length === 0) return null;
  const first = steps[0].started_at;
  const whole = between(first, ended) || 1;
  return card(
    "Steps",
    `${steps.filter(({ state }) => state === "ended").length} of ${steps.length}`,
    h(
      "ol",
      "items",
      ...steps.map((step) => {
        const { text, tone } = outcome(step);
        const taken = between(step.started_at, step.ended_at);
        return h(
          "li",
          { class: tone, title: step.command, "data-key": step.name },
          h(
            "div",
            "row",
            h("span", "dot"),
            button(step.name, () => choose(step.name), "quiet name clip"),
            h("span", "muted push", step.started_at ? `${text} · ${duration(taken)}` : text),
          ),
          step.started_at && track(tone, taken / whole, between(first, step.started_at) / whole),
        );
      }),
    ),
  );
}

/** @param {Sample[]} samples */
export const useCard = (samples) =>
  samples.length > 0 &&
  card(
    "Use",
    "",
    chart(samples, {
      title: "CPU",
      tone: "busy",
      value: (each) => each.cpu_percent,
      top: 100,
      text: (value) => `${Math.round(value)}%`,
    }),
    chart(samples, {
      title: "Memory",
      tone: "warn",
      value: (each) => each.memory_used,
      top: samples.at(-1)?.memory_total ?? 0,
      text: size,
    }),
  );

/** @param {Denials | undefined} denials */
export const denialsCard = (denials) =>
  denials?.entries.length
    ? card(
        "Denied connections",
        "",
        h(
          "ul",
          "items",
          ...denials.entries.map(({ host, port, rule, count }) =>
            h(
              "li",
              {},
              h(
                "div",
                "row",
                clipped(port ? `${host}:${port}` : host, "mono"),
                h("span", "muted push", counted(count, "time")),
              ),
              h("small", {}, rule),
            ),
          ),
          denials.next !== undefined && h("li", {}, h("small", {}, "sandglass egress --denied lists the rest")),
        ),
      )
    : null;
