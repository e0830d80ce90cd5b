import { Protocol } from "@modelcontextprotocol/sdk/shared/protocol.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import {
  ErrorCode,
  isJSONRPCResultResponse,
  type JSONRPCMessage,
  LATEST_PROTOCOL_VERSION,
  McpError,
  type Notification,
  type Request,
  type Result,
  SUPPORTED_PROTOCOL_VERSIONS,
} from "@modelcontextprotocol/sdk/types.js";
import { unknown } from "zod/v4";
import { isObject, type JsonObject, member, objectOrEmpty } from "../model/json.ts";
import { within } from "../system/wait.ts";
import { fault, malformed, type NoResult } from "./answer.ts";
import type { Link } from "./link.ts";
import { CLIENT_INFO, capabilitiesFor, type Handshake, type Peer, textOrNothing } from "./peer.ts";
import type { McpResponse, ServerInfo } from "./session.ts";
import { runAsTask } from "./task.ts";
import { type Deadline, LONGEST_TIMER_MS, type Outgoing, timeLeft } from "./wire.ts";

const AS_IT_IS = unknown();
/** The link keeps the time. */
const UNTIMED = { timeout: LONGEST_TIMER_MS };
const SENT = Promise.resolve();

interface InFlight {
  readonly deadline: Deadline;
  answer?: McpResponse;
}

/**
 * The SDK's protocol engine, without its `Client`, which loads a schema validator, strips unknown fields and
 * refuses what a test may want to send.
 */
class LegacyClient extends Protocol<Request, Notification, Result> {
  /** Of the request being made. The SDK sends it before `request` returns. */
  #exchange!: InFlight;

  protected assertCapabilityForMethod(): void {}
  protected assertNotificationCapability(): void {}
  protected assertRequestHandlerCapability(): void {}
  protected assertTaskCapability(): void {}
  protected assertTaskHandlerCapability(): void {}

  attach(link: Link): Promise<void> {
    const transport: Transport = {
      start: () => SENT,
      close: () => SENT,
      send: (message) => {
        if (!("method" in message && "id" in message)) return link.send(message as Outgoing) ?? SENT;
        // The answer travels beside the SDK's response, so that a fault cannot be taken for a server's error.
        const exchange = this.#exchange;
        link.request(message as Outgoing, exchange, (answer) => {
          exchange.answer = answer;
          transport.onmessage?.({ jsonrpc: "2.0", id: message.id, result: {} });
        });
        return SENT;
      },
    };
    link.listener = {
      onRequest: (request) => transport.onmessage?.(request as JSONRPCMessage),
      onGiveUp: (requestId) => void this.notification({ method: "notifications/cancelled", params: { requestId } }),
    };
    return this.connect(transport);
  }

  readonly ask = async (method: string, params: JsonObject, deadline: Deadline): Promise<McpResponse> => {
    const exchange: InFlight = { deadline, answer: undefined };
    this.#exchange = exchange;
    await this.request({ method, params }, AS_IT_IS, UNTIMED);
    return exchange.answer as McpResponse;
  };
}

function infoIn(result: JsonObject): ServerInfo | NoResult {
  const { protocolVersion, capabilities, serverInfo, instructions } = result;
  if (typeof protocolVersion !== "string" || !isObject(capabilities)) {
    return malformed("its answer to initialize lacks protocolVersion or capabilities", result);
  }
  if (!SUPPORTED_PROTOCOL_VERSIONS.includes(protocolVersion)) {
    return fault({ message: `the server answered initialize with the unknown protocol version ${protocolVersion}` });
  }
  return {
    era: "legacy",
    protocolVersion,
    capabilities,
    name: textOrNothing(member(serverInfo, "name")),
    version: textOrNothing(member(serverInfo, "version")),
    instructions: textOrNothing(instructions),
  };
}

/** Opens a session of the protocol's versions up to 2025-11-25. */
export async function greetLegacy({ link, deadline, elicitation, elicit }: Handshake): Promise<Peer | NoResult> {
  const client = new LegacyClient();
  client.fallbackRequestHandler = async ({ method, params }) => {
    if (method !== "elicitation/create") throw new McpError(ErrorCode.MethodNotFound, "Method not found");
    return elicit(objectOrEmpty(params as JsonObject));
  };
  await client.attach(link);
  const capabilities = capabilitiesFor(elicitation);
  const hello = { protocolVersion: LATEST_PROTOCOL_VERSION, capabilities, clientInfo: CLIENT_INFO };
  const greeting = client.ask("initialize", hello, deadline);
  // The SDK's check of a response is compiled on first use, which may as well be while the server boots.
  isJSONRPCResultResponse({ jsonrpc: "2.0", id: 0, result: {} });
  const answer = await greeting;
  const info = answer.kind === "result" ? infoIn(answer.result) : answer;
  if ("kind" in info) return info;
  link.wire.agree?.(info.protocolVersion);
  await within(timeLeft(deadline), client.notification({ method: "notifications/initialized" }), deadline.signal);
  return {
    info,
    request: client.ask,
    call: (method, params, limit, _elicit, tool) =>
      member(tool?.definition.execution, "taskSupport") === "required"
        ? runAsTask(client.ask, params, limit)
        : client.ask(method, params, limit),
  };
}
