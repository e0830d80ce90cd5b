import { badInput } from "../../base/fatal.ts";
import { LIMITS } from "../../base/limits.ts";
import type { TimeSlice } from "../../base/system/wait.ts";
import type { Constraint } from "./constraint.ts";
import { type Picks, TupleCounts } from "./tuple-counts.ts";

/** Gives a whole number from 0 up to, but not including, `bound`. */
export type Random = (bound: number) => number;

/** Xorshift from a fixed seed. With integers alone, every machine draws the same numbers. */
function fixedRandom(): Random {
  let state = 0x2545f491;
  return (bound) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 1) % bound;
  };
}

/** Of a longer axis, only so many values are weighed for each row. */
const MOST_WEIGHED = 64;

const gains = new Int32Array(MOST_WEIGHED);

/** Gives an axis the allowed value with which the row holds the most tuples that no row holds yet. */
function improve(row: Picks, axis: number, tuples: TupleCounts, constraint: Constraint): void {
  const { counts } = tuples;
  const size = tuples.sizeOf(axis);
  const weighed = Math.min(size, MOST_WEIGHED);
  const first = row[axis] as number;
  gains.fill(0, 0, weighed);
  row[axis] = 0;
  for (const group of tuples.groupsOf[axis] as Int32Array) {
    const base = tuples.tupleIn(group, row);
    const stride = tuples.strideIn(group, axis);
    for (let step = 0, value = first; step < weighed; step++, value = value + 1 === size ? 0 : value + 1)
      if (counts[base + value * stride] === 0) gains[step] = (gains[step] as number) + 1;
  }
  let best = 0;
  for (let step = 1; step < weighed; step++) {
    if ((gains[step] as number) <= (gains[best] as number)) continue;
    row[axis] = (first + step) % size;
    if (constraint.allows(row)) best = step;
  }
  row[axis] = (first + best) % size;
}

/**
 * Rows that hold every allowed tuple. Each is built around the first tuple that is still missing, and is counted.
 * Undefined stands for a tuple that no allowed row holds.
 */
function* greedyRows(tuples: TupleCounts, constraint: Constraint, random: Random): Generator<Picks | undefined> {
  const { counts, sizes } = tuples;
  const row = new Int32Array(sizes.length);
  for (let tuple = counts.indexOf(0); tuple >= 0; tuple = counts.indexOf(0, tuple + 1)) {
    for (let axis = 0; axis < row.length; axis++) row[axis] = random(tuples.sizeOf(axis));
    const fixed = tuples.write(tuple, row);
    if (!constraint.repair(row, fixed)) {
      yield undefined;
      continue;
    }
    for (let axis = 0; axis < row.length; axis++) if (!fixed.includes(axis)) improve(row, axis, tuples, constraint);
    for (const group of tuples.groups) tuples.count(tuples.tupleIn(group, row), 1);
    yield row.slice();
  }
}

// Both limits count work, and not time, so that a slow machine finds the same rows.
/** How many rows and tuples the whole search may look at. */
const EFFORT = 8_000_000;
/** How many moves the search may make to do without one more row. */
const PATIENCE = 10_000;

/**
 * Makes a set of rows smaller by local search. The search drops a row, and then moves each tuple that went with it into the
 * row where that loses the fewest others, until none is missing.
 */
export class Shrinker {
  readonly #rows: Picks[];
  readonly #missing: number[] = [];
  /** Holds the values of the tuple that is being moved. */
  readonly #wanted: Picks;
  /** A row as a move would leave it. */
  readonly #trial: Picks;
  /** The next move may not undo the last. */
  #last?: { readonly before: Picks; readonly after: Picks };
  #spent = 0;

  /** These rows must have been counted in `tuples`. */
  constructor(
    rows: readonly Picks[],
    private readonly tuples: TupleCounts,
    private readonly constraint: Constraint,
    private readonly random: Random,
  ) {
    this.#rows = [...rows];
    this.#wanted = new Int32Array(tuples.sizes.length);
    this.#trial = new Int32Array(tuples.sizes.length);
  }

  /** One row fewer, holding the same tuples. Undefined where the search gives up, which is for good. */
  withoutOneRow(): Picks[] | undefined {
    const { tuples } = this;
    const dropped = this.#rows.pop() as Picks;
    for (const group of tuples.groups) this.#lose(tuples.tupleIn(group, dropped));
    this.#spent += tuples.groups.length + this.#rows.length;
    for (let moves = 0; moves < PATIENCE && this.#spent < EFFORT; moves++) {
      if (this.#missing.length === 0) return [...this.#rows];
      this.#moveIn(this.#missing[this.random(this.#missing.length)] as number);
    }
    return undefined;
  }

  #moveIn(tuple: number): void {
    const axes = this.tuples.write(tuple, this.#wanted);
    for (let changes = 1; changes <= axes.length; changes++) {
      const index = this.#bestRow(axes, changes);
      if (index === undefined) continue;
      const before = this.#rows[index] as Picks;
      const after = this.#changed(before, axes).slice();
      for (const group of this.#groupsChanged(before, after)) {
        this.#lose(this.tuples.tupleIn(group, before));
        this.#win(this.tuples.tupleIn(group, after));
      }
      this.#rows[index] = after;
      this.#last = { before, after };
      return;
    }
    this.#last = undefined;
  }

  /** The best of the rows that differ from the wanted tuple in so many of its axes. */
  #bestRow(axes: readonly number[], changes: number): number | undefined {
    const rows = this.#rows;
    const start = this.random(rows.length);
    let best: number | undefined;
    let bestGain = Number.NEGATIVE_INFINITY;
    this.#spent += rows.length;
    for (let step = 0; step < rows.length; step++) {
      const index = (start + step) % rows.length;
      const row = rows[index] as Picks;
      if (this.#distance(row, axes) !== changes || this.#wouldUndo(row, axes)) continue;
      const gain = this.#gain(row, this.#changed(row, axes));
      if (gain <= bestGain) continue;
      best = index;
      bestGain = gain;
    }
    return best;
  }

  #distance(row: Picks, axes: readonly number[]): number {
    let distance = 0;
    for (const axis of axes) if (row[axis] !== this.#wanted[axis]) distance++;
    return distance;
  }

  #wouldUndo(row: Picks, axes: readonly number[]): boolean {
    const last = this.#last;
    return (
      last?.after === row && axes.some((axis) => row[axis] !== last.before[axis] && row[axis] !== this.#wanted[axis])
    );
  }

  #changed(row: Picks, axes: readonly number[]): Picks {
    const trial = this.#trial;
    trial.set(row);
    for (const axis of axes) trial[axis] = this.#wanted[axis] as number;
    // The repair cannot fail, since an allowed row held the tuple before.
    this.constraint.repair(trial, axes);
    this.#spent += this.constraint.lastEffort;
    return trial;
  }

