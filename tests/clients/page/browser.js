import assert from "node:assert/strict";
import { after, afterEach } from "node:test";
import { chromium } from "playwright-core";
import { sandglass, settings } from "../support.js";

// Chromium maps localhost and the names beneath it to loopback by itself. It is told that no other name exists.
const args = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--no-proxy-server",
  "--host-resolver-rules=MAP *.localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];
const browser = await chromium.launch({ executablePath: settings.chromium, args });
after(() => browser.close());

export const context = await browser.newContext({ viewport: { width: 1280, height: 800 } });
context.setDefaultTimeout(60_000);
export const page = await context.newPage();
export const link = await sandglass("ui");
export const { origin } = new URL(link);

const problems = [];
page.on("pageerror", (error) => problems.push(error.message));
page.on("console", (message) => /Content Security|Trusted/.test(message.text()) && problems.push(message.text()));
page.on("request", (request) => new URL(request.url()).origin !== origin && problems.push(request.url()));
afterEach(() => assert.deepEqual(problems.splice(0), []));

export const region = (name) => page.getByRole("region", { name, exact: true });
export const press = (name, within = page) => within.getByRole("button", { name, exact: true }).press("Enter");
export const sees = (text, within = page) => within.getByText(text).first().waitFor();

export async function screenshot(name) {
  for (const colorScheme of settings.screenshots ? ["dark", "light"] : []) {
    await page.emulateMedia({ colorScheme });
    await page.screenshot({ path: `${settings.screenshots}/${name}-${colorScheme}.png` });
  }
}
