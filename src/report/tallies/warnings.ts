import type { RunEvent } from "../../model/event.ts";
import type { Problem } from "../../model/problem.ts";

/** A server may cause a warning on every row. */
export const MOST_NOTICES = 100;

/** Keeps a run's first warnings or notes and counts them all, for a format that has no place for them as they come. */
export class FirstNotices {
  count = 0;
  readonly #kept: Problem[] = [];

  constructor(readonly level: "warning" | "note") {}

  observe(event: RunEvent): void {
    if (event.type === "notice" && event.level === this.level && this.count++ < MOST_NOTICES)
      this.#kept.push(event.problem);
  }

  /** The notices that were kept since the last call. */
  take(): Problem[] {
    return this.#kept.splice(0);
  }
}
