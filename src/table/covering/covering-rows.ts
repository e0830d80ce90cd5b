import { badInput } from "../../model/fatal.ts";
import { LIMITS } from "../../model/limits.ts";
import type { TimeSlice } from "../../system/wait.ts";
import type { Constraint } from "./constraint.ts";
import { greedyRows } from "./greedy.ts";
import { fixedRandom } from "./random.ts";
import { Shrinker } from "./shrink.ts";
import { type Picks, TupleCounts } from "./tuple-counts.ts";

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
