// Checks witnesses with ajv. It reads the claims from stdin, prints those that are
// false, and then exits 1. Its argument is the dialect of a schema that names none.
const { readFileSync } = require("node:fs");
const Draft7 = require("ajv").default;
const Draft2020 = require("ajv/dist/2020").default;

/** @typedef {{$schema?: string}} Schema */
/** @typedef {{message: string, witness: unknown, accepts: Schema, rejects: Schema}} Claim */

/**
 * @param {Schema} schema
 * @param {unknown} value
 * @returns {boolean}
 */
function valid(schema, value) {
  const Ajv = (schema.$schema ?? process.argv[2]).includes("2020-12") ? Draft2020 : Draft7;
  return new Ajv({ strict: false, validateFormats: false, validateSchema: false, meta: false }).validate(schema, value);
}

/** @type {Claim[]} */
const claims = JSON.parse(readFileSync(0, "utf8"));
for (const claim of claims) {
  if (!valid(claim.accepts, claim.witness) || valid(claim.rejects, claim.witness)) {
    console.log(JSON.stringify(claim).slice(0, 3000));
    process.exitCode = 1;
  }
}
