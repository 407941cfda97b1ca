// Calls every tool of a server with a TypeScript SDK client, and prints the
// content of each result as one JSON object.
// usage: node everytool.mjs v1|legacy|auto COMMAND [ARG...]
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const [kind, command, ...args] = process.argv.slice(2);
const require = createRequire(process.env.MCPREEL_INTEROP + "/");
const toolArguments = JSON.parse(readFileSync(new URL("arguments.json", import.meta.url), "utf8"));
const v1 = kind === "v1";
const { Client } = require(v1 ? "@modelcontextprotocol/sdk/client/index.js" : "@modelcontextprotocol/client");
const { StdioClientTransport } = require(v1 ? "@modelcontextprotocol/sdk/client/stdio.js" : "@modelcontextprotocol/client/stdio");
const types = v1 && require("@modelcontextprotocol/sdk/types.js");

const client = new Client({ name: "everytool", version: "1" }, {
  capabilities: { sampling: {}, elicitation: {}, roots: {} },
  versionNegotiation: { mode: kind === "auto" ? "auto" : "legacy" },
});
const known = { name: "Ann", username: "ann", color: "blue", ok: true, interpretation: "snake" };
client.setRequestHandler(v1 ? types.ElicitRequestSchema : "elicitation/create", ({ params }) => ({
  action: "accept",
  content: Object.fromEntries(Object.entries(known).filter(([key]) => key in params.requestedSchema.properties)),
}));
client.setRequestHandler(v1 ? types.CreateMessageRequestSchema : "sampling/createMessage", () => ({
  role: "assistant", model: "m", content: { type: "text", text: "Paris" },
}));
client.setRequestHandler(v1 ? types.ListRootsRequestSchema : "roots/list", () => ({ roots: [{ uri: "file:///project" }] }));
await client.connect(new StdioClientTransport({ command, args }));

/**
 * @param {{name: string, execution?: {taskSupport?: string}}} tool
 * @returns {Promise<{content: object[]}>}
 */
async function call(tool) {
  const params = { name: tool.name, arguments: toolArguments[tool.name] ?? {} };
  if (!v1) return client.callTool(params, { onprogress() {} });
  if (tool.execution?.taskSupport !== "required") return client.callTool(params, undefined, { onprogress() {} });
  for await (const step of client.experimental.tasks.callToolStream(params)) {
    if (step.type === "error") throw step.error;
    if (step.type === "result") return step.result;
  }
}

const results = {};
for (const tool of (await client.listTools()).tools) {
  results[tool.name] = await call(tool).then((result) => JSON.stringify(result.content), (error) => `error: ${error.message}`);
}
await client.close();
console.log(JSON.stringify(results));
