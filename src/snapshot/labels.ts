import { badInput } from "../model/fatal.ts";
import type { Row } from "../model/row.ts";
import type { Secrets } from "../model/secrets.ts";
import type { Rondo } from "../rondo/prepare.ts";
import { rowLabel } from "../rondo/rows.ts";

/** A row's key in the `.snap` file. Steps that no row plays stand under the empty key. */
export function caseKey(rondo: Rondo, row: Row | undefined, secrets: Secrets): string {
  return row ? secrets.mask(rowLabel(rondo, row)) : "";
}

/** Looks at all rows, not only those selected, since they all share the one file. */
export async function refuseSharedLabels(rondo: Rondo, secrets: Secrets): Promise<void> {
  const seen = new Map<string, { readonly hash: number | bigint; readonly number: number }>();
  for await (const rows of rondo.table?.rows() ?? []) {
    for (const row of rows) {
      const key = caseKey(rondo, row, secrets);
      const hash = Bun.hash(JSON.stringify(row.cells));
      const first = seen.getOrInsert(key, { hash, number: row.number });
      if (first.hash === hash) continue;
      throw badInput({
        message: `rows ${first.number} and ${row.number} differ but have the same label "${key}", so they would share a baseline`,
        place: row.origins[0],
        hint: `give ${rondo.plan.file} a case that tells the rows apart`,
      });
    }
  }
}
