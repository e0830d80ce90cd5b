import type { RawEvent } from "../model/event.ts";
import type { Problem } from "../model/problem.ts";
import {
  type CaseResult,
  isFailure,
  isFlaky,
  type Plays,
  type RowValues,
  type Status,
  type StepResult,
  warningCase,
} from "../model/result.ts";
import type { Row } from "../model/row.ts";
import type { Rondo } from "../rondo/prepare.ts";
import { rowLabel, rowValues } from "../rondo/rows.ts";
import type { FailedAfters } from "./environment/environment-pool.ts";
import { excuseFor } from "./known-bugs.ts";
import { failedWith } from "./step/outcome.ts";

/** A row that asked nothing of a server is skipped, not passed. */
function statusOf(steps: readonly StepResult[]): Status {
  if (steps.some(({ status }) => status === "errored")) return "errored";
  if (steps.some(({ status }) => status === "failed")) return "failed";
  return steps.some(({ status, basis }) => status === "passed" && basis !== undefined) ? "passed" : "skipped";
}

export function caseOf(name: string, { suite }: Rondo, steps: readonly StepResult[], row?: RowValues): CaseResult {
  const durationMs = steps.reduce((sum, step) => sum + step.durationMs, 0);
  return { name, suite, status: statusOf(steps), durationMs, row, steps };
}

/** A flaky case has failed, even where what it sometimes does is to time out. */
function withPlays(result: CaseResult, plays: Plays | undefined): CaseResult {
  return plays ? { ...result, plays, status: isFlaky({ plays }) ? "failed" : result.status } : result;
}

export interface CaseOptions {
  /** With these, a failure carries the command that plays it alone. */
  readonly rerunFlags?: readonly string[];
  digestOf?(row: Row): string | undefined;
}

/** Emits the results of one rondo's steps as cases: each row with a table, and each step without. */
export class CaseEmitter {
  hasAny = false;
  hasFailure = false;

  constructor(
    private readonly rondo: Rondo,
    private readonly emit: (event: RawEvent) => void,
    private readonly options: CaseOptions = {},
  ) {}

  row(row: Row | undefined, steps: readonly StepResult[], plays?: Plays): void {
    const { rondo } = this;
    if (row) {
      const values = rowValues(row, this.options.digestOf?.(row));
      const result = caseOf(`row ${row.number}: ${rowLabel(rondo, row, values)}`, rondo, steps, values);
      this.#emit(this.#excused(withPlays(result, plays), row), row);
    } else {
      for (const step of steps)
        this.#emit(this.#excused(withPlays({ ...caseOf(step.name, rondo, [step]), status: step.status }, plays)));
    }
  }

  hook(name: "before" | "after", steps: readonly StepResult[]): void {
    if (steps.length > 0) this.#emit(caseOf(name, this.rondo, steps));
  }

  /** For warnings that are failures. */
  warnings(problems: readonly Problem[]): void {
    for (const problem of problems) this.#emit(warningCase(problem, this.rondo.suite));
  }

  /** Stands for the steps that the end of the run kept from playing. */
  unfinished(): void {
    const step = {
      name: "unfinished",
      durationMs: 0,
      ...failedWith({ message: "the run ended before this rondo did" }),
    };
    this.#emit(caseOf(step.name, this.rondo, [{ ...step, status: "errored" }]));
  }

  /** `row` is the one at whose end these were played. */
  failedAfters(afters: FailedAfters = [], row?: Row): void {
    for (const steps of afters) this.#emit(caseOf("after", this.rondo, steps), this.rondo.isolated ? row : undefined);
  }

  #excused(result: CaseResult, row?: Row): CaseResult {
    const xfail = isFailure(result) ? excuseFor(this.rondo, row, result.steps) : undefined;
    return xfail === undefined ? result : { ...result, status: "skipped", xfail };
  }

  #emit(result: CaseResult, row?: Row): void {
    const hasFailed = isFailure(result);
    this.hasAny = true;
    this.hasFailure ||= hasFailed;
    const flags = hasFailed || result.xfail !== undefined ? this.options.rerunFlags : undefined;
    this.emit({ type: "case", result, rerun: flags && { file: this.rondo.plan.file, flags, row: row?.number } });
  }
}
