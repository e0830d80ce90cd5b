import { badInput } from "../model/fatal.ts";
import type { Row, Scenario } from "../model/row.ts";
import { Secrets } from "../model/secrets.ts";
import { uniqueNames } from "../model/words.ts";
import type { Rondo } from "../rondo/rondo.ts";
import { scopeOf } from "../rondo/rondo.ts";
import { rowLabel } from "../rondo/rows.ts";
import type { Scanner } from "../rondo/scan.ts";
import { learnFrom, secretNamesOf } from "../rondo/secrets.ts";
import { secretsIn } from "./secret-names.ts";
import type { Snap } from "./snap-file.ts";

/** The rows with one label. */
interface Namesakes {
  readonly firstRow: number;
  /** A hash of their cells, with the secrets masked. */
  readonly shown: number | bigint;
  /** The number of each set of secrets among them, by the hash of its cells. Absent without secrets. */
  readonly variants?: Map<number | bigint, number>;
}

/** Gives each row its key in the `.snap` file. */
export class CaseKeys {
  /** The name of each secret of the table, with its row's key. */
  readonly secretNames = new Map<string, string>();
  /** The key that takes the place of each stored one that shows a secret. */
  readonly renamed = new Map<string, string>();
  readonly #inScenarios = new WeakMap<Scenario, ReadonlyMap<Row, string>>();
  /** By their numbers, the rows that differ from an earlier one only in a secret. */
  readonly #numbered = new Map<number, string>();

  constructor(
    private readonly rondo: Rondo,
    private readonly secrets: Secrets,
  ) {}

  /** Steps that no row plays stand under the empty key. */
  of(row: Row | undefined): string {
    return row ? (this.#numbered.get(row.number) ?? this.secrets.mask(this.#labelOf(row))) : "";
  }

  /**
   * Looks at all rows, not only those selected, since they all share the one file. Different rows with one label are
   * refused where `needsAll`, or where the file has that label.
   */
  scanner(snap: Snap, needsAll: boolean): Scanner {
    const { rondo } = this;
    const names = secretNamesOf(rondo.plan, rondo.layers, rondo.usage.asked);
    const seen = new Map<string, Namesakes>();
    const visit = (row: Row | undefined): void => {
      const label = this.of(row);
      const matters = needsAll || snap.has(label);
      if (row && (matters || names.length > 0)) this.#tellApart(row, label, seen, matters);
      if (!row || names.length === 0) return;
      const [key, scope] = [this.of(row), scopeOf(rondo, row)];
      for (const [spelling, name] of secretsIn(scope, names, rondo))
        this.secretNames.getOrInsert(spelling, `${name} of ${key}`);
      if (snap.has(key)) return;
      // A stored key may mask only the secrets that the rondo lists.
      const listed = new Secrets();
      learnFrom(
        scope,
        rondo.plan.secrets.map(({ name }) => name),
        rondo.plan,
        listed,
      );
      const old = listed.mask(this.#labelOf(row));
      if (old !== label && snap.has(old)) this.renamed.set(old, key);
    };
    return rondo.table && (needsAll || snap.size > 0) ? { visit } : {};
  }

  #tellApart(row: Row, label: string, seen: Map<string, Namesakes>, matters: boolean): void {
    const cells = JSON.stringify(row.cells);
    const masked = this.secrets.mask(cells);
    const shown = Bun.hash(masked);
    const first = seen.getOrInsert(label, {
      firstRow: row.number,
      shown,
      variants: masked === cells ? undefined : new Map(),
    });
    if (first.shown !== shown && matters) {
      throw badInput({
        message: `rows ${first.firstRow} and ${row.number} differ but have the same label "${label}", so they would share a baseline`,
        place: row.origins[0],
        hint: `give ${this.rondo.plan.file} a case that tells the rows apart`,
      });
    }
    const variant = first.variants?.getOrInsert(Bun.hash(cells), first.variants.size + 1) ?? 1;
    if (variant > 1) this.#numbered.set(row.number, `${label} (secret ${variant})`);
  }

  /** A row that comes again in a scenario meets another state, so it is numbered: `list`, `list (2)`. */
  #labelOf(row: Row): string {
    if (!row.scenario) return rowLabel(this.rondo, row);
    const labels = this.#inScenarios.getOrInsertComputed(row.scenario, ({ rows }) => {
      const unique = uniqueNames();
      return new Map(rows.map((member) => [member, unique(rowLabel(this.rondo, member))]));
    });
    return labels.get(row) as string;
  }
}
