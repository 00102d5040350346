// A bundle's files are shown as text or saved as plain bytes. The browser is never asked to open one.
import { pieces, sandboxPath, send } from "./api.js";
import { h } from "./dom.js";
import { counted, size, words } from "./format.js";
import { ask, button, card, clipped } from "./parts.js";

const mostListed = 300;
const mostShown = 256 * 1024;

/** @param {string} path @param {string} name */
async function save(path, name) {
  const bytes = await (await send("GET", path)).blob();
  const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  h("a", { href, download: name.slice(name.lastIndexOf("/") + 1) }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** @param {string} path @param {string} name */
async function view(path, name) {
  const decoder = new TextDecoder();
  let text = "";
  for await (const piece of pieces(await send("GET", path))) {
    text += decoder.decode(piece, { stream: true });
    if (text.length > mostShown) break;
  }
  if (text.length > mostShown) text = `${text.slice(0, mostShown)}\n[save the file for the rest]`;
  const content = h("pre", { tabindex: "0" }, text.includes("\0") ? "This file is not text." : text);
  if (await ask(name, content, "Save")) await save(path, name);
}

/** @param {string} id @param {Manifest["files"][0]} file */
function itemOf(id, { path: name, size: bytes, sha256, link_target: target }) {
  const open = () => view(sandboxPath(id, `/bundle/files/${sha256}`), name);
  return h(
    "li",
    { "data-key": `${sha256} ${name}` },
    h(
      "div",
      { class: "row", title: name },
      sha256 ? button(name, open, "quiet name clip mono") : clipped(`${name} → ${target}`, "mono"),
      h("span", "muted push", sha256 ? size(bytes) : "link"),
    ),
  );
}

/** @param {Sandbox} sandbox @param {Manifest | undefined} manifest */
export function bundleCard({ id, bundle }, manifest) {
  if (!bundle) return null;
  const { files = [], omitted = [] } = manifest ?? {};
  const unlisted = Math.max(files.length - mostListed, 0) + Math.max(omitted.length - mostListed, 0);
  return card(
    "Bundle",
    manifest && button("Save all", () => save(sandboxPath(id, "/bundle"), `${id}.tar`), "quiet"),
    h(
      "ul",
      "items",
      h(
        "li",
        {},
        h("small", {}, `${counted(bundle.files, "file")}, ${size(bundle.size)}`, bundle.error && `; ${bundle.error}`),
      ),
      ...files.slice(0, mostListed).map((file) => itemOf(id, file)),
      ...omitted
        .slice(0, mostListed)
        .map(({ path, reason }) => h("li", {}, clipped(path, "mono"), h("small", {}, `left out: ${words(reason)}`))),
      unlisted > 0 && h("li", {}, h("small", {}, `and ${unlisted} more, which the saved bundle lists`)),
    ),
  );
}
