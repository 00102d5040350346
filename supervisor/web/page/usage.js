import { get, poll } from "./api.js";
import { h, show } from "./dom.js";
import { duration, size } from "./format.js";
import { card, clipped, row, table, track } from "./parts.js";
import { liveSandboxes } from "./sandboxes.js";

/**
 * @param {string} title @param {number} used @param {number | undefined} cap
 * @param {(amount: number) => string} text
 */
function budget(title, used, cap, text) {
  const share = cap === undefined ? 0 : cap > 0 ? used / cap : 1;
  return h(
    "section",
    { class: "card pad tile", "aria-label": title },
    h("h2", "muted", title),
    h("p", {}, h("b", {}, text(used)), h("span", "muted", cap === undefined ? " with no cap" : ` of ${text(cap)}`)),
    cap !== undefined && track(share >= 1 ? "bad" : share >= 0.8 ? "warn" : "good", share),
  );
}

/** @param {AbortSignal} signal */
export function usageView(signal) {
  const plan = h("span", "muted");
  const content = h("div", "stack");
  poll(signal, async () => {
    /** @type {[Limits, UsageReport, Sandbox[]]} */
    const [limits, { usage }, live] = await Promise.all([
      get("/v1/limits", signal),
      get("/v1/usage", signal),
      liveSandboxes(signal),
    ]);
    const { policy, spent } = limits;
    const money = (/** @type {number} */ amount) => `${amount.toFixed(2)} ${limits.currency}`;
    const started = live.filter(
      (each) => each.account === limits.account && ["booting", "running"].includes(each.state),
    );
    show(plan, `account ${limits.account}, plan ${limits.plan}`);
    show(
      content,
      h(
        "div",
        "tiles",
        budget("Sandboxes at once", started.length, policy.concurrent, String),
        budget("Hours this month", spent.hours_this_month, policy.monthly_hours, (hours) => `${+hours.toFixed(2)} h`),
        budget("Spent today", spent.today, policy.daily_spend, money),
      ),
      card(
        "By month and project",
        "months and days are UTC",
        table(
          ["Month", "Account", "Project", "Time", "Cost"],
          usage.map((use) =>
            row("", use.period, use.account, clipped(use.project), duration(use.seconds), money(use.cost)),
          ),
          "Nothing has been metered yet.",
        ),
      ),
      card(
        "Classes",
        "",
        table(
          ["Class", "Cores", "Memory", "Disk", "An hour", "Available"],
          limits.classes.map((each) =>
            row(
              "",
              each.name,
              String(each.cores),
              size(each.memory),
              size(each.disk),
              each.price === undefined ? "no price" : money(each.price),
              each.why_not ? h("span", "muted", `no: ${each.why_not}`) : "yes",
            ),
          ),
          "There is no class.",
        ),
      ),
    );
  });
  return h("div", "stack", h("div", "row", h("h1", {}, "Usage"), plan), content);
}
