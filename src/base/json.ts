import { endOfString } from "./json-scanner.ts";

export const JSON_NUMBER: RegExp = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/;

/** A number that a double would respell, such as 9007199254740993 or 1.10. `JSON.stringify` writes its digits. */
export interface ExactNumber {
  readonly rawJSON: string;
}

export type Json = null | boolean | number | ExactNumber | string | readonly Json[] | JsonObject;
export interface JsonObject {
  readonly [key: string]: Json;
}

export type JsonPath = readonly (string | number)[];

type JsonType = "null" | "boolean" | "number" | "string" | "array" | "object";

const { rawJSON, isRawJSON } = JSON as unknown as {
  rawJSON(text: string): ExactNumber;
  isRawJSON(value: unknown): boolean;
};

/** The number that `digits`, which must be a JSON number, spells. */
export function numberFrom(digits: string): number | ExactNumber {
  const value = Number(digits);
  return String(value) === digits ? value : rawJSON(digits);
}

export function isExactNumber(value: unknown): value is ExactNumber {
  // The first two tests spare nearly every value the call, which is slow.
  return typeof value === "object" && (value as ExactNumber | null)?.rawJSON !== undefined && isRawJSON(value);
}

export function isList(value: unknown): value is readonly Json[] {
  return Array.isArray(value);
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !isExactNumber(value);
}

export function listOrEmpty(value: Json | undefined): readonly Json[] {
  return isList(value) ? value : [];
}

export function objectOrEmpty(value: Json | undefined): JsonObject {
  return isObject(value) ? value : {};
}

export function typeOf(value: Json): JsonType {
  if (value === null) return "null";
  if (isList(value)) return "array";
  return isExactNumber(value) ? "number" : (typeof value as JsonType);
}

/** A field of an object or an item of a list; never something inherited, such as `constructor`. */
export function member(value: Json | undefined, key: string): Json | undefined {
  if (isList(value)) return /^\d+$/.test(key) ? value[Number(key)] : undefined;
  return isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;
}

/** Assigning to `__proto__` would set the prototype instead. */
export function setField(object: Record<string, Json>, key: string, value: Json): void {
  if (key === "__proto__") Object.defineProperty(object, key, { value, enumerable: true, configurable: true });
  else object[key] = value;
}

