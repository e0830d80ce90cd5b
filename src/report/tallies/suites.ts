import type { RunEvent, Summary } from "../../model/event.ts";
import { type CaseCounts, failuresIn, noCases, type Status } from "../../model/result.ts";
import { stopReasons } from "../outcome.ts";

export interface SuiteTally {
  readonly file: string;
  /** Absent for a rondo that has no case. */
  readonly name?: string;
  readonly counts: CaseCounts;
  /** Whether the rondo was the last to play in a run that ended early, and so may lack cases. */
  readonly isLast?: boolean;
}

export function suiteStatus({ counts, isLast }: SuiteTally): Status {
  if (failuresIn(counts) > 0) return "failed";
  return counts.passed > 0 && !isLast ? "passed" : "skipped";
}

/** Counts the cases of each rondo. The cases that a panel shows, such as coverage's, belong to none. */
export class SuiteTallies {
  readonly #byFile = new Map<string, SuiteTally>();
  #lastFile?: string;

  observe(event: RunEvent): void {
    if (event.type === "start")
      for (const file of event.run.rondos ?? []) this.#byFile.set(file, { file, counts: noCases() });
    if (event.type === "suite") this.#lastFile = event.suite.file;
    if (event.type !== "case" || event.result.inPanel) return;
    const { suite, status } = event.result;
    let tally = this.#byFile.get(suite.file);
    if (tally?.name === undefined) {
      tally = { file: suite.file, name: suite.name, counts: noCases() };
      this.#byFile.set(suite.file, tally);
    }
    tally.counts[status]++;
  }

  /** Failing rondos first, then those without a case, and otherwise in the order of the run. */
  list(summary: Summary): SuiteTally[] {
    const lastFile = stopReasons(summary).length > 0 ? this.#lastFile : undefined;
    const rank = ({ name, counts }: SuiteTally): number => (failuresIn(counts) > 0 ? 0 : name === undefined ? 1 : 2);
    const tallies = [...this.#byFile.values()].map((tally) => ({
      ...tally,
      isLast: tally.file === lastFile && tally.name !== undefined,
    }));
    return tallies.sort((a, b) => rank(a) - rank(b));
  }
}
