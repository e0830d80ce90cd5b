import type { Child } from "../base/system/process/child.ts";
import { nextTurn } from "../base/system/wait.ts";

/** How long stderr must stay silent: after a failure that may have a traceback, after any other, and after late lines. */
const QUIET_MS = { error: 50, result: 15, lines: 10 } as const;
const LONGEST_WAIT_MS = 250;
const POLL_MS = 2;
/** What one process may cost in all, and in waits that brought nothing. Each grows by a share of the time that it runs. */
const ALLOWED_MS = { all: 5000, inVain: 200 } as const;
const SHARE = 0.1;

/**
 * Stderr is another pipe than that of the replies, so a traceback may come just after its failure. This waits for it.
 * The waits shorten as they add up, so that a table with thousands of failures is not held up.
 */
export class LateStderr {
  readonly #bornAt = performance.now();
  readonly #spentMs = { all: 0, inVain: 0 };
  #hasBeenLate = false;
  #skippedAt = Number.NEGATIVE_INFINITY;
  #hasEnded = false;

  constructor(private readonly child: Child) {
    void child.ended.then(() => {
      this.#hasEnded = true;
    });
  }

  /** Resolves to false where lines are likely to follow, and there is no time left to wait for them. */
  async wait(after: "error" | "result"): Promise<boolean> {
    const { log } = this.child;
    // What is in the pipe already gets read, whatever the waits have cost.
    await nextTurn();
    const startedAt = performance.now();
    const patienceMs = Math.min(QUIET_MS[after], this.#leftMs() / 4);
    if (patienceMs < POLL_MS) {
      if (this.#hasBeenLate) this.#skippedAt = startedAt;
      return !this.#hasBeenLate;
    }
    const deadline = (): number =>
      log.lastAt < startedAt
        ? startedAt + patienceMs
        : Math.min(startedAt + LONGEST_WAIT_MS, log.lastAt + QUIET_MS[log.isInMidLine ? "error" : "lines"]);
    while (performance.now() < deadline() && !this.#hasEnded) {
      await Bun.sleep(POLL_MS);
      await nextTurn();
    }
    const waitedMs = performance.now() - startedAt;
    this.#spentMs.all += waitedMs;
    if (log.lastAt < startedAt) this.#spentMs.inVain += waitedMs;
    else this.#hasBeenLate = true;
    return true;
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
