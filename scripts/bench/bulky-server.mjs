// A stdio MCP server with a lot to say. Usage: bulky-server.mjs TOOLS [REPLY.json]
// It lists TOOLS tools. Each answers with its arguments or, where the file is given, with that as structured content.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

const [toolCount, replyFile] = process.argv.slice(2);
const tools = Array.from({ length: Number(toolCount) }, (_, index) => ({
  name: `get_record_${index}`,
  inputSchema: { type: "object" },
  outputSchema: replyFile && { type: "object", properties: { items: { type: "array", items: { required: ["id"] } } } },
}));

/** @type {(method: string, params: any) => string} */
function resultOf(method, params) {
  if (method === "tools/list") return JSON.stringify({ tools });
  if (method === "initialize") {
    const serverInfo = { name: "bulky", version: "1" };
    return JSON.stringify({ protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo });
  }
  if (replyFile) return `{"content":[{"type":"text","text":"Done."}],"structuredContent":${readFileSync(replyFile)}}`;
  return JSON.stringify({ content: [{ type: "text", text: JSON.stringify(params.arguments) }] });
}

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id !== undefined) process.stdout.write(`{"jsonrpc":"2.0","id":${id},"result":${resultOf(method, params)}}\n`);
}
