import assert from "node:assert/strict";
import { test } from "node:test";
import { e2b, output } from "./sdk.js";

const sandbox = await e2b.Sandbox.create({ allowInternetAccess: false });
const { git, files } = sandbox;
const [origin, work, copy] = ["origin", "work", "copy"].map((name) => `/home/user/${name}`);

test("changes are committed, pushed, cloned and pulled", async () => {
  await git.configureUser("Tester", "tester@example.invalid");
  await git.init(origin, { bare: true, initialBranch: "main" });
  await git.init(work, { initialBranch: "main" });
  await git.remoteAdd(work, "origin", origin);
  assert.equal(await git.remoteGet(work, "origin"), origin);
  for (const text of ["one", "two"]) {
    await files.write(`${work}/file`, text);
    await git.add(work);
    await git.commit(work, text);
    await git.push(work, { remote: "origin", branch: "main" });
    await (text === "one" ? git.clone(origin, { path: copy }) : git.pull(copy));
    assert.equal(await files.read(`${copy}/file`), text);
  }
});

test("branches are made and deleted, and changes undone", async () => {
  await git.createBranch(work, "topic");
  assert.deepEqual(await git.branches(work), { branches: ["main", "topic"], currentBranch: "topic" });
  await git.checkoutBranch(work, "main");
  await git.deleteBranch(work, "topic");
  await files.write(`${work}/file`, "changed");
  assert.equal((await git.status(work)).isClean, false);
  await git.restore(work, { paths: ["file"] });
  await git.reset(work, { mode: "hard", target: "HEAD~1" });
  assert.equal(await files.read(`${work}/file`), "one");
});

test("settings and credentials are stored", async () => {
  await git.setConfig("pull.rebase", "true");
  assert.equal(await git.getConfig("pull.rebase"), "true");
  await git.dangerouslyAuthenticate({ username: "u", password: "p", host: "git.invalid" });
  assert.equal(await output(sandbox, "cut -d@ -f2 .git-credentials"), "git.invalid\n");
});
