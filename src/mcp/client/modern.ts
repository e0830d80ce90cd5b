import { type Client, ProtocolError, SdkError, SdkErrorCode, SERVER_INFO_META_KEY } from "@modelcontextprotocol/client";
import { unknown } from "zod/v4";
import { isObject, type JsonObject, member, objectOrEmpty, withPlainNumbers } from "../../model/json.ts";
import type { Deadline } from "../deadline.ts";
import { type FailedResponse, fault } from "../failure.ts";
import { MODERN } from "../revisions.ts";
import type { McpResponse, ServerInfo, Tool } from "../session.ts";
import type { ResponseBody, SdkAdapter, ServerTransport } from "../transport/transport.ts";
import { type Handshake, type McpClient, textOrNothing, withMetaOf } from "./client.ts";
import { ExactClient, RESULT_TYPES, SCHEMAS } from "./exact-client.ts";
import { callInRounds, InputReplies } from "./input-rounds.ts";
import { Listener } from "./listener.ts";
import { argumentHeaders, headerObjection, standardHeaders } from "./modern-headers.ts";
import { type ReadRejection, SdkRequester } from "./sdk-request.ts";
import { errorBody, failureIn, repaired } from "./sdk-response.ts";
import { pollTask, TASKS_EXTENSION } from "./task.ts";

const ANY_RESULT = unknown();

/** The SDK drops a response whose `_meta` is not an object, and refuses a missing `resultType`, which we allow. */
function bodyOf(response: McpResponse): ResponseBody {
  if (response.kind !== "result") return errorBody(response);
  const { result } = response;
  const { resultType, _meta = {} } = result;
  const isReadable = RESULT_TYPES.includes(resultType as string) && isObject(_meta);
  return { result: isReadable ? result : repaired(result, { _meta: undefined, resultType: "complete" }) };
}

const headersFor: SdkAdapter["headersFor"] = (request) => standardHeaders(MODERN, request);

const readRejection: ReadRejection = (error) => {
  if (error instanceof ProtocolError) return failureIn(error, ({ message }) => message);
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

function infoFrom(sdk: Client): ServerInfo {
  const server = member(sdk.getDiscoverResult() as JsonObject, "serverInfo");
  return {
    era: MODERN,
    protocolVersion: MODERN,
    capabilities: objectOrEmpty(sdk.getServerCapabilities() as JsonObject),
    name: textOrNothing(member(server, "name")),
    version: textOrNothing(member(server, "version")),
    instructions: sdk.getInstructions(),
  };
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
  const sdk = new ExactClient(host);
  let toolChanges = 0;
  sdk.setNotificationHandler("notifications/tools/list_changed", () => void toolChanges++);
  warnOfRequests(transport);
  const discovered = await discover(sdk, handshake);
  if (discovered.kind !== "result") return discovered;
  transport.adapter = { bodyOf, headersFor };
  const info = infoFrom(sdk);
  audit.start(info, SCHEMAS, "server/discover", discovered.result);
  // No step can ask for a task: the server decides. So tasks are offered to the servers that have them.
  if (member(info.capabilities.extensions, TASKS_EXTENSION) !== undefined) sdk.declareTasks();

  const requester = new SdkRequester(transport, readRejection);
  const overHttp = transport.hasPerRequestStream;

  /** A result that the SDK refuses is a fault, and needs no warning besides. */
  function checked(method: string, params: JsonObject, response: McpResponse): McpResponse {
    if (response.kind !== "result") return response;
    const refusal = sdk.check(method, response.result);
    if (!refusal) audit.result(method, params, response.result);
    return refusal ?? response;
  }

  async function request(method: string, params: JsonObject, deadline: Deadline, tool?: Tool): Promise<McpResponse> {
    const headers = overHttp && tool ? argumentHeaders(tool, params) : undefined;
    sdk.deferCheck(method);
    const response = await requester.request(method, deadline, (limits) =>
      sdk.request({ method, params }, ANY_RESULT, { ...limits, headers }),
    );
    return checked(method, params, response);
  }

  const call: McpClient["call"] = async (method, params, deadline, ask, tool) => {
    const replies = new InputReplies(host, ask);
    const response = await callInRounds((round) => request(method, round, deadline, tool), params, deadline, replies);
    if (response.kind !== "result" || response.result.resultType !== "task") return response;
    const ended = await pollTask(withMetaOf(params, request), response.result, deadline, replies);
    if (ended.kind !== "result") return ended;
    return checked(method, params, { kind: "result", result: { resultType: "complete", ...ended.result } });
  };

  const listener = new Listener(sdk, requester, transport.connection);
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
