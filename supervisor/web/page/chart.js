import { h } from "./dom.js";
import { between, duration } from "./format.js";

/** @param {string} tag @param {Record<string, string>} attributes @param {...Element} children */
function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/**
 * @param {Sample[]} samples At least one.
 * @param {{title: string, tone: string, top: number,
 *   value: (sample: Sample) => number, text: (value: number) => string}} scale
 */
export function chart(samples, { title, tone, value, top, text }) {
  const values = samples.map(value);
  const times = samples.map(({ time }) => between(samples[0].time, time));
  const span = times.at(-1) ?? 0;
  const heights = values.map((each) => (99 - 98 * Math.min(each / (top || 1), 1)).toFixed(1));
  const line =
    span > 0
      ? heights.map((y, at) => `${((100 * times[at]) / span).toFixed(2)},${y}`).join(" ")
      : `0,${heights[0]} 100,${heights[0]}`;
  const peak = `peak ${text(values.reduce((one, other) => Math.max(one, other)))} of ${text(top)}`;
  return h(
    "div",
    `chart pad ${tone}`,
    h("div", "row", title, h("span", "push", text(values.at(-1) ?? 0))),
    svg(
      "svg",
      { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": `${title}, ${peak}` },
      svg("polygon", { points: `0,100 ${line} 100,100` }),
      svg("polyline", { points: line }),
    ),
    h("small", "row", peak, h("span", "push", `over ${duration(span)}`)),
  );
}
