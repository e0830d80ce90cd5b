import type { CelFunc, CelList, CelMap, CelValue } from "@bufbuild/cel";
import {
  type ExactNumber,
  isList,
  isObject,
  type Json,
  type JsonObject,
  numberFrom,
  textOf,
  tryParseJson,
} from "../../base/json.ts";
import { quoteValue } from "../../base/quote.ts";
import { whyNotJson } from "../query/json-in-text.ts";
import { cel } from "./library.ts";

const LIST_BRAND: unique symbol = Symbol.for("@bufbuild/cel/list");
const MAP_BRAND: unique symbol = Symbol.for("@bufbuild/cel/map");

export function toCel(value: Json): CelValue {
  if (typeof value === "string" || typeof value === "boolean" || value === null) return value;
  if (isList(value)) return new JsonList(value) as unknown as CelList;
  return isObject(value) ? (new JsonMap(value) as unknown as CelMap) : toCelNumber(value);
}

/** A double, as in CEL's own mapping of JSON, except for an integer that a double cannot hold. */
function toCelNumber(value: number | ExactNumber): number | bigint {
  if (typeof value === "number" && Math.abs(value) <= Number.MAX_SAFE_INTEGER) return value;
  const digits = textOf(value);
  return /^-?\d{16,}$/.test(digits) ? BigInt(digits) : Number(digits);
}

// The two views below convert a value when it is read, so unread output costs nothing. A macro holds a view for each
// item of its list, so each is one small object. The library knows a list or a map by its registered symbol.

class JsonList {
  constructor(readonly json: readonly Json[]) {}

  get [LIST_BRAND](): true {
    return true;
  }

  get size(): number {
    return this.json.length;
  }

  get(index: number): CelValue | undefined {
    const item = this.json[index];
    return item === undefined ? undefined : toCel(item);
  }

  *values(): Generator<CelValue> {
    for (const item of this.json) yield toCel(item);
  }

  [Symbol.iterator](): Generator<CelValue> {
    return this.values();
  }
}

class JsonMap {
  constructor(readonly json: JsonObject) {}

  get [MAP_BRAND](): true {
    return true;
  }

  get size(): number {
    return Object.keys(this.json).length;
  }

  /** The library's own map takes a null field for a missing one. */
  has(key: unknown): key is string {
    return typeof key === "string" && Object.hasOwn(this.json, key);
  }

  get(key: unknown): CelValue | undefined {
    return this.has(key) ? toCel(this.json[key] as Json) : undefined;
  }

  keys(): Iterable<string> {
    return Object.keys(this.json).values();
  }

  values(): Iterable<CelValue> {
    return Object.values(this.json).values().map(toCel);
  }

  *entries(): Generator<[string, CelValue]> {
    for (const [key, field] of Object.entries(this.json)) yield [key, toCel(field)];
  }

  [Symbol.iterator](): Generator<[string, CelValue]> {
    return this.entries();
  }
}

/** `spell` gives the text of bytes, a timestamp or a duration. Throws for a value that JSON cannot hold. */
export function toJson(value: CelValue, spell: (value: CelValue) => string): Json {
  if (typeof value === "string" || typeof value === "boolean" || value === null) return value;
  if (typeof value === "bigint") return numberFrom(String(value));
  if (typeof value === "number") {
    if (!Number.isFinite(value)) throw new Error(`the result is ${value}, which is not a JSON number`);
    return value;
  }
  // What came from JSON goes back with its digits intact.
  if (value instanceof JsonList || value instanceof JsonMap) return value.json;
  const { isCelUint, isCelList, isCelMap, isCelType } = cel();
  const convert = (item: CelValue): Json => toJson(item, spell);
  if (isCelUint(value)) return convert(value.value);
  if (isCelList(value)) return Array.from(value, convert);
  if (isCelMap(value))
    return Object.fromEntries([...value].map(([key, item]) => [textOf(convert(key)), convert(item)]));
  return isCelType(value) ? value.name : spell(value);
}

const WHOLE = /^[+-]?\d+$/;
const DECIMAL = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;
const TRUE = /^(?:1|t|T|true|True|TRUE)$/;
const FALSE = /^(?:0|f|F|false|False|FALSE)$/;

/** Conversions from and to text. The library reads "" as 0 and "abc" as NaN, and drops a byte order mark. */
export function conversions(): CelFunc[] {
  const { celFunc, celUint, CelScalar } = cel();
  const { BOOL, BYTES, DYN, INT, UINT, DOUBLE, STRING } = CelScalar;
  return [
    celFunc("int", [STRING], INT, (text) => BigInt(digits(text, WHOLE, "a whole number"))),
    celFunc("uint", [STRING], UINT, (text) => celUint(BigInt(digits(text, /^\d+$/, "an unsigned whole number")))),
    celFunc("double", [STRING], DOUBLE, toDouble),
    celFunc("bool", [STRING], BOOL, toBoolean),
    celFunc("string", [BYTES], STRING, decode),
    celFunc("json", [STRING], DYN, fromJsonText),
  ];
}

function digits(text: string, pattern: RegExp, wanted: string): string {
  const trimmed = text.trim();
  if (!pattern.test(trimmed)) throw new Error(`${quoteValue(text)} is not ${wanted}`);
  return trimmed;
}

function toDouble(text: string): number {
  const number = Number(digits(text, DECIMAL, "a number"));
  if (!Number.isFinite(number)) throw new Error(`${quoteValue(text)} is too large for a double`);
  return number;
}

function toBoolean(text: string): boolean {
  if (!TRUE.test(text) && !FALSE.test(text)) throw new Error(`${quoteValue(text)} is neither true nor false`);
  return TRUE.test(text);
}

function decode(bytes: Uint8Array): string {
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    throw new Error("the bytes are not UTF-8 text");
  }
}

function fromJsonText(text: string): CelValue {
  // The parser's own message would quote a piece of the text.
  const value = tryParseJson(text);
  if (value === undefined) throw new Error(`${quoteValue(text)} is not JSON: ${whyNotJson(text)}`);
  return toCel(value);
}
