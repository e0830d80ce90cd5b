import type { JsonObject } from "../model/json.ts";
import type { Problem } from "../model/problem.ts";
import { CANCELLED, fault, malformed, timedOut } from "./answer.ts";
import { answerIn, plain, readIncoming } from "./incoming.ts";
import { Pending } from "./pending.ts";
import type { ConnectOptions, McpResponse } from "./session.ts";
import { boundedWarnings, type Warn } from "./warnings.ts";
import { type Deadline, type Outgoing, type Receiver, type RequestId, timeLeft, type Wire } from "./wire.ts";

const STRAY: Problem = { message: "the server sent something that is not an MCP message" };

/** What an SDK's adapter wants to hear of. */
export interface Listener {
  onRequest(request: JsonObject): void;
  /** We have stopped waiting, which the server should be told. */
  onGiveUp(id: RequestId): void;
}

export interface Terms {
  readonly deadline: Deadline;
  readonly headers?: Readonly<Record<string, string>> | undefined;
}

/**
 * Stands between an SDK and the wire, and sees to it that each request gets exactly one answer, whatever the
 * server does. Left alone, the SDKs drop what they cannot read and then wait for their timeout.
 */
export class Link implements Receiver {
  readonly wire: Wire;
  readonly warn: Warn;
  listener?: Listener;
  lost: Problem | undefined;
  /** How often the server has said that its tools changed. */
  toolChanges = 0;
  /** The end of the server's standard error, where we started it. */
  stderr: () => string | undefined = () => undefined;
  readonly #trace: ConnectOptions["trace"];
  readonly #pending = new Pending((id) => this.#giveUp(id));
  /** For each request given up, whether a late answer to it is the server's fault. */
  readonly #abandoned = new Map<RequestId, boolean>();
  #lastId = -1;

  constructor(makeWire: (receiver: Receiver) => Wire, { notify, trace }: ConnectOptions) {
    this.#trace = trace;
    this.warn = boundedWarnings(notify);
    this.wire = makeWire(this);
  }

  /** Sends a request. `settle` is called once. */
  request(message: Outgoing, { deadline, headers }: Terms, settle: (answer: McpResponse) => void): void {
    const { id, method } = message as Required<Outgoing>;
    this.#pending.add(id, { method, deadline, settle });
    if (typeof id === "number") this.#lastId = id;
    if (this.lost) this.fail(this.lost, id);
    else if (deadline.signal?.aborted) this.fail(CANCELLED, id);
    else if (timeLeft(deadline) === 0) this.fail(timedOut(method, deadline.timeoutMs), id);
    else void this.send(message, headers);
  }

  /** Sends a notification or a response. */
  send(message: Outgoing, headers?: Terms["headers"]): Promise<void> | undefined {
    if (this.lost) return undefined;
    const text = JSON.stringify(message);
    this.#trace?.("sent", text);
    return this.wire.send(text, message, headers);
  }

  receive(text: string, origin?: RequestId): void {
    const incoming = readIncoming(text);
    if (incoming.kind !== "noise") this.#trace?.("received", text);
    if (incoming.kind === "message") {
      if (incoming.noise) this.#noise(incoming.noise);
      this.#dispatch(incoming.message, text, origin);
    } else if (incoming.kind === "noise") {
      this.#noise(text);
    } else {
      const problem = { message: `the server sent a reply that ${incoming.why}`, facts: received(text) };
      const id = origin ?? incoming.id ?? this.#onlyWaiting();
      if (id === undefined || !this.#pending.settle(id, fault(problem))) this.#oddity(problem, text);
    }
  }

  isWaiting(id: RequestId): boolean {
    return this.#pending.get(id) !== undefined;
  }

  fail(problem: Problem, id?: RequestId): void {
    const answer = fault(problem === CANCELLED ? problem : { ...problem, stderr: this.stderr() });
    for (const each of id === undefined ? this.#pending.ids() : [id]) this.#pending.settle(each, answer);
    this.#pending.rest();
  }

  lose(problem: Problem): void {
    this.lost ??= { ...problem, stderr: this.stderr() };
  }

  #dispatch(message: JsonObject, text: string, origin?: RequestId): void {
    if (typeof message.method === "string") {
      if (message.id !== undefined) this.listener?.onRequest(message);
      else if (message.method === "notifications/tools/list_changed") this.toolChanges++;
      return;
    }
    const id = plain(message.id) as RequestId | null | undefined;
    if (id === null || id === undefined) {
      const guess = origin ?? this.#onlyWaiting();
      if (guess !== undefined && this.#pending.settle(guess, malformed("it has no id", message))) return;
    } else if (this.#pending.settle(id, answerIn(message))) {
      return;
    } else if (typeof id === "string" && /^\d+$/.test(id)) {
      if (this.#pending.settle(Number(id), malformed("its id is a string, where ours was a number", message))) return;
    }
    this.#unclaimed(id, text, origin);
  }

  #unclaimed(id: RequestId | null | undefined, text: string, origin?: RequestId): void {
    const facts = received(text);
    const isLate = this.#abandoned.get(id as RequestId);
    if (this.#abandoned.delete(id as RequestId)) {
      if (isLate)
        this.warn({ message: "the server answered a call after it was given up; the answer is ignored", facts });
    } else if (typeof id === "number" && id >= 0 && id <= this.#lastId) {
      this.warn({ message: "the server answered a request twice; the first answer counts", facts });
    } else {
      const problem = { message: "the server answered with an id that no request had", facts };
      if (origin === undefined || !this.#pending.settle(origin, fault(problem))) this.#oddity(problem, text);
    }
  }

  #noise(text: string): void {
    this.#oddity({ ...(this.wire.stray ?? STRAY), facts: received(text) }, text);
  }

  #oddity(problem: Problem, text: string): void {
    this.warn(problem);
    for (const id of this.#pending.ids()) {
      const waiter = this.#pending.get(id);
      if (waiter) waiter.oddity = `${problem.message}: ${text}`;
    }
  }

  #onlyWaiting(): RequestId | undefined {
    const ids = this.#pending.ids();
    return ids.length === 1 ? ids[0] : undefined;
  }

  #giveUp(id: RequestId): void {
    const waiter = this.#pending.get(id);
    if (!waiter) return;
    const { method, deadline, oddity } = waiter;
    const unfinished = this.wire.unfinished?.();
    const clue = unfinished ? `the server wrote this with no line break after it: ${unfinished}` : oddity;
    const facts = clue === undefined ? undefined : ([["meanwhile", clue]] as const);
    this.#abandoned.set(id, !deadline.signal?.aborted);
    if (method !== "initialize") this.listener?.onGiveUp(id);
    this.fail(deadline.signal?.aborted ? CANCELLED : { ...timedOut(method, deadline.timeoutMs), facts }, id);
    this.wire.abandon?.(id);
  }
}

function received(text: string): Problem["facts"] {
  return [["received", text]];
}
