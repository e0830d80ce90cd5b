// A stdio server that writes what a test tells it to, byte for byte. With --modern it speaks 2026-07-28.
// The tool `write` writes its `lines`, where $ID is the call's id. `received` gives every message that has come so far.
import { parseArgs } from "node:util";

const { values: flags } = parseArgs({
  options: {
    modern: { type: "boolean" },
    /** JSON to merge into the result of its handshake. */
    hello: { type: "string", default: "{}" },
    /** JSON of an error with which it refuses the first handshake. */
    "refuse-first": { type: "string" },
    mute: { type: "boolean" },
  },
});

const received = [];
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const tools = ["write", "received"].map((name) => ({ name, inputSchema: { type: "object" } }));
const era = flags.modern && { resultType: "complete", ttlMs: 0, cacheScope: "private" };
const hello = {
  ...era,
  ...(flags.modern ? { supportedVersions: ["2026-07-28"] } : { protocolVersion: "2025-11-25" }),
  capabilities: { tools: {} },
  ...JSON.parse(flags.hello),
};

function handle({ id, method, params }) {
  if (flags["refuse-first"] && received.length === 1) send({ id, error: JSON.parse(flags["refuse-first"]) });
  else if (method === "tools/list") send({ id, result: { ...era, tools } });
  else if (method !== "tools/call") send({ id, result: hello });
  else if (params.name === "received") send({ id, result: { ...era, content: [], structuredContent: { received } } });
  else console.log(params.arguments.lines.join("\n").replaceAll("$ID", id));
}

for await (const line of console) {
  if (!line) continue;
  received.push(line);
  const message = JSON.parse(line);
  if (message.id !== undefined && message.method !== undefined && !flags.mute) handle(message);
}
