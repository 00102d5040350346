import { session } from "./api.js";
import { imagesView } from "./images.js";
import { report } from "./parts.js";
import { runView } from "./run.js";
import { sandboxesView } from "./sandboxes.js";
import { redeem, signInView, signOut } from "./sign-in.js";
import { usageView } from "./usage.js";

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
let leaving = new AbortController();

/** @param {string} section @param {string | undefined} id @param {URLSearchParams} query @param {AbortSignal} signal */
function viewOf(section, id, query, signal) {
  if (!session.get()) return signInView();
  if (section === "usage") return usageView(signal);
  if (section === "images") return imagesView(signal);
  return section === "sandboxes" && id ? runView(id, Number(query.get("line")), signal) : sandboxesView(signal);
}

async function route() {
  const [path, query] = location.hash.split("?");
  const [, section = "", id] = path.split("/");
  leaving.abort();
  leaving = new AbortController();
  report(null);
  if (section === "sign-in") {
    history.replaceState(null, "", "#/");
    await redeem(id).catch(report);
  }
  document.body.classList.toggle("signed-out", !session.get());
  const current = ["usage", "images"].includes(section) ? `#/${section}` : "#/";
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.getAttribute("href") === current ? "page" : null;
  }
  main.replaceChildren(viewOf(section, id, new URLSearchParams(query), leaving.signal));
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
  document.title = `${main.querySelector("h1")?.textContent} · Sandglass`;
}

addEventListener("hashchange", route);
addEventListener("keydown", (event) => {
  if (event.key !== "/" || (event.target instanceof Element && event.target.matches("input, textarea"))) return;
  event.preventDefault();
  /** @type {HTMLElement | null} */ (main.querySelector("input[type=search]"))?.focus();
});
document.getElementById("sign-out")?.addEventListener("click", () => signOut().catch(report).then(route));
route();
