import { lazy } from "../base/lazy.ts";
import type { Problem } from "../base/problem.ts";
import type { NamedBlock } from "../base/result.ts";
import {
  type CaseResult,
  caseOf,
  failsRun,
  inCases,
  isFailure,
  NONE,
  type StepOutcome,
  type StepResult,
  warningCase,
} from "../base/result.ts";
import type { Row } from "../base/row.ts";
import { TimeSlice } from "../base/system/wait.ts";
import { stepName } from "../rondo/analysis/iterations.ts";
import { type PreviewedStep, previewOf } from "../rondo/analysis/preview-steps.ts";
import type { Visit } from "../rondo/analysis/walk.ts";
import { isNamedBlock } from "../rondo/analysis/walk.ts";
import { aloneByName } from "../rondo/choose-steps.ts";
import type { Rondo } from "../rondo/rondo.ts";
import { firstRow, rowName, rowValues } from "../rondo/rows.ts";
import type { Selection } from "../rondo/scan.ts";
import type { Run } from "./context.ts";
import type { CaseOptions, PlayedRow } from "./hooks.ts";
import { stepResult } from "./step/play-steps.ts";

/** Puts before a step's name those of the named blocks around it, but for the outermost ones that its case stands for. */
function namedInFull(steps: readonly StepResult[], from = 0): readonly StepResult[] {
  if (!steps.some(({ blocks }) => blocks)) return steps;
  return steps.map((step) => ({
    ...step,
    name: [...(step.blocks ?? []).slice(from), step].map(({ name }) => name).join(" > "),
  }));
}

/** Emits the results of one rondo's steps as cases: each row with a table, and each step or named block without. */
export class CaseEmitter {
  hasAny = false;
  hasFailure = false;
  readonly #aloneByName = lazy(() => aloneByName(this.rondo));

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
      for (const own of inCases(steps)) {
        const { name, at } = own[0]?.blocks?.[0] ?? (own[0] as StepResult);
        const alone = at && options.rerunFlags && own.some(isFailure) ? this.#aloneByName()(name, at) : undefined;
        this.#emit(caseOf(name, rondo.suite, namedInFull(own, 1), { plays, knownBug, isStep: true }), undefined, alone);
      }
      return;
    }
    const values = rowValues(rondo, row, options.digestOf?.(row), options.occurrenceOf?.(row));
    const name = rowName(rondo, row, values);
    this.#emit(caseOf(name, rondo.suite, namedInFull(steps), { row: values, plays, knownBug }), row);
  }

  /** For steps that belong to no row, such as those of `after`. An isolated one can be played again with its `row`. */
  other(name: string, steps: readonly StepResult[], row?: Row): void {
    if (steps.length > 0)
      this.#emit(caseOf(name, this.rondo.suite, namedInFull(steps)), this.rondo.isolated ? row : undefined);
  }

  /** For a warning that is a failure. */
  warning(problem: Problem): void {
    this.#emit(warningCase(problem, this.rondo.suite));
  }

  #emit(result: CaseResult, row?: Row, name?: string): void {
    this.hasAny = true;
    this.hasFailure ||= isFailure(result);
    const flags = result.steps.some(isFailure) ? this.options.rerunFlags : undefined;
    this.options.emit({
      type: "case",
      result,
      rerun: flags && { file: this.rondo.plan.file, flags, row: row?.number, name },
    });
  }
}

const previewedBlocks = new WeakMap<Visit, NamedBlock>();

function blocksOf({ within }: PreviewedStep): NamedBlock[] | undefined {
  const blockOf = (visit: Visit): NamedBlock => ({ name: stepName(visit.step, visit), at: visit.step.at, path: NONE });
  const named = within.filter(({ step }) => isNamedBlock(step));
  return named.length > 0 ? named.map((visit) => previewedBlocks.getOrInsertComputed(visit, blockOf)) : undefined;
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
    Array.from(steps, (previewed) =>
      stepResult(previewed.step, { ...previewed, blocks: blocksOf(previewed) }, examine(previewed)),
    );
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
