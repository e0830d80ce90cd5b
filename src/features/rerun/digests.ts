import { existsSync, readFileSync, statSync } from "node:fs";
import { basename, dirname } from "node:path";
import { version } from "../../../package.json";
import { type Json, textOf, typeOf } from "../../base/json.ts";
import { LIMITS } from "../../base/limits.ts";
import { type Column, presentCells, type Row, type Scenario } from "../../base/row.ts";
import type { Secrets } from "../../base/secrets/secrets.ts";
import { sortedByKey } from "../../base/words.ts";
import { stepsOf } from "../../rondo/analysis/walk.ts";
import { columnName, type Rondo } from "../../rondo/rondo.ts";
import { hashOf } from "../shards/shards.ts";

/** The digest of something that holds a secret and lies in no file, so that nothing can vouch for it later. */
export const UNKNOWABLE = "unknowable";

/** Any write changes it, and no tool can set it back. Undefined for what is no file, such as a pipe. */
function stampOf(file: string): string | undefined {
  const stats = existsSync(file) ? statSync(file, { bigint: true }) : undefined;
  return stats?.isFile() ? `${stats.ino} ${stats.ctimeNs}` : undefined;
}

/**
 * The hashes that TAP reports carry. All text is masked before it is hashed, since a short secret can be found from
 * its hash. Whether a secret has changed is told instead from whether its file has been touched.
 */
export class Digests {
  readonly #stamps = new Map<string, string | undefined>();
  readonly #stories = new WeakMap<Scenario, ReadonlyMap<Row, string>>();

  constructor(
    /** The words of the flags that change how a row is judged. */
    private readonly flags: readonly string[],
    private readonly secrets: Secrets,
  ) {}

  /** Of a rondo's chosen steps, and of all that they read apart from the row. */
  ofSteps({ plan, layers, usage, files }: Rondo): string {
    const given = sortedByKey([...layers.overrides].map(([name, { value }]) => [name, textOf(value)] as const));
    const variables = [...usage.ofSteps.variables].map((name) => [name, process.env[name] ?? ""] as const);
    const readBySteps = [...given.filter(([name]) => usage.ofSteps.keys.has(name)), ...variables];
    if (readBySteps.some(([, value]) => this.secrets.mask(value) !== value)) return UNKNOWABLE;
    const read = [...files, `${plan.file}.snap`];
    return hashOf([
      this.#sealed(
        JSON.stringify(plan.spelling()),
        plan.sources.map(({ file }) => file),
      ),
      stepsOf(plan).map((step) => this.secrets.mask([step.id, ...(("items" in step && step.items) || [])].join("\n"))),
      [...given, ...variables].map(([name, value]) => [name, this.secrets.mask(value)]),
      layers.table.columns.map(({ name, dialect }) => `${dialect} ${name}`).sort(),
      read.map((file) => `${this.secrets.mask(basename(file))} ${this.#ofFile(file)}`),
      // Another version may judge the same answer differently.
      [version, ...this.flags.map((word) => this.secrets.mask(word))],
    ]);
  }

  /** Undefined where a report shows all that the row's result rests on, as it does nearly always. */
  ofRow(rondo: Rondo, row: Row): string | undefined {
    const { scenario } = row;
    if (!scenario || scenario.rows[0] === row) return this.#ofCells(rondo, row);
    return this.#stories.getOrInsertComputed(scenario, () => this.#ofStory(rondo, scenario)).get(row);
  }

  /** A row of a scenario rests on all the rows before it. */
  #ofStory(rondo: Rondo, { rows }: Scenario): Map<Row, string> {
    let digest = "";
    return new Map(
      rows.map((row) => {
        const own =
          this.#ofCells(rondo, row) ?? row.cells.map((cell, index) => `${columnName(rondo, index)}=${cell}`).sort();
        digest = digest === UNKNOWABLE || own === UNKNOWABLE ? UNKNOWABLE : hashOf([digest, own]);
        return [row, digest];
      }),
    );
  }

  /** Undefined where a report shows the cells exactly. */
  #ofCells({ layers }: Rondo, row: Row): string | undefined {
    const { origins, number } = row;
    const { secrets } = this;
    const isShown = (cell: Json | undefined): boolean =>
      typeof cell === "string" && cell.length <= LIMITS.reportedValueLength && secrets.mask(cell) === cell;
    if (!row.sparse && row.cells.every(isShown) && !origins.some(({ columns }) => columns)) return undefined;
    const parts = presentCells(row).map(([index, cell]) => {
      const { name, axis } = layers.table.columns[index] as Column;
      const { file = "", columns } = origins[axis] ?? {};
      const sealed = this.#sealed(textOf(cell), [file], number);
      // The same text may mean another number or another file in an appended table.
      const reading = columns ? [columns.get(name)?.dialect, secrets.mask(dirname(file))] : [];
      return sealed && JSON.stringify([name, typeOf(cell), sealed, ...reading]);
    });
    return parts.includes(undefined) ? UNKNOWABLE : hashOf(parts.sort());
  }

  /** A text with its secrets masked, and in their stead where it stands. Undefined where that is no file. */
  #sealed(text: string, files: readonly string[], position = 0): readonly unknown[] | undefined {
    const masked = this.secrets.mask(text);
    if (masked === text) return [text];
    const stamps = files.map((file) => this.#stamps.getOrInsertComputed(file, stampOf));
    return stamps.includes(undefined) ? undefined : [masked, stamps, position];
  }

  #ofFile(file: string): string {
    if (stampOf(file) === undefined) return "";
    const bytes = readFileSync(file);
    const text = bytes.toString();
    return this.secrets.mask(text) === text ? Bun.hash(bytes).toString(16) : hashOf(this.#sealed(text, [file]));
  }
}
