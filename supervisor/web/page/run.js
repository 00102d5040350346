import { get, poll, post, sandboxPath } from "./api.js";
import { bundleCard } from "./bundle.js";
import { h, show } from "./dom.js";
import { followLog, loadLog } from "./log-feed.js";
import { LogView } from "./log-view.js";
import { ask, askFor, button, report } from "./parts.js";
import { denialsCard, facts, notices, stepsCard, useCard } from "./run-panels.js";
import { lifeButtons, stateBadge } from "./sandbox.js";
import { openTerminal } from "./terminal.js";

/** @param {string} id */
async function preview(id) {
  const port = await askFor("Preview a web server", "On which port of the sandbox?", "3000", "Make a link");
  if (!port) return;
  const { url } = await post(sandboxPath(id, "/previews"), { port });
  await ask(`Port ${port}`, h("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, new URL(url).origin));
}

/** What is kept beside the record, and is fetched again only while it can change. */
class Outputs {
  /** @type {Sample[]} */
  samples = [];
  /** @type {Denials | undefined} */
  denials;
  /** @type {Manifest | undefined} */
  manifest;
  #bundle = "";
  #final = false;

  /** @param {Sandbox} sandbox @param {AbortSignal} signal */
  async update({ id, state, bundle, steps, outputs_expired: expired }, signal) {
    if (expired || this.#final) return;
    const last = this.samples.at(-1);
    /** @type {[Sample[], Denials]} */
    const [samples, denials] = await Promise.all([
      get(sandboxPath(id, last ? `/metrics?since=${last.time}` : "/metrics"), signal),
      get(sandboxPath(id, "/egress?denied=true"), signal),
    ]);
    this.samples = this.samples.concat(samples);
    this.denials = denials;
    const version = JSON.stringify([bundle, state, steps.map((step) => step.state)]);
    if (bundle && version !== this.#bundle) {
      const manifest = get(sandboxPath(id, "/bundle/manifest"), signal);
      this.manifest = await manifest.catch((error) => (error.status === 404 ? undefined : Promise.reject(error)));
      this.#bundle = version;
    }
    this.#final = state === "ended";
  }
}

/** @param {string} id @param {number} line To go to, or 0. @param {AbortSignal} signal */
export function runView(id, line, signal) {
  const log = new LogView("Log", `#/sandboxes/${id}`);
  const outputs = new Outputs();
  const [state, actions, alerts, summary] = [h("span"), h("div", "row push"), h("div", "stack"), h("dl", "facts")];
  const logs = h("div", "stack", log.element);
  const side = h("div", "stack");
  let hasConsole = false;

  /** @param {Sandbox} sandbox */
  function showConsole({ reason, ready_at: ready }) {
    hasConsole = true;
    const view = new LogView("Console");
    loadLog(sandboxPath(id, "/console"), view, signal).catch((error) => signal.aborted || report(error));
    if (reason === "boot_failed" && !ready) logs.replaceChildren(view.element);
    else logs.append(view.element);
  }

  /** @param {string} name */
  const goToStep = (name) => log.log.starts.has(name) && log.goTo(log.log.starts.get(name) ?? 0);

  poll(signal, async () => {
    /** @type {Sandbox} */
    const sandbox = await get(sandboxPath(id), signal);
    const isRunning = sandbox.state === "running";
    show(state, stateBadge(sandbox));
    show(
      actions,
      isRunning && button("Terminal", () => openTerminal(id, signal)),
      isRunning && button("Preview", () => preview(id)),
      ...lifeButtons(sandbox),
    );
    show(alerts, ...notices(sandbox));
    show(summary, ...facts(sandbox));
    const vmFailed = ["boot_failed", "vm_lost", "lease_lost"].includes(sandbox.reason ?? "");
    if (vmFailed && !hasConsole && !sandbox.outputs_expired) showConsole(sandbox);
    await outputs.update(sandbox, signal);
    show(
      side,
      stepsCard(sandbox, goToStep),
      useCard(outputs.samples),
      denialsCard(outputs.denials),
      bundleCard(sandbox, outputs.manifest),
    );
    return sandbox.state === "ended" && (!sandbox.loss || Boolean(sandbox.loss.acknowledged_by));
  });
  if (line > 0) log.goTo(line - 1);
  followLog(sandboxPath(id, "/logs"), log, signal);
  return h(
    "div",
    "stack",
    h("div", "row", h("h1", {}, h("code", {}, id)), state, actions),
    summary,
    alerts,
    h("div", "run", logs, side),
  );
}
