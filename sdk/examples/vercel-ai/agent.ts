import { createMCPClient } from "@ai-sdk/mcp";
import { Experimental_StdioMCPTransport as StdioTransport } from "@ai-sdk/mcp/mcp-stdio";
import { createOpenAI } from "@ai-sdk/openai";
import { generateText, stepCountIs, type ToolSet } from "ai";

type Server = { command: string; args: string[]; env: Record<string, string> };

/** Sums up the notes in a folder, and stores the summary. */
export async function runAgent(folder: string, servers: Server[], baseURL: string): Promise<string> {
  const model = createOpenAI({ baseURL, apiKey: process.env.OPENAI_API_KEY ?? "none" })("gpt-6.1-sol");
  const clients = await Promise.all(servers.map((server) => createMCPClient({ transport: new StdioTransport(server) })));
  try {
    const tools: ToolSet = Object.assign({}, ...(await Promise.all(clients.map((client) => client.tools()))));
    const ask = async (prompt: string) => (await generateText({ model, tools, prompt, stopWhen: stepCountIs(5) })).text;
    const summary = await ask(`Sum up the notes in ${folder}`);
    await ask(`Remember this: ${summary}`);
    return summary;
  } finally {
    await Promise.all(clients.map((client) => client.close()));
  }
}
