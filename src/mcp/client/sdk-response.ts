// How a response gets through an SDK unchanged, and how a fault gets through without looking like a server's error.
import type { Json, JsonObject } from "../../model/json.ts";
import type { FailedResponse } from "../failure.ts";
import type { HttpRefusal } from "../refusal.ts";
import { INTERNAL_ERROR } from "../session.ts";
import type { ResponseBody } from "../transport/transport.ts";

const ORIGINAL = Symbol("the result before it was repaired");

/**
 * The `data` of a server's error, wrapped. The SDKs rewrite errors whose data they recognise (2.x turns -32002 into
 * -32602), and they raise errors of their own with codes that a server may also use. The wrapper prevents the first
 * and tells the second apart.
 */
class ServerErrorData {
  constructor(
    readonly sent: Json | undefined,
    readonly refusal: HttpRefusal | undefined,
  ) {}
}

/** The `data` of an error that stands for a fault. No JSON from a server can be an instance of a class. */
class FaultData {
  constructor(readonly fault: FailedResponse) {}
}

/**
 * The error with which the SDK is to reject a request. A fault takes this way too, and not a rejected `send`, because
 * the 1.x SDK frees a request's memory only when it gets a response.
 */
export function errorBody(failure: FailedResponse): ResponseBody {
  if (failure.kind === "fault") {
    return { error: { code: INTERNAL_ERROR, message: failure.problem.message, data: new FaultData(failure) } };
  }
  return {
    error: { code: failure.code, message: failure.message, data: new ServerErrorData(failure.data, failure.refusal) },
  };
}

/** The server's error or the fault in an SDK's rejection. Undefined if the SDK raised the error itself. */
export function failureIn<E extends Error & { code: number; data?: unknown }>(
  error: E,
  serverMessage: (error: E) => string,
): FailedResponse | undefined {
  const { code, data } = error;
  if (data instanceof FaultData) return data.fault;
  return data instanceof ServerErrorData
    ? { kind: "error", code, message: serverMessage(error), data: data.sent, refusal: data.refusal }
    : undefined;
}

/**
 * A copy of a result that an SDK would refuse for a detail, such as `_meta: null`, with those fields replaced.
 * Checks must see what the server sent, so `unrepaired` undoes this once the SDK has resolved the request.
 */
export function repaired(result: JsonObject, fields: Readonly<Record<string, Json | undefined>>): JsonObject {
  return { ...result, ...fields, [ORIGINAL]: result } as JsonObject;
}

export function unrepaired(result: unknown): JsonObject {
  return (result as { [ORIGINAL]?: JsonObject } | undefined)?.[ORIGINAL] ?? (result as JsonObject);
}
