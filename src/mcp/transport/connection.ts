import { isObject, type JsonObject } from "../../base/json.ts";
import type { Problem } from "../../base/problem.ts";
import { Audit } from "../audit/audit.ts";
import { fault, malformed } from "../failure.ts";
import type { HttpError } from "../http-error.ts";
import { LISTEN, WITH_BATCHES } from "../protocol.ts";
import {
  type ConnectOptions,
  type McpRequest,
  type McpResponse,
  oncePerKind,
  requestName,
  type Warn,
} from "../session.ts";
import { plain, readIncoming, responseIn } from "./incoming.ts";

export type RequestId = number | string;

/** Hears of the server's notifications. */
export interface Watcher {
  onNotification(message: JsonObject): void;
  onLost(): void;
}

/** What a connection needs of its transport. */
interface ConnectionHooks {
  /** Called once for each request that is not abandoned first. */
  onResponse(id: RequestId, response: McpResponse): void;
  /** Takes a request or a notification from the server. */
  onServerMessage(message: JsonObject): void;
  /** Whether the server's messages come on several streams, which may overtake each other. */
  hasStreams(): boolean;
  /** The beginning and end of the server's standard error, where we started it. */
  stderr(): string | undefined;
}

/**
 * Knows which requests are in flight, and finds the one that a server's text belongs to even when the text is broken.
 * That request then fails at once with the reason. The SDKs alone would drop the text, and report a timeout later.
 */
export class Connection {
  readonly warn: Warn;
  readonly audit: Audit;
  readonly trace: ConnectOptions["trace"];
  readonly stderr: ConnectionHooks["stderr"];
  /** Why no further request can succeed. */
  lost: Problem | undefined;
  /** The protocol's revision: the one asked for, and after the handshake the one agreed on. */
  revision: string | undefined;
  watcher: Watcher | undefined;
  /** The id of the latest request. */
  latestId: RequestId | undefined;
  /** Told that the server sends no more updates of this resource or, without a URI, of any. */
  onSubscriptionEnd?: (uri?: string) => void;
  readonly #hooks: ConnectionHooks;
  readonly #noise: Problem;
  readonly #inFlight = new Map<RequestId, McpRequest>();
  /** For each abandoned request, whether a late response to it earns a warning. */
  readonly #abandoned = new Map<RequestId, boolean>();
  #lastId = -1;
  #lastStray?: { readonly at: number; readonly description: string };

  /** `noise` is the warning for text that is not a message. */
  constructor(options: ConnectOptions, noise: Problem, hooks: ConnectionHooks) {
    this.warn = oncePerKind(options);
    this.audit = new Audit(this.warn, (id) =>
      this.#abandoned.has(id as RequestId) ? "abandoned" : this.#inFlight.get(id as RequestId),
    );
    this.trace = options.trace;
    this.stderr = hooks.stderr;
    this.#hooks = hooks;
    this.#noise = noise;
  }

  /** Notes a request that is about to be sent. */
  expect(id: RequestId, method: string, params: JsonObject = {}): void {
    const request = { method, params };
    this.#inFlight.set(id, request);
    this.latestId = id;
    if (params._meta !== undefined) this.audit.sent(request);
    if (typeof id === "number") this.#lastId = id;
  }

  /** Undefined unless the request is in flight. */
  requestOf(id: RequestId): McpRequest | undefined {
    return this.#inFlight.get(id);
  }

  isWaiting(id: RequestId): boolean {
    return this.#inFlight.has(id);
  }

