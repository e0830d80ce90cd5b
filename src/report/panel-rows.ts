import type { Panel } from "../model/event.ts";
import { isFailure } from "../model/result.ts";

type PanelRow = Panel["rows"][number];

/** A row without a status continues the one above it, and so moves with it. */
export function failingFirst(rows: readonly PanelRow[]): PanelRow[] {
  const failing: PanelRow[] = [];
  const others: PanelRow[] = [];
  let group = others;
  for (const row of rows) {
    if (row.status) group = isFailure({ status: row.status }) ? failing : others;
    group.push(row);
  }
  return [...failing, ...others];
}
