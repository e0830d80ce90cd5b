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
