// The one pass over a rondo's rows that comes before any is played, and the choice of rows that it makes.

import type { Row } from "../base/row.ts";
import { TimeSlice } from "../base/system/wait.ts";
import { byScenario } from "../table/cross.ts";
import type { Rondo } from "./rondo.ts";

export type RowRange = readonly [first: number, last: number];

/** Takes part in the pass. A rondo without a table has the one row `undefined`. */
export interface Scanner {
  /** Sees every row. */
  visit?(row: Row | undefined): void;
  /** Whether a row that was asked for is left to another run. */
  spares?(row: Row | undefined): boolean;
  /** Whether a row that is this run's has a result already, and so need not be played. */
  carries?(row: Row | undefined): boolean;
  /** Sees every row that is going to be played. */
  visitChosen?(row: Row | undefined): void;
  /** True where what it has learnt changes which rows it spares or carries. */
  end?(): unknown;
}

type Batch = readonly (Row | undefined)[];
export type RowTest = (row: Row | undefined) => boolean;

/** The rows of one rondo that will be played. */
export interface Selection {
  readonly rondo: Rondo;
  readonly count: number;
  /** How many rows were asked for, and how many of those are left to another run. */
  readonly asked: number;
  readonly spared: number;
  /** How many of the spared rows are reported with a result that they have already. */
  readonly carried: number;
  /** False for a row that plays only because a later one of its scenario was asked for. */
  readonly isAskedFor: RowTest;
  /** No batch ends inside a scenario. */
  rows(): AsyncIterable<Batch>;
  /** Those that are neither played nor carried. */
  sparedRows(): AsyncIterable<Batch>;
  carriedRows(): AsyncIterable<Batch>;
}

export const rowCountOf = ({ table }: Rondo): number => table?.rowCount ?? 1;
export const numberOf = (row: Row | undefined): number => row?.number ?? 1;

/** A row of a scenario needs those before it, whether or not they were chosen. */
function withEarlierRows(chosen: Batch): Batch {
  if (!chosen[0]?.scenario) return chosen;
  const lastRows = byScenario(chosen).map((rows) => rows.at(-1) as Row);
  return lastRows.flatMap(({ scenario, number }) => scenario?.rows.filter((row) => row.number <= number) ?? []);
}

async function* batchesOf({ table }: Rondo, choose: (batch: Batch) => Batch, last: number): AsyncGenerator<Batch> {
  const timeSlice = new TimeSlice();
  for await (const batch of table?.rows() ?? [[undefined]]) {
    // Rows that come from memory and make no call would otherwise never let a signal through.
    if (timeSlice.isDue) await timeSlice.yieldTurn();
    yield choose(batch);
    if (numberOf(batch.at(-1)) > last) return;
  }
}

/** Shows the rows to the scanners, and counts those to play. Without `isAsked`, all are asked for. None is past `last`. */
export async function scanRows(
  rondo: Rondo,
  scanners: readonly Scanner[],
  { isAsked, last, signal }: { readonly isAsked?: RowTest; readonly last: number; readonly signal: AbortSignal },
): Promise<Selection> {
  const sparing = scanners
    .filter(({ spares, carries }) => spares ?? carries)
    .map((scanner): Scanner => ({ spares: scanner.spares?.bind(scanner), carries: scanner.carries?.bind(scanner) }));
  const isSpared: RowTest = (row) => sparing.some(({ spares }) => spares?.(row));
  const askedIn = (batch: Batch): Batch => (isAsked ? batch.filter(isAsked) : batch);
  const isDue: RowTest = (row) => !isSpared(row) && !sparing.some(({ carries }) => carries?.(row));
  const dueIn = (asked: Batch): Batch => withEarlierRows(sparing.length > 0 ? asked.filter(isDue) : asked);
  const carriedIn = (asked: Batch): Batch => {
    if (!sparing.some(({ carries }) => carries)) return [];
    const due = new Set(dueIn(asked));
    return withEarlierRows(asked.filter((row) => !isSpared(row))).filter((row) => !due.has(row));
  };
  const seesAll = scanners.some(({ visit }) => visit);
  const needsPass = seesAll || isAsked || sparing.length > 0 || scanners.some(({ visitChosen }) => visitChosen);

  const counts = {
    count: needsPass ? 0 : rowCountOf(rondo),
    asked: needsPass ? 0 : rowCountOf(rondo),
    spared: 0,
    carried: 0,
  };
  const timeSlice = new TimeSlice(signal);
  for await (const batch of needsPass
    ? batchesOf(rondo, (all) => all, seesAll ? Number.POSITIVE_INFINITY : last)
    : []) {
    for (const row of seesAll ? batch : []) {
      for (const scanner of scanners) scanner.visit?.(row);
      if (timeSlice.isDue) await timeSlice.yieldTurn();
    }
    const asked = askedIn(batch);
    const due = dueIn(asked);
    for (const row of due) {
      for (const scanner of scanners) scanner.visitChosen?.(row);
      if (timeSlice.isDue) await timeSlice.yieldTurn();
    }
    counts.asked += asked.length;
    counts.count += due.length;
    counts.spared += withEarlierRows(asked).length - due.length;
    counts.carried += carriedIn(asked).length;
    signal.throwIfAborted();
  }
  if (scanners.map((scanner) => scanner.end?.()).includes(true)) {
    const checking = scanners.map((scanner): Scanner => ({ visitChosen: scanner.visitChosen?.bind(scanner) }));
    return scanRows(rondo, [...sparing, ...checking], { isAsked, last, signal });
  }
  return {
    rondo,
    ...counts,
    isAskedFor: isAsked ?? (() => true),
    rows: () => batchesOf(rondo, (all) => dueIn(askedIn(all)), last),
    sparedRows: () => batchesOf(rondo, (all) => askedIn(all).filter(isSpared), last),
    carriedRows: () => batchesOf(rondo, (all) => carriedIn(askedIn(all)), last),
  };
}
