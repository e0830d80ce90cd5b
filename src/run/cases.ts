import type { Problem } from "../base/problem.ts";
import {
  type CaseResult,
  caseOf,
  failsRun,
  isFailure,
  type StepOutcome,
  type StepResult,
  warningCase,
} from "../base/result.ts";
import type { Row } from "../base/row.ts";
import { TimeSlice } from "../base/system/wait.ts";
import { type PreviewedStep, previewOf } from "../rondo/analysis/preview-steps.ts";
import type { Rondo } from "../rondo/rondo.ts";
import { firstRow, rowLabel, rowValues } from "../rondo/rows.ts";
import type { Selection } from "../rondo/scan.ts";
import type { Run } from "./context.ts";
import type { CaseOptions, PlayedRow } from "./hooks.ts";
import { stepResult } from "./step/play-steps.ts";

/** Emits the results of one rondo's steps as cases: each row with a table, and each step without. */
export class CaseEmitter {
  hasAny = false;
  hasFailure = false;

  constructor(
    private readonly rondo: Rondo,
    private readonly options: CaseOptions,
  ) {}

  /** Whether a row's case is going to be a failure. */
  fails({ row, steps }: PlayedRow): boolean {
    return steps.some(isFailure) && failsRun(steps, this.options.knownBugOf?.(row));
  }

  row({ row, steps, plays }: PlayedRow): void {
    const { rondo, options } = this;
    const knownBug = steps.some(isFailure) ? options.knownBugOf?.(row) : undefined;
    if (!row) {
      for (const step of steps) this.#emit(caseOf(step.name, rondo.suite, [step], { plays, knownBug, isStep: true }));
      return;
    }
    const values = rowValues(row, options.digestOf?.(row));
    const name = `row ${row.number}: ${rowLabel(rondo, row, values)}`;
    this.#emit(caseOf(name, rondo.suite, steps, { row: values, plays, knownBug }), row);
  }

  /** For steps that belong to no row, such as those of `after`. An isolated one can be played again with its `row`. */
  other(name: string, steps: readonly StepResult[], row?: Row): void {
    if (steps.length > 0) this.#emit(caseOf(name, this.rondo.suite, steps), this.rondo.isolated ? row : undefined);
  }

  /** For a warning that is a failure. */
  warning(problem: Problem): void {
    this.#emit(warningCase(problem, this.rondo.suite));
  }

  #emit(result: CaseResult, row?: Row): void {
    this.hasAny = true;
    this.hasFailure ||= isFailure(result);
    const flags = result.steps.some(isFailure) ? this.options.rerunFlags : undefined;
    this.options.emit({
      type: "case",
      result,
      rerun: flags && { file: this.rondo.plan.file, flags, row: row?.number },
    });
  }
}

/** Says how a step would fare, without playing it. */
type Examine = (previewed: PreviewedStep) => StepOutcome;

/** Makes cases of a rondo's `before`, rows and `after` without playing them, for `--dry-run` and `validate`. */
export async function previewCases(
  { rondo, rows }: Selection,
  run: Run & CaseOptions,
  examinerFor: (row: Row | undefined) => Examine | Promise<Examine>,
): Promise<void> {
  const examined = (steps: Iterable<PreviewedStep>, examine: Examine): StepResult[] =>
    Array.from(steps, (previewed) => stepResult(previewed.step, previewed, examine(previewed)));
  const [preview, cases, timeSlice] = [previewOf(rondo), new CaseEmitter(rondo, run), new TimeSlice(run.signal)];
  const withoutRow = await examinerFor(await firstRow(rows()));
  cases.other("before", examined(preview.before(), withoutRow));
  for await (const batch of rows()) {
    for (const row of batch) {
      cases.row({ row, steps: examined(preview.row(row), await examinerFor(row)) });
      if (timeSlice.isDue) await timeSlice.yieldTurn();
    }
    await run.backlog();
    run.signal.throwIfAborted();
  }
  cases.other("after", examined(preview.after(), withoutRow));
}
