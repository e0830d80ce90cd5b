import { badInput } from "../model/fatal.ts";
import type { Row, Scenario } from "../model/row.ts";
import type { Secrets } from "../model/secrets.ts";
import { uniqueNames } from "../model/words.ts";
import type { Rondo } from "../rondo/prepare.ts";
import { rowLabel } from "../rondo/rows.ts";

const labelsInScenarios = new WeakMap<Scenario, ReadonlyMap<Row, string>>();

/** A row that comes again in a scenario meets another state, so it is numbered: `list`, `list (2)`. */
function labelOf(rondo: Rondo, row: Row): string {
  if (!row.scenario) return rowLabel(rondo, row);
  const labels = labelsInScenarios.getOrInsertComputed(row.scenario, ({ rows }) => {
    const unique = uniqueNames();
    return new Map(rows.map((member) => [member, unique(rowLabel(rondo, member))]));
  });
  return labels.get(row) as string;
}

/** A row's key in the `.snap` file. Steps that no row plays stand under the empty key. */
export function caseKey(rondo: Rondo, row: Row | undefined, secrets: Secrets): string {
  return row ? secrets.mask(labelOf(rondo, row)) : "";
}

/** Looks at all rows, not only those selected, since they all share the one file. A label may not `matter`. */
export async function refuseSharedLabels(
  rondo: Rondo,
  secrets: Secrets,
  matters: (label: string) => boolean,
): Promise<void> {
  const seen = new Map<string, { readonly hash: number | bigint; readonly number: number }>();
  for await (const rows of rondo.table?.rows() ?? []) {
    for (const row of rows) {
      const key = caseKey(rondo, row, secrets);
      if (!matters(key)) continue;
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
