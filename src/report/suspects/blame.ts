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

/** Finds the values that separate a table's failing rows from its passing ones. */
export class Blame {
  readonly #values: readonly Value[];
  readonly #passed: ValueCounts;
  readonly #all: readonly ValueCounts[];
  readonly #rows: number;
  readonly #groupsBySize = new Map<number, number>();
  /** The groups that fail more often than the table as a whole, beyond what chance allows. */
  readonly #unlikely: (Group & { chance: number })[] = [];

  constructor(values: readonly Value[], passed: ValueCounts, failed: readonly ValueCounts[]) {
    this.#values = values;
    this.#passed = passed;
    this.#all = [passed, ...failed];
    this.#rows = this.#all.reduce((sum, tally) => sum + tally.rows, 0);
    if (passed.rows > 0) this.#findUnlikely();
  }

  /** Groups in which nearly all rows failed. Failing that, one group that holds nearly all of these failures. */
  of({ tally, sample }: Failures): Blamed[] {
    const amongAll = chanceAmong(this.#groupsBySize, tally.rows, this.#rows);
    const ranked = this.#unlikely
      .map((group) => {
        const [a, b = a] = group.values;
        const hits = tally.count(a.id, b.id);
        return { ...group, hits, rank: logChance(hits, group.rows, tally.rows, this.#rows) };
      })
      .filter(({ rank }) => rank < Math.log(SIGNIFICANCE) && amongAll(rank) < SIGNIFICANCE)
      .sort((a, b) => a.rank - b.rank || a.values.length - b.values.length);
    const doomed = ranked.filter(({ failed, rows }) => failed >= NEARLY_ALL * rows);
    const partial = ranked.filter(
      ({ hits, chance }) => hits >= NEARLY_ALL * tally.rows && chance < PARTIAL_SIGNIFICANCE,
    );
    const chosen = doomed.length > 0 ? cover(doomed, sample) : partial.slice(0, 1);
    return chosen.map((group) => ({ ...group, twins: this.#twinsOf(group) }));
  }

  #count(a: Value, b: Value): number {
    let rows = 0;
    for (const tally of this.#all) rows += tally.count(a.id, b.id);
    return rows;
  }

  #findUnlikely(): void {
    const failures = this.#rows - this.#passed.rows;
    const candidates: (Group & { rank: number })[] = [];
    for (const group of this.#groups()) {
      this.#groupsBySize.set(group.rows, (this.#groupsBySize.get(group.rows) ?? 0) + 1);
      const rank = logChance(group.failed, group.rows, failures, this.#rows);
      if (rank < Math.log(SIGNIFICANCE)) candidates.push({ ...group, rank });
    }
    const amongAll = chanceAmong(this.#groupsBySize, failures, this.#rows);
    for (const { rank, ...group } of candidates) {
      const chance = amongAll(rank);
      if (chance < SIGNIFICANCE) this.#unlikely.push({ ...group, chance });
    }
  }

  /** A pair says nothing new where one of its values never passes, or never stands without the other. */
  *#groups(): Generator<Group> {
    const shared = this.#values.map((value) => ({ value, rows: this.#count(value, value) })).filter((v) => v.rows > 1);
    const pairable: typeof shared = [];
    for (const one of shared) {
      const passed = this.#passed.count(one.value.id, one.value.id);
      yield { values: [one.value], rows: one.rows, failed: one.rows - passed };
      if (passed === 0) continue;
      for (const other of pairable) {
        if (other.value.column === one.value.column) break;
        const rows = this.#count(other.value, one.value);
        if (rows < 2 || rows === one.rows || rows === other.rows) continue;
        const failed = rows - this.#passed.count(other.value.id, one.value.id);
        yield { values: [other.value, one.value], rows, failed };
      }
      pairable.push(one);
    }
  }

  #twinsOf({ values: [value, second], rows }: Group): Value[] {
    if (second) return [];
    const isTwin = (other: Value): boolean => this.#count(other, other) === rows && this.#count(other, value) === rows;
    return this.#values.filter((other) => other !== value && isTwin(other));
  }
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
