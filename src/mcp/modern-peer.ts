import { Client, type JSONRPCMessage, SERVER_INFO_META_KEY, type Transport } from "@modelcontextprotocol/client";
import { unknown } from "zod/v4";
import { type JsonObject, member, objectOrEmpty, withPlainNumbers } from "../model/json.ts";
import { messageOf } from "../model/problem.ts";
import { fault, malformed, type NoResult } from "./answer.ts";
import { callInRounds } from "./input-rounds.ts";
import type { Link } from "./link.ts";
import { headerObjection, modernHeaders } from "./modern-headers.ts";
import { CLIENT_INFO, capabilitiesFor, type Handshake, type Peer, textOrNothing } from "./peer.ts";
import type { McpResponse, ServerInfo, Tool } from "./session.ts";
import { flawIn } from "./shape.ts";
import { type Deadline, LONGEST_TIMER_MS, type Outgoing, type RequestId } from "./wire.ts";

const VERSION = "2026-07-28";
const AS_IT_IS = unknown();
/** The link keeps the time, and we hold the rounds of questions ourselves. */
const MANUAL = { timeout: LONGEST_TIMER_MS, allowInputRequired: true };
const INTERNAL_ERROR = -32603;

/** A request on its way. The answer is kept as it came, since the SDK's copy has rounded numbers. */
interface InFlight {
  readonly deadline: Deadline;
  readonly tool?: Tool | undefined;
  answer?: McpResponse;
}

/** The SDK's copy of an answer. It must get one for every request, or it would wait for ever. */
function responseFor(id: RequestId, answer: McpResponse): JSONRPCMessage {
  if (answer.kind === "fault") return { jsonrpc: "2.0", id, error: { code: INTERNAL_ERROR, message: "no answer" } };
  if (answer.kind === "error") {
    const { code, message, data = null } = answer;
    return { jsonrpc: "2.0", id, error: { code, message, data: withPlainNumbers(data) } };
  }
  // The SDK drops a response whose `_meta` it cannot read, and demands a type that the protocol lets default.
  const { _meta, resultType = "complete", ...result } = answer.result;
  return { jsonrpc: "2.0", id, result: withPlainNumbers({ ...result, resultType }) as Record<string, unknown> };
}

function misfit(method: string, result: JsonObject, error: unknown): NoResult {
  const flaw = (result.resultType ?? "complete") === "complete" ? flawIn(result, method) : undefined;
  if (flaw !== undefined) return malformed(flaw, result);
  return malformed(`it does not fit protocol ${VERSION}`, result, ["why", messageOf(error).replace(/\s+/g, " ")]);
}

/** `current` gives the exchange of the request being sent, which the SDK does before `request` returns. */
function transportOver(link: Link, current: () => InFlight): Transport {
  const transport: Transport = {
    async start() {},
    async close() {},
    async send(sent) {
      const message = sent as Outgoing;
      const { id } = message;
      if (id === undefined || message.method === undefined) return link.send(message);
      const exchange = current();
      const headers = link.wire.perRequest ? modernHeaders(VERSION, message, exchange.tool) : undefined;
      link.request(message, { deadline: exchange.deadline, headers }, (answer) => {
        exchange.answer = answer;
        transport.onmessage?.(responseFor(id, answer));
      });
    },
  };
  return transport;
}

/** Opens a connection of protocol 2026-07-28, which has no session. */
export async function greetModern({ link, deadline, elicitation }: Handshake): Promise<Peer | NoResult> {
  const client = new Client(CLIENT_INFO, {
    capabilities: capabilitiesFor(elicitation),
    versionNegotiation: { mode: { pin: VERSION } },
  });
  const discovery: InFlight = { deadline };
  let current = discovery;
  link.listener = undefined;
  try {
    await client.connect(
      transportOver(link, () => current),
      MANUAL,
    );
  } catch {
    if (discovery.answer && discovery.answer.kind !== "result") return discovery.answer;
    const facts = [["received", JSON.stringify(discovery.answer?.result)]] as const;
    return fault({ message: `the server's answer to server/discover does not offer protocol ${VERSION}`, facts });
  }
  link.listener = {
    onRequest: ({ method }) =>
      link.warn({
        message: `the server sent a request, which ${VERSION} forbids`,
        facts: [["method", String(method)]],
      }),
    // Over HTTP, closing the response is what cancels.
    onGiveUp: (requestId) =>
      link.wire.perRequest || void client.notification({ method: "notifications/cancelled", params: { requestId } }),
  };

  async function request(method: string, params: JsonObject, limit: Deadline, tool?: Tool): Promise<McpResponse> {
    const exchange: InFlight = { deadline: limit, tool };
    current = exchange;
    try {
      await client.request({ method, params }, AS_IT_IS, MANUAL);
    } catch (error) {
      if (!exchange.answer) return fault({ message: `cannot send ${method}: ${messageOf(error)}` });
      // The SDK refuses a whole list for one bad entry, so lists are checked entry by entry instead.
      if (exchange.answer.kind === "result" && !method.endsWith("/list")) {
        return misfit(method, exchange.answer.result, error);
      }
    }
    return exchange.answer as McpResponse;
  }

  return {
    info: modernInfo(VERSION, (discovery.answer as { result: JsonObject }).result),
    request,
    call: (method, params, limit, elicit, tool) =>
      callInRounds((round) => request(method, round, limit, tool), params, limit, elicit),
    objection: link.wire.perRequest ? headerObjection : undefined,
  };
}

function modernInfo(protocolVersion: typeof VERSION, discovered: JsonObject): ServerInfo {
  const server = member(discovered._meta, SERVER_INFO_META_KEY) ?? discovered.serverInfo;
  return {
    era: protocolVersion,
    protocolVersion,
    capabilities: objectOrEmpty(discovered.capabilities),
    name: textOrNothing(member(server, "name")),
    version: textOrNothing(member(server, "version")),
    instructions: textOrNothing(discovered.instructions),
  };
}
