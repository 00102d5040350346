import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually, sandglass, settings, visit } from "../support.js";
import { e2b, isCurrent, output, request } from "./sdk.js";

const { Sandbox, ALL_TRAFFIC } = e2b;
const odd = "a b&c=d%20+é/?";
const first = await Sandbox.create({ metadata: { [odd]: odd, n: "1" }, envs: { GREETING: "hello" } });
const second = await Sandbox.create("base", {
  metadata: { n: "2" },
  timeoutMs: 200_000,
  allowInternetAccess: false,
  network: { allowPublicTraffic: false },
});
const ids = async (options) => (await Sandbox.list(options).nextItems()).map((each) => each.sandboxId);
const secondsLeft = async (sandbox) => ((await sandbox.getInfo()).endAt - Date.now()) / 1000;

test("a sandbox is described as it was asked for", async () => {
  const info = await Sandbox.getInfo(first.sandboxId);
  assert.deepEqual(info.metadata, { [odd]: odd, n: "1" });
  assert.deepEqual([info.templateId, info.state, info.cpuCount, info.memoryMB], ["base", "running", 2, 4096]);
  assert.equal(info.endAt - info.startedAt, 300_000);
  assert.equal((await Sandbox.getFullInfo(second.sandboxId)).allowInternetAccess, false);
  assert.equal(await first.isRunning(), true);
  assert.equal(await output(first, "echo $GREETING $USER $PWD; sudo whoami"), "hello user /home/user\nroot\n");
});

test("the list is filtered and paged", async () => {
  assert.deepEqual(await ids({ query: { metadata: { [odd]: odd } } }), [first.sandboxId]);
  assert.deepEqual(await ids({ query: { metadata: { [odd]: odd, n: "2" } } }), []);
  assert.deepEqual(await ids({ query: { state: ["paused"] } }), []);
  const pages = Sandbox.list({ limit: 1 });
  assert.equal((await pages.nextItems())[0].sandboxId, second.sandboxId);
  assert.equal((await pages.nextItems())[0].sandboxId, first.sandboxId);
  assert.equal(pages.hasNext, false);
  if (!isCurrent) return;
  assert.deepEqual(await ids({ order: "asc", query: { template: "base" } }), [first.sandboxId, second.sandboxId]);
  assert.deepEqual(await ids({ query: { startedAfter: (await second.getInfo()).startedAt } }), [second.sandboxId]);
});

test("setTimeout counts from now, and connect only extends", async () => {
  await first.setTimeout(1000_000);
  assert((await secondsLeft(first)) > 900);
  await Sandbox.setTimeout(first.sandboxId, 500_000);
  assert((await secondsLeft(first)) <= 501);
  const again = await Sandbox.connect(first.sandboxId, { timeoutMs: 10_000 });
  assert((await secondsLeft(again)) > 400);
  assert.equal(await output(again, "echo $GREETING"), "hello\n");
  await first.connect({ timeoutMs: 2000_000 });
  assert((await secondsLeft(first)) > 1900);
});

test("metrics are the guest's own", async () => {
  const sample = await eventually(async () => (await first.getMetrics()).at(-1));
  assert(sample.cpuCount === 2 && sample.memUsed > 0 && sample.memUsed < sample.memTotal && sample.diskUsed > 0);
  assert.deepEqual(await Sandbox.getMetrics(first.sandboxId, { end: new Date(1000) }), []);
});

test("network rules become the sandbox's policy", async () => {
  const lookUp = () => assert.rejects(second.commands.run("getent hosts denied.invalid"), /denied\.invalid/);
  await lookUp();
  await second.updateNetwork({ allowOut: ["*.example.invalid"], denyOut: [ALL_TRAFFIC] });
  const { network } = await second.getInfo();
  assert.deepEqual([network.allowOut, network.denyOut], [["*.example.invalid"], [ALL_TRAFFIC]]);
  await lookUp();
});

