/** Whether `event` came within the time, and before the signal. */
export function within(ms: number, event: Promise<unknown>, signal?: AbortSignal): Promise<boolean> {
  if (signal?.aborted) return Promise.resolve(false);
  return new Promise((resolve) => {
    const end = (came: boolean): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", giveUp);
      resolve(came);
    };
    const giveUp = (): void => end(false);
    const timer = setTimeout(giveUp, ms);
    signal?.addEventListener("abort", giveUp);
    void event.then(() => end(true));
  });
}

/** Waits for the time, or for the signal if that comes first. */
export async function pause(ms: number, signal?: AbortSignal): Promise<void> {
  await within(ms, new Promise(() => {}), signal);
}

/** As `Promise.all`, but it rejects only once all have settled. */
export async function settleAll<T>(promises: readonly (T | Promise<T>)[]): Promise<T[]> {
  await Promise.allSettled(promises);
  return Promise.all(promises);
}

/** Gives the event loop a turn, in which all that waits in a pipe is read. */
export const nextTurn = (): Promise<void> => new Promise((resolve) => setImmediate(resolve));

const SLICE_MS = 50;

/** Lets signals through during long work that never waits for anything. */
export class TimeSlice {
  #last = performance.now();

  constructor(private readonly signal?: AbortSignal) {}

  get isDue(): boolean {
    return performance.now() - this.#last > SLICE_MS;
  }

  /** Gives the event loop a turn, and starts the next slice. Throws the reason of an aborted signal. */
  async yieldTurn(): Promise<void> {
    await nextTurn();
    this.signal?.throwIfAborted();
    this.#last = performance.now();
  }
}

/** The time that a call has, for all the requests that it takes. */
export interface Deadline {
  /** By `performance.now()`. */
  readonly startedAt: number;
  readonly timeoutMs: number;
  readonly signal?: AbortSignal | undefined;
}

export function deadlineOf({ timeoutMs, signal }: Omit<Deadline, "startedAt">): Deadline {
  return { startedAt: performance.now(), timeoutMs, signal };
}

/** A timer that is set for longer overflows, and fires at once. */
export const LONGEST_TIMER_MS: number = 2 ** 31 - 1;

export function timeLeft({ startedAt, timeoutMs }: Deadline): number {
  return Math.min(Math.max(startedAt + timeoutMs - performance.now(), 0), LONGEST_TIMER_MS);
}

/** The same deadline, with a signal that is also aborted after this long. */
export function cutShort(deadline: Deadline, ms: number): Deadline {
  const controller = new AbortController();
  setTimeout(() => controller.abort(), Math.min(ms, LONGEST_TIMER_MS)).unref();
  return { ...deadline, signal: AbortSignal.any([controller.signal, ...(deadline.signal ? [deadline.signal] : [])]) };
}
