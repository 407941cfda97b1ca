export type { Arguments, Call, Expected } from "./calls.js";
export type { Command, Endpoint, ModelOptions, Options, Reel, ServerOptions, Source, Stub } from "./reel.js";
export { suite, type SuiteTest } from "./suite.js";