test("getHost leads to a port, with a token if it is not public", async () => {
  for (const sandbox of [first, second]) {
    const server = `perl -MIO::Socket -e '$s = IO::Socket::INET->new(LocalPort => 8000, Listen => 9); print "up"; close STDOUT;
      while ($c = $s->accept) { 1 while <$c> =~ /\\S/; print $c "HTTP/1.0 200 OK\\r\\n\\r\\nserved"; close $c }'`;
    const handle = await sandbox.commands.run(server, { background: true });
    await eventually(() => handle.stdout);
    await handle.disconnect();
  }
  assert.deepEqual(await visit(first.getHost(8000)), { status: 200, text: "served" });
  assert.equal((await visit(second.getHost(8000))).status, 401);
  const token = { "e2b-traffic-access-token": second.trafficAccessToken };
  assert.equal((await visit(second.getHost(8000), token)).text, "served");
});

test("an option that cannot be honoured is refused by name", async () => {
  const refusals = [
    [{ network: { denyOut: ["192.0.2.1"] } }, /cannot deny single addresses/],
    [{ network: { allowOut: ["example.invalid"] } }, /need ALL_TRAFFIC/],
    [{ network: { maskRequestHost: "x" } }, /maskRequestHost.*does not support/],
    [{ volumeMounts: { "/data": "v" } }, /volumeMounts.*does not support/],
    [{ mcp: {} }, /mcp.*does not support/],
    [{ template: "absent" }, /404: there is no image "absent"/],
    [{ timeoutMs: 86_400_000 }, /400: a time limit of/],
  ];
  for (const [options, message] of refusals) await assert.rejects(Sandbox.create(options), message);
  await assert.rejects(e2b.Volume.create("v"), /has no E2B template builds, volumes/);
  await assert.rejects(e2b.Template.build(e2b.Template().fromBaseImage(), "t"), /has no E2B template builds/);
  assert.equal((await ids()).length, 2);
});

test("a key or token reaches only its own, and only until it is revoked", async () => {
  await assert.rejects(ids({ apiKey: "e2b_00" }), e2b.AuthenticationError);
  const rival = { apiKey: settings.rivalKey };
  assert.deepEqual(await ids(rival), []);
  await assert.rejects(Sandbox.connect(first.sandboxId, rival), e2b.SandboxNotFoundError);
  assert.equal(await Sandbox.kill(first.sandboxId, rival), false);
  const borrowed = { headers: { "X-Access-Token": second.envdAccessToken } };
  assert.equal((await request(first, "/health", borrowed)).status, 401);

  const key = JSON.parse(await sandglass("key", "create", "acme", "--json"));
  const visitor = await Sandbox.connect(first.sandboxId, { apiKey: key.key.replace("sg_", "e2b_") });
  const url = await visitor.downloadUrl("/etc/passwd");
  await sandglass("key", "revoke", key.id);
  await assert.rejects(visitor.commands.run("true"), e2b.AuthenticationError);
  assert.equal((await fetch(url)).status, 401);
});

test("a killed sandbox is gone to every call", async () => {
  const running = await first.commands.run("sleep 100", { background: true });
  assert.equal(await first.kill(), true);
  await assert.rejects(running.wait(), e2b.TimeoutError);
  assert.deepEqual([await first.isRunning(), await first.kill()], [false, false]);
  await assert.rejects(first.getInfo(), e2b.SandboxNotFoundError);
  await assert.rejects(first.setTimeout(1000), e2b.SandboxNotFoundError);
  await assert.rejects(first.commands.run("true"), e2b.SandboxNotFoundError);
  await assert.rejects(first.files.read("x"), e2b.TimeoutError);
  await assert.rejects(first.files.list("/"), e2b.TimeoutError);
});

test("a shortened time limit ends the sandbox", async () => {
  await second.setTimeout(1000);
  await eventually(async () => !(await second.isRunning()));
  assert.equal(JSON.parse(await sandglass("show", second.sandboxId, "--json")).reason, "time_limit");
});
