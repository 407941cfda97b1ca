import { test as base, type TestAPI } from "vitest";
import { Reel } from "./reel.js";
import { patternOf, typed } from "./runner.js";
import { namesOf, uniqueName } from "./vitest-names.mjs";

/** Vitest's `test`, with the fixture `mcpreel`. */
export const test: TestAPI<{ mcpreel: Reel }> = base.extend<{ mcpreel: Reel }>({
  mcpreel: async ({ task }, use) => {
    const file = task.file.filepath;
    const rerun = ["npx", "vitest", "run", typed(file), "-t", patternOf(namesOf(task))];
    const reel = await Reel.start({ file, name: uniqueName(task), rerun });
    await use(reel);
    task.meta.mcpreel = reel.used;
    await reel.finish().catch((error: unknown) => {
      if (task.result?.state !== "skip") throw error; // a test that skips itself leaves calls out
    });
  },
});