  /** Forgets a request that the SDK has given up. */
  abandon(id: RequestId, warnIfLate: boolean): void {
    if (this.#inFlight.delete(id)) this.#abandoned.set(id, warnIfLate);
  }

  /**
   * Takes one line, body or event from the server. `origin` is the request in whose HTTP response it came, and
   * `httpError` is that response if its status was no success.
   */
  receive(text: string, origin?: RequestId, httpError?: HttpError): void {
    const incoming = readIncoming(text);
    if (incoming.kind !== "noise") this.trace?.("received", text);
    if (incoming.kind === "message") {
      if (incoming.noise) this.#warnOfNoise(incoming.noise);
      this.#dispatch(incoming.message, text, origin, httpError);
    } else if (incoming.kind === "batch") {
      for (const message of incoming.messages) {
        if (this.revision === WITH_BATCHES) this.#dispatch(message, text, origin);
        else this.#rejectInBatch(message, text);
      }
    } else if (incoming.kind === "noise") {
      this.#warnOfNoise(text);
    } else {
      const problem = { message: `the server sent a reply that ${incoming.why}`, facts: received(text) };
      this.#failOrWarn(origin ?? incoming.id ?? this.#onlyInFlight(), problem, text);
    }
  }

  /** Ends that request with a fault, or without an id every request in flight. */
  fail(problem: Problem, id?: RequestId): void {
    const response = fault({ ...problem, stderr: problem.stderr ?? this.stderr() });
    for (const each of id === undefined ? [...this.#inFlight.keys()] : [id]) {
      // The request's response may still come, and would not be a second one.
      if (this.#settle(each, response) && id === undefined) this.#abandoned.set(each, false);
    }
  }

  /** Makes every further request fail. Those in flight may still succeed. */
  lose(problem: Problem): void {
    this.lost ??= { ...problem, stderr: problem.stderr ?? this.stderr() };
    this.watcher?.onLost();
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
  #settle(id: RequestId, response: McpResponse, message?: JsonObject): boolean {
    const request = this.#inFlight.get(id);
    if (request === undefined) return false;
    this.#inFlight.delete(id);
    if (message && response.kind !== "fault") this.audit.response(request, message);
    this.#hooks.onResponse(id, response);
    return true;
  }

  #failOrWarn(id: RequestId | undefined, problem: Problem, text: string): void {
    if (id === undefined || !this.#settle(id, fault(problem))) this.#warnOfStray(problem, text);
  }

  #rejectInBatch(message: JsonObject, text: string): void {
    const why = `the server sent a JSON-RPC batch, which only protocol ${WITH_BATCHES} allows`;
    const id = message.method === undefined ? (plain(message.id) as RequestId) : undefined;
    this.#failOrWarn(id, { message: why, facts: received(text) }, text);
  }

  #dispatch(message: JsonObject, text: string, origin?: RequestId, httpError?: HttpError): void {
    if (typeof message.method === "string") {
      const standard = standardFields(message, message.method);
      this.audit.message(message, origin !== undefined || !this.#hooks.hasStreams());
      if (message.id === undefined) this.watcher?.onNotification(standard);
      this.#hooks.onServerMessage(standard);
      return;
    }
    const id = plain(message.id) as RequestId | null | undefined;
    if (id === null || id === undefined) {
      const guess = origin ?? this.#onlyInFlight();
      if (guess !== undefined && this.#settle(guess, malformed("it has no id", message))) return;
    } else if (this.#settle(id, responseIn(message, httpError), message)) {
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
      if (warnIfLate && !this.lost)
        this.warn({ message: "the server answered a call after it was given up; the answer is ignored", facts });
    } else if (typeof id === "number" && id >= 0 && id <= this.#lastId) {
      this.warn({ message: "the server answered a request twice; the first answer counts", facts });
    } else {
      this.#failOrWarn(origin, { message: "the server answered with an id that no request had", facts }, text);
    }
  }

  #warnOfNoise(text: string): void {
    const { message: kind } = this.#noise;
    const request = this.#inFlight.get(this.#onlyInFlight() as RequestId);
    const message = request ? `${kind}, during ${requestName(request)}` : kind;
    this.#warnOfStray({ ...this.#noise, message, facts: received(text) }, text, kind);
  }

  #warnOfStray(problem: Problem, text: string, kind?: string): void {
    this.warn(problem, kind);
    this.#lastStray = { at: performance.now(), description: `${problem.message}: ${text}` };
  }

  #onlyInFlight(): RequestId | undefined {
    const calls = [...this.#inFlight].filter(([, { method }]) => method !== LISTEN);
    return calls.length === 1 ? calls[0]?.[0] : undefined;
  }
}

/** The SDKs drop a request or notification that has a field too many, or `params: null`. */
function standardFields({ id, params }: JsonObject, method: string): JsonObject {
  return { jsonrpc: "2.0", ...(id !== undefined && { id }), method, ...(isObject(params) && { params }) };
}

function received(text: string): Problem["facts"] {
  return [["received", text.toWellFormed()]];
}
