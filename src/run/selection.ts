import type { Shard } from "../model/event.ts";
import { badInput } from "../model/fatal.ts";
import type { Row } from "../model/row.ts";
import { counted } from "../model/words.ts";
import { type Rondo, scopeOf } from "../rondo/prepare.ts";
import { rowMatches, whereProblems } from "../rondo/table/where.ts";
import { Breather } from "../system/wait.ts";
import { byScenario } from "../table/scenarios.ts";
import type { Formula } from "../template/formula.ts";

export type RowRange = readonly [first: number, last: number];

export interface Filters {
  readonly ranges?: readonly RowRange[];
  readonly where?: Formula;
  readonly shard?: Shard;
  /** For `--rerun`: whether the earlier run passed this row. */
  readonly passedBefore?: (rondo: Rondo, row: Row | undefined) => boolean;
}

/** The rows of one rondo that will be played. A rondo without a table has the one row `undefined`. */
export interface Selection {
  readonly rondo: Rondo;
  readonly count: number;
  /** Whether some rows that were asked for are another shard's. */
  readonly hasOtherShards: boolean;
  /** Whether some rows that were asked for have passed before. */
  readonly hasPassedRows: boolean;
  /** False for a row that plays only because a later one of its scenario was asked for. */
  isAskedFor(row: Row | undefined): boolean;
  /** No batch ends inside a scenario. */
  rows(): AsyncIterable<readonly (Row | undefined)[]>;
  /** Those that were asked for, but are another shard's or have passed before. */
  spared(): AsyncIterable<readonly (Row | undefined)[]>;
}

type Test = (row: Row | undefined) => boolean;

const sizeOf = ({ table }: Rondo): number => table?.rowCount ?? 1;
const numberOf = (row: Row | undefined): number => row?.number ?? 1;

type Batch = readonly (Row | undefined)[];

function passing(batch: Batch, tests: readonly Test[]): Batch {
  return tests.length === 0 ? batch : batch.filter((row) => tests.every((test) => test(row)));
}

/** A row of a scenario needs those before it, whether or not they were chosen. */
function withEarlierRows(chosen: Batch): Batch {
  if (!chosen[0]?.scenario) return chosen;
  const lastRows = byScenario(chosen).map((rows) => rows.at(-1) as Row);
  return lastRows.flatMap(({ scenario, number }) => scenario?.rows.filter((row) => row.number <= number) ?? []);
}

async function* rowsOf({ table }: Rondo, choose: (batch: Batch) => Batch, last: number): AsyncGenerator<Batch> {
  const breather = new Breather();
  for await (const batch of table?.rows() ?? [[undefined]]) {
    // Rows that come from memory and make no call would otherwise never let a signal through.
    if (breather.isDue) await breather.breathe();
    yield choose(batch);
    if (numberOf(batch.at(-1)) > last) return;
  }
}

/** Of several rondos, those that lack the keys of `--where` have no row that matches it. */
function answerable(where: Formula, rondos: readonly Rondo[]): readonly Rondo[] {
  const problems = rondos.map(({ plan, layers }) => whereProblems(where, plan, layers));
  const able = rondos.filter((_, index) => problems[index]?.length === 0);
  if (able.length === 0) throw badInput(...(problems[0] ?? []));
  return able;
}

/** Counts what the filters leave, before any call. A shard or a rerun may be empty; `--row` and `--where` may not. */
export async function select(rondos: readonly Rondo[], filters: Filters, signal: AbortSignal): Promise<Selection[]> {
  const { ranges, where, shard, passedBefore } = filters;
  const last = ranges ? Math.max(...ranges.map(([, end]) => end)) : Number.POSITIVE_INFINITY;
  const largest = Math.max(...rondos.map(sizeOf));
  if (ranges && last > largest)
    throw badInput({
      message: `--row asks for row ${last}, but there ${largest === 1 ? "is" : "are"} only ${counted(largest, "row")}`,
    });
  const playable = (where ? answerable(where, rondos) : rondos).filter(({ plan }) => plan.steps.length > 0);
  if (playable.length === 0) throw badInput({ message: "--tags and --skip-tags leave no step to play" });

  const selections: Selection[] = [];
  let matched = 0;
  let dealt = 0;
  for (const rondo of rondos) {
    const offset = dealt;
    dealt += sizeOf(rondo);
    const asked: Test[] = [];
    if (!playable.includes(rondo)) asked.push(() => false);
    if (ranges) asked.push((row) => ranges.some(([first, end]) => first <= numberOf(row) && numberOf(row) <= end));
    if (where) asked.push((row) => rowMatches(where, scopeOf(rondo, row), row));
    const due: Test[] = [];
    const isOwn: Test = (row) =>
      !shard || (offset + (row?.scenario?.number ?? numberOf(row)) - 1) % shard.count === shard.index - 1;
    let [hasOtherShards, hasPassedRows] = [false, false];
    if (shard) due.push(isOwn);
    if (passedBefore) due.push((row) => !passedBefore(rondo, row));

    const isWhole = asked.length + due.length === 0;
    let count = isWhole ? sizeOf(rondo) : 0;
    matched += count;
    for await (const batch of isWhole ? [] : rowsOf(rondo, (all) => passing(all, asked), last)) {
      signal.throwIfAborted();
      matched += batch.length;
      const own = withEarlierRows(passing(batch, due));
      count += own.length;
      hasOtherShards ||= !batch.every(isOwn);
      hasPassedRows ||= passedBefore !== undefined && own.length < batch.filter(isOwn).length;
    }
    const isSpared: Test = (row) => !due.every((test) => test(row));
    selections.push({
      rondo,
      count,
      hasOtherShards,
      hasPassedRows,
      isAskedFor: (row) => asked.every((test) => test(row)),
      rows: () => rowsOf(rondo, (all) => withEarlierRows(passing(all, [...asked, ...due])), last),
      spared: () => rowsOf(rondo, (all) => passing(all, [...asked, isSpared]), last),
    });
  }
  if (matched === 0)
    throw badInput({ message: `no row matches ${where ? `--where ${where.expression.source}` : "--row"}` });
  return selections;
}
