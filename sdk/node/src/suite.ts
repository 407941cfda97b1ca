import { execFile, spawnSync } from "node:child_process";
import { binary } from "./binary.js";
import type { Finding } from "./lines.js";

/** A test of a YAML suite, to hand to any runner. */
export interface SuiteTest {
  name: string;
  skip: boolean;
  run: () => Promise<void>;
}

interface Report {
  findings: Finding[];
  tests: { status: string; findings?: string[] }[];
}

function spell({ file, line, message, change, hint }: Finding): string {
  const where = file ? `${file}:${line ?? 1}: ` : "";
  return [where + message, change && `expected: ${change.old}\nactual: ${change.new}`, hint].filter(Boolean).join("\n");
}

function runSuite(args: string[]): Promise<Report & { failed: boolean }> {
  return new Promise<[string, boolean]>((resolve, reject) => {
    execFile(binary(), args.toSpliced(1, 0, "--format=json"), { maxBuffer: Infinity }, (error, stdout, stderr) => {
      if (error && error.code !== 1) reject(new Error(stderr || error.message));
      else resolve([stdout, error !== null]);
    });
  }).then(([text, failed]) => ({ ...(JSON.parse(text) as Report), failed }));
}

/**
 * Returns the tests of a YAML suite. `flags` are those of `mcpreel test`. The tests share
 * a connection, so the first that is run runs them all.
 */
export function suite(path: string, flags: string[] = []): SuiteTest[] {
  const args = ["test", path, ...flags];
  const listed = spawnSync(binary(), args.toSpliced(1, 0, "--list"), { encoding: "utf8" });
  if (listed.status !== 0) throw listed.error ?? new Error(listed.stderr);
  let report: ReturnType<typeof runSuite> | undefined;
  return listed.stdout.split("\n").slice(0, -1).map((line, i) => ({
    name: line.replace(/\t.*/, ""),
    skip: line.includes("\t"),
    async run() {
      const { findings, tests, failed } = await (report ??= runSuite(args));
      const test = tests[i];
      // A suite can also fail as a whole, as for a stale baseline.
      const whole = !test || (failed && !tests.some(({ status }) => status === "failed"));
      if (!whole && test.status !== "failed") return;
      throw new Error(findings.filter(({ fingerprint }) => whole || test.findings?.includes(fingerprint)).map(spell).join("\n"));
    },
  }));
}
