// How a response gets through an SDK unchanged, and how a fault gets through without looking like a server's error.
import type { Json, JsonObject } from "../../model/json.ts";
import type { FailedResponse } from "../failure.ts";
import { INTERNAL_ERROR } from "../session.ts";
import type { ResponseBody } from "../transport/transport.ts";

const ORIGINAL = Symbol("the result before it was repaired");

/**
 * The `data` of an error that we hand to an SDK. The SDKs rewrite errors whose data they recognise (2.x turns -32002
 * into -32602), and they raise errors of their own with codes that a server may also use. This class prevents the first
 * and tells the second apart, since no JSON from a server can be an instance of it.
 */
class FailureData {
  constructor(readonly failure: FailedResponse) {}
}

/**
 * The error with which the SDK is to reject a request. A fault takes this way too, and not a rejected `send`, because
 * the 1.x SDK frees a request's memory only when it gets a response.
 */
export function errorBody(failure: FailedResponse): ResponseBody {
  const { code, message } = failure.kind === "error" ? failure : { code: INTERNAL_ERROR, ...failure.problem };
  return { error: { code, message, data: new FailureData(failure) } };
}

/** The server's error or the fault in an SDK's rejection. Undefined if the SDK raised the error itself. */
export function failureIn({ code, data }: { code: number; data?: unknown }): FailedResponse | undefined {
  if (!(data instanceof FailureData)) return undefined;
  return data.failure.kind === "error" ? { ...data.failure, code } : data.failure;
}

/**
 * A copy of a result that an SDK would reject for a detail, such as `_meta: null`, with those fields replaced.
 * Checks must see what the server sent, so `unrepaired` undoes this once the SDK has resolved the request.
 */
export function repaired(result: JsonObject, fields: Readonly<Record<string, Json | undefined>>): JsonObject {
  return { ...result, ...fields, [ORIGINAL]: result } as JsonObject;
}

export function unrepaired(result: unknown): JsonObject {
  return (result as { [ORIGINAL]?: JsonObject } | undefined)?.[ORIGINAL] ?? (result as JsonObject);
}
