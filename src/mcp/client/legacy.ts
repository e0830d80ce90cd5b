import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { Protocol } from "@modelcontextprotocol/sdk/shared/protocol.js";
import * as types from "@modelcontextprotocol/sdk/types.js";
import { literal, object, unknown } from "zod/v4";
import { isObject, type Json, type JsonObject, member, objectOrEmpty } from "../../model/json.ts";
import { within } from "../../system/wait.ts";
import { declares } from "../audit/capabilities.ts";
import type { SdkSchemas } from "../audit/sdk-schemas.ts";
import { type Deadline, timeLeft } from "../deadline.ts";
import { type FailedResponse, fault, malformed, reasonFor } from "../failure.ts";
import { SERVER_REQUESTS } from "../host.ts";
import { LATEST_LEGACY } from "../revisions.ts";
import type { McpResponse, ServerInfo } from "../session.ts";
import type { ResponseBody } from "../transport/transport.ts";
import { CLIENT_INFO, type Handshake, type McpClient, type Send, textOrNothing, withMetaOf } from "./client.ts";
import { type ReadRejection, SdkRequester } from "./sdk-request.ts";
import { errorBody, failureIn, repaired } from "./sdk-response.ts";
import { resultOfTask } from "./task.ts";
import { compileSchemasOf } from "./zod-speed.ts";

const { ErrorCode, McpError, RELATED_TASK_META_KEY, ResultSchema, SUPPORTED_PROTOCOL_VERSIONS } = types;

/** The SDK's own schemas strip the fields that they do not know, and refuse a whole list for one bad entry. */
const ANY_RESULT = unknown();

