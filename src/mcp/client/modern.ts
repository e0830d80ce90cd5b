import {
  CLIENT_CAPABILITIES_META_KEY,
  Client,
  LOG_LEVEL_META_KEY,
  ProtocolError,
  SdkError,
  SdkErrorCode,
  SERVER_INFO_META_KEY,
  specTypeSchemas,
} from "@modelcontextprotocol/client";
import { unknown } from "zod/v4";
import { isObject, type JsonObject, member, objectOrEmpty, withPlainNumbers } from "../../base/json.ts";
import type { Deadline } from "../../base/system/wait.ts";
import type { SdkSchemas } from "../audit/messages.ts";
import { resultSchemaBreaches } from "../audit/results.ts";
import { type FailedResponse, fault, malformed, unfit } from "../failure.ts";
import { flawIn, LISTEN, MODERN } from "../protocol.ts";
import type { McpResponse, Tool } from "../session.ts";
import type { ResponseBody, SdkAdapter, ServerTransport } from "../transport/transport.ts";
import { CLIENT_INFO, type Handshake, type McpClient, serverInfoOf, withMetaOf } from "./client.ts";
import { callInRounds, InputReplies, pollTask, TASKS_EXTENSION } from "./follow-ups.ts";
import { type Listen, Listener } from "./listener.ts";
import { argumentHeaders, headerObjection, standardHeaders } from "./modern-headers.ts";
import { errorBody, failureIn, type ReadRejection, repaired, SdkRequester } from "./sdk-request.ts";

const ANY_RESULT = unknown();
const RESULT_TYPES: readonly string[] = ["complete", "input_required", "task"];

const UNASKED_TASK = `it is a task, but the request did not offer ${TASKS_EXTENSION}; a server that declares it gets the offer`;

/**
 * Makes a method a custom one while it is inside the SDK. The SDK would not send a method of the other era, but a test
 * may want to see the server reject it.
 */
const CUSTOM = "refrain/";

/** The SDK drops a response whose `_meta` is not an object, and rejects a missing `resultType`, which we allow. */
function bodyOf(response: McpResponse): ResponseBody {
  if (response.kind !== "result") return errorBody(response);
  const { result } = response;
  const { resultType, _meta = {} } = result;
  const isReadable = RESULT_TYPES.includes(resultType as string) && isObject(_meta);
  return { result: isReadable ? result : repaired(result, { _meta: undefined, resultType: "complete" }) };
}

const headersFor: SdkAdapter["headersFor"] = (request) => standardHeaders(MODERN, request);

const readRejection: ReadRejection = (error) => {
  if (error instanceof ProtocolError) return failureIn(error);
  return error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout ? "timeout" : undefined;
};

/** The SDK reads these responses itself, so it gets their real error data and ordinary numbers. */
function discoveryBody(response: McpResponse): ResponseBody {
  if (response.kind === "fault") return errorBody(response);
  if (response.kind === "error") {
    const { code, message, data = null } = response;
    return { error: { code, message, data: withPlainNumbers(data) } };
  }
  // Under `_meta`, the SDK would discard a name that comes without a version.
  const { _meta, ...fields } = response.result;
  const serverInfo = member(_meta, SERVER_INFO_META_KEY) ?? fields.serverInfo ?? null;
  return { result: withPlainNumbers({ ...fields, serverInfo }) as JsonObject };
}

/** Connects the SDK, which sends `server/discover`. Resolves to the server's answer. */
async function discover(sdk: Client, { transport, deadline }: Handshake): Promise<McpResponse> {
  // The SDK's `connect` says only that it failed, so the last response is kept to explain why.
  let last: McpResponse | undefined;
  const keep = (response: McpResponse): ResponseBody => {
    last = response;
    return discoveryBody(response);
  };
  const explain: ReadRejection = (error) => {
    if (deadline.signal?.aborted) return undefined;
    if (!last || readRejection(error) === "timeout") return readRejection(error);
    if (last.kind !== "result") return last;
    const facts = [["received", JSON.stringify(last.result)]] as const;
    return fault({ message: `the server's answer to server/discover does not offer protocol ${MODERN}`, facts });
  };
  transport.adapter = { bodyOf: keep, headersFor };
  transport.connection.revision = MODERN;
  const failure = await new SdkRequester(transport, explain).connect("server/discover", deadline, (limits) => {
    // The SDK ignores its signal during discovery, but gives up if the transport closes.
    limits.signal?.addEventListener("abort", () => void transport.close());
    return sdk.connect(transport, limits);
  });
  return failure ?? (last as McpResponse);
}

/** The SDK drops a server's requests in this era, and calls a handler that was set before it connected. */
function warnOfRequests(transport: ServerTransport): void {
  transport.onmessage = (message) => {
    if (!("method" in message && "id" in message)) return;
    const facts = [["method", message.method]] as const;
    transport.connection.warn({ message: `the server sent a request, which ${MODERN} forbids`, facts });
  };
}

