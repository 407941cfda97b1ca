import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { binary } from "./binary.js";
import { type Arguments, assertAbsent, assertOrder, type Call, type Expected } from "./calls.js";
import { type Finding, readLines } from "./lines.js";
import { Listener } from "./listener.js";
import { type Ending, Supervisor } from "./supervisor.js";

/** An answer that is written by hand, as in a file of stubs. */
export interface Stub {
  call: string;
  when?: Record<string, unknown>[];
  returns: unknown;
}

export interface Options {
  /** Variables for the real server. One that is undefined is left out. */
  env?: Record<string, string | undefined>;
  /** Whether a recorded call that is never made fails the test. It does by default. */
  strict?: boolean;
  /** More flags for the mcpreel command. */
  flags?: string[];
}

export interface ServerOptions extends Options {
  stubs?: Stub[];
  /** Definitions of tools, for stubs of those that the server lacks. */
  tools?: Record<string, unknown>[];
  /** Values of `--fault`. */
  faults?: string[];
}

export interface ModelOptions extends Options {
  /** The cassette's name, "model" by default. */
  name?: string;
}

/**
 * What is recorded: a command or a URL. Otherwise nothing is, and the answers come from
 * the stubs and from any `cassette`, whose path starts at the test's folder.
 */
export type Source = string[] | string | { cassette?: string };

/** What an MCP client needs to start a server. */
export interface Command {
  command: string;
  args: string[];
  env: Record<string, string>;
}

export interface Endpoint {
  url: string;
}

/** The test that a Reel belongs to. */
export interface Test {
  file: string;
  /** Its name with those of its groups. No other test in the file has it. */
  name: string;
  /** The command that runs just this test. */
  rerun: string[];
}

/** The variables that mcpreel needs, and that a client may not pass on by itself. */
const inherited = ["MCPREEL_MODE", "PATH", "HOME", "USERPROFILE", "SYSTEMROOT", "TMPDIR", "TEMP", "TMP"];

export function sessionOf(test: Pick<Test, "file" | "name">): string {
  return `${basename(test.file)} > ${test.name}`;
}

