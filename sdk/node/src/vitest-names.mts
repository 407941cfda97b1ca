import type { RunnerTask, RunnerTestCase } from "vitest";

declare module "vitest" {
  interface TaskMeta {
    /** What the test used, for the reporter. */
    mcpreel?: [cassette: string, session: string][];
  }
}

export function testsIn(task: RunnerTask): RunnerTestCase[] {
  return task.type === "test" ? [task] : task.tasks.flatMap(testsIn);
}

/** Returns the names of a test's groups, and its own. */
export function namesOf(task: RunnerTask): string[] {
  return [...(task.suite && task.suite !== task.file ? namesOf(task.suite) : []), task.name];
}

/** Returns a test's full name. Tests that share one are numbered from the second on. */
export function uniqueName(test: RunnerTestCase): string {
  const name = namesOf(test).join(" > ");
  const place = testsIn(test.file).filter((other) => namesOf(other).join(" > ") === name).findIndex((other) => other.id === test.id);
  return place > 0 ? `${name} #${place + 1}` : name;
}
