import type { Panel } from "../../base/event.ts";
import { asFatal, badInput } from "../../base/fatal.ts";
import { type Json, sameJson, textOf, textsIn } from "../../base/json.ts";
import type { Problem } from "../../base/problem.ts";
import { counted, grouped } from "../../base/words.ts";
import type { Run } from "../../run/context.ts";
import type { Destination } from "./destinations.ts";

/** Where a value goes. A golden file has one cell, with no row or column. */
export interface Address {
  readonly destination: Destination;
  readonly row: string;
  readonly column: string;
}

/** What the first answer said of a cell. */
interface Entry extends Address {
  /** Absent where the cell is to stay. */
  readonly value?: Json;
  readonly isBlank: boolean;
  /** The number of the row that had the answer. */
  readonly from: number;
}

const idOf = ({ destination, row, column }: Address): string => `${destination.file}\0${row}\0${column}`;

const shown = (value: Json | undefined): string => (value === undefined ? "(the cell as it is)" : textOf(value));

export function holdsSecret(value: Json, { secrets }: Run): boolean {
  return !secrets.isEmpty && [textOf(value), ...textsIn(value)].some((text) => secrets.maskEvidence(text) !== text);
}

/** The cells that a run is going to write. Nothing is written before its end, since any later answer may differ. */
export class CellLedger {
  readonly #entries = new Map<string, Entry>();
  readonly #withheld = new Set<string>();

  /** Gives the objection where an earlier answer said otherwise. */
  enter(entry: Entry): Problem | undefined {
    const first = this.#entries.getOrInsert(idOf(entry), entry);
    const [earlier, { value }] = [first.value, entry];
    if (earlier === undefined || value === undefined ? earlier === value : sameJson(earlier, value)) return undefined;
    this.withhold(entry);
    return {
      message:
        first.from === entry.from
          ? "its value differs between the row's answers"
          : `its value differs from that in row ${first.from}`,
      expected: shown(earlier),
      actual: shown(value),
    };
  }

  withhold(address: Address): void {
    this.#withheld.add(idOf(address));
  }

  /** For a cell that no other row can come to, so that only new cells take memory. */
  close(address: Address): void {
    const id = idOf(address);
    if (this.#withheld.delete(id) || this.#entries.get(id)?.value === undefined) this.#entries.delete(id);
  }

  /** Writes each file, and gives the entries that went in. A file that fails does not cost the others their cells. */
  async write(run: Run): Promise<Entry[]> {
    const due = [...this.#entries].filter(([id, { value }]) => value !== undefined && !this.#withheld.has(id));
    const written: Entry[][] = [];
    for (const [destination, entries] of Map.groupBy(
      due.map(([, entry]) => entry),
      (entry) => entry.destination,
    )) {
      try {
        const late = entries.find(({ value }) => holdsSecret(value as Json, run));
        if (late)
          throw badInput({
            message: `${destination.file} was not written, since the answer in row ${late.from} holds a secret of a later row`,
          });
        const rows = new Map<string, Map<string, Json>>();
        for (const { row, column, value } of entries) rows.getOrInsert(row, new Map()).set(column, value as Json);
        await destination.write(rows);
        written.push(entries);
      } catch (error) {
        run.abort(asFatal(error));
      }
    }
    return written.flat();
  }
}

/** Counts what was written: a line for each table, and one for all golden files. */
export function writtenPanel(entries: readonly Entry[]): Panel {
  const countsOf = (own: readonly Entry[]): { filled: number; replaced: number } => {
    const filled = own.filter(({ isBlank }) => isBlank).length;
    return { filled, replaced: own.length - filled };
  };
  const GOLDEN = "golden files";
  const lines = Map.groupBy(entries, ({ destination }) => (destination.isGolden ? GOLDEN : destination.file));
  return {
    key: "written",
    title: entries.length > 0 ? "Written" : "Nothing was written",
    head: [],
    rows: [...lines].map(([name, own]) => {
      const { filled, replaced } = countsOf(own);
      return {
        cells: [name, `${counted(filled, name === GOLDEN ? "file" : "cell")} filled, ${grouped(replaced)} replaced`],
      };
    }),
    data: [...Map.groupBy(entries, ({ destination }) => destination.file)].map(([file, own]) => ({
      file,
      ...countsOf(own),
    })),
  };
}
