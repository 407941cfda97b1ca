#!/usr/bin/env node
// The command `mcpreel`, as npm puts it on the PATH.
import { spawn } from "node:child_process";
import { constants } from "node:os";
import { binary } from "./binary.js";

function fail(error: Error): void {
  console.error(`mcpreel: ${error.message}`);
  process.exit(2);
}

try {
  const child = spawn(binary(), process.argv.slice(2), { stdio: "inherit" });
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    // A terminal gives Ctrl-C to the child too, and a second one would cut its clean end short.
    process.on(signal, () => (signal === "SIGINT" && process.stderr.isTTY) || child.kill(signal));
  }
  child.on("error", fail);
  child.on("exit", (status, signal) => process.exit(signal ? 128 + constants.signals[signal] : status));
} catch (error) {
  fail(error as Error);
}