  /** How many more tuples would be held. */
  #gain(before: Picks, after: Picks): number {
    const { tuples } = this;
    const { counts } = tuples;
    const groups = this.#groupsChanged(before, after);
    let gain = 0;
    for (let at = 0; at < groups.length; at++) {
      if (counts[tuples.tupleIn(groups[at] as number, before)] === 1) gain--;
      if (counts[tuples.tupleIn(groups[at] as number, after)] === 0) gain++;
    }
    this.#spent += groups.length;
    return gain;
  }

  #groupsChanged(before: Picks, after: Picks): Int32Array {
    let groups: Int32Array | undefined;
    for (let axis = 0; axis < before.length; axis++) {
      if (before[axis] === after[axis]) continue;
      const own = this.tuples.groupsOf[axis] as Int32Array;
      groups = groups ? this.#union(groups, own) : own;
    }
    return groups as Int32Array;
  }

  /** The union of two sorted lists. */
  #union(left: Int32Array, right: Int32Array): Int32Array {
    const union = new Int32Array(left.length + right.length);
    let length = 0;
    for (let l = 0, r = 0; l < left.length || r < right.length; length++) {
      const least = Math.min(left[l] ?? Number.MAX_SAFE_INTEGER, right[r] ?? Number.MAX_SAFE_INTEGER);
      union[length] = least;
      if (left[l] === least) l++;
      if (right[r] === least) r++;
    }
    this.#spent += 2 * length;
    return union.subarray(0, length);
  }

  #lose(tuple: number): void {
    if (this.tuples.count(tuple, -1) === 0) this.#missing.push(tuple);
  }

  #win(tuple: number): void {
    if (this.tuples.count(tuple, 1) === 1) this.#missing.splice(this.#missing.indexOf(tuple), 1);
  }
}

/** The tuples of every set of `strength` axes, added up without listing the sets. */
function tupleCount(sizes: readonly number[], strength: number): number {
  let byStrength = [1, ...Array<number>(strength).fill(0)];
  for (const size of sizes) byStrength = byStrength.map((count, at) => count + size * (byStrength[at - 1] ?? 0));
  return byStrength.findLast((count) => count > 0) as number;
}

/** Throws for a search that would take too long or too much memory, before any work is done. */
export function checkCoverable(sizes: readonly number[], strength: number): void {
  const varying = sizes.filter((size) => size > 1).sort((a, b) => b - a);
  const leastRows = varying.slice(0, strength).reduce((product, size) => product * size, 1);
  const tooLarge = (what: string): never => {
    const remedy = strength > 2 ? "ask for a lower --pairwise, or use" : "use";
    throw badInput({ message: `--pairwise would need ${what}`, hint: `${remedy} fewer or smaller axes` });
  };
  if (leastRows > LIMITS.coveringRows) tooLarge(`more rows than the limit of ${LIMITS.coveringRows / 1e6} million`);
  if (tupleCount(varying, strength) > LIMITS.coveredTuples)
    tooLarge(`to cover more combinations than the limit of ${LIMITS.coveredTuples / 1e6} million`);
}

function inCrossedOrder(left: Picks, right: Picks): number {
  let axis = 0;
  while (axis < left.length - 1 && left[axis] === right[axis]) axis++;
  return (left[axis] as number) - (right[axis] as number);
}

/**
 * A small set of allowed rows which holds every tuple of `strength` values that any allowed row holds. The set depends
 * on nothing but the arguments. Users' snapshots are keyed by these rows, so a change to the search strands them.
 */
export async function coveringRows(
  sizes: readonly number[],
  strength: number,
  constraint: Constraint,
  timeSlice: TimeSlice,
): Promise<Picks[]> {
  const tuples = new TupleCounts(sizes, strength);
  const random = fixedRandom();
  let rows: Picks[] = [];
  for (const row of greedyRows(tuples, constraint, random)) {
    if (row) rows.push(row);
    if (timeSlice.isDue) await timeSlice.yieldTurn();
  }
  const shrinker = new Shrinker(rows, tuples, constraint, random);
  for (const least = tuples.leastRows(); rows.length > least; ) {
    const fewer = shrinker.withoutOneRow();
    if (!fewer) break;
    rows = fewer;
  }
  rows.sort(inCrossedOrder);
  return rows.filter((row, index) => index === 0 || inCrossedOrder(rows[index - 1] as Picks, row) !== 0);
}
