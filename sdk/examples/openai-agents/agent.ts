import { Agent, MCPServerStdio, OpenAIProvider, Runner, setTracingDisabled } from "@openai/agents";

type Server = { command: string; args: string[]; env: Record<string, string> };

setTracingDisabled(true);

/** Sums up the notes in a folder, and stores the summary. */
export async function runAgent(folder: string, servers: Server[], baseURL: string): Promise<string> {
  const modelProvider = new OpenAIProvider({ baseURL, apiKey: process.env.OPENAI_API_KEY ?? "none" });
  const mcpServers = servers.map((server, i) => new MCPServerStdio({ ...server, name: `server ${i}` }));
  try {
    await Promise.all(mcpServers.map((server) => server.connect()));
    const agent = new Agent({ name: "notes", model: "gpt-6.1-sol", mcpServers });
    const ask = async (prompt: string) => (await new Runner({ modelProvider }).run(agent, prompt)).finalOutput ?? "";
    const summary = await ask(`Sum up the notes in ${folder}`);
    await ask(`Remember this: ${summary}`);
    return summary;
  } finally {
    await Promise.all(mcpServers.map((server) => server.close()));
  }
}