/** Spares nearly every text the search in `withMarks`. */
const MAY_BE_RESPELLED = /(?:^|[:,[])\s*(?:-0|-?\d{16}|-?\d+[.eE])/;
const STRING_OR_NUMBER = /"|[-\d][-+.\deE]*/g;

/**
 * The JSON with `[1e999,"digits"]` in place of each number that a double would respell, or undefined if it has none.
 * No other list can then start with Infinity. A reviver would need no marks, but is slower on every message.
 */
function withMarks(json: string): string | undefined {
  if (!MAY_BE_RESPELLED.test(json)) return undefined;
  const pieces: string[] = [];
  let read = 0;
  STRING_OR_NUMBER.lastIndex = 0;
  for (let found = STRING_OR_NUMBER.exec(json); found; found = STRING_OR_NUMBER.exec(json)) {
    const token = found[0];
    if (token === '"') STRING_OR_NUMBER.lastIndex = endOfString(json, found.index);
    else if (String(Number(token)) !== token && JSON_NUMBER.test(token)) {
      pieces.push(json.slice(read, found.index), '[1e999,"', token, '"]');
      read = STRING_OR_NUMBER.lastIndex;
    }
  }
  if (read === 0) return undefined;
  pieces.push(json.slice(read));
  return pieces.join("");
}

/** Turns the marks in a value that has just been parsed into exact numbers, in place. */
function unmarked(value: Json): Json {
  if (typeof value !== "object" || value === null) return value;
  if (isList(value)) {
    if (value[0] === Number.POSITIVE_INFINITY) return rawJSON(value[1] as string);
    for (let index = 0; index < value.length; index++) (value as Json[])[index] = unmarked(value[index] as Json);
  } else {
    const fields = value as Record<string, Json>;
    for (const key in fields) fields[key] = unmarked(fields[key] as Json);
  }
  return value;
}

/** `JSON.parse` that keeps every number digit for digit. Throws a SyntaxError. */
export function parseJson(text: string): Json {
  const marked = withMarks(text);
  return marked === undefined ? JSON.parse(text) : unmarked(JSON.parse(marked));
}

export function tryParseJson(text: string): Json | undefined {
  if (!/^\s*[[{"\dtfn-]/.test(text)) return undefined;
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}

/** The same value with ordinary numbers, for libraries that know no others. */
export function withPlainNumbers(value: Json): unknown {
  return JSON.parse(JSON.stringify(value));
}

/** An object keeps keys such as "10" first, in the order of their numbers, whichever way they were added. */
function sortedCopy(object: JsonObject): JsonObject {
  const copy: Record<string, Json> = {};
  for (const key of Object.keys(object).sort()) setField(copy, key, object[key] as Json);
  return copy;
}

function withSortedKeys(_key: string, value: unknown): unknown {
  if (!isObject(value)) return value;
  const keys = Object.keys(value);
  if (keys.every((key, index) => index === 0 || (keys[index - 1] as string) < key)) return value;
  // A proxy can give any order, but is slower than a copy.
  return /^\d/.test(keys[0] as string) ? new Proxy(value, { ownKeys: () => keys.sort() }) : sortedCopy(value);
}

/** Compact JSON with sorted keys. */
export function sortedJson(value: Json): string {
  return JSON.stringify(value, withSortedKeys);
}

/** With sorted keys and on many lines, so that a review shows which field changed. */
export function reviewableJson(value: Json): string {
  return JSON.stringify(value, (_, part) => (isObject(part) ? sortedCopy(part) : part), 2);
}

/** Strings as they are, and anything else as JSON text. */
export function textOf(value: Json): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** One spelling for each numeric value, so that 1.10 equals 1.1 while 2^53 + 1 differs from 2^53. */
export function canonicalNumber(value: number | ExactNumber): string {
  const digits = isExactNumber(value) ? value.rawJSON : String(value);
  const [, sign, whole, fraction = "", exponent = "0"] = /^(-?)(\d*)(?:\.(\d+))?(?:e(.+))?$/i.exec(digits) ?? [];
  const significant = `${whole}${fraction}`.replace(/^0+/, "");
  const trimmed = significant.replace(/(?<!0)0+$/, "");
  if (trimmed === "") return "0e0";
  return `${sign}${trimmed}e${Number(exponent) - fraction.length + significant.length - trimmed.length}`;
}

/** Equality by value: the order of keys and the spelling of numbers do not matter. */
export function sameJson(left: Json, right: Json): boolean {
  if (left === right || (isExactNumber(left) && isExactNumber(right) && left.rawJSON === right.rawJSON)) return true;
  if (typeOf(left) !== typeOf(right)) return false;
  if (isList(left) && isList(right)) {
    return left.length === right.length && left.every((item, index) => sameJson(item, right[index] as Json));
  }
  if (isObject(left) && isObject(right)) {
    const keys = Object.keys(left);
    const sameField = (key: string): boolean =>
      Object.hasOwn(right, key) && sameJson(left[key] as Json, right[key] as Json);
    return keys.length === Object.keys(right).length && keys.every(sameField);
  }
  return typeOf(left) === "number" && canonicalNumber(left as number) === canonicalNumber(right as number);
}

/** The same value, with each of its strings changed. */
export function mapStrings<T>(value: T, change: (text: string) => string): T {
  if (typeof value === "string") return change(value) as T;
  if (isList(value)) return value.map((item) => mapStrings(item, change)) as T;
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapStrings(item, change)])) as T;
}

/** Every string of a value, and the name of every field. */
export function textsIn(value: Json): string[] {
  if (isList(value)) return value.flatMap(textsIn);
  if (isObject(value)) return Object.entries(value).flatMap(([key, item]) => [key, ...textsIn(item)]);
  return typeof value === "string" ? [value] : [];
}
