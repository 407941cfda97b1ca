import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { test } from "mcpreel/vitest";
import { expect } from "vitest";
import { runAgent } from "./agent.ts";

test("remembers the notes", { timeout: 60_000 }, async ({ mcpreel }) => {
  const folder = mkdtempSync(`${tmpdir()}/notes-`);
  writeFileSync(`${folder}/notes.txt`, "Buy milk");
  const files = mcpreel.server("files", ["mcp-server-filesystem", folder]);
  const memory = mcpreel.server("memory", ["mcp-server-memory"], { env: { MEMORY_FILE_PATH: `${folder}/memory.jsonl` } });
  const model = await mcpreel.model("https://api.openai.com");
  expect(await runAgent(folder, [files, memory], `${model.url}/v1`)).toContain("milk");
  mcpreel.assertOrder("read_text_file", "create_entities");
});
