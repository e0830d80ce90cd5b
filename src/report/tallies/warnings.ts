import type { RunEvent } from "../../model/event.ts";
import type { Problem } from "../../model/problem.ts";

const MOST_WARNINGS = 100;

/** Keeps a run's first warnings, for a format that has no place for them as they come. */
export class Warnings {
  readonly #kept: Problem[] = [];
  #seen = 0;

  observe(event: RunEvent): void {
    if (event.type === "notice" && event.level === "warning" && this.#seen++ < MOST_WARNINGS)
      this.#kept.push(event.problem);
  }

  /** Those that have come since the last call. */
  take(): Problem[] {
    return this.#kept.splice(0);
  }
}
