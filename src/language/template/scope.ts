import { dirname } from "node:path";
import { isWholeNumber } from "../../base/decimal.ts";
import {
  type ExactNumber,
  type Json,
  type JsonObject,
  member,
  numberFrom,
  tryParseJson,
  typeOf,
} from "../../base/json.ts";
import type { Column, Origin } from "../../base/row.ts";
import type { SchemaNode } from "../schema/schema-node.ts";

/** A key's value, with what is known about where it came from. */
export interface Binding {
  readonly value: Json;
  /** The value keeps its type, whatever a schema wants. */
  readonly exact?: boolean;
  /** The table cell that the value is. */
  readonly cell?: { readonly column: Column; readonly origin?: Origin };
  /** Only a real run can tell the value, so `value` is a placeholder. */
  readonly pending?: boolean;
  /** A capture with the JSON type that it came with. `value` is its text. */
  readonly original?: Json;
  /** The binding stands for no value, so an argument that it fills is left out. */
  readonly isAbsent?: boolean;
  /** The items or fields of JSON that `| expand` has filled in, so that a schema can type each of them. */
  readonly parts?: Binding[] | Map<string, Binding>;
  /** The folder of the file that wrote it, where that may not be the file that reads it. */
  readonly folder?: string;
  /** The content of a file, which need not be text. */
  readonly bytes?: Uint8Array;
  /** What is going to be written to the file that the value names. `| file` gives this. */
  readonly draft?: string;
}

/** The value with the type that it came with, for a place where no schema gives it one. */
export function typedValueOf({ value, original }: Binding): Json {
  return original === undefined ? value : original;
}

/** Where a path in this value starts from. Undefined where that is up to the file that reads it. */
export function folderOf({ folder, cell }: Binding): string | undefined {
  return folder ?? (cell?.origin && dirname(cell.origin.file));
}

export function pendingBinding(name: string): Binding {
  return { value: `<<${name}>>`, pending: true };
}

export function isBlankCell(binding: Binding | undefined): boolean {
  if (!binding?.cell || binding.pending) return false;
  return typeof binding.value === "string" && binding.value.trim() === "";
}

export const RONDO_DIR = "rondo_dir";

/** The keys that Refrain supplies itself: `env.NAME`, `workspace`, `port`, `services.NAME.port`, `apis.NAME.url` and `rondo_dir`. */
export type Builtins = (name: string) => Binding | undefined;

/** The keys that stand before any step has run. */
export interface KeySource {
  readonly builtins: Builtins;
  get(name: string): Binding | undefined;
  /** The row's cells under these names, or else all of them. */
  row(names?: readonly string[]): JsonObject;
  /** A hint for a name that it lacks. */
  explain(name: string, captured: readonly string[]): string | undefined;
}

/** The keys that a step sees. Each row has its own, so that captures pass to the next only in a scenario. */
export class Scope {
  /** Made on the first capture, since most rows have none. */
  #captures?: Map<string, Binding>;
  /** The scope of `before`, whose captures this one sees. */
  #earlier?: Scope;
  #forkedFrom?: Scope;
  /** Set where this scope only lays one key over another, to which its captures then belong. */
  #overlay?: { readonly outer: Scope; readonly name: string; readonly binding: Binding };

  constructor(readonly source: KeySource) {}

  /** A key by its exact name or, failing that, a dotted path into a key's JSON value. */
  find(name: string): Binding | undefined {
    const exact = this.#get(name);
    if (exact) return exact;
    for (let dot = name.lastIndexOf("."); dot > 0; dot = name.lastIndexOf(".", dot - 1)) {
      const holder = this.#get(name.slice(0, dot));
      if (!holder) continue;
      if (holder.pending) return pendingBinding(name);
      const root = typeof holder.value === "string" ? tryParseJson(holder.value) : holder.value;
      const value = name
        .slice(dot + 1)
        .split(".")
        .reduce(member, root);
      if (value === undefined) return undefined;
      const original = holder.original === undefined ? undefined : value;
      return { value, exact: holder.exact, original, folder: folderOf(holder) };
    }
    return undefined;
  }

