import { existsSync, readFileSync, statSync } from "node:fs";
import { basename } from "node:path";
import { type Json, textOf, typeOf } from "../model/json.ts";
import { LIMITS } from "../model/limits.ts";
import type { Row, Scenario } from "../model/row.ts";
import type { Secrets } from "../model/secrets.ts";
import { sortedByKey } from "../model/words.ts";
import { stepsOf } from "../rondo/analysis/walk.ts";
import type { Rondo } from "../rondo/prepare.ts";
import type { Table } from "../table/table.ts";
import type { KeyLayers } from "../template/keys.ts";
import type { RunOptions } from "./options.ts";

/** The digest of something that holds a secret and lies in no file, so that nothing can vouch for it later. */
export const UNKNOWABLE = "unknowable";

const hashOf = (value: unknown): string => Bun.hash(JSON.stringify(value)).toString(16);

function givenTo({ overrides }: KeyLayers): (readonly [name: string, value: string])[] {
  return [...overrides].map(([name, { value }]) => [name, textOf(value)]);
}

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
    private readonly options: RunOptions,
    private readonly secrets: Secrets,
  ) {}

  /** Of all that decides which rows run. Shards of one run share it, wherever they were checked out. */
  async ofInputs(rondos: readonly Rondo[]): Promise<string> {
    const tables: (string | undefined)[] = [];
    for (const { table } of rondos) tables.push(table && (await this.#ofTable(table)));
    return this.#inputsHash(rondos, tables, (text) => this.secrets.mask(text));
  }

  /** The same hash as reports without digests have it. It is compared with theirs, and never written. */
  ofInputsUnmasked(rondos: readonly Rondo[]): string {
    return this.#inputsHash(
      rondos,
      rondos.map(({ table }) => table?.digest),
      (text) => text,
    );
  }

  /** Of a rondo's chosen steps, and of all that they read apart from the row. */
  ofSteps({ plan, layers, usage, files = new Set() }: Rondo): string {
    const { snapshot = false, update = false, safe = false, against, ignoreNoise = false } = this.options;
    const given = sortedByKey(givenTo(layers));
    const variables = [...usage.ofSteps.variables].map((name) => [name, process.env[name] ?? ""] as const);
    const readBySteps = [...given.filter(([name]) => usage.ofSteps.keys.has(name)), ...variables];
    if (readBySteps.some(([, value]) => this.secrets.mask(value) !== value)) return UNKNOWABLE;
    const read = [...files, ...(snapshot || update ? [`${plan.file}.snap`] : [])];
    return hashOf([
      this.#sealed(
        JSON.stringify(plan.spelling()),
        plan.sources.map(({ file }) => file),
      ),
      stepsOf(plan).map(({ id }) => this.secrets.mask(id)),
      [...given, ...variables].map(([name, value]) => [name, this.secrets.mask(value)]),
      layers.table.columns.map(({ name, dialect }) => `${dialect} ${name}`).sort(),
      read.map((file) => `${this.secrets.mask(basename(file))} ${this.#ofFile(file)}`),
      [snapshot, update, safe, ...this.#strictness],
      // A row that passed against one reference has not passed against another.
      ...(against === undefined ? [] : [[this.secrets.mask(against), ignoreNoise]]),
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
          this.#ofCells(rondo, row) ?? row.cells.map((cell, index) => `${rondo.suite.columns[index]}=${cell}`).sort();
        digest = digest === UNKNOWABLE || own === UNKNOWABLE ? UNKNOWABLE : hashOf([digest, own]);
        return [row, digest];
      }),
    );
  }

  /** Undefined where a report shows the cells exactly. */
  #ofCells({ layers }: Rondo, { cells, origins, number }: Row): string | undefined {
    const { secrets } = this;
    const isShown = (cell: Json | undefined): boolean =>
      typeof cell === "string" && cell.length <= LIMITS.reportedValueLength && secrets.mask(cell) === cell;
    if (cells.every(isShown)) return undefined;
    const parts = layers.table.columns.map(({ name, axis }, index) => {
      const cell = cells[index];
      if (cell === undefined) return JSON.stringify([name]);
      const sealed = this.#sealed(textOf(cell), [origins[axis]?.file ?? ""], number);
      return sealed && JSON.stringify([name, typeOf(cell), sealed]);
    });
    return parts.includes(undefined) ? UNKNOWABLE : hashOf(parts.sort());
  }

  /** Empty unless it is on, so that the hashes in older reports still compare. */
  get #strictness(): string[] {
    return this.options.strict ? ["strict"] : [];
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

  async #ofTable(table: Table): Promise<string> {
    if (this.secrets.isEmpty) return table.digest;
    let digest = hashOf(table.columns.map(({ name }) => name));
    for await (const rows of table.rows())
      for (const { cells } of rows) digest = hashOf([digest, this.secrets.mask(JSON.stringify(cells))]);
    return digest;
  }

  /** TAP files hold it, so the order and spelling of its parts must not change. */
  #inputsHash(
    rondos: readonly Rondo[],
    tables: readonly (string | undefined)[],
    mask: (text: string) => string,
  ): string {
    const { matrix = [], tags = [], skipTags = [], rows = [], where, snapshot, safe, dryRun } = this.options;
    const texts = rondos.map(({ plan }, index) => [
      plan.sources.map(({ text }) => mask(text.replaceAll("\r\n", "\n"))),
      tables[index],
    ]);
    const ranges = rows.map(([first, last]) => (first === last ? `${first}` : `${first}-${last}`));
    const lists = [tags, skipTags, ranges].map((items) => (items.length > 0 ? [items.join()] : []));
    const switches = [snapshot, safe, dryRun].map((isOn) => (isOn ? [""] : []));
    const flags = [
      matrix.map(mask),
      ...lists,
      where === undefined ? [] : [mask(where)],
      ...switches,
      ...this.#strictness,
    ];
    const { against, ignoreNoise = false, repeat = 1 } = this.options;
    if (against !== undefined || repeat > 1) flags.push([`${against !== undefined} ${ignoreNoise} ${repeat}`]);
    const given = rondos[0] ? givenTo(rondos[0].layers) : [];
    return hashOf([texts, flags, given.map(([key, value]) => this.secrets.mask(`${key}=${value}`))]);
  }
}
