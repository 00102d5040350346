/** @param {number} seconds */
export function duration(seconds) {
  const whole = Math.max(Math.round(seconds), 0);
  if (whole < 60) return seconds > 0 && seconds < 9.95 ? `${seconds.toFixed(1)}s` : `${whole}s`;
  if (whole < 3600) return `${Math.floor(whole / 60)}m ${whole % 60}s`;
  if (whole < 86400) return `${Math.floor(whole / 3600)}h ${Math.floor(whole / 60) % 60}m`;
  return `${Math.floor(whole / 86400)}d ${Math.floor(whole / 3600) % 24}h`;
}

/** In seconds. A time that is left out is now. @param {string} [from] @param {string} [to] */
export const between = (from, to) =>
  ((to ? Date.parse(to) : Date.now()) - (from ? Date.parse(from) : Date.now())) / 1e3;

/** @param {number} bytes */
export function size(bytes) {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 4);
  const amount = bytes / 1024 ** power;
  return `${Number(amount.toFixed(amount < 10 ? 1 : 0))} ${["B", "KB", "MB", "GB", "TB"][power]}`;
}

/** @param {string} name Such as "time_limit". */
export const words = (name) => name.replaceAll("_", " ").replace(/^vm /, "VM ");

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** @param {CommandRecord} command */
export function outcome({ state, result }) {
  if (!result) return { text: state, tone: state === "running" ? "busy" : "idle" };
  const text = result.reason === "exited" ? `exit ${result.exit_code}` : words(result.reason);
  return { text, tone: text === "exit 0" ? "good" : "bad" };
}
