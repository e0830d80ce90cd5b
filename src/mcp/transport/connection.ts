import { isObject, type JsonObject } from "../../model/json.ts";
import type { Problem } from "../../model/problem.ts";
import { fault, malformed } from "../failure.ts";
import type { ConnectOptions, McpResponse } from "../session.ts";
import { boundedWarnings, type Warn } from "../warnings.ts";
import { plain, readIncoming, responseIn } from "./incoming.ts";

export type RequestId = number | string;

/** What a connection needs of its transport. */
export interface ConnectionHooks {
  /** Called once for each request that is not abandoned first. */
  onResponse(id: RequestId, method: string, response: McpResponse): void;
  /** Takes a request or a notification from the server. */
  onServerMessage(message: JsonObject): void;
  /** The end of the server's standard error, where we started it. */
  stderr(): string | undefined;
}

/**
 * Knows which requests are in flight, and finds the one that a server's text belongs to even when the text is broken.
 * That request then fails at once with the reason. The SDKs alone would drop the text, and report a timeout later.
 */
export class Connection {
  readonly warn: Warn;
  readonly trace: ConnectOptions["trace"];
  readonly stderr: ConnectionHooks["stderr"];
  /** Why no further request can succeed. */
  lost: Problem | undefined;
  readonly #hooks: ConnectionHooks;
  readonly #noise: Problem;
  /** The method of each request in flight. */
  readonly #inFlight = new Map<RequestId, string>();
  /** For each abandoned request, whether a late response to it earns a warning. */
  readonly #abandoned = new Map<RequestId, boolean>();
  #lastId = -1;
  #lastStray?: { readonly at: number; readonly description: string };

  /** `noise` is the warning for text that is not a message. */
  constructor({ notify, trace }: ConnectOptions, noise: Problem, hooks: ConnectionHooks) {
    this.warn = boundedWarnings(notify);
    this.trace = trace;
    this.stderr = hooks.stderr;
    this.#hooks = hooks;
    this.#noise = noise;
  }

  /** Notes a request that is about to be sent. */
  expect(id: RequestId, method: string): void {
    this.#inFlight.set(id, method);
    if (typeof id === "number") this.#lastId = id;
  }

  /** Undefined unless the request is in flight. */
  methodOf(id: RequestId): string | undefined {
    return this.#inFlight.get(id);
  }

  isWaiting(id: RequestId): boolean {
    return this.#inFlight.has(id);
  }

  /** Forgets a request that the SDK has given up. */
  abandon(id: RequestId, warnIfLate: boolean): void {
    if (this.#inFlight.delete(id)) this.#abandoned.set(id, warnIfLate);
  }

  /** Takes one line, body or event from the server. `origin` is the request in whose HTTP response it came. */
  receive(text: string, origin?: RequestId): void {
    const incoming = readIncoming(text);
    if (incoming.kind !== "noise") this.trace?.("received", text);
    if (incoming.kind === "message") {
      if (incoming.noise) this.#warnOfNoise(incoming.noise);
      this.#dispatch(incoming.message, text, origin);
    } else if (incoming.kind === "noise") {
      this.#warnOfNoise(text);
    } else {
      const problem = { message: `the server sent a reply that ${incoming.why}`, facts: received(text) };
      const id = origin ?? incoming.id ?? this.#onlyInFlight();
      if (id === undefined || !this.#settle(id, fault(problem))) this.#warnOfStray(problem, text);
    }
  }

  /** Ends that request with a fault, or without an id every request in flight. */
  fail(problem: Problem, id?: RequestId): void {
    const response = fault({ ...problem, stderr: problem.stderr ?? this.stderr() });
    for (const each of id === undefined ? [...this.#inFlight.keys()] : [id]) this.#settle(each, response);
  }

  /** Makes every further request fail. Those in flight may still succeed. */
  lose(problem: Problem): void {
    this.lost ??= { ...problem, stderr: problem.stderr ?? this.stderr() };
  }

  /** Fails the requests in flight, and every further one. */
  breakOff(problem: Problem): void {
    this.lose(problem);
    this.fail(problem);
  }

  /** The last text since that time that belonged to no request. It may be why a response never came. */
  straySince(time: number): string | undefined {
    return this.#lastStray && this.#lastStray.at >= time ? this.#lastStray.description : undefined;
  }

  /** Whether the request was still in flight. */
  #settle(id: RequestId, response: McpResponse): boolean {
    const method = this.#inFlight.get(id);
    if (method === undefined) return false;
    this.#inFlight.delete(id);
    this.#hooks.onResponse(id, method, response);
    return true;
  }

  #dispatch(message: JsonObject, text: string, origin?: RequestId): void {
    if (typeof message.method === "string") {
      this.#hooks.onServerMessage(standardFields(message, message.method));
      return;
    }
    const id = plain(message.id) as RequestId | null | undefined;
    if (id === null || id === undefined) {
      const guess = origin ?? this.#onlyInFlight();
      if (guess !== undefined && this.#settle(guess, malformed("it has no id", message))) return;
    } else if (this.#settle(id, responseIn(message))) {
      return;
    } else if (typeof id === "string" && /^\d+$/.test(id)) {
      if (this.#settle(Number(id), malformed("its id is a string, where ours was a number", message))) return;
    }
    this.#unclaimed(id, text, origin);
  }

  /** Deals with a response whose id is that of no request in flight. */
  #unclaimed(id: RequestId | null | undefined, text: string, origin?: RequestId): void {
    const facts = received(text);
    const warnIfLate = this.#abandoned.get(id as RequestId);
    if (this.#abandoned.delete(id as RequestId)) {
      if (warnIfLate)
        this.warn({ message: "the server answered a call after it was given up; the answer is ignored", facts });
    } else if (typeof id === "number" && id >= 0 && id <= this.#lastId) {
      this.warn({ message: "the server answered a request twice; the first answer counts", facts });
    } else {
      const problem = { message: "the server answered with an id that no request had", facts };
      if (origin === undefined || !this.#settle(origin, fault(problem))) this.#warnOfStray(problem, text);
    }
  }

  #warnOfNoise(text: string): void {
    this.#warnOfStray({ ...this.#noise, facts: received(text) }, text);
  }

  #warnOfStray(problem: Problem, text: string): void {
    this.warn(problem);
    this.#lastStray = { at: performance.now(), description: `${problem.message}: ${text}` };
  }

  #onlyInFlight(): RequestId | undefined {
    return this.#inFlight.size === 1 ? this.#inFlight.keys().next().value : undefined;
  }
}

/** The SDKs drop a request or notification that has a field too many, or `params: null`. */
function standardFields({ id, params }: JsonObject, method: string): JsonObject {
  return { jsonrpc: "2.0", ...(id !== undefined && { id }), method, ...(isObject(params) && { params }) };
}

function received(text: string): Problem["facts"] {
  return [["received", text.toWellFormed()]];
}
