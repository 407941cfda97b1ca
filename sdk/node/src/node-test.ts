import type { TestContext } from "node:test";
import type { Reel } from "./reel.js";
import { patternOf, typed, withReel } from "./runner.js";

/** Wraps the function of a test of node:test, and gives it its servers and models. */
export function withMcpreel(body: (mcpreel: Reel, t: TestContext) => unknown): (t: TestContext) => Promise<void> {
  return (t) => {
    const file = t.filePath;
    if (!file) throw new Error("withMcpreel needs a test that stands in a file, and Node 22.6 or later");
    const rerun = ["node", "--test", `--test-name-pattern=${patternOf(t.fullName.split(" > "))}`, typed(file)];
    return withReel({ file, name: t.fullName, rerun }, (mcpreel) => body(mcpreel, t));
  };
}
