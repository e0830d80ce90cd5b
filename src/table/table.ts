import type { Column, Row } from "../model/row.ts";

/** A table that has been checked whole, and has at least one row. */
export interface Table {
  /** The name for messages: the table's path, `standard input` or `--matrix key`; crossed tables are joined by `×`. */
  readonly name: string;
  readonly columns: readonly Column[];
  readonly rowCount: number;
  /** A hash of the table's content. */
  readonly digest: string;
  /** Set where `--pairwise` has chosen the rows, out of those that the axes cross to. */
  readonly covers?: { readonly strength: number; readonly crossedRows: bigint; readonly isConstrained: boolean };
  /** Streams the rows from the start, in batches of bounded size. Several streams may be read, also at once. */
  rows(): AsyncIterable<readonly Row[]>;
}
