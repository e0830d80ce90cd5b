import { appendFileSync } from "node:fs";
import { flags } from "./flags.ts";
import { callTool, toolList } from "./tools.ts";

export const log = (line) => flags.log && appendFileSync(flags.log, `${line}\n`);
export const frame = (message) =>
  typeof message === "string" ? message : JSON.stringify({ jsonrpc: "2.0", ...message });

const serverInfo = { name: "faulty", version: "1.0.0" };
const capabilities = flags["no-tools"]
  ? { resources: {} }
  : { tools: { listChanged: !flags.modern }, resources: {}, logging: {} };
const RESOURCES = ["a", "b", "c"].map((name) => ({ name, uri: `faulty://${name}` }));
const BAD_TOOLS = [null, { description: "no name" }, { name: "schemaless", inputSchema: 5 }];
const awaited = new Map();

function page(kind, entries, cursor = "0") {
  const at = Number(cursor);
  if (!flags.pages) return { [kind]: entries };
  if (flags.pages === "repeat") return { [kind]: [], nextCursor: "1" };
  const more = flags.pages === "endless" || at + 1 < entries.length;
  return { [kind]: entries.slice(at, at + 1), nextCursor: more ? String(at + 1) : undefined };
}

function resultOf(method, params) {
  if (method === "initialize" && !flags.modern) {
    return { protocolVersion: flags.version ?? params.protocolVersion, capabilities, serverInfo };
  }
  if (method === "server/discover" && flags.modern) {
    return {
      supportedVersions: ["2026-07-28"],
      capabilities,
      _meta: { "io.modelcontextprotocol/serverInfo": serverInfo },
    };
  }
  if (method === "tools/list" && !flags["no-tools"]) {
    return page("tools", flags["bad-tools"] ? [...BAD_TOOLS, ...toolList()] : toolList(), params.cursor);
  }
  if (method === "logging/setLevel") return {};
  if (method === "resources/list") return page("resources", RESOURCES, params.cursor);
}

/** Handles one message from the client. */
export function handle(raw, channel) {
  const message = JSON.parse(raw);
  const { id, method, params = {} } = message;
  log(method ?? "reply");
  if (method === undefined) return awaited.get(id)?.(message);
  if (id === undefined || flags.mute) return;
  const era = flags.modern && { resultType: "complete", ttlMs: 0, cacheScope: "private" };
  const reply = (result) => channel.send({ id, result: { ...era, ...result } });
  const awaitReply = (asked, then) => awaited.set(asked, then);
  if (method === "tools/call")
    return callTool(params.name, { ...channel, id, raw, args: params.arguments, reply, awaitReply });
  const result = resultOf(method, params);
  if (result) reply(result);
  else channel.send({ id, error: { code: -32601, message: "Method not found" } });
}
