import { type ChildProcessByStdio, spawn } from "node:child_process";
import type { Readable, Writable } from "node:stream";
import { binary } from "./binary.js";
import { patience } from "./supervisor.js";

/** A process of mcpreel that serves HTTP, and so is started by the test and not by a client. */
export class Listener {
  /** Its address, or undefined if it ended without one. */
  readonly url: Promise<string | undefined>;
  readonly #child: ChildProcessByStdio<Writable, null, Readable>;
  readonly #status: Promise<number | null>;
  #stderr = "";

  constructor(args: string[], env: Record<string, string>) {
    this.#child = spawn(binary(), args, { env: { ...process.env, ...env }, stdio: ["pipe", "ignore", "pipe"] });
    this.#child.on("error", (error) => (this.#stderr += error.message));
    this.#status = new Promise((resolve) => this.#child.on("close", resolve));
    this.url = new Promise((resolve) => {
      void this.#status.then(() => resolve(undefined));
      this.#child.stderr.setEncoding("utf8").on("data", (more: string) => {
        const url = /listening on (\S+)\s/.exec((this.#stderr += more))?.[1];
        if (url) resolve(url);
      });
    });
  }

  /** Waits for its end. It returns what it said, and whether it could do its work. */
  async end(): Promise<{ said: string; ran: boolean }> {
    this.#child.stdin.destroy();
    const timer = setTimeout(() => this.#child.kill("SIGKILL"), patience);
    const status = await this.#status;
    clearTimeout(timer);
    const said = this.#stderr.replace(/^.*listening on .*\n/m, "").trim();
    const ran = status === 0 || status === 1; // the findings of status 1 are in the report
    return { said: said || (ran ? "" : "its process was killed, or did not end when told to"), ran };
  }
}