const SCHEMAS: SdkSchemas = (name) => (types as unknown as Record<string, ReturnType<SdkSchemas>>)[`${name}Schema`];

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
  readonly #offered: string;

  constructor({ host, deadline }: Handshake, offered: string) {
    super(CLIENT_INFO, { capabilities: host.declare(offered), jsonSchemaValidator: NO_VALIDATOR });
    this.#startDeadline = deadline;
    this.#offered = offered;
  }

  /**
   * `connect` sends `initialize` through this method, and would always offer the SDK's newest revision.
   * Its result has already passed `flawInInitialize`.
   */
  override request: Client["request"] = (request, schema, options) => {
    if ((schema as unknown) === ANY_RESULT) return super.request(request, schema, options);
    const params = { ...request.params, protocolVersion: this.#offered };
    return super.request({ ...request, params } as typeof request, ANY_RESULT as never, options);
  };

  /** `Client` wraps the handlers of questions in its checks, and its base class does not. */
  override setRequestHandler: Client["setRequestHandler"] = Protocol.prototype.setRequestHandler;

  /** Lets a handler be set where its capability is not declared, so that an uninvited question is seen. */
  protected override assertRequestHandlerCapability(): void {}

  /** `connect` awaits `notifications/initialized` with no timeout, and an HTTP server may never take it. */
  override async notification(...args: Parameters<Client["notification"]>): Promise<void> {
    await within(timeLeft(this.#startDeadline), super.notification(...args), this.#startDeadline.signal);
  }
}

function flawInInitialize(result: JsonObject, pinned: string | undefined): FailedResponse | undefined {
  const { protocolVersion, capabilities } = result;
  if (typeof protocolVersion !== "string" || !isObject(capabilities)) {
    return malformed("its answer to initialize lacks protocolVersion or capabilities", result);
  }
  // Otherwise a matrix over the revisions would pass on those that it never tested.
  if (pinned && protocolVersion !== pinned) {
    const hint = 'to accept whichever revision it chooses, set "protocol: legacy"';
    return fault({ message: `the server answered initialize with protocol ${protocolVersion}, not ${pinned}`, hint });
  }
  if (SUPPORTED_PROTOCOL_VERSIONS.includes(protocolVersion)) return undefined;
  return fault({ message: `the server answered initialize with the unknown protocol version ${protocolVersion}` });
}

/** The SDK drops a response whose `_meta` it cannot read. */
function bodyOf(response: McpResponse): ResponseBody {
  if (response.kind !== "result") return errorBody(response);
  const { result } = response;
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

function handleRequests(sdk: Client, { host, ask }: Handshake): void {
  for (const method of SERVER_REQUESTS) {
    sdk.setRequestHandler(
      object({ method: literal(method), params: unknown().optional() }),
      (request): types.Result => {
        const params = objectOrEmpty(request.params as Json);
        const reply = host.reply(method, params, ask);
        if ("code" in reply) throw Object.assign(new Error(reply.message), { code: reply.code });
        const task = member(params._meta, RELATED_TASK_META_KEY);
        if (task === undefined) return reply.result;
        return {
          ...reply.result,
          _meta: { ...objectOrEmpty(reply.result._meta), [RELATED_TASK_META_KEY]: task as never },
        };
      },
    );
  }
}

/** Resolves to the server's answer to `initialize`. */
async function initialize(
  sdk: Client,
  requester: SdkRequester,
  { transport, deadline }: Handshake,
  pinned: string | undefined,
): Promise<McpResponse> {
  let result: JsonObject = {};
  const greet = (response: McpResponse): ResponseBody => {
    if (response.kind !== "result") return bodyOf(response);
    result = response.result;
    return bodyOf(flawInInitialize(result, pinned) ?? response);
  };
  transport.adapter = { bodyOf: greet };
  const connecting = requester.connect("initialize", deadline, (limits) => sdk.connect(transport, limits));
  // This may as well be done while the server boots.
  setImmediate(compileSchemasOf, () => types.isJSONRPCResultResponse({ jsonrpc: "2.0", id: 0, result: {} }));
  const failure = await connecting;
  transport.adapter = { bodyOf };
  return failure ?? { kind: "result", result };
}

/** Opens a session of the protocol's revisions up to 2025-11-25, with the 1.x SDK. `pinned` rules out the others. */
export async function connectLegacy(handshake: Handshake, pinned?: string): Promise<McpClient | FailedResponse> {
  const { transport, deadline, host } = handshake;
  const { connection } = transport;
  const { audit } = connection;
  const sdk = new TolerantClient(handshake, pinned ?? LATEST_LEGACY);
  let toolChanges = 0;
  handleRequests(sdk, handshake);
  sdk.setNotificationHandler(types.ToolListChangedNotificationSchema, () => void toolChanges++);
  connection.revision = pinned;
  const requester = new SdkRequester(transport, readRejection);
  const greeting = await initialize(sdk, requester, handshake, pinned);
  if (greeting.kind !== "result") return greeting;
  const info = infoFrom(sdk, connection.revision as string);
  audit.start(info, SCHEMAS, "initialize", greeting.result);

  const request: Send = (method, params, limit) =>
    requester.request(method, limit, (limits) => sdk.request({ method, params }, ANY_RESULT, limits), params);

  async function callAsTask(params: JsonObject, limit: Deadline): Promise<McpResponse> {
    const created = await request("tools/call", { ...params, task: {} }, limit);
    // A server may refuse bad arguments at once, with an ordinary result.
    if (created.kind !== "result" || created.result.task === undefined) return created;
    const response = await resultOfTask(
      withMetaOf(params, request),
      created.result,
      limit,
      declares(info, "tasks.cancel"),
    );
    if (response.kind === "result") audit.result("tools/call", params, response.result);
    return response;
  }

  if (host.logLevel && declares(info, "logging")) {
    const set = await request("logging/setLevel", { level: host.logLevel }, deadline);
    if (set.kind !== "result" && !deadline.signal?.aborted) connection.warn(reasonFor(set, "logging/setLevel"));
  }
  const runsTasks = declares(info, "tasks.requests.tools.call");
  return {
    info,
    get toolChanges(): number {
      return toolChanges;
    },
    request,
    call: (method, params, limit, _ask, tool) =>
      runsTasks && member(tool?.definition.execution, "taskSupport") === "required"
        ? callAsTask(params, limit)
        : request(method, params, limit),
    subscribe: (_uri, params, limit) => request("resources/subscribe", params, limit),
    unsubscribe: (_uri, params, limit) => request("resources/unsubscribe", params, limit),
  };
}
