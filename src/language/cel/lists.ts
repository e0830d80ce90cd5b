import type { CelFunc, CelList, CelValue } from "@bufbuild/cel";
import { counted, grouped } from "../../base/words.ts";
import { compareValues, identityOf } from "./comparisons.ts";
import { cel, numberIn, typeNameOf } from "./library.ts";
import { add } from "./math.ts";

/** Sorts a list of `[key, item]` pairs, and gives the items. The `sortBy` macro comes to this. */
export const SORT_PAIRS = "@sortPairs";

const LONGEST_RANGE = 1_000_000;

/** cel-go's lists extension, and `sum`. */
export function listFunctions(): CelFunc[] {
  const { celFunc, celMethod, listType, CelScalar } = cel();
  const { DYN, INT } = CelScalar;
  const LIST = listType(DYN);
  return [
    celFunc("lists.range", [INT], LIST, range),
    celMethod("slice", LIST, [INT, INT], LIST, slice),
    celMethod("flatten", LIST, [], LIST, flatten),
    celMethod("flatten", LIST, [INT], LIST, flatten),
    celMethod("distinct", LIST, [], LIST, distinct),
    celMethod("reverse", LIST, [], LIST, reverse),
    celMethod("sort", LIST, [], LIST, sort),
    celFunc(SORT_PAIRS, [LIST], LIST, (pairs) =>
      sortPairs(Array.from(pairs, (pair) => [...(pair as CelList)] as Pair)),
    ),
    celMethod("sum", LIST, [], DYN, sum),
    celFunc("sum", [LIST], DYN, (list) => sum.call(list)),
  ];
}

function range(size: bigint): bigint[] {
  if (size < 0 || size > LONGEST_RANGE)
    throw new Error(`lists.range takes a size from 0 to ${grouped(LONGEST_RANGE)}, not ${size}`);
  return Array.from({ length: Number(size) }, (_, index) => BigInt(index));
}

function slice(this: CelList, start: bigint, end: bigint): CelValue[] {
  if (start < 0 || start > end || end > this.size)
    throw new Error(`cannot slice a list of ${counted(this.size, "item")} from ${start} to ${end}`);
  return [...this].slice(Number(start), Number(end));
}

function flatten(this: CelList, depth = 1n): CelValue[] {
  if (depth < 0) throw new Error(`cannot flatten to a depth of ${depth}`);
  return [...this].flatMap((item) => (depth > 0 && cel().isCelList(item) ? flatten.call(item, depth - 1n) : [item]));
}

function distinct(this: CelList): CelValue[] {
  const firsts = new Map<string, CelValue>();
  for (const item of this) firsts.getOrInsert(identityOf(item), item);
  return [...firsts.values()];
}

function reverse(this: CelList): CelValue[] {
  return [...this].reverse();
}

type Pair = [key: CelValue, item: CelValue];

function sort(this: CelList): CelValue[] {
  return sortPairs(Array.from(this, (item) => [item, item]));
}

function sortPairs(pairs: Pair[]): CelValue[] {
  // A lone key is compared with nothing, but must still be of a type that has an order.
  if (pairs[0]) compareValues(pairs[0][0], pairs[0][0]);
  return pairs.sort(([left], [right]) => compareValues(left, right)).map(([, item]) => item);
}

function sum(this: CelList): CelValue {
  let total: number | bigint = 0n;
  for (const item of this) {
    const number = numberIn(item);
    if (number === undefined) throw new Error(`sum takes numbers, not a value of type ${typeNameOf(item)}`);
    total = add(total, number);
  }
  return total;
}
