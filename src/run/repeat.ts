import { formatPlace } from "../model/problem.ts";
import { isFailure, type Plays, type StepResult } from "../model/result.ts";
import type { Row } from "../model/row.ts";
import type { Rondo } from "../rondo/prepare.ts";
import type { FailedAfters } from "./environment/environment-pool.ts";
import { isInexcusable, isPassDespiteMark } from "./known-bugs.ts";

/** A case's steps. Where it was repeated and failed, they are those of one play that failed. */
export interface EndedCase {
  readonly row?: Row;
  readonly steps: readonly StepResult[];
  readonly plays?: Plays;
}

/** Which play of a case is worth showing: the first of the highest rank. The last ones decide the exit code. */
const RANKS: readonly ((step: StepResult) => boolean)[] = [
  ({ status }) => status !== "skipped",
  isFailure,
  isInexcusable,
  ({ basis }) => basis === "failed-start",
];

class RepeatedCase {
  steps: readonly StepResult[] = [];
  total = 0;
  failed = 0;
  #rank = Number.NEGATIVE_INFINITY;

  add(steps: readonly StepResult[]): void {
    const rank = RANKS.findLastIndex((test) => steps.some(test));
    if (rank > this.#rank) [this.#rank, this.steps] = [rank, steps];
    // A play in which it was skipped says nothing either way.
    if (rank >= 0) this.total++;
    if (steps.some(isFailure)) this.failed++;
  }
}

/** Without a table each step is a case. It is known by its place and turn, since a loop's items may differ in each play. */
function* byStep(steps: readonly StepResult[]): Generator<[key: string, steps: StepResult[]]> {
  const turns = new Map<string, number>();
  for (const step of steps) {
    const place = step.at ? formatPlace(step.at) : step.name;
    const turn = (turns.get(place) ?? 0) + 1;
    turns.set(place, turn);
    yield [`${turn} ${place}`, [step]];
  }
}

class RepeatedRow {
  readonly #cases = new Map<string, RepeatedCase>();
  /** A known bug has only gone if the row passes in every play. */
  #passedDespiteMark: readonly StepResult[] = [];

  constructor(
    private readonly rondo: Rondo,
    private readonly row: Row | undefined,
  ) {}

  add(played: readonly StepResult[]): void {
    const steps = played.filter((step) => !isPassDespiteMark(step, this.rondo));
    if (steps.length < played.length) this.#passedDespiteMark = played.slice(steps.length);
    for (const [key, own] of this.row ? [["", steps] as const] : byStep(steps))
      this.#cases.getOrInsertComputed(key, () => new RepeatedCase()).add(own);
  }

  cases(): EndedCase[] {
    const { row } = this;
    const all = [...this.#cases.values()];
    if (all.every(({ failed }) => failed === 0))
      return [{ row, steps: [...all.flatMap(({ steps }) => steps), ...this.#passedDespiteMark] }];
    return all.map(({ steps, total, failed }) => ({
      row,
      steps,
      plays: failed > 0 ? { total, failed } : undefined,
    }));
  }
}

/** Gathers the plays of one row, or of one scenario's rows, into a case for each. */
export class Repeats {
  readonly #rows = new Map<Row | undefined, RepeatedRow>();
  readonly #once: EndedCase[] = [];
  #failedAfters: FailedAfters = [];

  constructor(
    private readonly rondo: Rondo,
    private readonly times: number,
  ) {}

  get failedAfters(): FailedAfters {
    return this.#failedAfters;
  }

  add(row: Row | undefined, steps: readonly StepResult[]): void {
    if (this.times === 1) this.#once.push({ row, steps });
    else this.#rows.getOrInsertComputed(row, () => new RepeatedRow(this.rondo, row)).add(steps);
  }

  /** What is isolated has an `after` in every play, and one failure of it says all. */
  addAfters(afters: FailedAfters = []): void {
    if (!this.rondo.isolated || this.#failedAfters.length === 0)
      this.#failedAfters = [...this.#failedAfters, ...afters];
  }

  cases(): EndedCase[] {
    return this.times === 1 ? this.#once : [...this.#rows.values()].flatMap((row) => row.cases());
  }
}
