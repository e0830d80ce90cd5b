import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { Protocol } from "@modelcontextprotocol/sdk/shared/protocol.js";
import {
  ErrorCode,
  isJSONRPCResultResponse,
  McpError,
  ResultSchema,
  SUPPORTED_PROTOCOL_VERSIONS,
  ToolListChangedNotificationSchema,
} from "@modelcontextprotocol/sdk/types.js";
import { literal, object, unknown } from "zod/v4";
import { isObject, type Json, type JsonObject, member, objectOrEmpty } from "../../model/json.ts";
import { within } from "../../system/wait.ts";
import { type Deadline, timeLeft } from "../deadline.ts";
import { type FailedResponse, fault, malformed } from "../failure.ts";
import type { McpResponse, ServerInfo } from "../session.ts";
import type { ResponseBody } from "../transport/transport.ts";
import { CLIENT_INFO, capabilitiesFor, type Handshake, type McpClient, textOrNothing } from "./client.ts";
import { type ReadRejection, SdkRequester } from "./sdk-request.ts";
import { errorBody, failureIn, repaired } from "./sdk-response.ts";
import { runAsTask } from "./task.ts";

/** The SDK's own schemas strip the fields that they do not know, and refuse a whole list for one bad entry. */
const ANY_RESULT = unknown();
const ANY_ELICITATION = object({ method: literal("elicitation/create"), params: unknown().optional() });

/** Only the SDK's `callTool` and `listTools` use a validator. We call neither, and the default one is slow to make. */
const NO_VALIDATOR = {
  getValidator(): never {
    throw new Error("output schemas are not checked by the SDK");
  },
};

/**
 * The SDK's `Client`, with its own handshake, which takes only a millisecond longer to load than its bare `Protocol`.
 * Two of its checks are relaxed. One refuses a server that has no `serverInfo`. The other refuses an uninvited
 * question, a form with nested fields, and an answer that is invalid on purpose or has an exact number, all of which a
 * test must be able to see or send.
 */
class TolerantClient extends Client {
  readonly #startDeadline: Deadline;

  constructor({ elicitation, deadline }: Handshake) {
    super(CLIENT_INFO, { capabilities: capabilitiesFor(elicitation), jsonSchemaValidator: NO_VALIDATOR });
    this.#startDeadline = deadline;
  }

  /** `connect` sends `initialize` through this method. Its result has already passed `flawInInitialize`. */
  override request: Client["request"] = (request, schema, options) =>
    super.request(request, request.method === "initialize" ? (ANY_RESULT as never) : schema, options);

  /** `Client` wraps an elicitation handler in its checks, and its base class does not. */
  override setRequestHandler: Client["setRequestHandler"] = Protocol.prototype.setRequestHandler;

  /** Lets the elicitation handler be set where the capability is not declared, so that an uninvited question is seen. */
  protected override assertRequestHandlerCapability(): void {}

  /** `connect` awaits `notifications/initialized` with no timeout, and an HTTP server may never take it. */
  override async notification(...args: Parameters<Client["notification"]>): Promise<void> {
    await within(timeLeft(this.#startDeadline), super.notification(...args), this.#startDeadline.signal);
  }
}

function flawInInitialize(result: JsonObject): FailedResponse | undefined {
  const { protocolVersion, capabilities } = result;
  if (typeof protocolVersion !== "string" || !isObject(capabilities)) {
    return malformed("its answer to initialize lacks protocolVersion or capabilities", result);
  }
  if (SUPPORTED_PROTOCOL_VERSIONS.includes(protocolVersion)) return undefined;
  return fault({ message: `the server answered initialize with the unknown protocol version ${protocolVersion}` });
}

/** The SDK drops a response whose `_meta` it cannot read. */
function bodyOf(response: McpResponse, method: string): ResponseBody {
  if (response.kind !== "result") return errorBody(response);
  const { result } = response;
  const flaw = method === "initialize" ? flawInInitialize(result) : undefined;
  if (flaw) return errorBody(flaw);
  const isReadable = result._meta === undefined || ResultSchema.safeParse(result).success;
  return { result: isReadable ? result : repaired(result, { _meta: undefined }) };
}

const readRejection: ReadRejection = (error) => {
  if (!(error instanceof McpError)) return undefined;
  const failure = failureIn(error, ({ code, message }) => message.slice(`MCP error ${code}: `.length));
  return failure ?? (error.code === ErrorCode.RequestTimeout ? "timeout" : undefined);
};

function infoFrom(sdk: Client, protocolVersion: string): ServerInfo {
  const server = sdk.getServerVersion() as Json | undefined;
  return {
    era: "legacy",
    protocolVersion,
    capabilities: sdk.getServerCapabilities() as JsonObject,
    name: textOrNothing(member(server, "name")),
    version: textOrNothing(member(server, "version")),
    instructions: textOrNothing(sdk.getInstructions()),
  };
}

/** Opens a session of the protocol's versions up to 2025-11-25, with the 1.x SDK. */
export async function connectLegacy(handshake: Handshake): Promise<McpClient | FailedResponse> {
  const { transport, deadline, elicit } = handshake;
  const sdk = new TolerantClient(handshake);
  let toolChanges = 0;
  sdk.setRequestHandler(ANY_ELICITATION, ({ params }) => elicit(objectOrEmpty(params as Json)));
  sdk.setNotificationHandler(ToolListChangedNotificationSchema, () => void toolChanges++);
  transport.adapter = { bodyOf };

  const requester = new SdkRequester(transport, readRejection);
  const connecting = requester.connect("initialize", deadline, (limits) => sdk.connect(transport, limits));
  // The SDK compiles its check of a response on first use, which may as well be while the server boots.
  setImmediate(() => isJSONRPCResultResponse({ jsonrpc: "2.0", id: 0, result: {} }));
  const failure = await connecting;
  if (failure) return failure;

  const request: McpClient["request"] = (method, params, limit) =>
    requester.request(method, limit, (limits) => sdk.request({ method, params }, ANY_RESULT, limits));
  return {
    info: infoFrom(sdk, transport.protocolVersion as string),
    get toolChanges(): number {
      return toolChanges;
    },
    request,
    call: (method, params, limit, _elicit, tool) =>
      member(tool?.definition.execution, "taskSupport") === "required"
        ? runAsTask(request, params, limit)
        : request(method, params, limit),
  };
}