/** Connects in protocol 2026-07-28, which has no session, with the 2.x SDK. */
export async function connectModern(handshake: Handshake): Promise<McpClient | FailedResponse> {
  const { transport, host } = handshake;
  const { audit } = transport.connection;
  const capabilities = host.declare(MODERN);
  const sdk = new Client(CLIENT_INFO, { capabilities, versionNegotiation: { mode: { pin: MODERN } } });
  let toolChanges = 0;
  sdk.setNotificationHandler("notifications/tools/list_changed", () => void toolChanges++);
  warnOfRequests(transport);
  const discovered = await discover(sdk, handshake);
  if (discovered.kind !== "result") return discovered;
  const discovery = sdk.getDiscoverResult() as JsonObject;
  const info = serverInfoOf(MODERN, discovery);
  audit.start(info, SCHEMAS, "server/discover", discovered.result);

  // No step can ask for a task: the server decides. So tasks are offered to the servers that have them.
  const hasTasks = member(info.capabilities.extensions, TASKS_EXTENSION) !== undefined;
  const withTasks = {
    ...capabilities,
    extensions: { [TASKS_EXTENSION]: {}, ...objectOrEmpty(capabilities.extensions) },
  };
  const usualMeta = {
    ...(host.logLevel && { [LOG_LEVEL_META_KEY]: host.logLevel }),
    ...(hasTasks && { [CLIENT_CAPABILITIES_META_KEY]: withTasks }),
  };
  const metaFor = ({ _meta }: JsonObject): JsonObject => ({ ...usualMeta, ...objectOrEmpty(_meta) });
  // The SDK's `listen` takes no `_meta`, so `amend` adds it to the request, which `listen` sends at once.
  let listenMeta: JsonObject = {};
  const listen: Listen = (filter, params, limits) => {
    listenMeta = metaFor(params);
    return sdk.listen(filter, limits);
  };
  const amend: SdkAdapter["amend"] = ({ method = "", params = {} }) =>
    method === LISTEN
      ? { params: { ...params, _meta: { ...objectOrEmpty(params._meta), ...listenMeta } } }
      : { method: method.slice(CUSTOM.length) };
  transport.adapter = { bodyOf, headersFor, amend };

  const requester = new SdkRequester(transport, readRejection);
  const overHttp = transport.hasPerRequestStream;

  /** A result that is a fault needs no warning besides. */
  function checked(method: string, params: JsonObject, response: McpResponse): McpResponse {
    if (response.kind !== "result") return response;
    const failure = faultInResult(method, response.result);
    if (!failure) audit.result(method, params, response.result);
    return failure ?? response;
  }

  async function request(method: string, params: JsonObject, deadline: Deadline, tool?: Tool): Promise<McpResponse> {
    const headers = overHttp && tool ? argumentHeaders(tool, params) : undefined;
    const custom = { method: CUSTOM + method, params: { ...params, _meta: metaFor(params) } };
    // `acceptResultType` is experimental, but nothing else has the SDK hand over each type of result as it was sent.
    for (const type of RESULT_TYPES) sdk.acceptResultType(custom.method, type);
    const response = await requester.request(method, deadline, (limits) =>
      sdk.request(custom, ANY_RESULT, { ...limits, headers }),
    );
    return checked(method, params, response);
  }

  const call: McpClient["call"] = async (method, params, deadline, ask, tool) => {
    const replies = new InputReplies(host, ask);
    const response = await callInRounds((round) => request(method, round, deadline, tool), params, deadline, replies);
    if (response.kind !== "result" || response.result.resultType !== "task") return response;
    const declared = metaFor(params)[CLIENT_CAPABILITIES_META_KEY] ?? capabilities;
    if (member(member(declared, "extensions"), TASKS_EXTENSION) === undefined)
      return unfit(MODERN, response.result, UNASKED_TASK);
    const ended = await pollTask(withMetaOf(params, request), response.result, deadline, replies);
    if (ended.kind !== "result") return ended;
    return checked(method, params, { kind: "result", result: { resultType: "complete", ...ended.result } });
  };

  const listener = new Listener(listen, requester, transport.connection);
  await listener.watchLists(info, handshake);
  return {
    info,
    get toolChanges(): number {
      return toolChanges;
    },
    request,
    call,
    subscribe: (uri, params, deadline) => listener.subscribe(uri, params, deadline),
    unsubscribe: (uri) => listener.unsubscribe(uri),
    objection: overHttp ? headerObjection : undefined,
  };
}

export const SCHEMAS: SdkSchemas = (name) =>
  (specTypeSchemas as unknown as Record<string, ReturnType<SdkSchemas>>)[name];

/** The fault for a result that protocol 2026-07-28 forbids. Lists pass, since `allPages` checks them entry by entry. */
function faultInResult(method: string, result: JsonObject): FailedResponse | undefined {
  // The audit warns of bad caching hints, which are no reason to withhold the result from a test.
  const { _meta, ttlMs: _ttlMs, cacheScope: _cacheScope, resultType = "complete", ...fields } = result;
  if (resultType === "task" ? method === "tools/call" : method.endsWith("/list")) return undefined;
  if (resultType === "input_required") {
    const asks = Object.keys(objectOrEmpty(fields.inputRequests)).length > 0 || typeof fields.requestState === "string";
    return asks ? undefined : unfit(MODERN, result, "input_required carries neither inputRequests nor requestState");
  }
  if (resultType !== "complete")
    return unfit(MODERN, result, `${method} has no resultType ${JSON.stringify(resultType)}`);
  const flaw = flawIn(result, method);
  if (flaw !== undefined) return malformed(flaw, result);
  // The SDK's schema serves both eras, and only this era requires content beside structuredContent.
  if (method === "tools/call" && fields.content === undefined) return unfit(MODERN, result, "content is missing");
  const rules = resultSchemaBreaches(SCHEMAS, method, fields).map(({ rule }) => rule);
  return rules.length > 0 ? unfit(MODERN, result, rules.join("\n")) : undefined;
}
