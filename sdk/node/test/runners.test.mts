import assert from "node:assert/strict";
import { test } from "node:test";
import { client, Project, record } from "./project.mts";

const body = `{ forecast(mcpreel.server("weather", sample), city); }`;
const tests = (wrapped: string) => `${client}
  describe("north", () => { test("it's (cold)", ${wrapped}); });
  describe("south", () => { test("it's (cold)", ${wrapped}); });`;

const runners = {
  vitest: ["a.test.mjs", `import { describe } from "vitest"; import { test } from "mcpreel/vitest"; ${tests(`({ mcpreel }) => ${body}`)}`],
  jest: ["a.test.js", `const { withMcpreel } = require("mcpreel/jest"); const test = it.concurrent; ${tests(`withMcpreel((mcpreel) => ${body})`)}`],
  "node --test": ["a.test.mjs", `import { describe, test } from "node:test"; import { withMcpreel } from "mcpreel/node-test"; ${tests(`withMcpreel((mcpreel) => ${body})`)}`],
};

for (const [runner, [file, text]] of Object.entries(runners)) {
  test(`${runner}: a swallowed miss fails, and the command that it names records just that test`, (t) => {
    const project = new Project(t, { [file]: text });
    project.run(0, `${record} ${runner}`);
    project.run(0, runner);
    const said = project.run(1, `CITY=Lisbon ${runner}`);
    assert.match(said, /weather: no recording of tools\/call .*Lisbon/);
    project.run(0, `CITY=Lisbon SERVER=mcpreel ${/To record this test again: (.*north.*)/.exec(said)?.[1]}`);
    const asked = Object.entries(project.sessions()).map(([name, text]) => `${name} ${/"city": ?"(\w+)"/.exec(text)?.[1]}`);
    assert.deepEqual(asked.map((line) => line.replaceAll("> ", "")).sort(), [`${file} north it's (cold) Lisbon`, `${file} south it's (cold) Oslo`]);
  });
}

test("vitest: only a whole run prunes, and skipped tests keep their sessions", (t) => {
  const file = (...lines: string[]) => `import { test } from "mcpreel/vitest"; ${client} const body = ({ mcpreel }) => ${body}; ${lines.join(";")}`;
  const project = new Project(t, {
    "a.test.mjs": file(`test("twin", body)`, `test("twin", body)`, `test("gone", body)`),
    "b.test.mjs": file(`test("resting", body)`),
  });
  const vitest = "vitest run --reporter=default --reporter=mcpreel/vitest-reporter";
  const names = () => Object.keys(project.sessions()).sort();
  project.run(0, `${record} ${vitest}`);
  project.write({ "a.test.mjs": file(`test("twin", body)`, `test("twin", body)`), "b.test.mjs": file(`test.skip("resting", body)`) });
  for (const filter of ["a.test", "-t twin", "--exclude b.test.mjs"]) {
    assert.match(project.run(0, `MCPREEL_UNUSED=prune ${vitest} ${filter}`), /only looked for after a whole run/);
  }
  project.run(1, `MCPREEL_UNUSED=prune CITY=Lisbon ${vitest}`);
  assert.match(project.run(1, `MCPREEL_UNUSED=fail ${vitest}`), /a.test.mjs > gone/);
  assert.equal(names().length, 4);
  project.run(0, `MCPREEL_UNUSED=prune ${vitest}`);
  assert.deepEqual(names(), ["a.test.mjs > twin", "a.test.mjs > twin #2", "b.test.mjs > resting"]);
});
