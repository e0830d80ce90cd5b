import type { McpResponse } from "./session.ts";
import { type Deadline, type RequestId, timeLeft } from "./wire.ts";

export interface Waiter {
  readonly method: string;
  readonly deadline: Deadline;
  readonly settle: (answer: McpResponse) => void;
  /** The last odd thing that the server sent meanwhile, which may be why no answer comes. */
  oddity?: string;
}

/** The requests in flight, each watched for the end of its time and for its signal. */
export class Pending {
  readonly #entries = new Map<RequestId, Waiter>();
  /** One timer, for the earliest end, since setting and clearing one for each call would cost more than the rest. */
  #alarm?: { readonly at: number; readonly timer: Timer };
  /** One signal serves thousands of calls, so it gets one listener and not one for each. */
  readonly #watched = new Set<AbortSignal>();
  readonly #giveUp: (id: RequestId) => void;

  constructor(giveUp: (id: RequestId) => void) {
    this.#giveUp = giveUp;
  }

  add(id: RequestId, waiter: Waiter): void {
    const { deadline } = waiter;
    this.#entries.set(id, waiter);
    this.#wakeBy(deadline);
    if (deadline.signal && !this.#watched.has(deadline.signal)) this.#watch(deadline.signal);
  }

  get(id: RequestId): Waiter | undefined {
    return this.#entries.get(id);
  }

  ids(): RequestId[] {
    return [...this.#entries.keys()];
  }

  /** Whether the request was still waiting. */
  settle(id: RequestId, answer: McpResponse): boolean {
    const waiter = this.#entries.get(id);
    if (!waiter) return false;
    this.#entries.delete(id);
    waiter.settle(answer);
    return true;
  }

  /** Lets go of the timer and the signals, which outlive many sessions, if no request needs them. */
  rest(): void {
    if (this.#entries.size > 0) return;
    clearTimeout(this.#alarm?.timer);
    this.#alarm = undefined;
    for (const signal of this.#watched) signal.removeEventListener("abort", this.#onAbort);
    this.#watched.clear();
  }

  #wakeBy(deadline: Deadline): void {
    const at = deadline.startedAt + deadline.timeoutMs;
    if (this.#alarm && this.#alarm.at <= at) return;
    clearTimeout(this.#alarm?.timer);
    this.#alarm = { at, timer: setTimeout(this.#onAlarm, Math.ceil(timeLeft(deadline))) };
  }

  readonly #onAlarm = (): void => {
    this.#alarm = undefined;
    for (const [id, { deadline }] of this.#entries) {
      if (timeLeft(deadline) === 0) this.#giveUp(id);
      else this.#wakeBy(deadline);
    }
  };

  readonly #onAbort = (): void => {
    for (const id of this.ids()) if (this.get(id)?.deadline.signal?.aborted) this.#giveUp(id);
  };

  #watch(signal: AbortSignal): void {
    this.#watched.add(signal);
    signal.addEventListener("abort", this.#onAbort);
  }
}
