// Colours and styles in a log. Every other control is dropped.

/** @typedef {Partial<Record<"color" | "background", string> & Record<Switch, boolean>>} Style */
/** @typedef {"bold" | "dim" | "italic" | "underline"} Switch */

/* eslint-disable no-control-regex */
const controls =
  /\x1b\[([0-?]*)[ -/]*([@-~]|$)|\x1b[\]PX^_][^\x07\x1b]*(?:\x07|\x1b\\)?|\x1b[ -/]*[0-~]?|[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** @type {Record<number, Style>} */
const switches = {
  1: { bold: true },
  2: { dim: true },
  3: { italic: true },
  4: { underline: true },
  22: { bold: false, dim: false },
  23: { italic: false },
  24: { underline: false },
  39: { color: undefined },
  49: { background: undefined },
};

/** @param {number} index Of the 256 colours. */
function paletteColour(index) {
  if (index < 16) return `var(--ansi-${index % 8})`;
  const cube = [36, 6, 1]
    .map((weight) => Math.floor((index - 16) / weight) % 6)
    .map((level) => level && 55 + 40 * level);
  return `rgb(${index < 232 ? cube : Array(3).fill(8 + 10 * (index - 232))})`;
}

/** @param {Style} before @param {string} parameters */
function restyled(before, parameters) {
  let style = { ...before };
  const codes = parameters.replace("::", ":").split(/[;:]/).map(Number);
  while (codes.length > 0) {
    const code = codes.shift() ?? 0;
    const layer = Math.floor(code / 10) % 6 === 3 ? "color" : "background";
    if (code === 0) style = {};
    else if (code in switches) Object.assign(style, switches[code]);
    else if (code === 38 || code === 48)
      style[layer] = codes.shift() === 5 ? paletteColour(codes.shift() ?? 0) : `rgb(${codes.splice(0, 3)})`;
    else if ([3, 4, 9, 10].includes(Math.floor(code / 10))) style[layer] = paletteColour(code % 10);
  }
  return style;
}

/** Gives each run of text with its style, and returns the style at the end. @param {string} text @param {Style} style
 * @param {(text: string, style: Style) => void} [visit] */
export function readStyled(text, style, visit) {
  let start = 0;
  for (const match of text.matchAll(controls)) {
    if (match.index > start) visit?.(text.slice(start, match.index), style);
    if (match[2] === "m") style = restyled(style, match[1]);
    start = match.index + match[0].length;
  }
  if (start < text.length) visit?.(text.slice(start), style);
  return style;
}

/** @param {string} text */
export const plain = (text) => text.replace(controls, "");

/** A background is only a tint, so that text can be read on it in either theme. @param {Style} style */
export const css = ({ color, background, bold, dim, italic, underline }) =>
  [
    color && `color: ${color}`,
    background && `background: color-mix(in srgb, ${background} 25%, transparent)`,
    bold && "font-weight: 600",
    dim && "opacity: .7",
    italic && "font-style: italic",
    underline && "text-decoration: underline",
  ]
    .filter(Boolean)
    .join(";");
