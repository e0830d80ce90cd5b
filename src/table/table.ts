import type { Column, Row } from "../model/row.ts";

/** A table that has been checked whole, and has at least one row. */
export interface Table {
  /** For messages: its path, `standard input` or `--matrix key`; crossed tables are joined by `×`. */
  readonly name: string;
  readonly columns: readonly Column[];
  readonly rowCount: number;
  /** A hash of its content. */
  readonly digest: string;
  /** Set where `--pairwise` has chosen its rows, out of those that its axes cross to. */
  readonly covers?: { readonly strength: number; readonly crossedRows: bigint; readonly isConstrained: boolean };
  /** Streams the rows from the start, in batches of bounded size. It may be called again, also concurrently. */
  rows(): AsyncIterable<readonly Row[]>;
}
