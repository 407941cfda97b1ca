import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { binary } from "./binary.js";

type Action = "prune" | "fail";

export function unusedAction(): Action | undefined {
  const action = process.env.MCPREEL_UNUSED || undefined;
  if (action === undefined || action === "prune" || action === "fail") return action;
  throw new Error(`MCPREEL_UNUSED is "${action}"; make it prune or fail`);
}

/** Drops, or only names, the sessions that are neither used nor kept, in each cassette that was used. */
export function judgeUnused(action: Action, used: [cassette: string, session: string][], kept: string[]): { said: string; ok: boolean } {
  const scratch = mkdtempSync(join(tmpdir(), "mcpreel-"));
  const log = join(scratch, "calls");
  let [said, ok] = ["", true];
  try {
    for (const cassette of new Set(used.map(([path]) => path))) {
      const sessions = [...used.filter(([path]) => path === cassette).map(([, session]) => session), ...kept];
      if (sessions.includes("") || !existsSync(cassette)) continue;
      writeFileSync(log, sessions.map((session) => `${JSON.stringify({ end: true, server: cassette, session })}\n`).join(""));
      const run = spawnSync(binary(), ["prune", cassette, `--used=${log}`, `--check=${action === "fail"}`], { encoding: "utf8" });
      if (run.error) throw run.error;
      if (action === "prune" || run.status !== 0) said += run.stdout + run.stderr;
      ok &&= run.status === 0;
    }
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
  if (!ok && action === "fail") said += "mcpreel: to drop the sessions that no test uses, run the tests with MCPREEL_UNUSED=prune";
  return { said: said.trimEnd(), ok };
}
