import type { Child } from "../system/process.ts";
import { within } from "../system/wait.ts";

/** How long stderr must stay silent: after a failure that may have a traceback, after any other, and after late lines. */
const QUIET_MS = { error: 50, result: 15, lines: 10 } as const;
const LONGEST_WAIT_MS = 250;
/** What one process may cost in all, and in waits that brought nothing. Each grows by a share of the time that it runs. */
const ALLOWED_MS = { all: 5000, inVain: 200 } as const;
const SHARE = 0.1;

const nextTurn = (): Promise<void> => new Promise((resolve) => setImmediate(resolve));

/**
 * Stderr is another pipe than that of the replies, so a traceback may come just after its failure. This waits for it.
 * The waits shorten as they add up, so that a table with thousands of failures is not held up.
 */
export class LateStderr {
  readonly #bornAt = performance.now();
  readonly #spentMs = { all: 0, inVain: 0 };
  #hasBeenLate = false;
  #skippedAt = Number.NEGATIVE_INFINITY;

  constructor(private readonly child: Child) {}

  async wait(after: "error" | "result"): Promise<void> {
    const { log, ended } = this.child;
    // What is in the pipe already gets read, whatever the waits have cost.
    await nextTurn();
    const startedAt = performance.now();
    let quietMs = Math.min(QUIET_MS[after], this.#leftMs() / 4);
    if (quietMs < 2) {
      if (this.#hasBeenLate) this.#skippedAt = startedAt;
      return;
    }
    for (let from = startedAt; from < startedAt + LONGEST_WAIT_MS; from = performance.now()) {
      if (await within(quietMs, ended)) break;
      await nextTurn();
      if (log.lastAt < from) break;
      quietMs = log.isInMidLine ? QUIET_MS.error : QUIET_MS.lines;
    }
    const waitedMs = performance.now() - startedAt;
    this.#spentMs.all += waitedMs;
    if (log.lastAt < startedAt) this.#spentMs.inVain += waitedMs;
    else this.#hasBeenLate = true;
  }

  /** Whether lines since that time may belong to an earlier failure, for which there was no time to wait. */
  mayReachInto(time: number): boolean {
    return this.#skippedAt > time - QUIET_MS.error;
  }

  #leftMs(): number {
    const earnedMs = (performance.now() - this.#bornAt) * SHARE;
    return earnedMs + Math.min(ALLOWED_MS.all - this.#spentMs.all, ALLOWED_MS.inVain - this.#spentMs.inVain);
  }
}
