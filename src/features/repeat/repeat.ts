import { countOf, type Flag } from "../../base/command-line.ts";
import { formatPlace } from "../../base/problem.ts";
import { inCases, isExcusedBy, isFailure, type StepResult, type TimedCall, timedCalls } from "../../base/result.ts";
import type { Row } from "../../base/row.ts";
import { uniqueNames } from "../../base/words.ts";
import type { FailedAfters, Hooks, PlayedRow } from "../../run/hooks.ts";
import type { Feature } from "../feature.ts";

export const REPEAT: Flag = {
  name: "repeat",
  value: "N",
  judges: true,
  task: "gates",
  help: "Plays each row N times, to find the flaky ones",
};

/** Which play of a case is worth showing: the first of the highest rank. The last ones decide the exit code. */
const RANKS: readonly ((step: StepResult) => boolean)[] = [
  ({ status }) => status !== "skipped",
  isFailure,
  (step) => !isExcusedBy("known", step),
  ({ basis }) => basis === "failed-start",
];

class RepeatedCase {
  total = 0;
  failed = 0;
  #shown: readonly StepResult[] = [];
  #rank = Number.NEGATIVE_INFINITY;
  readonly #otherCalls: TimedCall[] = [];

  /** Those of one play. The first holds the times of the other plays' calls. */
  get steps(): readonly StepResult[] {
    const [first, ...rest] = this.#shown;
    if (!first || this.#otherCalls.length === 0) return this.#shown;
    return [{ ...first, otherCalls: this.#otherCalls.concat(first.otherCalls ?? []) }, ...rest];
  }

  add(steps: readonly StepResult[]): void {
    const rank = RANKS.findLastIndex((test) => steps.some(test));
    const isShown = rank > this.#rank;
    for (const call of timedCalls(isShown ? this.#shown : steps)) this.#otherCalls.push(call);
    if (isShown) [this.#rank, this.#shown] = [rank, steps];
    // A play in which it was skipped says nothing either way.
    if (rank >= 0) this.total++;
    if (steps.some(isFailure)) this.failed++;
  }
}

/** Without a table each step or named block is a case. It is known by its place and turn, since a loop's items may differ in each play. */
function* casesIn({ row, steps }: PlayedRow): Generator<[key: string, steps: readonly StepResult[]]> {
  if (row) return yield ["", steps];
  const unique = uniqueNames();
  for (const own of inCases(steps)) {
    const { name, at } = own[0]?.blocks?.[0] ?? (own[0] as StepResult);
    yield [unique(at ? formatPlace(at) : name), own];
  }
}

function gathered(row: Row | undefined, cases: readonly RepeatedCase[]): PlayedRow[] {
  if (cases.every(({ failed }) => failed === 0)) return [{ row, steps: cases.flatMap(({ steps }) => steps) }];
  return cases.map(({ steps, total, failed }) => ({ row, steps, plays: failed > 0 ? { total, failed } : undefined }));
}

function repeated(times: number, signal: AbortSignal): Hooks {
  return {
    async aroundScenario(scenario, play) {
      const rows = new Map<Row | undefined, Map<string, RepeatedCase>>();
      let failedAfters: FailedAfters = [];
      for (let turn = 0; turn < times && !signal.aborted; turn++) {
        const played = await play({ ...scenario, onSteps: undefined });
        for (const own of played.rows) {
          const cases = rows.getOrInsertComputed(own.row, () => new Map());
          for (const [key, steps] of casesIn(own)) cases.getOrInsertComputed(key, () => new RepeatedCase()).add(steps);
        }
        // What is isolated has an `after` in every play, and one failure of it says all.
        if (!scenario.rondo.isolated || failedAfters.length === 0)
          failedAfters = [...failedAfters, ...played.failedAfters];
      }
      const all = [...rows].flatMap(([row, cases]) => gathered(row, [...cases.values()]));
      // A row has not passed until all its plays have.
      return { rows: signal.aborted && !all.some(({ plays }) => plays) ? [] : all, failedAfters };
    },
  };
}

export const repeat: Feature = {
  flags: [REPEAT],
  hooks({ line, run }) {
    const times = countOf(line, REPEAT) ?? 1;
    return times > 1 ? repeated(times, run.signal) : undefined;
  },
};
