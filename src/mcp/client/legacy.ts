import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import * as types from "@modelcontextprotocol/sdk/types.js";
import { unknown } from "zod/v4";
import { isObject, type Json, type JsonObject, member, objectOrEmpty } from "../../base/json.ts";
import { lazy } from "../../base/lazy.ts";
import { type Deadline, timeLeft, within } from "../../base/system/wait.ts";
import { declares, type SdkSchemas } from "../audit/messages.ts";
import { type FailedResponse, fault, malformed, reasonFor } from "../failure.ts";
import { SERVER_REQUESTS } from "../host.ts";
import { LATEST_LEGACY } from "../protocol.ts";
import { type McpResponse, METHOD_NOT_FOUND } from "../session.ts";
import type { ResponseBody } from "../transport/transport.ts";
import { CLIENT_INFO, type Handshake, type McpClient, type Send, serverInfoOf, withMetaOf } from "./client.ts";
import { resultOfTask } from "./follow-ups.ts";
import { errorBody, failureIn, type ReadRejection, repaired, SdkRequester } from "./sdk-request.ts";
import { speedUp } from "./zod-speed.ts";

const { ErrorCode, McpError, RELATED_TASK_META_KEY, ResultSchema, SUPPORTED_PROTOCOL_VERSIONS } = types;

/** The SDK's own schemas strip the fields that they do not know, and reject a whole list for one bad entry. */
const ANY_RESULT = unknown();

const SCHEMAS: SdkSchemas = (name) => (types as unknown as Record<string, ReturnType<SdkSchemas>>)[`${name}Schema`];

const speedUpResponses = lazy(() => speedUp(types.JSONRPCResultResponseSchema));

/** Only the SDK's `callTool` and `listTools` use a validator. We call neither, and the default one is slow to make. */
const NO_VALIDATOR = {
  getValidator(): never {
    throw new Error("output schemas are not checked by the SDK");
  },
};

/** The SDK's `Client`, with two public methods overridden for the sake of its handshake. */
class TolerantClient extends Client {
  readonly #startDeadline: Deadline;
  readonly #offered: string;

  constructor({ host, deadline }: Handshake, offered: string) {
    super(CLIENT_INFO, { capabilities: host.declare(offered), jsonSchemaValidator: NO_VALIDATOR });
    this.#startDeadline = deadline;
    this.#offered = offered;
  }

  /**
   * `connect` sends `initialize` through this method. It has no option to offer an older revision, or to accept a server
   * without `serverInfo`. The result has already passed `flawInInitialize`.
   */
  override request: Client["request"] = (request, schema, options) => {
    if ((schema as unknown) === ANY_RESULT) return super.request(request, schema, options);
    const params = { ...request.params, protocolVersion: this.#offered };
    return super.request({ ...request, params } as typeof request, ANY_RESULT as never, options);
  };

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
  // A matrix over the revisions must not pass on those that it never tested.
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
  const failure = failureIn(error);
  return failure ?? (error.code === ErrorCode.RequestTimeout ? "timeout" : undefined);
};

/**
 * A handler that is set by its method would never see an uninvited question or a form with nested fields, and could not
 * send an answer that is invalid on purpose or has an exact number. The SDK checks none of that for its fallback.
 */
function handleRequests(sdk: Client, { host, ask }: Handshake): void {
  sdk.fallbackRequestHandler = ({ method, params: sent }) => {
    const params = objectOrEmpty(sent as Json);
    const reply = SERVER_REQUESTS.includes(method)
      ? host.reply(method, params, ask)
      : { code: METHOD_NOT_FOUND, message: "Method not found" };
    if ("code" in reply) throw Object.assign(new Error(reply.message), { code: reply.code });
    const task = member(params._meta, RELATED_TASK_META_KEY);
    if (task === undefined) return Promise.resolve(reply.result);
    const _meta = { ...objectOrEmpty(reply.result._meta), [RELATED_TASK_META_KEY]: task as never };
    return Promise.resolve({ ...reply.result, _meta });
  };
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
  // The check of responses may as well be compiled while the server boots.
  setImmediate(speedUpResponses);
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
  const info = serverInfoOf(connection.revision as string, greeting.result);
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
