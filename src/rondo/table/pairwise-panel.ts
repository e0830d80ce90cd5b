import type { Panel } from "../../base/event.ts";
import { counted, grouped } from "../../base/words.ts";
import type { Rondo } from "../rondo.ts";

const TUPLES: Readonly<Record<number, string>> = { 2: "pairs", 3: "triples" };

/** Says what the rows of `--pairwise` stand for. Undefined where it chose none. */
export function pairwisePanel(rondos: readonly Rondo[]): Panel | undefined {
  const chosen = rondos.flatMap(({ plan, table }) =>
    table?.covers ? [{ file: plan.file, rows: table.rowCount, ...table.covers }] : [],
  );
  if (chosen.length === 0) return undefined;
  return {
    key: "pairwise",
    title: "Pairwise",
    head: [],
    rows: chosen.map(({ file, rows, strength, crossedRows, isConstrained }) => {
      const tuples = TUPLES[strength] ?? `${strength}-way combinations`;
      const claim = `${counted(rows, "row covers", "rows cover")} all ${tuples} of ${grouped(crossedRows)}`;
      return { cells: [...(rondos.length > 1 ? [file] : []), isConstrained ? `${claim} that --where allows` : claim] };
    }),
    // The count may be past what a JSON reader holds exactly.
    data: chosen.map(({ file, rows, strength, crossedRows }) => ({
      rondo: file,
      strength,
      rows,
      crossed_rows: String(crossedRows),
    })),
  };
}
