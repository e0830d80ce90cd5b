import { badInput } from "../../base/fatal.ts";
import { cellAt, presentCells, type Row, type Scenario } from "../../base/row.ts";
import { Secrets } from "../../base/secrets/secrets.ts";
import { textHash, uniqueNames } from "../../base/words.ts";
import { type Rondo, scopeOf } from "../../rondo/rondo.ts";
import { ownPairs } from "../../rondo/rows.ts";
import type { Scanner } from "../../rondo/scan.ts";
import { learnFrom, secretNamesOf } from "../../rondo/secrets.ts";
import { FormerKeys } from "./former-keys.ts";
import { secretsIn, withRowsRenamed } from "./normalise.ts";
import type { Orphans } from "./orphans.ts";
import { caseOf, type Snap } from "./snap-file.ts";

/** The label of every row where only checks read the table. */
const ANY_ROW = "row";

/** The rows with one label. Their cells stand as hashes. */
interface Namesakes {
  readonly firstRow: number;
  /** The first one's key columns, with the secrets masked and as they are, and all its cells. */
  readonly shown: number;
  readonly call: number;
  readonly cells: number;
  /** From the second on: the different rows, by their key columns. */
  byCall?: Map<number, { readonly number: number; readonly rows: Map<number, number> }>;
}

/** Gives each row its key in the `.snap` file, and finds the baselines that it has under another. */
export class CaseKeys {
  /** The name of each secret of the table, with its row's key. */
  readonly secretNames = new Map<string, string>();
  /** For each row that is stored under another key than its own: that key, by its own. */
  readonly former = new Map<string, string>();
  /** The former keys that nothing else can need, each with the first key that takes its place. */
  readonly #retired = new Map<string, string>();
  readonly #inScenarios = new WeakMap<Scenario, ReadonlyMap<Row, string>>();
  /** By their numbers, the rows whose label an earlier one has. */
  readonly #numbered = new Map<number, string>();

  constructor(
    private readonly rondo: Rondo,
    private readonly secrets: Secrets,
    private readonly orphans: Orphans,
  ) {}

