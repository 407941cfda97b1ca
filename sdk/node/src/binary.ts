import { resolve } from "node:path";

/** Returns the path of the mcpreel program: MCPREEL_BIN, or the one in this platform's package. */
export function binary(): string {
  const given = process.env.MCPREEL_BIN;
  if (given) return /[\\/]/.test(given) ? resolve(given) : given;
  const name = `@mcpreel/${process.platform}-${process.arch}`;
  try {
    return require.resolve(`${name}/mcpreel${process.platform === "win32" ? ".exe" : ""}`);
  } catch (cause) {
    throw new Error(`the mcpreel program is not installed; install ${name}, or set MCPREEL_BIN to its path`, { cause });
  }
}
