// @ts-check
// A client of the official TypeScript SDK that knows nothing of proxies or
// certificates. It prints what the server at its one argument says.
import { createRequire } from "node:module";

const require = createRequire(`${process.env.MCPREEL_INTEROP}/`);
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { SSEClientTransport } = require("@modelcontextprotocol/sdk/client/sse.js");
const { StreamableHTTPClientTransport } = require("@modelcontextprotocol/sdk/client/streamableHttp.js");

/**
 * @param {URL} url
 * @returns {Promise<object[]>}
 */
async function converse(url) {
  const Transport = url.pathname === "/sse" ? SSEClientTransport : StreamableHTTPClientTransport;
  const client = new Client({ name: "client", version: "1" });
  await client.connect(new Transport(url));
  const answers = [await client.listTools(), await client.callTool({ name: "echo", arguments: { message: "hi" } })];
  await client.close();
  return answers;
}

console.log(JSON.stringify(await converse(new URL(process.argv[2]))));
