import { get, poll } from "./api.js";
import { h, show } from "./dom.js";
import { between, duration, size } from "./format.js";
import { row, table } from "./parts.js";

const week = 7 * 86400;

/** @param {StoredImage} image */
function rowOf({ name, standing, version, digest, architecture, built_at: built, root_size: bytes }) {
  const age = between(built);
  return row(
    digest,
    name,
    standing,
    version,
    h("span", `badge ${standing !== "current" ? "idle" : age > week ? "warn" : "good"}`, duration(age)),
    new Date(built).toLocaleString(),
    architecture,
    size(bytes),
    h("code", { title: digest }, digest.slice(0, 19)),
  );
}

/** @param {AbortSignal} signal */
export function imagesView(signal) {
  const list = h("div", "card");
  poll(signal, async () => {
    /** @type {StoredImage[]} */
    const images = await get("/v1/images", signal);
    show(
      list,
      table(
        ["Image", "Standing", "Week", "Age", "Built", "Architecture", "Size", "Digest"],
        images.map(rowOf),
        "There is no image yet. Build one with: sandglass image build base",
      ),
    );
  });
  return h("div", "stack", h("div", "row", h("h1", {}, "Images"), h("span", "muted", "newest first")), list);
}
