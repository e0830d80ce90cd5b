/** A row of a matrix: for each axis, the index of its value. */
export type Picks = Int32Array;

function* subsets(items: readonly number[], size: number, from = 0): Generator<number[]> {
  if (size === 0) return yield [];
  for (let at = from; at + size <= items.length; at++)
    for (const rest of subsets(items, size - 1, at + 1)) yield [items[at] as number, ...rest];
}

/**
 * Counts how many rows hold each tuple. A _group_ is a set of `strength` axes, and a _tuple_ gives each of them a
 * value. Tuples are numbered group by group, those of the largest axes first.
 */
export class TupleCounts {
  /** For each tuple, the number of rows that hold it. */
  readonly counts: Int32Array;
  readonly #width: number;
  /** For each group: its first tuple, and then each of its axes with its stride. */
  readonly #groups: Int32Array;
  /** Where each group starts in `#groups`. */
  readonly groups: Int32Array;
  /** For each axis, where its groups start in `#groups`. */
  readonly groupsOf: readonly Int32Array[];

  constructor(
    readonly sizes: readonly number[],
    strength: number,
  ) {
    // An axis with one value meets every other value anyway.
    const axes = [...sizes.keys()].filter((axis) => this.sizeOf(axis) > 1);
    axes.sort((a, b) => this.sizeOf(b) - this.sizeOf(a));
    const groupSize = Math.min(strength, axes.length);
    this.#width = 1 + 2 * groupSize;
    const packed: number[] = [];
    const groupsOf = sizes.map((): number[] => []);
    let tuples = 0;
    for (const group of subsets(axes, groupSize)) {
      for (const axis of group) groupsOf[axis]?.push(packed.length);
      packed.push(tuples);
      let stride = 1;
      for (const axis of group) {
        packed.push(axis, stride);
        stride *= this.sizeOf(axis);
      }
      tuples += stride;
    }
    this.#groups = Int32Array.from(packed);
    this.groups = Int32Array.from({ length: packed.length / this.#width }, (_, index) => index * this.#width);
    this.groupsOf = groupsOf.map((groups) => Int32Array.from(groups));
    this.counts = new Int32Array(tuples);
  }

  sizeOf(axis: number): number {
    return this.sizes[axis] as number;
  }

  /** The tuple of this group that a row holds. */
  tupleIn(group: number, row: Picks): number {
    const groups = this.#groups;
    let tuple = groups[group] as number;
    for (let at = group + 1, end = group + this.#width; at < end; at += 2)
      tuple += (row[groups[at] as number] as number) * (groups[at + 1] as number);
    return tuple;
  }

  /** How far apart the tuples of a group are that differ by one in this axis. Another group's axis gives 0. */
  strideIn(group: number, axis: number): number {
    const groups = this.#groups;
    for (let at = group + 1, end = group + this.#width; at < end; at += 2)
      if (groups[at] === axis) return groups[at + 1] as number;
    return 0;
  }

  /** Writes a tuple's values into a row, and gives their axes. */
  write(tuple: number, row: Picks): number[] {
    const groups = this.#groups;
    let [low, high] = [0, this.groups.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if ((groups[middle * this.#width] as number) <= tuple) low = middle;
      else high = middle - 1;
    }
    const group = low * this.#width;
    const axes: number[] = [];
    for (let at = group + 1; at < group + this.#width; at += 2) {
      const axis = groups[at] as number;
      row[axis] = Math.floor((tuple - (groups[group] as number)) / (groups[at + 1] as number)) % this.sizeOf(axis);
      axes.push(axis);
    }
    return axes;
  }

  /** No fewer rows could hold the tuples that are held now, as a row holds only one of each group. */
  leastRows(): number {
    return this.groups.reduce((least, group) => {
      const counts = this.counts.subarray(this.#groups[group], this.#groups[group + this.#width]);
      return Math.max(
        least,
        counts.reduce((held, count) => held + Math.sign(count), 0),
      );
    }, 0);
  }

  /** Counts one row more or less for a tuple, and gives the new count. */
  count(tuple: number, by: 1 | -1): number {
    const count = (this.counts[tuple] as number) + by;
    this.counts[tuple] = count;
    return count;
  }
}
