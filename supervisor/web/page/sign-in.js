import { send, session } from "./api.js";
import { h } from "./dom.js";
import { report } from "./parts.js";

/** @param {string} ticket */
export async function redeem(ticket) {
  session.set((await (await send("POST", "/page/sign-in", { body: ticket })).json()).session);
}

export async function signOut() {
  const body = session.get() ?? "";
  session.set(null);
  await send("POST", "/page/sign-out", { body });
}

// The key buys a session, and is not kept.
export function signInView() {
  const key = h("input", { type: "password", required: "", autocomplete: "off" });
  /** @param {Event} event */
  const submit = (event) => {
    event.preventDefault();
    send("POST", "/v1/sign-in-links", { key: key.value.trim() })
      .then(async (response) => redeem((await response.json()).ticket))
      .then(() => dispatchEvent(new Event("hashchange")), report);
  };
  return h(
    "form",
    { class: "card stack sign-in", submit },
    h("h1", {}, "Sign in"),
    h("p", "muted", "Run ", h("code", {}, "sandglass ui"), " and open the link that it prints, or give a key."),
    h("label", "stack", "API key", key),
    h("button", "primary", "Sign in"),
  );
}
