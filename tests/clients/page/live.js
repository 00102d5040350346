import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { eventually, sandglass } from "../support.js";
import { context, link, origin, page, press, region, screenshot, sees } from "./browser.js";

const markup = "<img src=x onerror=document.title=1>";
fs.mkdirSync("project");
fs.copyFileSync(new URL("../preview_server.py", import.meta.url), "project/server.py");
const steps = [
  { name: "greet", run: String.raw`printf '\033[32mgreen\033[0m\n10%%\r100%%\n\033]0;title\a'; echo "$MARKUP"` },
  { name: "serve", run: "python3 server.py & getent hosts denied.invalid || until [ -e go ]; do sleep .2; done" },
  { name: "flood", run: 'mkdir out; echo "<script>document.title=1</script>" >"out/$MARKUP.html"; seq 500000; exit 3' },
];
const spec = { image: "test", source: ".", network: "none", env: { MARKUP: markup }, steps, bundle: ["out"] };
fs.writeFileSync("project/run.yaml", JSON.stringify(spec));
const id = await sandglass("run", "project/run.yaml", "--detach");
const queued = await sandglass("run", "--detach", "--project", "later", "--", "true");
const log = region("Log");
const rowOf = (sandbox) => page.getByRole("row").filter({ hasText: sandbox });

test("the page needs a sign-in, which the link gives", async () => {
  await page.goto(origin);
  await sees("sandglass ui");
  await screenshot("sign-in");
  await page.goto(link);
  await rowOf(id).waitFor();
  assert.equal(page.url(), `${origin}/#/`);
});

test("the list shows the queue, is filtered, extends and releases", async () => {
  await sees("number 1 in the queue", rowOf(queued));
  await sees("python3 server.py", rowOf(id));
  await screenshot("sandboxes");
  await page.keyboard.press("/");
  await page.keyboard.type("later");
  await rowOf(id).waitFor({ state: "detached" });
  await press("Release");
  await screenshot("dialog");
  await press("Release", page.getByRole("dialog"));
  await sees("cancelled", rowOf(queued));
  await page.getByLabel("Filter").fill("");
  await press("Extend");
  await page.keyboard.press("Enter");
  await sees(/2h (2\d|30)m/, rowOf(id));
});

test("a live run shows its colours, steps, use and denials, and markup as text", async () => {
  await page.getByRole("link", { name: id }).press("Enter");
  await sees("listening", log);
  assert.equal(await log.getByText("green", { exact: true }).getAttribute("style"), "color: var(--ansi-2)");
  assert.deepEqual((await log.locator(".line").allTextContents()).slice(1, 4), ["2green", "3100%", `4${markup}`]);
  await sees("running", region("Steps"));
  await sees("peak", region("Use"));
  await sees("denied.invalid", region("Denied connections"));
});

test("a preview uses a WebSocket, and cannot act on the API", async () => {
  await press("Preview");
  await page.getByLabel("On which port").fill("8000");
  await page.keyboard.press("Enter");
  const [preview] = await Promise.all([
    context.waitForEvent("page"),
    page.getByRole("dialog").getByRole("link").click(),
  ]);
  await sees("HELLO", preview);
  assert.deepEqual(
    await preview.evaluate(() => [location.search, /sandglass/.test(document.cookie), localStorage.length]),
    ["", false, 0],
  );
  await preview.evaluate(
    (url) =>
      fetch(url, { method: "POST", mode: "no-cors", credentials: "include", body: '{"by": "9h"}' }).catch(() => {}),
    `${origin}/v1/sandboxes/${id}/extend`,
  );
  assert.equal(JSON.parse(await sandglass("show", id, "--json")).time_limit, 150 * 60);
  await preview.close();
  await press("Close");
});

test("what is typed in the terminal runs in the guest", async () => {
  await press("Terminal");
  await sees("agent@", region("Terminal"));
  await page.keyboard.type("echo $((6 * 7))é\n");
  await sees("42é", region("Terminal"));
  await screenshot("terminal");
  await page.keyboard.type("touch go\n");
  await sees("The fault is the workload's");
  await page.keyboard.press("Control+]");
  await page.keyboard.press("Enter");
  await region("Terminal").waitFor({ state: "detached" });
});

test("half a million lines are followed, searched and linked to, with few in the document", async () => {
  await sees("flood: exit 3", log);
  assert((await log.locator(".line").count()) < 200);
  await log.getByLabel("Search").fill("123456");
  await sees("1 of 1 matching line", log);
  await log.locator(".chosen").getByRole("link").click();
  await page.reload();
  await eventually(async () => (await log.locator(".chosen span").allTextContents())[0] === "123456");
  await press("greet");
  await sees("green", log);
  await sees("out/", region("Bundle"));
  await screenshot("run");
});

test("a bundle's file is named, shown and saved without being run", async () => {
  await press(`out/${markup}.html`);
  await sees("<script>document.title=1</script>", page.getByRole("dialog"));
  await screenshot("file");
  const [download] = await Promise.all([page.waitForEvent("download"), press("Save")]);
  assert.equal(fs.readFileSync(await download.path(), "utf8"), "<script>document.title=1</script>\n");
  assert.equal(await page.locator("main img").count(), 0);
  assert.equal(await page.title(), `${id} · Sandglass`);
});

test("usage is set against the budgets, and images have an age", async () => {
  await page.getByRole("link", { name: "Usage" }).click();
  await sees("of 50 h", region("Hours this month"));
  await sees("default", region("By month and project"));
  await screenshot("usage");
  await page.getByRole("link", { name: "Images" }).click();
  await sees(/^\d+[.dhms]/, rowOf("test").first());
  await screenshot("images");
});

test("a key signs in too, after signing out", async () => {
  await press("Sign out");
  await page.getByLabel("API key").fill("sg_wrong");
  await press("Sign in");
  await sees("this key is unknown");
  await page.getByLabel("API key").fill(await sandglass("key", "create", "local"));
  await press("Sign in");
  await page.getByRole("heading", { name: "Images" }).waitFor();
});
