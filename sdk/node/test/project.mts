// A user's project in a temporary folder, with the installed package.
import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestContext } from "node:test";

/** A client that swallows every error. It is valid as CommonJS and as a module. */
export const client = `
const forecast = (server, city) => process.getBuiltinModule("child_process").spawnSync("mcpreel",
  ["call", "get_forecast", "city=" + city, "days=1", ...(server.url ? ["--url", server.url] : ["--", server.command, ...server.args])],
  { env: { ...process.env, ...server.env }, encoding: "utf8" }).stdout;
const sample = [process.env.SERVER ?? "no-such-server", "sample-server"];
const city = process.env.CITY ?? "Oslo";
`;

export const record = "MCPREEL_MODE=record SERVER=mcpreel";

export class Project {
  readonly dir = mkdtempSync(join(tmpdir(), "mcpreel-project-"));

  constructor(t: TestContext, files: Record<string, string>) {
    t.after(() => rmSync(this.dir, { recursive: true }));
    symlinkSync(join(import.meta.dirname, "../../node_modules"), join(this.dir, "node_modules"));
    this.write({ "package.json": "{}", ...files });
  }

  write(files: Record<string, string>): void {
    for (const [name, text] of Object.entries(files)) writeFileSync(join(this.dir, name), text);
  }

  /** Runs a line of shell, which must end with a status, and returns what it printed. */
  run(status: number, line: string): string {
    const program = `${this.dir}/node_modules/@mcpreel/${process.platform}-${process.arch}`; // starts sooner than npm's command
    const env = { PATH: `${program}:${this.dir}/node_modules/.bin:${process.env.PATH}`, HOME: this.dir, NO_COLOR: "1" };
    const done = spawnSync("sh", ["-c", `${line} 2>&1`], { cwd: this.dir, env, encoding: "utf8" });
    if (done.status !== status) throw new Error(`${line} exits ${done.status}:\n${done.stdout}`);
    return done.stdout;
  }

  /** Returns the text of each session in the cassette "weather", by its name. */
  sessions(): Record<string, string> {
    const folder = join(this.dir, "cassettes/weather.reel/sessions");
    const texts = readdirSync(folder).map((name) => readFileSync(join(folder, name), "utf8"));
    return Object.fromEntries(texts.map((text) => [JSON.parse(text).name, text]));
  }
}