  /** Steps that no row plays stand under the empty key. */
  of(row: Row | undefined): string {
    return row ? (this.#numbered.get(row.number) ?? this.secrets.mask(this.#labelOf(row))) : "";
  }

  /**
   * Looks at all rows, not only those selected, since they all share the one file. Rows that make different calls under
   * one label are refused where `needsAll`, or where the file has that label.
   */
  scanner(snap: Snap, needsAll: boolean): Scanner {
    const { rondo } = this;
    if (!rondo.table || (!needsAll && snap.size === 0)) return {};
    const names = secretNamesOf(rondo.plan, rondo.layers, rondo.usage.asked);
    const seen = new Map<string, Namesakes>();
    const unclaimed = new Set(snap.keys());
    const strangers: Row[] = [];
    const borrowed: string[] = [];
    const visit = (row: Row | undefined): void => {
      if (!row) return;
      const label = this.of(row);
      const [ofCall, key] = this.#tellApart(row, label, seen, needsAll || snap.has(label));
      if (key !== label) this.#numbered.set(row.number, key);
      if (names.length > 0)
        for (const [spelling, name] of secretsIn(scopeOf(rondo, row), names, rondo))
          this.secretNames.getOrInsert(spelling, `${name} of ${key}`);
      this.orphans.keys.add(key);
      if (!snap.has(key)) borrowed.push(key);
      if (snap.has(key)) unclaimed.delete(key);
      // Equal rows that a note has come to tell apart keep the baselines that they shared.
      else if (snap.has(ofCall)) this.former.set(key, ofCall);
      else if (unclaimed.size > 0) strangers.push(row);
    };
    const end = (): void => {
      seen.clear();
      unclaimed.delete("");
      if (strangers.length > 0) this.#findFormer(strangers.splice(0), unclaimed, names.length > 0);
      // A former key that a row has for itself says which row it was.
      const takers = Map.groupBy(this.former.values(), (key) => key);
      const isOwn = (former = ""): boolean => unclaimed.has(former) && takers.get(former)?.length === 1;
      const unsure = borrowed.splice(0).filter((key) => !isOwn(this.former.get(key)));
      unclaimed.clear();
      this.migrate(snap);
      this.orphans.find(snap, unsure);
    };
    return { visit, end };
  }

  /** Puts each row's baselines under its own key, unless another run has done so. */
  migrate(cases: Snap): void {
    for (const [key, former] of this.former) {
      const steps = cases.get(former);
      if (steps) cases.getOrInsert(key, this.#retired.get(former) === key ? steps : caseOf(Object.entries(steps)));
    }
    for (const former of this.#retired.keys()) cases.delete(former);
    if (this.secretNames.size === 0 || this.#retired.size === 0) return;
    const renamed = withRowsRenamed(this.#retired);
    for (const steps of cases.values()) for (const [step, text] of Object.entries(steps)) steps[step] = renamed(text);
  }

  #findFormer(rows: readonly Row[], unclaimed: ReadonlySet<string>, hasSecrets: boolean): void {
    const { rondo, secrets } = this;
    const formerKeys = new FormerKeys(rondo, unclaimed);
    for (const row of rows) {
      const key = this.of(row);
      if (this.former.has(key)) continue;
      // A stored key may mask only the secrets that the rondo lists.
      const listed = hasSecrets ? new Secrets() : secrets;
      const names = rondo.plan.secrets.map(({ name }) => name);
      if (hasSecrets) learnFrom(scopeOf(rondo, row), names, rondo.plan, listed);
      const exact = [key, listed.mask(this.#labelOf(row))].find((label) => unclaimed.has(label));
      const found = exact === undefined ? formerKeys.find(row, [listed, secrets]) : { key: exact, hasAllColumns: true };
      if (!found || found.key === key) continue;
      this.former.set(key, found.key);
      // A table from the command line may share the key with another.
      if (found.hasAllColumns || this.orphans.table === "") this.#retired.getOrInsert(found.key, key);
    }
  }

  /**
   * Gives the key of the first row that makes this row's calls, and its own. Rows that differ only in a secret are
   * numbered, and so are those that differ outside the key columns, since they may meet different states of the server.
   */
  #tellApart(row: Row, label: string, seen: Map<string, Namesakes>, matters: boolean): [string, string] {
    const text = JSON.stringify(this.rondo.keyColumns.map((index) => cellAt(row, index)));
    const [shown, call, cells] = [
      textHash(this.secrets.mask(text)),
      textHash(text),
      textHash(JSON.stringify(presentCells(row))),
    ];
    const first = seen.getOrInsert(label, { firstRow: row.number, shown, call, cells });
    if (first.cells === cells) return [label, label];
    if (first.shown !== shown && matters) {
      throw badInput({
        message: `rows ${first.firstRow} and ${row.number} differ but have the same label "${label}", so they would share a baseline`,
        place: row.origins[0],
        hint: `give ${this.rondo.plan.file} a case that tells the rows apart`,
      });
    }
    first.byCall ??= new Map([[first.call, { number: 1, rows: new Map([[first.cells, 1]]) }]]);
    const { number, rows } = first.byCall.getOrInsert(call, { number: first.byCall.size + 1, rows: new Map() });
    const ofCall = number > 1 ? `${label} (secret ${number})` : label;
    const place = rows.getOrInsert(cells, rows.size + 1);
    return [ofCall, place > 1 ? `${ofCall} (${place})` : ofCall];
  }

  /** A row that comes again in a scenario meets another state, so it is numbered: `list`, `list (2)`. */
  #labelOf(row: Row): string {
    const { rondo } = this;
    // A default stays out of the key, so that a change of it shows as a difference.
    const own = (one: Row): string =>
      rondo.plan.label?.renderOrSource(scopeOf(rondo, one)) ?? (ownPairs(rondo, one, rondo.keyColumns) || ANY_ROW);
    if (!row.scenario) return own(row);
    const labels = this.#inScenarios.getOrInsertComputed(row.scenario, ({ rows }) => {
      const unique = uniqueNames();
      return new Map(rows.map((member) => [member, unique(own(member))]));
    });
    return labels.get(row) as string;
  }
}
