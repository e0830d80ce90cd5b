import { type Json, type JsonObject, textOf } from "../../base/json.ts";
import { formatBytes, LIMITS } from "../../base/limits.ts";
import { ProblemError } from "../../base/problem.ts";
import { type Column, cellAt, type Row } from "../../base/row.ts";
import { listed, looseName, nearest } from "../../base/words.ts";
import { fileReads } from "./filters.ts";
import { type Binding, type Builtins, type KeySource, Scope } from "./scope.ts";
import { bindValue, leavesOf, type ValueTemplate } from "./value.ts";

/** Finds a table's columns by key: exactly or, failing that, without regard to letter case and outer spaces. */
export class ColumnIndex {
  readonly #found: Map<string, number | undefined>;
  readonly #loose = new Map<string, number | undefined>();

  constructor(
    readonly tableName: string,
    readonly columns: readonly Column[],
  ) {
    this.#found = new Map(columns.map(({ name }, index) => [name, index]));
    for (const [index, { name }] of columns.entries()) {
      // Of two columns that differ only in case, neither is the obvious one.
      this.#loose.set(looseName(name), this.#loose.has(looseName(name)) ? undefined : index);
    }
  }

  indexOf(key: string): number | undefined {
    const found = this.#found.get(key);
    if (found !== undefined) return found;
    if (!this.#found.has(key)) this.#found.set(key, this.#loose.get(looseName(key)));
    return this.#found.get(key);
  }
}

export interface KeyLayers {
  /** `-e` values, or a motif's `with`. */
  readonly overrides: ReadonlyMap<string, Binding>;
  readonly table: ColumnIndex;
  readonly defaults: ReadonlyMap<string, ValueTemplate>;
}

const BUILTIN_HINTS: ReadonlyMap<string, string> = new Map([
  ["item", "item is set only in a step with a loop"],
  ["workspace", "the rondo has no workspace"],
  ["port", "no server of the rondo uses <<port>>"],
]);

/** Overrides, then the row, then the defaults, then the built-in keys. */
export class Keys implements KeySource {
  #resolving?: string[];
  /** Keys that use each other many times over would otherwise take exponential time. */
  #resolved?: Map<string, Binding>;

  constructor(
    protected readonly layers: KeyLayers,
    readonly builtins: Builtins,
    private readonly current?: Row,
  ) {}

  get(name: string): Binding | undefined {
    const { overrides, table } = this.layers;
    const index = table.indexOf(name);
    const override = overrides.size > 0 ? this.#override(name, index) : undefined;
    if (override) return override;
    return (index === undefined ? undefined : this.cell(index, name)) ?? this.#default(name) ?? this.builtins(name);
  }

  row(names?: readonly string[]): JsonObject {
    const { table } = this.layers;
    const present = names?.filter((name) => table.indexOf(name) !== undefined) ?? table.columns.map(({ name }) => name);
    return Object.fromEntries(present.map((name): [string, Json] => [name, this.get(name)?.value ?? null]));
  }

  explain(name: string, captured: readonly string[]): string | undefined {
    const { overrides, table, defaults } = this.layers;
    if (table.indexOf(name) !== undefined) return "before and after see no row values";
    if (name.startsWith("env.")) return `the environment variable ${name.slice(4)} is not set`;
    if (name.startsWith("services.")) return "each of the rondo's services has one key, services.NAME.port";
    if (name.startsWith("apis.")) return "each of the rondo's apis has one key, apis.NAME.url";
    const columns = table.columns.map((column) => column.name);
    const near = nearest(name, [...columns, ...defaults.keys(), ...overrides.keys(), ...captured]);
    if (near === name) return undefined;
    if (near) return columns.includes(near) ? `${table.tableName} has a column "${near}"` : `did you mean "${near}"?`;
    const remedy =
      columns.length > 0
        ? `the columns of ${table.tableName} are ${listed(columns)}`
        : "give it under keys, with -e or in a table; or tag the value !literal";
    return BUILTIN_HINTS.get(name) ?? remedy;
  }

  protected cell(index: number, name: string): Binding | undefined {
    if (!this.current) return undefined;
    const usual = this.layers.table.columns[index] as Column;
    const origin = this.current.origins[usual.axis];
    const own = origin?.columns?.get(usual.name);
    const column = own ? { ...usual, name: own.name, dialect: own.dialect } : usual;
    const value = cellAt(this.current, index);
    const cell = { column, origin };
    if (value !== undefined) return { value, exact: column.dialect === "json", cell };
    return this.layers.defaults.has(name) ? undefined : { value: "", cell };
  }

  /** By its own name, or by another spelling of the same column's. */
  #override(name: string, index: number | undefined): Binding | undefined {
    const { overrides, table } = this.layers;
    if (overrides.has(name) || index === undefined) return overrides.get(name);
    for (const other of overrides.keys()) if (table.indexOf(other) === index) return overrides.get(other);
    return undefined;
  }

  #default(name: string): Binding | undefined {
    const value = this.layers.defaults.get(name);
    if (!value) return undefined;
    const resolved = this.#resolved?.get(name);
    if (resolved) return resolved;
    this.#resolving ??= [];
    if (this.#resolving.includes(name)) {
      const cycle = [...this.#resolving.slice(this.#resolving.indexOf(name)), name].join(" → ");
      throw new ProblemError({ message: `the keys form a cycle: ${cycle}`, place: leavesOf(value)[0]?.place });
    }
    this.#resolving.push(name);
    const readsBefore = fileReads();
    try {
      const binding = bindValue(value, new Scope(this));
      if (textOf(binding.value).length > LIMITS.rondoBytes) {
        throw new ProblemError({
          message: `the key "${name}" expands past a rondo's limit of ${formatBytes(LIMITS.rondoBytes)}`,
          place: leavesOf(value)[0]?.place,
        });
      }
      this.#resolved = (this.#resolved ?? new Map()).set(name, binding);
      return binding;
    } finally {
      this.#resolving.pop();
      // A server may write the file before the key is next asked for.
      if (this.#resolving.length === 0 && fileReads() > readsBefore) this.#resolved = undefined;
    }
  }
}
