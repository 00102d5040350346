import { setTimeout as sleep } from "node:timers/promises";
import { Sandbox } from "e2b";

// A person would not type the next line before the supervisor listens.
while (!(await fetch(process.env.E2B_API_URL).catch(() => null))) await sleep(50);
const sandbox = await Sandbox.create();
await sandbox.commands.run("true");
await sandbox.kill();
