import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { sandglass } from "../support.js";
import { link, origin, page, press, region, screenshot, sees } from "./browser.js";

await page.goto(link);
await sees("There is no sandbox yet");

test("a lost run shows its advice, and is acknowledged", async () => {
  const steps = ["echo started; sleep 600"];
  const spec = {
    image: "test",
    network: "none",
    env: { DB: "db.invalid:5432" },
    setup: ["echo pip install torch"],
    steps,
  };
  fs.writeFileSync("run.yaml", JSON.stringify(spec));
  const id = await sandglass("run", "run.yaml", "--detach", "--secret", "S");
  const record = async () => JSON.parse(await sandglass("show", id, "--json"));
  await page.goto(`${origin}/#/sandboxes/${id}`);
  await sees(/^started$/, region("Log"));
  process.kill((await record()).qemu_pid, "SIGKILL");
  await sees("Its project is on hold");
  await sees("Try the class");
  await screenshot("lost");
  await press("Acknowledge");
  await press("Acknowledge", page.getByRole("dialog"));
  await sees("by operator");
  assert.equal((await record()).loss.acknowledged_by, "operator");
});
