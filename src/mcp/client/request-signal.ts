import { INTERRUPTED } from "../transport/transport.ts";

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
export class RequestSignal {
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
