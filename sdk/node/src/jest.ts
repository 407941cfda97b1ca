import { expect } from "@jest/globals";
import type { Reel } from "./reel.js";
import { patternOf, typed, withReel } from "./runner.js";

/** Wraps the function of a Jest test, and gives it its servers and models before any row of `test.each`. */
export function withMcpreel<Row extends unknown[]>(body: (mcpreel: Reel, ...row: Row) => unknown): (...row: Row) => Promise<void> {
  return (...row) => {
    const { testPath: file, currentConcurrentTestName, currentTestName } = expect.getState();
    const name = currentConcurrentTestName?.() ?? currentTestName;
    if (!file || !name) throw new Error("withMcpreel must wrap the function of a test");
    const rerun = ["npx", "jest", "--runTestsByPath", typed(file), "-t", patternOf([name])];
    return withReel({ file, name, rerun }, (mcpreel) => body(mcpreel, ...row));
  };
}
