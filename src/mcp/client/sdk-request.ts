import type { JsonObject } from "../../model/json.ts";
import { messageOf } from "../../model/problem.ts";
import { type Deadline, LONGEST_TIMER_MS, timeLeft } from "../deadline.ts";
import { CANCELLED, type FailedResponse, fault, timedOut } from "../failure.ts";
import type { McpResponse } from "../session.ts";
import type { ServerTransport } from "../transport/transport.ts";
import { RequestSignal } from "./request-signal.ts";
import { unrepaired } from "./sdk-response.ts";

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