  capture(name: string, binding: Binding): void {
    if (this.#overlay) this.#overlay.outer.capture(name, binding);
    else this.#captures = (this.#captures ?? new Map()).set(name, binding);
  }

  /** What was captured in this scope itself. */
  get captures(): Iterable<readonly [name: string, binding: Binding]> {
    return this.#captures ?? [];
  }

  /**
   * Takes over what an earlier row of the scenario captured. A cell that this row fills wins, so that a row can still
   * send an id of its own.
   */
  inherit(captures: Iterable<readonly [name: string, binding: Binding]>): void {
    for (const [name, binding] of captures) {
      const own = this.source.get(name);
      if (!own?.cell || isBlankCell(own)) this.capture(name, binding);
    }
  }

  /** The same keys and captures, with one more key, such as a loop's `item`. */
  with(name: string, binding: Binding): Scope {
    const scope = new Scope(this.source);
    scope.#overlay = { outer: this, name, binding };
    return scope;
  }

  /** The same keys and captures. What it captures stays its own. */
  fork(): Scope {
    const scope = new Scope(this.source);
    scope.#forkedFrom = this;
    return scope;
  }

  /** A scope over other keys that sees these captures, and keeps its own to itself. */
  handedTo(source: KeySource): Scope {
    const scope = new Scope(source);
    scope.#earlier = this;
    return scope;
  }

  explain(name: string): string | undefined {
    return this.source.explain(name, this.#capturedNames());
  }

  #capturedNames(): string[] {
    const outer = this.#overlay?.outer ?? this.#earlier ?? this.#forkedFrom;
    return [...(this.#captures?.keys() ?? []), ...(outer ? outer.#capturedNames() : [])];
  }

  #get(name: string): Binding | undefined {
    if (this.#overlay) return name === this.#overlay.name ? this.#overlay.binding : this.#overlay.outer.#get(name);
    if (this.#forkedFrom) return this.#captures?.get(name) ?? this.#forkedFrom.#get(name);
    const earlier = this.#earlier ? this.#earlier.#captures : undefined;
    return this.#captures?.get(name) ?? earlier?.get(name) ?? this.source.get(name);
  }
}

const TYPED_NUMBER = /^([+-]?)(\d*)(?:\.(\d*))?([eE][+-]?\d+)?$/;
const DECIMAL_COMMA = /^[+-]?\d*,\d+(?:[eE][+-]?\d+)?$/;

/** A comma before exactly three digits may be a decimal point or a thousands mark. */
export const AMBIGUOUS_COMMA: RegExp = /^[+-]?[1-9]\d{0,2},\d{3}$/;

/** Where commas are decimal points, so may a point be a thousands mark. */
export const AMBIGUOUS_POINT: RegExp = /^[+-]?[1-9]\d{0,2}\.\d{3}$/;

function readNumber(text: string, decimalComma: boolean): number | ExactNumber | undefined {
  if (decimalComma && AMBIGUOUS_POINT.test(text)) return undefined;
  const pointed =
    decimalComma && DECIMAL_COMMA.test(text) && !AMBIGUOUS_COMMA.test(text) ? text.replace(",", ".") : text;
  const [, sign, whole, fraction = "", exponent = ""] = TYPED_NUMBER.exec(pointed) ?? [];
  if (!whole && !fraction) return undefined;
  // JSON has no `+5`, `.5` or `007`.
  const digits = whole?.replace(/^0+/, "") || "0";
  return numberFrom(`${sign === "-" ? "-" : ""}${digits}${fraction && `.${fraction}`}${exponent}`);
}

export function fitsNode(value: Json, node: SchemaNode): boolean {
  const type = typeOf(value);
  return node.allows(type) || (type === "number" && node.allows("integer") && isWholeNumber(value as number));
}

/** What a piece of text spells other than a string: a number, a boolean, null, a list or an object. */
export function readTyped({ value, cell, original }: Binding): Json | undefined {
  if (original !== undefined && typeof original !== "string") return original;
  if (typeof value !== "string") return value;
  const text = value.trim();
  const number = readNumber(text, cell?.column.dialect === "semicolon");
  if (number !== undefined) return number;
  const parsed = tryParseJson(text.length <= 5 && /^\w+$/.test(text) ? text.toLowerCase() : text);
  return parsed === undefined || ["string", "number"].includes(typeOf(parsed)) ? undefined : parsed;
}
