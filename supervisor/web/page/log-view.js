// Shows a log of any length by drawing only the lines in sight.
import { css, plain, readStyled } from "./ansi.js";
import { h, show } from "./dom.js";
import { counted } from "./format.js";
import { LogLines } from "./log-lines.js";
import { button } from "./parts.js";

const lineHeight = 20;
const tallest = 15e6; // Browsers cap an element's height, so a longer log scrolls by more than a pixel a pixel.
const spareLines = 30;
const searchedAtOnce = 40_000;

export class LogView {
  log = new LogLines();
  #filler = h("div");
  #rows = h("div", "lines");
  #scroller = h("div", { class: "log", tabindex: "0", role: "group", "aria-label": "Lines" }, this.#filler, this.#rows);
  #status = h("span", "muted");
  #search = h("input", { type: "search", placeholder: "Search", "aria-label": "Search" });
  /** @type {RegExp | null} */
  #pattern = null;
  /** @type {number[]} */
  #matches = [];
  /** @type {Map<string, Element>} */
  #drawn = new Map();
  #searched = 0;
  #chosen = -1;
  #wanted = -1; // A line to go to once it has come.
  #following = true;
  #lastTop = 0;
  #frame = 0;

  /** @param {string} title @param {string} [address] Where links to its lines lead. */
  constructor(title, address) {
    this.address = address;
    this.element = h(
      "section",
      { class: "card", "aria-label": title },
      h(
        "header",
        "row",
        h("h2", {}, title),
        this.#status,
        h("span", "push"),
        this.#search,
        button("Previous", () => this.#step(-1), "quiet"),
        button("Next", () => this.#step(1), "quiet"),
        button("End", () => this.#follow(), "quiet"),
      ),
      this.#scroller,
    );
    this.#scroller.addEventListener("scroll", () => this.#onScroll());
    this.#search.addEventListener("input", () => this.#beginSearch());
    this.#search.addEventListener("keydown", (event) => event.key === "Enter" && this.#step(event.shiftKey ? -1 : 1));
    new ResizeObserver(() => this.refresh()).observe(this.#scroller);
  }

  refresh() {
    if (this.#frame) return;
    this.#frame = requestAnimationFrame(() => {
      this.#frame = 0;
      this.#searchOn();
      this.#draw();
    });
  }

  /** @param {number} index */
  goTo(index) {
    this.#following = false;
    this.#chosen = this.#wanted = index;
    this.refresh();
  }

  #follow() {
    this.#following = true;
    this.refresh();
  }

  #onScroll() {
    const { scrollTop, scrollHeight, clientHeight } = this.#scroller;
    if (scrollTop !== this.#lastTop) this.#following = scrollTop + clientHeight > scrollHeight - lineHeight;
    this.refresh();
  }

  #beginSearch() {
    const text = this.#search.value;
    this.#pattern = text ? new RegExp(`(${text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")})`, "i") : null;
    this.#matches = [];
    this.#searched = 0;
    this.#chosen = -1;
    this.refresh();
  }

  // The last line may have grown since it was searched.
  #searchOn() {
    if (!this.#pattern) return;
    const { lines } = this.log;
    const end = Math.min(lines.length, this.#searched + searchedAtOnce);
    for (let index = Math.max(this.#searched - 1, 0); index < end; ++index) {
      if (this.#matches.at(-1) !== index && this.#pattern.test(plain(lines[index].text))) this.#matches.push(index);
    }
    this.#searched = end;
    if (this.#chosen < 0) this.#step(1);
    if (end < lines.length) this.refresh();
  }

  /** @param {1 | -1} direction */
  #step(direction) {
    const all = this.#matches;
    const next =
      direction > 0
        ? (all.find((index) => index > this.#chosen) ?? all[0])
        : (all.findLast((index) => index < this.#chosen) ?? all.at(-1));
    if (next !== undefined) this.goTo(next);
  }

  #draw() {
    const scroller = this.#scroller;
    const count = this.log.lines.length;
    const sight = scroller.clientHeight;
    const height = Math.min(count * lineHeight, tallest);
    const scale = height > sight ? (count * lineHeight - sight) / (height - sight) : 1;
    this.#filler.style.height = `${height}px`;
    if (this.#following) scroller.scrollTop = height;
    if (this.#wanted >= 0) scroller.scrollTop = (this.#wanted * lineHeight - sight / 3) / scale;
    if (this.#wanted < count) this.#wanted = -1;
    this.#lastTop = scroller.scrollTop;
    const top = this.#lastTop * scale;
    const spare = scale > 1 ? 0 : spareLines;
    const first = Math.max(Math.floor(top / lineHeight) - spare, 0);
    const length = Math.max(Math.min(Math.ceil((top + sight) / lineHeight) + spare, count) - first, 0);
    this.#rows.style.top = `${this.#lastTop + first * lineHeight - top}px`;
    this.#showRows(Array.from({ length }, (_, offset) => first + offset));
    const place = this.#matches.indexOf(this.#chosen) + 1;
    const found = `${place ? `${place} of ` : ""}${counted(this.#matches.length, "matching line")}`;
    show(this.#status, this.#pattern ? found : counted(count, "line"));
  }

  /** A row is made again only if it has changed. @param {number[]} indexes */
  #showRows(indexes) {
    const looks = indexes.map(
      (index) => `${index} ${index === this.#chosen} ${this.#pattern} ${this.log.lines[index].text}`,
    );
    const rows = indexes.map((index, at) => this.#drawn.get(looks[at]) ?? this.#row(index));
    show(this.#rows, ...rows, this.log.lines.length === 0 && h("p", "empty", "Nothing has been written."));
    this.#drawn = new Map(looks.map((look, at) => [look, this.#rows.children[at]]));
  }

  /** @param {number} index */
  #row(index) {
    const { text, style, kind } = this.log.lines[index];
    const href = this.address ? `${this.address}?line=${index + 1}` : false;
    /** @param {MouseEvent} event */
    const click = (event) => {
      if (!href || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      history.replaceState(null, "", href);
      this.#chosen = index;
      this.#following = false;
      this.refresh();
    };
    const isChosen = index === this.#chosen;
    const row = h(
      "div",
      { class: `line ${kind}${isChosen ? " chosen" : ""}`, "data-key": String(index) },
      h("a", { href, click, tabindex: isChosen ? "0" : "-1" }, String(index + 1)),
    );
    readStyled(text, style, (run, runStyle) => {
      const parts = this.#pattern ? run.split(this.#pattern) : [run];
      row.append(
        h("span", { style: css(runStyle) }, ...parts.map((part, at) => (at % 2 ? h("mark", {}, part) : part))),
      );
    });
    return row;
  }
}
