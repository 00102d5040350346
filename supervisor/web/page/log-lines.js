// A log as numbered lines. A line keeps its number as the log grows, so links to it last.
import { readStyled } from "./ansi.js";
import { outcome } from "./format.js";

const longestLine = 4000;
const mostLines = 3e6;
const mostCharacters = 2e8;

/** @typedef {{text: string, style: import("./ansi.js").Style, kind: string}} Line `style` is that at its start. */

/** @param {Line} line @param {string} [text] */
const styleAfter = (line, text = line.text) => (text.includes("\x1b") ? readStyled(text, line.style) : line.style);

export class LogLines {
  /** @type {Line[]} */
  lines = [];
  /** The index of each command's heading. @type {Map<string, number>} */
  starts = new Map();
  /** Each stream's unfinished line, or the next one's style. @type {Map<string, {line?: Line, style: Line["style"]}>} */
  #streams = new Map();
  #characters = 0;

  get full() {
    return this.lines.length > mostLines || this.#characters > mostCharacters;
  }

  /** @param {Omit<LogEvent, "offset">} event */
  add({ stream, step = "", text = "", command }) {
    if (stream === "start" && command) {
      this.starts.set(step, this.lines.length);
      this.#addOwn("start", `${step} · ${command.user} $ ${command.command}`);
    } else if (stream === "end" && command) {
      const { text: ending, tone } = outcome(command);
      const cause = command.result?.error?.message;
      this.#addOwn(tone === "good" ? "end" : "failed", `${step}: ${ending}${cause ? `, ${cause}` : ""}`);
    } else if (stream === "note") {
      this.#addOwn("note", text);
    } else {
      this.#addOutput(`${stream} ${step}`, text);
    }
  }

  /** @param {string} kind @param {string} text */
  #addOwn(kind, text) {
    this.lines.push({ text: text.replaceAll("\n", " ↵ "), style: {}, kind });
  }

  /** @param {string} name @param {string} text */
  #addOutput(name, text) {
    const stream = this.#streams.get(name) ?? { style: {} };
    this.#streams.set(name, stream);
    this.#characters += text.length;
    for (let start = 0, feed = -1; start < text.length;) {
      if (!stream.line) this.lines.push((stream.line = { text: "", style: stream.style, kind: "" }));
      const line = stream.line;
      if (feed < start) feed = (text.indexOf("\n", start) + 1 || text.length + 1) - 1;
      const end = Math.min(feed, start + longestLine - line.text.length);
      line.text += text.slice(start, end);
      this.#dropOverwritten(line);
      const hasFeed = text[end] === "\n";
      start = end + Number(hasFeed);
      if (!hasFeed && line.text.length < longestLine) continue;
      stream.style = styleAfter(line);
      stream.line = undefined;
    }
  }

  /** A progress bar shows only its last state. @param {Line} line */
  #dropOverwritten(line) {
    let end = line.text.length;
    while (line.text[end - 1] === "\r") --end;
    const start = end > 0 ? line.text.lastIndexOf("\r", end - 1) + 1 : 0;
    if (start === 0) return;
    line.style = styleAfter(line, line.text.slice(0, start));
    line.text = line.text.slice(start);
  }
}
