import type { Json, JsonObject } from "../../base/json.ts";
import { messageOf } from "../../base/problem.ts";
import { type Deadline, LONGEST_TIMER_MS, timeLeft } from "../../base/system/wait.ts";
import { CANCELLED, type FailedResponse, fault, timedOut } from "../failure.ts";
import { INTERNAL_ERROR, type McpResponse } from "../session.ts";
import { INTERRUPTED, type ResponseBody, type ServerTransport } from "../transport/transport.ts";

/** The request options with which either SDK times a request out, or cancels it. */
export interface SdkLimits {
  readonly timeout: number;
  readonly signal: AbortSignal | undefined;
}

/** Says what an SDK's rejection means: a failed response, the SDK's own timeout, or neither. */
export type ReadRejection = (error: unknown) => FailedResponse | "timeout" | undefined;

/** Makes requests through an SDK, each within its deadline, and turns the outcome into a response. */
export class SdkRequester {
  readonly #transport: ServerTransport;
  readonly #readRejection: ReadRejection;

  constructor(transport: ServerTransport, readRejection: ReadRejection) {
    this.#transport = transport;
    this.#readRejection = readRejection;
  }

  /** `send` calls the SDK with the limits. With the request's `params`, its result is audited. Never rejects. */
  async request(
    method: string,
    deadline: Deadline,
    send: (limits: SdkLimits) => Promise<unknown>,
    params?: JsonObject,
  ): Promise<McpResponse> {
    const { connection } = this.#transport;
    const { signal } = deadline;
    const left = timeLeft(deadline);
    if (connection.lost) return fault({ ...connection.lost, stderr: connection.stderr() });
    if (signal?.aborted) return fault(CANCELLED);
    if (left === 0) return fault({ ...timedOut(method, deadline.timeoutMs), stderr: connection.stderr() });

    const requestSignal = signal && new RequestSignal(signal);
    // Timers count whole milliseconds, and the one more keeps this from firing just before the deadline.
    const timeout = Math.min(Math.ceil(left) + 1, LONGEST_TIMER_MS);
    try {
      const result = unrepaired(await send({ timeout, signal: requestSignal as AbortSignal | undefined }));
      if (params) connection.audit.result(method, params, result);
      return { kind: "result", result };
    } catch (error) {
      return this.#failure(error, method, deadline);
    } finally {
      requestSignal?.release();
    }
  }

  /** Has an SDK open a session or a stream, with `method` as its first request. Resolves to the failure if there is one. */
  async connect(
    method: string,
    deadline: Deadline,
    connect: (limits: SdkLimits) => Promise<void>,
  ): Promise<FailedResponse | undefined> {
    const response = await this.request(method, deadline, connect);
    return response.kind === "result" ? undefined : response;
  }

  #failure(error: unknown, method: string, deadline: Deadline): FailedResponse {
    const meaning = this.#readRejection(error);
    if (typeof meaning === "object") return meaning;
    const aborted = deadline.signal?.aborted;
    if (!meaning && !aborted) return fault({ message: `cannot send ${method}: ${messageOf(error)}` });
    const unfinished = this.#transport.takeUnfinished();
    if (aborted) return fault(CANCELLED);
    const { connection } = this.#transport;
    const clue = unfinished
      ? `the server wrote this with no line break after it: ${unfinished}`
      : connection.straySince(deadline.startedAt);
    const facts = clue === undefined ? undefined : ([["meanwhile", clue]] as const);
    return fault({ ...timedOut(method, deadline.timeoutMs), facts, stderr: connection.stderr() });
  }
}

// How a response gets through an SDK unchanged, and how a fault gets through without looking like a server's error.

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

function unrepaired(result: unknown): JsonObject {
  return (result as { [ORIGINAL]?: JsonObject } | undefined)?.[ORIGINAL] ?? (result as JsonObject);
}

/** For each of a run's signals, the requests in flight that it aborts. */
const followers = new WeakMap<AbortSignal, Set<RequestSignal>>();

function followersOf(signal: AbortSignal): Set<RequestSignal> {
  return followers.getOrInsertComputed(signal, () => {
    const requests = new Set<RequestSignal>();
    signal.addEventListener("abort", () => {
      for (const request of requests) request.abort();
    });
    return requests;
  });
}

/**
 * The `signal` that an SDK gets for one request. It follows a run's signal until the request ends.
 *
 * The 1.x SDK never removes its listeners, so on the run's own signal they would pile up, and in the end cancel every
 * request ever made. An `AbortController` for each request would slow a run by 5%, so this has only the members of
 * `AbortSignal` that the SDKs use.
 */
class RequestSignal {
  aborted = false;
  readonly reason: string = INTERRUPTED;
  readonly #siblings: Set<RequestSignal>;
  #listeners: (() => void)[] = [];

  constructor(runSignal: AbortSignal) {
    this.#siblings = followersOf(runSignal);
    this.#siblings.add(this);
  }

  addEventListener(_type: "abort", listener: () => void): void {
    this.#listeners.push(listener);
  }

  removeEventListener(_type: "abort", listener: () => void): void {
    this.#listeners = this.#listeners.filter((each) => each !== listener);
  }

  throwIfAborted(): void {
    if (this.aborted) throw this.reason;
  }

  abort(): void {
    this.aborted = true;
    for (const listener of this.#listeners) listener();
  }

  /** Stops following the run's signal. */
  release(): void {
    this.#siblings.delete(this);
  }
}
