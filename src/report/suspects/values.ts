import { clip } from "../../base/words.ts";

/** How many values of one table are followed, in all its columns together. */
const MOST_VALUES = 1024;
/** Pairs cost the square of the columns on every row, so only the first so many are paired. */
const MOST_PAIRED_COLUMNS = 64;
const LONGEST_VALUE = 200;

const LEFT_OUT = -1;

export interface Value {
  readonly id: number;
  readonly column: number;
  readonly text: string;
}

/** Gives each value of a table a small number. When numbers run out, the column with the most values is left out. */
export class ValueIds {
  readonly #columns: (Map<string, Value> | undefined)[];
  readonly #row: Int16Array;
  readonly #freed: number[] = [];
  readonly #onFree: (id: number) => void;
  #issued = 0;

  constructor(columnCount: number, onFree: (id: number) => void) {
    // Each column needs a number, so there would be none left for those after these.
    const length = Math.min(columnCount, MOST_VALUES);
    this.#columns = Array.from({ length }, () => new Map());
    this.#row = new Int16Array(length).fill(LEFT_OUT);
    this.#onFree = onFree;
  }

  /** One id for each column that can have one. The array is reused by the next call. */
  of(cells: readonly string[]): Int16Array {
    for (let column = 0; column < this.#row.length; column++) {
      const known = this.#columns[column];
      if (!known) continue;
      const text = cells[column] ?? "";
      const key = text.length > LONGEST_VALUE ? `${text.length}:${Bun.hash(text)}` : text;
      this.#row[column] = known.get(key)?.id ?? this.#add(column, key, text);
    }
    return this.#row;
  }

  /** The values that could separate rows: those of columns that have more than one. */
  varying(): Value[] {
    return this.#columns.flatMap((known) => (known && known.size > 1 ? [...known.values()] : []));
  }

  #add(column: number, key: string, text: string): number {
    if (this.#issued === MOST_VALUES && this.#freed.length === 0) this.#leaveOutWidest();
    const known = this.#columns[column];
    if (!known) return LEFT_OUT;
    const id = this.#freed.pop() ?? this.#issued++;
    known.set(key, { id, column, text: clip(text, LONGEST_VALUE) });
    return id;
  }

  #leaveOutWidest(): void {
    const sizes = this.#columns.map((known) => known?.size ?? 0);
    const widest = sizes.lastIndexOf(sizes.reduce((most, size) => Math.max(most, size)));
    for (const { id } of this.#columns[widest]?.values() ?? []) {
      this.#onFree(id);
      this.#freed.push(id);
    }
    this.#columns[widest] = undefined;
    this.#row[widest] = LEFT_OUT;
  }
}

/** The place of a pair in a triangular table, whose diagonal holds the single values. */
function cell(a: number, b: number): number {
  return a > b ? ((a * (a + 1)) >> 1) + b : ((b * (b + 1)) >> 1) + a;
}

/** Counts rows by each value, and each pair of values, that they hold. */
export class ValueCounts {
  rows = 0;
  #counts = new Uint32Array(0);
  #capacity = 0;

  add(ids: Int16Array): void {
    this.rows++;
    for (let column = 0; column < ids.length; column++) {
      const id = ids[column] as number;
      if (id === LEFT_OUT) continue;
      if (id >= this.#capacity) this.#grow(id);
      const counts = this.#counts;
      (counts[cell(id, id)] as number)++;
      if (column >= MOST_PAIRED_COLUMNS) continue;
      for (let earlier = 0; earlier < column; earlier++) {
        const other = ids[earlier] as number;
        if (other !== LEFT_OUT) (counts[cell(id, other)] as number)++;
      }
    }
  }

  /** The rows that hold both values. For one value, give it twice. */
  count(a: number, b: number): number {
    return this.#counts[cell(a, b)] ?? 0;
  }

  forget(id: number): void {
    if (this.count(id, id) === 0) return;
    for (let other = 0; other < this.#capacity; other++) this.#counts[cell(id, other)] = 0;
  }

  #grow(id: number): void {
    this.#capacity = Math.min(MOST_VALUES, Math.max(8, 2 * id));
    const grown = new Uint32Array(cell(this.#capacity, 0));
    grown.set(this.#counts);
    this.#counts = grown;
  }
}
