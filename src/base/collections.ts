/** Adds a value to a set, and says whether it was new there. */
export function addNew<T>(set: Set<T>, value: T): boolean {
  return set.size < set.add(value).size;
}

/** One item for each key: the last with that key, in the place of the first. */
export function distinctBy<T>(items: readonly T[], keyOf: (item: T) => unknown): T[] {
  return [...new Map(items.map((item) => [keyOf(item), item])).values()];
}

/** Counts how often each hash has come. A `Map` of a million would take over 200 MB, and this takes a tenth. */
export class HashCounter {
  /** Open addressing, at most half full. Zero marks a free slot, so each holds its hash plus one. */
  #slots = new Float64Array(8);
  #size = 0;
  readonly #repeated = new Map<number, number>();

  /** Counts the hash, a whole number below 2^53, once more, and gives its count. */
  add(hash: number): number {
    const slot = this.#slotOf(hash + 1);
    if (this.#slots[slot] !== 0) {
      const count = (this.#repeated.get(hash) ?? 1) + 1;
      this.#repeated.set(hash, count);
      return count;
    }
    this.#slots[slot] = hash + 1;
    if (++this.#size * 2 > this.#slots.length) this.#grow();
    return 1;
  }

  #slotOf(value: number): number {
    const mask = this.#slots.length - 1;
    let slot = value & mask;
    while (this.#slots[slot] !== 0 && this.#slots[slot] !== value) slot = (slot + 1) & mask;
    return slot;
  }

  #grow(): void {
    const values = this.#slots;
    this.#slots = new Float64Array(values.length * 2);
    for (const value of values) if (value !== 0) this.#slots[this.#slotOf(value)] = value;
  }
}
