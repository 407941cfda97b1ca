import type { Reporter, TestModule, TestSpecification, Vitest } from "vitest/node";
import { judgeUnused, unusedAction } from "./prune.js";
import { sessionOf } from "./reel.js";
import { testsIn, uniqueName } from "./vitest-names.mjs";

/** After a whole run that passed, deals with the sessions that no test used, as MCPREEL_UNUSED says. */
export default class UnusedSessions implements Reporter {
  readonly #action = unusedAction();
  #vitest!: Vitest;
  #picked = false;

  onInit(vitest: Vitest): void {
    this.#vitest = vitest;
  }

  onTestRunStart(files: readonly TestSpecification[]): void {
    this.#picked = files.some((file) => file.testLines?.length || file.testIds?.length || file.testNamePattern);
  }

  async onTestRunEnd(modules: readonly TestModule[], errors: readonly unknown[], reason: string): Promise<void> {
    if (!this.#action) return;
    if (reason !== "passed" || errors.length > 0 || (await this.#isFiltered(modules))) {
      this.#vitest.logger.log("mcpreel: unused sessions are only looked for after a whole run that passed");
      return;
    }
    const tests = this.#vitest.state.getFiles().flatMap(testsIn);
    const skipped = tests.filter((test) => test.result?.state !== "pass" || test.fails);
    const kept = skipped.map((test) => sessionOf({ file: test.file.filepath, name: uniqueName(test) }));
    const { said, ok } = judgeUnused(this.#action, tests.flatMap((test) => test.meta.mcpreel ?? []), kept);
    if (said) this.#vitest.logger.log(said);
    if (!ok) process.exitCode = 1;
  }

  async #isFiltered(modules: readonly TestModule[]): Promise<boolean> {
    const { watch, shard, testNamePattern, project, tagsFilter, cliExclude } = this.#vitest.config;
    const lists = [project, tagsFilter, cliExclude].some((list) => list?.length);
    if (this.#picked || lists || watch || shard || testNamePattern) return true;
    return modules.length < (await this.#vitest.globTestSpecifications()).length;
  }
}
