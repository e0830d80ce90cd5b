import { existsSync, rmSync } from "node:fs";
import { badInput } from "../../base/fatal.ts";
import { ProblemError, problemOf } from "../../base/problem.ts";
import type { Row, Scenario } from "../../base/row.ts";
import { Secrets } from "../../base/secrets/secrets.ts";
import { writeAtomically } from "../../base/system/files/atomic-file.ts";
import { sortedByKey, uniqueNames } from "../../base/words.ts";
import { mistake, type Node } from "../../language/yaml/node.ts";
import { count, mapOf, record, text } from "../../language/yaml/readers.ts";
import { doubleQuoted, readable } from "../../language/yaml/scalars.ts";
import { readSource } from "../../language/yaml/source.ts";
import { readTree } from "../../language/yaml/tree.ts";
import { type Rondo, scopeOf } from "../../rondo/rondo.ts";
import { rowLabel } from "../../rondo/rows.ts";
import type { Scanner } from "../../rondo/scan.ts";
import { learnFrom, secretNamesOf } from "../../rondo/secrets.ts";
import { secretsIn } from "./normalise.ts";

const FORMAT = 1;
/** YAML allows a key on the same line as its colon only up to 1024 characters. */
const LONGEST_PLAIN_KEY = 1000;

/** Baselines by case, and then by step. */
export type Snap = Map<string, Map<string, string>>;

const snapRecord = record("a .snap file", { format: count, cases: mapOf(mapOf(text)) });

function formatOf(root: Node): number {
  const format = root.kind === "map" ? root.entries.get("format")?.value : undefined;
  if (format) return count.read(format, "format");
  throw mistake(root, "it names no format");
}

/** Empty where there is no such file. A file that cannot be read whole is an error, and is never written. */
export function readSnap(file: string): Snap {
  if (!existsSync(file)) return new Map();
  let format: number;
  try {
    const root = readTree(readSource(file, { mostBytes: Number.POSITIVE_INFINITY }));
    format = formatOf(root);
    if (format <= FORMAT) {
      const { cases } = snapRecord.read(root, "a .snap file").values;
      if (!cases) throw new ProblemError({ message: "it has no cases" });
      return cases;
    }
  } catch (error) {
    const { message, place } = problemOf(error);
    throw badInput({
      message: `${file} is damaged: ${message}`,
      place,
      hint: "restore it from version control, or delete it and run --update",
    });
  }
  throw badInput({
    message: `${file} has format ${format}, and this Refrain reads only up to ${FORMAT}`,
    hint: "use a newer Refrain",
  });
}

function key(name: string, indent: string): string {
  const spelled = doubleQuoted(name);
  return spelled.length > LONGEST_PLAIN_KEY ? `${indent}? ${spelled}\n${indent}:` : `${indent}${spelled}:`;
}

export function writeSnap(file: string, snap: Snap): void {
  const lines = sortedByKey(snap)
    .filter(([, steps]) => steps.size > 0)
    .flatMap(([label, steps]) => [
      key(label, "  "),
      ...sortedByKey(steps).map(([step, baseline]) => `${key(step, "    ")} ${readable(baseline, "      ")}`),
    ]);
  if (lines.length === 0) rmSync(file, { force: true });
  else
    writeAtomically(
      file,
      `# Baselines by case and step, written by refrain --update.\nformat: ${FORMAT}\ncases:\n${lines.join("\n")}\n`,
    );
}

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
