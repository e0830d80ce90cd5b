import type { Constraint } from "./constraint.ts";
import type { Random } from "./random.ts";
import type { Picks, TupleCounts } from "./tuple-counts.ts";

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
export function* greedyRows(tuples: TupleCounts, constraint: Constraint, random: Random): Generator<Picks | undefined> {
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
