import assert from "node:assert/strict";
import { type TestContext, test } from "node:test";
import { client, Project, record } from "./project.mts";

function projectWith(t: TestContext, body: string): Project {
  const imports = `import assert from "node:assert/strict"; import { test } from "node:test"; import { withMcpreel } from "mcpreel/node-test";`;
  return new Project(t, { "a.mjs": `${imports} ${client} test("one", withMcpreel(async (mcpreel) => { ${body} }));` });
}

test("a dropped call fails over any number of connections, unless strict is off", (t) => {
  const project = projectWith(t, `
    const weather = mcpreel.server("weather", sample, { strict: !process.env.LAX });
    for (const one of city.split(",").filter(Boolean)) forecast(weather, one);`);
  assert.match(project.run(1, "node a.mjs"), /weather: .*weather.reel has no recording of this test/);
  project.run(0, `${record} CITY=Oslo,Lisbon node a.mjs`);
  project.run(0, "CITY=Oslo,Lisbon node a.mjs");
  assert.match(project.run(1, "node a.mjs"), /weather: the recorded call was never made: .*Lisbon/);
  assert.match(project.run(1, "CITY= node a.mjs"), /never made: .*Oslo/);
  project.run(0, "LAX=1 node a.mjs");
});

test("a client of HTTP is recorded and replayed, and a failed test also tells of its miss", (t) => {
  const project = projectWith(t, `assert.match(forecast(await mcpreel.httpServer("weather", sample), city), /cloudy/);`);
  project.run(0, `${record} node a.mjs`);
  project.run(0, "node a.mjs");
  assert.match(project.run(1, "CITY=Lisbon node a.mjs"), /AssertionError[^]*weather: no recording of tools\/call/);
});

test("a client that drops env is told so", (t) => {
  const project = projectWith(t, `
    const { command, args } = mcpreel.server("weather", sample);
    process.getBuiltinModule("child_process").spawnSync(command, args, { env: {} });`);
  assert.match(project.run(1, `${record} node a.mjs`), /weather: .*give your client its env too/);
});

test("stubs, faults and the checks on calls", (t) => {
  projectWith(t, `
    const stubs = [{ call: "get_forecast", returns: "hail" }];
    assert.match(forecast(mcpreel.server("up", {}, { stubs }), "Oslo"), /hail/);
    assert.match(forecast(mcpreel.server("down", {}, { stubs, faults: ["tool-error=broken"] }), "Rome"), /broken/);
    assert.deepEqual(mcpreel.calls().map((call) => [call.server, call.match, call.failed]), [["up", "stub", false], ["down", "synthetic", true]]);
    mcpreel.assertCalled("down/get_forecast", { city: "Rome" });
    mcpreel.assertNotCalled("up/get_forecast", { city: "Rome" });
    mcpreel.assertOrder(["get_forecast", { city: "Oslo" }], "get_forecast");
    assert.throws(() => mcpreel.assertCalled("send"), /send was not called; the calls were:\\s+up.get_forecast/);
    assert.throws(() => mcpreel.assertNotCalled("get_forecast"), /get_forecast was called/);
    assert.throws(() => mcpreel.assertOrder("down/get_forecast", "up/get_forecast"), /not called after down/);
    assert.throws(() => mcpreel.server("up", sample), /already has/);
    assert.throws(() => mcpreel.server("../up", sample), /cannot name a cassette/);`).run(0, "node a.mjs");
});

test("a process that its client keeps or kills is judged, and one whose whole group is killed fails the test", (t) => {
  const project = projectWith(t, `
    const { command, args, env } = mcpreel.server("weather", {}, { stubs: [{ call: "get_forecast", returns: "hail" }] });
    const child = process.getBuiltinModule("child_process").spawn(command, args, { env, detached: true });
    child.stdin.write('{"jsonrpc":"2.0","id":1,"method":"ping"}\\n');
    await new Promise((answered) => child.stdout.once("data", answered));
    if (process.env.KILL) process.kill(process.env.KILL * child.pid, "SIGKILL");`);
  project.run(0, "node a.mjs");
  project.run(0, "KILL=1 node a.mjs");
  assert.match(project.run(1, "KILL=-1 node a.mjs"), /weather: its process was killed/);
});

test("a model that was never recorded, and a program that is missing, are named", (t) => {
  const project = projectWith(t, `await mcpreel.model("http://127.0.0.1:1");`);
  assert.match(project.run(1, "node a.mjs"), /model: .*model.reel[^]*To record this test again/);
  assert.match(project.run(1, "MCPREEL_BIN=./nowhere node a.mjs"), /nowhere ENOENT/);
});

test("npm puts the program on the PATH, with its input, output and status", (t) => {
  const project = new Project(t, {});
  assert.match(project.run(0, "node_modules/.bin/mcpreel call list_cities -- node_modules/.bin/mcpreel sample-server"), /Lisbon/);
  assert.match(project.run(2, "node_modules/.bin/mcpreel show none.json"), /none.json/);
});

test("a YAML suite runs as tests", (t) => {
  const step = (name: string, more: object) => ({ name, call: "get_forecast", args: { city: "Oslo", days: 1 }, ...more });
  const wants = (contains: string) => ({ expect: [{ path: "$.content[0].text", contains }] });
  const said = new Project(t, {
    "s.test.yaml": JSON.stringify({ tests: [step("good", wants("Oslo")), step("later", { skip: "why" }), step("bad", wants("Bergen"))] }),
    "a.mjs": `import { test } from "node:test"; import { suite } from "mcpreel";
      for (const { name, skip, run } of suite("s.test.yaml", ["--", "mcpreel", "sample-server"])) test(name, { skip }, run);`,
  }).run(1, "node --test-reporter=tap a.mjs");
  assert.match(said, /^ok 1 - good$[^]*^ok 2 - later # SKIP[^]*^not ok 3 - bad[^]*expected: contains: Bergen/m);
});
