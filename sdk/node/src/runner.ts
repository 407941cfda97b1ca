// What the helpers for the test runners share.
import { relative } from "node:path";
import { Reel, type Test } from "./reel.js";

/** Returns a pattern for just the test of these names. Runners join them with " " or " > ". */
export function patternOf(names: string[]): string {
  return `^${names.map((name) => name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join(" (> )?")}$`;
}

/** Returns a path as it is typed in the current folder. */
export function typed(file: string): string {
  return relative(process.cwd(), file).replaceAll("\\", "/");
}

/** Runs the body of a test. If it fails, a miss is the likely cause, so both are told. */
export async function withReel(test: Test, body: (mcpreel: Reel) => unknown): Promise<void> {
  const reel = await Reel.start(test);
  try {
    await body(reel);
  } catch (error) {
    await reel.finish().catch((found: Error) => {
      throw new Error(`${String(error)}\n\n${found.message}`, { cause: error });
    });
    throw error;
  }
  await reel.finish();
}
