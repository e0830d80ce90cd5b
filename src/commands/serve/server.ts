import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { deserializeMessage, serializeMessage } from "@modelcontextprotocol/sdk/shared/stdio.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import {
  CallToolRequestSchema,
  ErrorCode,
  type JSONRPCMessage,
  ListToolsRequestSchema,
  McpError,
} from "@modelcontextprotocol/sdk/types.js";
import { version } from "../../../package.json";
import { type JsonObject, mapStrings, member, parseJson } from "../../base/json.ts";
import { LineSplitter } from "../../base/system/streams/lines.ts";
import type { CommandContext } from "../../run/context.ts";
import type { RunOptions } from "../../run/options.ts";
import { callRondo, type ToolReply } from "./call.ts";
import { offerRondos } from "./offer.ts";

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
  server.setRequestHandler(ListToolsRequestSchema, ({ params }) => {
    if (params?.cursor) throw new McpError(ErrorCode.InvalidParams, "the list has one page, and no cursor");
    return { tools: mapStrings(tools, (text) => secrets.mask(text)) };
  });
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

/** Undefined for a line that is no message. Only the arguments keep their digits, since the SDK reads the rest. */
function messageIn(line: string): JSONRPCMessage | undefined {
  try {
    const message = deserializeMessage(line);
    if (!("method" in message) || message.params?.arguments === undefined) return message;
    const exact = member(member(parseJson(line), "params"), "arguments");
    return { ...message, params: { ...message.params, arguments: exact } };
  } catch {
    return undefined;
  }
}

/** Our end of a host's stdio. The SDK's own transport would round a call's integers past 2^53. */
class ExactStdioTransport implements Transport {
  onmessage?: Transport["onmessage"];
  onclose?: () => void;

  async start(): Promise<void> {
    const onLine = (line: string): void => {
      const message = messageIn(line);
      if (message) this.onmessage?.(message);
    };
    // A call that is too large to read can get no answer, and the host would wait for ever.
    const lines = new LineSplitter(onLine, () => void this.close());
    process.stdin.on("data", (chunk: Buffer) => lines.push(chunk));
  }

  send(message: JSONRPCMessage): Promise<void> {
    return new Promise((written) => process.stdout.write(serializeMessage(message), () => written()));
  }

  async close(): Promise<void> {
    process.stdin.destroy();
    this.onclose?.();
  }
}
