import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { CallToolRequestSchema, ErrorCode, ListToolsRequestSchema, McpError } from "@modelcontextprotocol/sdk/types.js";
import { version } from "../../package.json";
import { type JsonObject, mapStrings } from "../model/json.ts";
import type { CommandContext } from "../run/context.ts";
import type { RunOptions } from "../run/options.ts";
import { callRondo, type ToolReply } from "./call.ts";
import { offerRondos } from "./offer.ts";
import { ExactStdioTransport } from "./transport.ts";

/** Each call starts servers of its own, so further ones wait. */
const MOST_AT_ONCE = 8;

/** Resolves once the host has closed our input, or the signal is aborted. */
function hostLeaves(signal: AbortSignal): Promise<unknown> {
  return new Promise((resolve) => {
    process.stdin.once("close", resolve).once("end", resolve);
    signal.addEventListener("abort", resolve);
    if (signal.aborted) resolve(undefined);
  });
}

/** Offers each rondo as a tool over stdio. It ends once the host has left and the calls under way are answered. */
export async function serveRondos(options: RunOptions, context: CommandContext): Promise<void> {
  const { secrets, signal, notify, trace } = context;
  const offered = await offerRondos(options, context);
  const tools = [...offered.values()].map(({ name, description, inputSchema }) => ({ name, description, inputSchema }));
  const [playing, unanswered] = [new Set<Promise<ToolReply>>(), new Set<Promise<ToolReply>>()];

  async function tracked(calls: Set<Promise<ToolReply>>, call: Promise<ToolReply>): Promise<ToolReply> {
    calls.add(call);
    return call.finally(() => calls.delete(call));
  }

  async function inTurn(call: () => Promise<ToolReply>): Promise<ToolReply> {
    while (playing.size >= MOST_AT_ONCE) await Promise.race(playing);
    return tracked(playing, call());
  }

  const server = new Server({ name: "refrain", version }, { capabilities: { tools: {} } });
  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: mapStrings(tools, (text) => secrets.mask(text)) }));
  server.setRequestHandler(CallToolRequestSchema, async ({ params }, { signal: cancelled }) => {
    const tool = offered.get(params.name);
    if (!tool) throw new McpError(ErrorCode.InvalidParams, `there is no tool named "${params.name}"`);
    const [args, ended] = [(params.arguments ?? {}) as JsonObject, AbortSignal.any([signal, cancelled])];
    const call = inTurn(() => callRondo(tool, args, ended, { options, notify, trace }));
    const { text, data, isError } = await tracked(unanswered, call);
    return { content: [{ type: "text", text }], structuredContent: data, isError };
  });

  const left = hostLeaves(signal);
  await server.connect(new ExactStdioTransport());
  await left;
  // The SDK hands a request on, and sends its reply, each a little later.
  do await Promise.all([...unanswered]).then(() => Bun.sleep(0));
  while (unanswered.size > 0);
  await new Promise((flushed) => process.stdout.write("", flushed));
}
