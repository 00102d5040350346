import { test } from "node:test";
import { settings } from "../support.js";
import { link, page, region, screenshot, sees } from "./browser.js";

test("a failed boot shows the console of each attempt", async () => {
  await page.goto(link);
  await page.getByRole("link", { name: settings.failedBoot }).click();
  await sees("The fault is the platform's");
  await region("Console").getByLabel("Search").fill("cannot mount");
  await sees("of 2 matching lines", region("Console"));
  await screenshot("failed-boot");
});
