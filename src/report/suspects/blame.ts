import { chanceAmong, logChance } from "./chance.ts";
import type { Value, ValueCounts } from "./values.ts";

/** How often failures that are scattered at random may get something named. */
const SIGNIFICANCE = 0.01;
/** The bound is stricter where many of a value's rows pass, as chance has more ways to produce that. */
const PARTIAL_SIGNIFICANCE = 0.0001;
const NEARLY_ALL = 0.9;
const MOST_FINDINGS = 10;

/** The rows that failed for one cause. */
interface Failures {
  readonly tally: ValueCounts;
  /** The value ids of some of these rows, to tell whether two groups are the same rows. */
  readonly sample: readonly Int16Array[];
}

/** The rows that hold one value, or one pair. */
interface Group {
  readonly values: readonly [Value] | readonly [Value, Value];
  readonly rows: number;
  /** How many of the rows failed, for any cause. */
  readonly failed: number;
}

export interface Blamed extends Group {
  /** How many of the rows failed for the cause in question. */
  readonly hits: number;
  /** Values of other columns that stand in exactly the same rows, and so are as much to blame. */
  readonly twins: readonly Value[];
}

/** How many rows hold both values. For one value, give it twice. */
type Count = (a: Value, b: Value) => number;

/** A pair says nothing new where one of its values never passes, or never stands without the other. */
function* groupsOf(values: readonly Value[], passes: ValueCounts, count: Count): Generator<Group> {
  const shared = values.map((value) => ({ value, rows: count(value, value) })).filter((v) => v.rows > 1);
  const pairable: typeof shared = [];
  for (const one of shared) {
    const passed = passes.count(one.value.id, one.value.id);
    yield { values: [one.value], rows: one.rows, failed: one.rows - passed };
    if (passed === 0) continue;
    for (const other of pairable) {
      if (other.value.column === one.value.column) break;
      const rows = count(other.value, one.value);
      if (rows < 2 || rows === one.rows || rows === other.rows) continue;
      const failed = rows - passes.count(other.value.id, one.value.id);
      yield { values: [other.value, one.value], rows, failed };
    }
    pairable.push(one);
  }
}

function twinsOf({ values: [value, second], rows }: Group, values: readonly Value[], count: Count): Value[] {
  if (second) return [];
  return values.filter((other) => other !== value && count(other, other) === rows && count(other, value) === rows);
}

/**
 * Makes a function that finds the values which separate one cause's rows from a table's passing ones. It gives the
 * groups in which nearly all rows failed or, failing that, one group that holds nearly all of the cause's failures.
 */
export function blameFinder(
  values: readonly Value[],
  passes: ValueCounts,
  byCause: readonly ValueCounts[],
): (cause: Failures) => Blamed[] {
  const tallies = [passes, ...byCause];
  const count: Count = (a, b) => tallies.reduce((sum, tally) => sum + tally.count(a.id, b.id), 0);
  const allRows = tallies.reduce((sum, tally) => sum + tally.rows, 0);
  const failures = allRows - passes.rows;
  const groupsBySize = new Map<number, number>();
  const candidates: (Group & { rank: number })[] = [];
  for (const group of passes.rows > 0 ? groupsOf(values, passes, count) : []) {
    groupsBySize.set(group.rows, (groupsBySize.get(group.rows) ?? 0) + 1);
    const rank = logChance(group.failed, group.rows, failures, allRows);
    if (rank < Math.log(SIGNIFICANCE)) candidates.push({ ...group, rank });
  }
  const chanceOf = chanceAmong(groupsBySize, failures, allRows);
  /** The groups that fail more often than the table as a whole, beyond what chance allows. */
  const unlikely = candidates
    .map((group) => ({ ...group, chance: chanceOf(group.rank) }))
    .filter(({ chance }) => chance < SIGNIFICANCE);

  return ({ tally, sample }) => {
    const amongAll = chanceAmong(groupsBySize, tally.rows, allRows);
    const ranked = unlikely
      .map((group) => {
        const [a, b = a] = group.values;
        const hits = tally.count(a.id, b.id);
        return { ...group, hits, rank: logChance(hits, group.rows, tally.rows, allRows) };
      })
      .filter(({ rank }) => rank < Math.log(SIGNIFICANCE) && amongAll(rank) < SIGNIFICANCE)
      .sort((a, b) => a.rank - b.rank || a.values.length - b.values.length);
    const doomed = ranked.filter(({ failed, rows }) => failed >= NEARLY_ALL * rows);
    const partial = ranked.filter(
      ({ hits, chance }) => hits >= NEARLY_ALL * tally.rows && chance < PARTIAL_SIGNIFICANCE,
    );
    const chosen = doomed.length > 0 ? cover(doomed, sample) : partial.slice(0, 1);
    return chosen.map((group) => ({ ...group, twins: twinsOf(group, values, count) }));
  };
}

/** The groups, strongest first, that each explain failures which no stronger one does. */
function cover<G extends Group>(ranked: readonly G[], sample: readonly Int16Array[]): G[] {
  const chosen: G[] = [];
  let unexplained = sample;
  for (const group of ranked) {
    if (unexplained.length === 0 || chosen.length === MOST_FINDINGS) break;
    const rest = unexplained.filter((ids) => group.values.some(({ column, id }) => ids[column] !== id));
    if (rest.length < unexplained.length) chosen.push(group);
    unexplained = rest;
  }
  return chosen;
}
