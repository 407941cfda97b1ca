import { AssertionError } from "node:assert";
import { isDeepStrictEqual } from "node:util";

export type Arguments = Record<string, unknown>;

/** A tool call of the client: a line of the call log. */
export interface Call {
  server: string;
  tool: string;
  arguments: Arguments;
  match: "exact" | "default" | "bound" | "ignored" | "nearest" | "stub" | "synthetic" | "live" | "miss";
  failed: boolean;
}

/** A tool's name or `server/tool`, alone or with some of its arguments. */
export type Expected = string | [tool: string, some?: Arguments];

function isObject(value: unknown): value is Arguments {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** An object may have more keys than are wanted, at any depth. */
function has(value: unknown, wanted: unknown): boolean {
  if (Array.isArray(value) && Array.isArray(wanted)) {
    return value.length === wanted.length && wanted.every((item, i) => has(value[i], item));
  }
  if (isObject(value) && isObject(wanted)) return Object.entries(wanted).every(([key, item]) => has(value[key], item));
  return isDeepStrictEqual(value, wanted);
}

function fits(call: Call, expected: Expected): boolean {
  const [tool, some = {}] = typeof expected === "string" ? [expected] : expected;
  return [call.tool, `${call.server}/${call.tool}`].includes(tool) && has(call.arguments, some);
}

function spell(expected: Expected): string {
  return typeof expected === "string" ? expected : `${expected[0]} ${JSON.stringify(expected[1]) ?? ""}`.trim();
}

function fail(message: string, calls: Call[]): never {
  const made = calls.map((call) => `\n  ${spell([`${call.server}/${call.tool}`, call.arguments])}`).join("");
  throw new AssertionError({ message: `${message}; the calls were:${made || " none"}` });
}

export function assertOrder(calls: Call[], order: Expected[]): void {
  let at = -1;
  let after = "";
  for (const expected of order) {
    at = calls.findIndex((call, i) => i > at && fits(call, expected));
    if (at < 0) fail(`${spell(expected)} was not called${after}`, calls);
    after = ` after ${spell(expected)}`;
  }
}

export function assertAbsent(calls: Call[], expected: Expected): void {
  if (calls.some((call) => fits(call, expected))) fail(`${spell(expected)} was called`, calls);
}