function quote(word: string): string {
  return /^[\w./=-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

/** One test's servers and models. */
export class Reel {
  /** The session that the test uses in each cassette; "" stands for all. */
  readonly used: [cassette: string, session: string][] = [];
  readonly #test: Test;
  readonly #supervisor: Supervisor;
  readonly #scratch = mkdtempSync(join(tmpdir(), "mcpreel-"));
  readonly #run = process.env.MCPREEL_RUN || randomUUID();
  readonly #names = new Set<string>();
  readonly #strict = new Map<string, Command>();
  /** The servers whose env tells them to record. */
  readonly #recording = new Set<string>();
  readonly #listeners = new Map<string, Listener>();
  /** What the servers were given. A model must know those secrets too, to remove them. */
  readonly #given: Record<string, string> = {};

  private constructor(test: Test, supervisor: Supervisor) {
    this.#test = test;
    this.#supervisor = supervisor;
  }

  static async start(test: Test): Promise<Reel> {
    return new Reel(test, await Supervisor.start());
  }

  /** Returns the command that stands in for a server, for a client that speaks stdio. */
  server(name: string, source: Source, options: ServerOptions = {}): Command {
    const { stubs, tools, faults = [], flags = [], strict = true } = options;
    const recorded = typeof source === "string" || Array.isArray(source);
    const args = recorded ? ["run", ...this.#cassette(name)] : ["replay", ...this.#existing(name, source.cassette)];
    args.push(`--server-name=${name}`, `--supervisor=127.0.0.1:${this.#supervisor.port}`);
    args.push(`--calls=${join(this.#scratch, "calls")}`, `--report=${this.#report(name)}`);
    if (stubs || tools) {
      const path = join(this.#scratch, `${name}.stubs.json`);
      writeFileSync(path, JSON.stringify({ tools, stubs }));
      args.push(`--stubs=${path}`);
    }
    args.push(...faults.map((fault) => `--fault=${fault}`), ...flags);
    if (recorded) args.push(...(Array.isArray(source) ? ["--", ...source] : [`--url=${source}`]));
    const command = { command: binary(), args, env: this.#env(options) };
    if (recorded && strict) this.#strict.set(name, structuredClone(command));
    if ((command.env.MCPREEL_MODE || "replay") !== "replay") this.#recording.add(name);
    return command;
  }

  /** Starts a stand-in for a server, for a client that speaks HTTP. */
  async httpServer(name: string, source: Source, options: ServerOptions = {}): Promise<Endpoint> {
    const { args, env } = this.server(name, source, options);
    return this.#listen(name, args, env);
  }

  /** Starts a stand-in for the model provider at a URL. */
  async model(url: string, options: ModelOptions = {}): Promise<Endpoint> {
    const { name = "model", flags = [], strict = true } = options;
    const args = ["model", ...this.#cassette(name), `--url=${url}`, `--report=${this.#report(name)}`, "--until-stdin-closes"];
    return this.#listen(name, [...args, `--strict=${strict}`, ...flags], { ...this.#given, ...this.#env(options) });
  }

  /** Returns the tool calls so far, of all servers, in the order of their answers. */
  calls(): Call[] {
    return readLines<Call>(join(this.#scratch, "calls")).filter((line) => "tool" in line);
  }

  /** Fails unless a tool was called, with at least these arguments. */
  assertCalled(tool: string, some?: Arguments): void {
    assertOrder(this.calls(), [[tool, some]]);
  }

  /** Fails if a tool was called, with at least these arguments. */
  assertNotCalled(tool: string, some?: Arguments): void {
    assertAbsent(this.calls(), [tool, some]);
  }

  /** Fails unless the calls came in this order. Others may come between them. */
  assertOrder(...order: Expected[]): void {
    assertOrder(this.calls(), order);
  }

  /** Ends every process, and throws if anything was missed or left out. */
  async finish(): Promise<void> {
    let problems: string[];
    try {
      problems = await this.#problems();
    } finally {
      this.#supervisor.close();
      rmSync(this.#scratch, { recursive: true, force: true });
    }
    if (problems.length > 0) throw this.#failure(problems);
  }

  async #problems(): Promise<string[]> {
    const endings = await this.#supervisor.endAll();
    const problems: string[] = [];
    for (const name of this.#names) {
      const own = endings.filter(({ server }) => server === name);
      const errors = own.flatMap(({ error }) => error ?? []);
      const { said, ran } = (await this.#listeners.get(name)?.end()) ?? { said: "", ran: true };
      if (!ran) errors.push(said);
      else if (said) process.stderr.write(`${said}\n`);
      const unused = await this.#unused(name, own);
      problems.push(...this.#explain(name, [...errors, ...unused.map(({ message }) => message)]));
    }
    return [...new Set(problems)];
  }

  /** Returns a server's misses, and then its other problems. */
  #explain(name: string, others: string[]): string[] {
    const found = readLines<Finding>(this.#report(name));
    const absent = found.find(({ rule }) => rule === "replay-no-session");
    const why = this.#recording.has(name) ? ", and the server did not get MCPREEL_MODE; give your client its env too" : "";
    const problems = absent ? [`${absent.file} has no recording of this test${why}`] : [...found.map(({ message }) => message), ...others];
    return problems.map((problem) => `${name}: ${problem}`);
  }

  /** Returns the recorded calls that no process of a server got. */
  async #unused(name: string, own: Ending[]): Promise<Finding[]> {
    const server = this.#strict.get(name);
    if (!server) return [];
    if (own.length === 0 && (server.env.MCPREEL_MODE || "replay") === "replay") {
      // No client started it. A process that gets no request tells what was recorded, if anything was.
      await new Promise((done) => execFile(server.command, server.args, { env: server.env }, done).stdin?.end());
      own = await this.#supervisor.endAll();
    }
    return (own[0]?.unused ?? []).filter(({ fingerprint }) => own.every(({ unused }) => unused?.some((other) => other.fingerprint === fingerprint)));
  }

  #failure(problems: string[]): Error {
    const command = this.#test.rerun.map(quote).join(" ");
    return new Error(`${problems.join("\n")}\nTo record this test again: MCPREEL_MODE=record ${command}`);
  }

  async #listen(name: string, args: string[], env: Record<string, string>): Promise<Endpoint> {
    const listener = new Listener(args.toSpliced(1, 0, "--listen=0"), env);
    this.#listeners.set(name, listener);
    const url = await listener.url;
    if (url) return { url };
    this.#listeners.delete(name);
    throw this.#failure(this.#explain(name, [(await listener.end()).said]));
  }

  #claim(name: string): void {
    if (!/^\w[\w.-]*$/.test(name)) throw new Error(`"${name}" cannot name a cassette; use letters, digits, "_", "." and "-"`);
    if (this.#names.has(name)) throw new Error(`this test already has a server or model named "${name}"; give each its own name`);
    this.#names.add(name);
  }

  /** Returns the arguments that name this test's session of a server or model. */
  #cassette(name: string): string[] {
    this.#claim(name);
    const path = resolve(dirname(this.#test.file), "cassettes", `${name}.reel`);
    this.used.push([path, sessionOf(this.#test)]);
    return [path, `--session=${sessionOf(this.#test)}`];
  }

  /** Returns the argument that names a cassette which is only read, if there is one. */
  #existing(name: string, cassette?: string): string[] {
    this.#claim(name);
    if (!cassette) return [];
    const path = resolve(dirname(this.#test.file), cassette);
    this.used.push([path, ""]);
    return [path];
  }

  #report(name: string): string {
    return join(this.#scratch, `${name}.report`);
  }

  #env(options: Options): Record<string, string> {
    const defined = (entries: [string, string | undefined][]) =>
      Object.fromEntries(entries.filter((entry): entry is [string, string] => entry[1] !== undefined));
    const given = defined(Object.entries(options.env ?? {}));
    for (const [name, value] of Object.entries(given)) {
      if (!name.startsWith("MCPREEL_") && !inherited.includes(name)) this.#given[name] = value;
    }
    return { ...defined(inherited.map((name) => [name, process.env[name]])), MCPREEL_RUN: this.#run, ...given };
  }
}
