// A bare stdio server whose tools a test scripts, for schemas and faults that no real server has.
import { appendFileSync } from "node:fs";

const asResult = (value) => (typeof value === "string" ? { content: [{ type: "text", text: value }] } : value);
const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);

/**
 * `tools` maps names to definitions. A tool's `run(args, line)` gives text, a result or `{ error }`; without one it
 * answers with its arguments as they were on the wire. Starts and calls are appended to the file $CALL_LOG.
 */
export function serve(tools, { pageSize = 1000 } = {}) {
  const log = (entry) => process.env.CALL_LOG && appendFileSync(process.env.CALL_LOG, `${JSON.stringify(entry)}\n`);
  const methods = {
    initialize: ({ protocolVersion }) => ({
      protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name: "scripted", version: "1" },
    }),
    "tools/list"({ cursor = "0" } = {}) {
      const all = Object.entries(tools).map(([name, tool]) => ({
        name,
        inputSchema: { type: "object", properties: {} },
        ...tool,
      }));
      const end = Number(cursor) + pageSize;
      return { tools: all.slice(Number(cursor), end), nextCursor: end < all.length ? String(end) : undefined };
    },
    async "tools/call"({ name, arguments: args }, line) {
      log({ tool: name, args, pid: process.pid });
      const exact = () =>
        JSON.parse(line, (_, value, context) => (typeof value === "number" ? JSON.rawJSON(context.source) : value));
      return asResult(await (tools[name]?.run ?? (() => JSON.stringify(exact().params.arguments)))(args));
    },
  };
  log({ started: process.pid, argv: process.argv.slice(2) });
  const answer = async (line) => {
    const { id, method, params } = JSON.parse(line);
    if (id === undefined) return;
    const result = (await methods[method]?.(params, line)) ?? { error: { code: -32601, message: "no such method" } };
    send(result.error ? { id, error: result.error } : { id, result });
  };
  // Not readline, which also ends a line at U+2028.
  let unfinished = "";
  process.stdin.setEncoding("utf8").on("data", (chunk) => {
    const lines = (unfinished + chunk).split("\n");
    unfinished = lines.pop();
    lines.forEach(answer);
  });
}
