/** Adds a value to a set, and says whether it was new there. */
export function addNew<T>(set: Set<T>, value: T): boolean {
  return set.size < set.add(value).size;
}

/** One item for each key: the last with that key, in the place of the first. */
export function distinctBy<T>(items: readonly T[], keyOf: (item: T) => unknown): T[] {
  return [...new Map(items.map((item) => [keyOf(item), item])).values()];
}
