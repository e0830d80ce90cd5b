import { Client, ProtocolError, SdkError, SdkErrorCode, SERVER_INFO_META_KEY } from "@modelcontextprotocol/client";
import { unknown } from "zod/v4";
import { isObject, type JsonObject, member, objectOrEmpty, withPlainNumbers } from "../../model/json.ts";
import { messageOf } from "../../model/problem.ts";
import type { Deadline } from "../deadline.ts";
import { type FailedResponse, fault, malformed } from "../failure.ts";
import type { McpResponse, ServerInfo, Tool } from "../session.ts";
import { flawIn } from "../shape.ts";
import type { ResponseBody, SdkAdapter, ServerTransport } from "../transport/transport.ts";
import { CLIENT_INFO, capabilitiesFor, type Handshake, type McpClient, textOrNothing } from "./client.ts";
import { callInRounds } from "./input-rounds.ts";
import { argumentHeaders, headerObjection, standardHeaders } from "./modern-headers.ts";
import { type ReadRejection, SdkRequester } from "./sdk-request.ts";
import { errorBody, failureIn, repaired } from "./sdk-response.ts";

const VERSION = "2026-07-28";
const RESULT_TYPES = ["complete", "input_required"];
const ANY_RESULT = unknown();

/**
 * The SDK's `Client`, with its check of a result as a step of its own. Inside `request`, the check would refuse exact
 * numbers and a whole list for one bad entry, and would not say what it had refused.
 */
class ExactClient extends Client {
  /** Makes `request` resolve to this method's results unchecked, and as the server sent them. */
  deferCheck(method: string): void {
    for (const type of RESULT_TYPES) this.acceptResultType(method, type);
  }

  /** The fault for a result that the SDK refuses. Lists pass, since `listAll` checks them entry by entry. */
  check(method: string, result: JsonObject): FailedResponse | undefined {
    if (method.endsWith("/list")) return undefined;
    const { _meta, resultType = "complete", ...fields } = result;
    const decoded = this._wireCodec().decodeResult(method, withPlainNumbers({ ...fields, resultType }));
    if (decoded.kind !== "invalid") return undefined;
    const flaw = resultType === "complete" ? flawIn(result, method) : undefined;
    if (flaw !== undefined) return malformed(flaw, result);
    return malformed(`it does not fit protocol ${VERSION}`, result, [
      "why",
      messageOf(decoded.error).replace(/\s+/g, " "),
    ]);
  }
}

/** The SDK drops a response whose `_meta` is not an object, and refuses a missing `resultType`, which we allow. */
function bodyOf(response: McpResponse): ResponseBody {
  if (response.kind !== "result") return errorBody(response);
  const { result } = response;
  const { resultType, _meta = {} } = result;
  const isReadable = RESULT_TYPES.includes(resultType as string) && isObject(_meta);
  return { result: isReadable ? result : repaired(result, { _meta: undefined, resultType: "complete" }) };
}

const headersFor: SdkAdapter["headersFor"] = (request) => standardHeaders(VERSION, request);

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

/** Connects the SDK, which sends `server/discover`. Resolves to the failure if there is one. */
function discover(sdk: Client, { transport, deadline }: Handshake): Promise<FailedResponse | undefined> {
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
    return fault({ message: `the server's answer to server/discover does not offer protocol ${VERSION}`, facts });
  };
  transport.adapter = { bodyOf: keep, headersFor };
  return new SdkRequester(transport, explain).connect("server/discover", deadline, (limits) => {
    // The SDK ignores its signal during discovery, but gives up if the transport closes.
    limits.signal?.addEventListener("abort", () => void transport.close());
    return sdk.connect(transport, limits);
  });
}

function infoFrom(sdk: Client): ServerInfo {
  const server = member(sdk.getDiscoverResult() as JsonObject, "serverInfo");
  return {
    era: VERSION,
    protocolVersion: VERSION,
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
    transport.connection.warn({ message: `the server sent a request, which ${VERSION} forbids`, facts });
  };
}

/** Connects in protocol 2026-07-28, which has no session, with the 2.x SDK. */
export async function connectModern(handshake: Handshake): Promise<McpClient | FailedResponse> {
  const { transport, elicitation } = handshake;
  const sdk = new ExactClient(CLIENT_INFO, {
    capabilities: capabilitiesFor(elicitation),
    versionNegotiation: { mode: { pin: VERSION } },
  });
  let toolChanges = 0;
  sdk.setNotificationHandler("notifications/tools/list_changed", () => void toolChanges++);
  warnOfRequests(transport);
  const failure = await discover(sdk, handshake);
  if (failure) return failure;

  transport.adapter = { bodyOf, headersFor };

  const requester = new SdkRequester(transport, readRejection);
  const overHttp = transport.hasPerRequestStream;
  async function request(method: string, params: JsonObject, deadline: Deadline, tool?: Tool): Promise<McpResponse> {
    const headers = overHttp && tool ? argumentHeaders(tool, params) : undefined;
    sdk.deferCheck(method);
    const response = await requester.request(method, deadline, (limits) =>
      sdk.request({ method, params }, ANY_RESULT, { ...limits, headers }),
    );
    return (response.kind === "result" && sdk.check(method, response.result)) || response;
  }

  return {
    info: infoFrom(sdk),
    get toolChanges(): number {
      return toolChanges;
    },
    request,
    call: (method, params, deadline, elicit, tool) =>
      callInRounds((round) => request(method, round, deadline, tool), params, deadline, elicit),
    objection: overHttp ? headerObjection : undefined,
  };
}
