// The pieces that views are made of.
import { h } from "./dom.js";

/** @param {string} title @param {Child} aside @param {...Child} content */
export const card = (title, aside, ...content) =>
  h(
    "section",
    { class: "card", "aria-label": title, "data-key": title },
    h("header", "row", h("h2", {}, title), h("span", "muted push", aside)),
    ...content,
  );

/** @param {string[]} headings @param {HTMLElement[]} rows @param {string} ifEmpty */
export const table = (headings, rows, ifEmpty) =>
  rows.length === 0
    ? h("p", "empty", ifEmpty)
    : h(
        "div",
        "scroll",
        h(
          "table",
          {},
          h("thead", {}, h("tr", {}, ...headings.map((text) => h("th", { scope: "col" }, text)))),
          h("tbody", {}, ...rows),
        ),
      );

/** @param {string} key @param {...Child} cells */
export const row = (key, ...cells) => h("tr", { "data-key": key }, ...cells.map((cell) => h("td", {}, cell)));

/** @param {string} text @param {string} [style] */
export const clipped = (text, style = "") => h("div", { class: `clip ${style}`, title: text }, text);

/** A bar that covers a part of its width. @param {string} tone @param {number} size @param {number} [start] */
export function track(tone, size, start = 0) {
  const style = `margin-left: ${Math.min(start, 0.99) * 100}%; width: ${Math.min(size, 1) * 100}%`;
  return h("div", `track ${tone}`, h("div", { style }));
}

/** Shows what went wrong in the last thing that the page did, or clears it. @param {unknown} error */
export function report(error) {
  const place = /** @type {HTMLElement} */ (document.getElementById("problem"));
  const text = error instanceof Error ? error.message : "";
  if (place.textContent !== text) place.textContent = text;
}

/** @param {string} label @param {() => unknown} work @param {string} [style] */
export function button(label, work, style = "") {
  const click = () =>
    Promise.resolve()
      .then(work)
      .catch((error) => ask("That did not work", h("p", {}, error.message)));
  return h("button", { type: "button", class: style, "data-key": label, click }, label);
}

/**
 * Resolves to whether `action` was chosen. Without one, the dialog only tells.
 * @param {string} title @param {Child} content @param {string} [action]
 * @returns {Promise<boolean>}
 */
export function ask(title, content, action) {
  const dialog = h("dialog", { "aria-label": title });
  const dismiss = button(action ? "Cancel" : "Close", () => dialog.close(), "push");
  dialog.append(
    h(
      "form",
      { method: "dialog", class: "stack" },
      h("h2", {}, title),
      content,
      h("div", "row", dismiss, action && h("button", { class: "primary", value: "yes" }, action)),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    }),
  );
}

/** @param {string} title @param {string} label @param {string} value @param {string} action */
export async function askFor(title, label, value, action) {
  const input = h("input", { value, required: "" });
  return (await ask(title, h("label", "stack", label, input), action)) ? input.value : null;
}
