import { clip, counted, grouped, listed } from "../../base/words.ts";
import type { Value, ValueCounts } from "./values.ts";

/** Stirling's series, which is good to five digits from 2 up. */
function logFactorial(n: number): number {
  if (n < 2) return 0;
  return n * Math.log(n) - n + Math.log(2 * Math.PI * n) / 2 + 1 / (12 * n) - 1 / (360 * n ** 3);
}

function logChoose(n: number, k: number): number {
  return logFactorial(n) - logFactorial(k) - logFactorial(n - k);
}

/**
 * Fisher's exact test, one-sided: the logarithm of the chance that `size` rows hold `hits` failures or more,
 * were the `failures` scattered at random over all the `rows`.
 */
function logChance(hits: number, size: number, failures: number, rows: number): number {
  if (hits * rows <= size * failures) return 0;
  let sum = 1;
  for (let k = hits, term = 1; term > 1e-9; k++) {
    term *= ((size - k) * (failures - k)) / ((k + 1) * (rows - failures - size + k + 1));
    sum += term;
  }
  return logChoose(failures, hits) + logChoose(rows - failures, size - hits) - logChoose(rows, size) + Math.log(sum);
}

/**
 * Among many groups of rows, some look bad by luck. This gives the chance that any of them is as extreme as a
 * given one, as Tarone bounds it: groups too small or too large ever to be so extreme do not count.
 */
function chanceAmong(
  groupsBySize: ReadonlyMap<number, number>,
  failures: number,
  rows: number,
): (logChanceOfOne: number) => number {
  const extremes = [...groupsBySize].map(([size, groups]) => ({
    groups,
    least: logChance(Math.min(size, failures), size, failures, rows),
  }));
  return (one) => Math.exp(one) * extremes.reduce((sum, { groups, least }) => sum + (least <= one ? groups : 0), 0);
}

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

interface Blamed extends Group {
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

const LONGEST_SHOWN = 80;
const MOST_TWINS = 3;

/** How many rows failed in all, and for the cause in question. */
interface Failed {
  readonly inAll: number;
  readonly thisWay: number;
}

function aboutTheOthers({ failed, hits }: Blamed, { inAll, thisWay }: Failed): string {
  if (failed === inAll) return "no other row did";
  if (hits === thisWay) return "no other row failed this way";
  return `${counted(thisWay - hits, "other row")} failed this way`;
}

/** "all 40 rows with `locale=tr` failed; no other row did". The second half needs `failures`. */
export function sentence(group: Blamed, columns: readonly string[], failures?: Failed): string {
  const shown = ({ column, text }: Value): string => `\`${columns[column]}=${clip(text, LONGEST_SHOWN)}\``;
  const { rows, failed, values, twins } = group;
  const share = failed < rows ? `${grouped(failed)} of ${grouped(rows)}` : rows === 2 ? "both" : `all ${grouped(rows)}`;
  const also = twins.length > 0 ? ` (the same rows have ${listed(twins.slice(0, MOST_TWINS).map(shown))})` : "";
  const claim = `${share} rows with ${listed(values.map(shown))}${also} failed`;
  return failures ? `${claim}; ${aboutTheOthers(group, failures)}` : claim;
}
