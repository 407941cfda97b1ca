import { existsSync, readFileSync } from "node:fs";

/** What mcpreel found, as in its reports. */
export interface Finding {
  rule: string;
  message: string;
  fingerprint: string;
  hint?: string;
  file?: string;
  line?: number;
  change?: { old: string; new: string };
}

/** Parses a value from each whole line. A process may be in the middle of the last. */
export function parseLines<T>(text: string): T[] {
  return text.split("\n").slice(0, -1).map((line) => JSON.parse(line) as T);
}

export function readLines<T>(path: string): T[] {
  return existsSync(path) ? parseLines(readFileSync(path, "utf8")) : [];
}
