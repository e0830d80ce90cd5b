// A server that keeps every rule of `refrain check`, but for the --flaw that it is given. It is on stdio, or with
// --http PORT on Streamable HTTP. --offer names a JSON file of its `tools`, `name`, `instructions` and tools' `results`.
import { appendFileSync, readFileSync } from "node:fs";
import { parseArgs } from "node:util";

const text = { type: "string" };
const { values: flags } = parseArgs({
  options: { modern: { type: "boolean" }, flaw: { ...text, multiple: true }, offer: text, http: text, log: text },
});
const has = (flaw) => flags.flaw?.includes(flaw);
const {
  tools = ["a", "b"].map((name) => ({ name, inputSchema: { type: "object", properties: {} } })),
  name = "checked",
  instructions,
  results = {},
} = flags.offer ? JSON.parse(readFileSync(flags.offer, "utf8")) : {};

const VERSION = flags.modern ? "2026-07-28" : "2025-11-25";
const era = flags.modern && { resultType: "complete", ttlMs: 0, cacheScope: "private" };
const result = (fields) => ({ result: { ...era, ...fields } });
const error = (code) => ({ error: { code, message: "refused" } });
const capabilities = { tools: {}, ...(has("no-prompts") && { prompts: {} }) };
const serverInfo = { name, version: "1" };
let lists = 0;

function dieIf(flaw) {
  if (!has(flaw)) return;
  console.error(`dying of ${flaw}`);
  process.exit(7);
}

function answer({ method, params }) {
  if (method === "initialize" && !flags.modern)
    return result({ protocolVersion: VERSION, capabilities, serverInfo, instructions });
  if (method === "server/discover") {
    const _meta = { "io.modelcontextprotocol/serverInfo": serverInfo };
    return result({ supportedVersions: [VERSION], capabilities, instructions, _meta });
  }
  if (method === "initialize") return error(-32601);
  if (method === "ping") return has("no-ping") ? error(-32601) : result(has("pong") && { pong: true });
  if (method === "prompts/list") return error(-32603);
  if (method === "tools/list") {
    if (params?.cursor) dieIf("cursor-kills");
    if (params?.cursor && !has("any-cursor")) return error(-32602);
    if (has("logs")) console.log("listing");
    return result({ tools: has("shuffles") && lists++ % 2 ? tools.toReversed() : tools });
  }
  if (method === "tools/call") {
    if (tools.some((tool) => tool.name === params.name)) return result(results[params.name] ?? { content: [] });
    dieIf("tool-kills");
    return has("any-tool") ? result({ content: [] }) : error(-32602);
  }
  dieIf("method-kills");
  if (has("method-ignored")) return undefined;
  return has("any-method") ? result({}) : error(has("method-code") ? -32602 : -32601);
}

/** The reply to a line, if it gets one. */
function handle(line) {
  if (flags.log) appendFileSync(flags.log, `${line}\n`);
  if (!line.startsWith("{")) {
    dieIf("text-kills");
    return { jsonrpc: "2.0", id: null, ...error(-32700) };
  }
  const message = JSON.parse(line);
  if (message.method === "notifications/cancelled") dieIf("cancel-kills");
  const body = message.id === undefined ? undefined : answer(message);
  return body && { jsonrpc: "2.0", id: message.id, ...body };
}

let sessions = 0;

async function fetch(request) {
  const status = (code) => new Response(null, { status: code });
  if (request.headers.has("origin") && !has("any-origin")) return status(has("origin-400") ? 400 : 403);
  if (request.method !== "POST") return status(405);
  const line = await request.text();
  const version = request.headers.get("mcp-protocol-version") ?? VERSION;
  if (version !== VERSION && !has("any-version"))
    return Response.json({ jsonrpc: "2.0", ...error(has("version-code") ? -32600 : -32022) }, { status: 400 });
  const isGreeting = line.includes('"initialize"') || line.includes('"server/discover"');
  if (isGreeting && sessions++ > 0 && has("one-session")) return status(400);
  const reply = handle(line);
  if (!reply) return status(has("notification-200") ? 200 : 202);
  const isUnknown = flags.modern && reply.error?.code === -32601 && !has("method-200");
  const headers = flags.modern ? {} : { "mcp-session-id": has("odd-id") ? "two words" : "one-word" };
  return Response.json(reply, { status: isUnknown ? 404 : 200, headers });
}

if (flags.http) {
  console.log(`${Bun.serve({ hostname: "127.0.0.1", port: Number(flags.http), fetch }).url}mcp`);
} else {
  if (has("stays")) setInterval(() => {}, 1000);
  for await (const line of console) {
    const reply = line && handle(line);
    if (reply) console.log(JSON.stringify(reply));
  }
}
