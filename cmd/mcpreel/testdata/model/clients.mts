// Runs a small agent through each official client, streamed and not, and prints all that
// the clients gave it, a line for each. Usage: clients.mts URL KEY PROMPT
import Anthropic from "@anthropic-ai/sdk";
import { type Content, GoogleGenAI, type Part } from "@google/genai";
import OpenAI from "openai";

const [url, apiKey, prompt] = process.argv.slice(2);
const openai = new OpenAI({ baseURL: `${url}/v1`, apiKey });
const anthropic = new Anthropic({ baseURL: url, apiKey, openTelemetry: false });
const google = new GoogleGenAI({ apiKey, vertexai: false, httpOptions: { baseUrl: url } });

const tool = { name: "read_file", description: "Reads a file." };
const schema = { type: "object" as const, properties: { path: { type: "string" }, password: { type: "string" } } };
const read = (input: unknown) => `${(input as { path: string }).path} says: buy 牛奶 🥛`;

// An agent gives the results that it gets to see, and its streams' events to hear.
type Agent = (stream: boolean, see: (result: unknown) => void, hear: (event: unknown) => void) => Promise<void>;

const chat: Agent = async (stream, see, hear) => {
  const messages: OpenAI.ChatCompletionMessageParam[] = [{ role: "system", content: "Be brief." }, { role: "user", content: prompt }];
  for (;;) {
    const request = { model: "gpt-test", messages, max_tokens: 1000, tools: [{ type: "function" as const, function: { ...tool, parameters: schema } }] };
    const result = stream
      ? await openai.chat.completions.stream({ ...request, stream_options: { include_usage: true } }).on("chunk", hear).finalChatCompletion()
      : await openai.chat.completions.create(request);
    see(result);
    const { message } = result.choices[0];
    if (!message.tool_calls?.length) return;
    messages.push(message);
    for (const call of message.tool_calls) {
      if (call.type === "function") messages.push({ role: "tool", tool_call_id: call.id, content: read(JSON.parse(call.function.arguments)) });
    }
  }
};

const responses: Agent = async (stream, see, hear) => {
  let input: OpenAI.Responses.ResponseInput | string = prompt;
  let previous_response_id: string | undefined;
  while (input.length) {
    const request = { model: "gpt-test", instructions: "Be brief.", input, previous_response_id, tools: [{ type: "function" as const, ...tool, parameters: schema, strict: false }] };
    const result: OpenAI.Responses.Response = stream ? await openai.responses.stream(request).on("event", hear).finalResponse() : await openai.responses.create(request);
    see(result);
    previous_response_id = result.id;
    input = result.output
      .filter((item) => item.type === "function_call")
      .map((call) => ({ type: "function_call_output", call_id: call.call_id, output: read(JSON.parse(call.arguments)) }));
  }
};

const messages: Agent = async (stream, see, hear) => {
  const messages: Anthropic.MessageParam[] = [{ role: "user", content: prompt }];
  for (;;) {
    const request = { model: "claude-test", system: "Be brief.", max_tokens: 1000, messages, tools: [{ ...tool, input_schema: schema }] };
    const result = stream ? await anthropic.messages.stream(request).on("streamEvent", (event) => hear(event)).finalMessage() : await anthropic.messages.create(request);
    see(result);
    const calls = result.content.filter((block) => block.type === "tool_use");
    if (!calls.length) return;
    messages.push({ role: "assistant", content: result.content });
    messages.push({ role: "user", content: calls.map((call) => ({ type: "tool_result", tool_use_id: call.id, content: read(call.input) })) });
  }
};

const gemini: Agent = async (stream, see, hear) => {
  const contents: Content[] = [{ role: "user", parts: [{ text: prompt }] }];
  for (;;) {
    const request = { model: "gemini-test", contents, config: { systemInstruction: "Be brief.", tools: [{ functionDeclarations: [{ ...tool, parametersJsonSchema: schema }] }] } };
    const parts: Part[] = [];
    for await (const chunk of stream ? await google.models.generateContentStream(request) : [await google.models.generateContent(request)]) {
      (stream ? hear : see)({ ...chunk, sdkHttpResponse: undefined });
      parts.push(...(chunk.candidates?.[0].content?.parts ?? []));
    }
    const text = parts.map((part) => part.text ?? "").join("");
    // As frameworks do, it makes up the ids that Gemini leaves out.
    const calls = parts.flatMap((part) => (part.functionCall ? [{ ...part.functionCall, id: crypto.randomUUID() }] : []));
    see({ text, calls: calls.map((call) => call.args) });
    if (!calls.length) return;
    contents.push({ role: "model", parts: calls.map((functionCall) => ({ functionCall })) });
    contents.push({ role: "user", parts: calls.map(({ id, name, args }) => ({ functionResponse: { id, name, response: { output: read(args) } } })) });
  }
};

for (const [name, agent] of Object.entries({ chat, responses, messages, gemini })) {
  for (const stream of [false, true]) {
    // The random padding of OpenAI's events is the one thing that is not recorded.
    const print = (kind: string) => (value: unknown) => console.log(kind, name, stream, JSON.stringify(value, (key, v) => (key === "obfuscation" ? undefined : v)));
    await agent(stream, print("result"), print("event")).catch((error) => print("error")({ status: error.status, message: error.message }));
  }
}
