import type { CelFunc, CelList, CelValue } from "@bufbuild/cel";
import { LIMITS } from "../../base/limits.ts";
import { counted } from "../../base/words.ts";
import { compareCodePoints } from "./comparisons.ts";
import { fixedPoint, plainDecimal, scientific } from "./decimals.ts";
import { cel, isTime, numberIn, typeNameOf } from "./library.ts";
import { checkSize, ITEM_BYTES } from "./limits.ts";
import { spellTime } from "./time.ts";

const CLAUSE = /%(?:%|(?:\.(\d+))?(.?))/gsu;
const DEFAULT_PLACES = 6;
/** No double has more decimals. */
const MOST_PLACES = 1074;

/** Undefined for a value of a type that the clause does not take. */
type Clause = (value: CelValue, places: number) => string | undefined;

const CLAUSES: Readonly<Record<string, Clause>> = {
  s: asText,
  d: (value) => (numberIn(value) === undefined ? undefined : asText(value)),
  f: (value, places) => asDouble(value, places, fixedPoint),
  e: (value, places) => asDouble(value, places, scientific),
  b: (value) => (typeof value === "boolean" ? String(Number(value)) : inBase(value, 2)),
  o: (value) => inBase(value, 8),
  x: asHex,
  X: (value) => asHex(value)?.toUpperCase(),
};

/** CEL's `"%d rows".format([n])`. */
export function format(this: string, values: CelList): string {
  let used = 0;
  const text = this.replace(CLAUSE, (_, digits: string | undefined, letter: string | undefined) => {
    if (letter === undefined) return "%";
    const clause = CLAUSES[letter];
    if (!clause) throw new Error("in a format, % must be followed by s, d, f, e, b, o, x, X or %");
    const places = Number(digits ?? DEFAULT_PLACES);
    if (places > MOST_PLACES) throw new Error(`a format cannot give more than ${counted(MOST_PLACES, "decimal")}`);
    const value = values.get(used++);
    if (value === undefined) return "";
    const spelled = clause(value, places);
    if (spelled === undefined) throw new Error(`%${letter} cannot format a value of type ${typeNameOf(value)}`);
    return spelled;
  });
  if (used !== values.size) throw new Error(`the format takes ${counted(used, "value")}, but was given ${values.size}`);
  return text;
}

function asText(value: CelValue): string {
  const { isCelList, isCelMap, isCelType } = cel();
  if (typeof value === "number") return plainDecimal(value);
  if (value instanceof Uint8Array) return Buffer.from(value).toString();
  if (isCelList(value)) return `[${Array.from(value, asText).join(", ")}]`;
  if (isCelMap(value)) {
    const entries = Array.from(value, ([key, item]) => [asText(key), asText(item)] as const);
    entries.sort(([left], [right]) => compareCodePoints(left, right));
    return `{${entries.map((entry) => entry.join(": ")).join(", ")}}`;
  }
  if (isCelType(value)) return value.name;
  return isTime(value) ? spellTime(value) : String(numberIn(value) ?? value);
}

function asDouble(value: CelValue, places: number, spell: typeof fixedPoint): string | undefined {
  const number = numberIn(value);
  return number === undefined ? undefined : spell(Number(number), places);
}

function inBase(value: CelValue, base: number): string | undefined {
  const number = numberIn(value);
  return typeof number === "bigint" ? number.toString(base) : undefined;
}

function asHex(value: CelValue): string | undefined {
  if (typeof value === "string") return Buffer.from(value).toString("hex");
  return value instanceof Uint8Array ? value.toHex() : inBase(value, 16);
}

const MOST_PIECES = LIMITS.expressionValueBytes / ITEM_BYTES;
const SURROGATE = /[\ud800-\udfff]/;
const ESCAPE_LETTERS = new Map([..."\x07\b\f\n\r\t\v"].map((char, index) => [char, "abfnrtv"[index]]));

/** The string functions in which the library differs from cel-go, chiefly by counting UTF-16 units. */
export function stringFunctions(): CelFunc[] {
  const { celFunc, celMethod, listType, CelScalar } = cel();
  const { DYN, INT, STRING } = CelScalar;
  const LIST = listType(DYN);
  return [
    celMethod("charAt", STRING, [INT], STRING, charAt),
    celMethod("indexOf", STRING, [STRING], INT, indexOf),
    celMethod("indexOf", STRING, [STRING, INT], INT, indexOf),
    celMethod("lastIndexOf", STRING, [STRING], INT, lastIndexOf),
    celMethod("lastIndexOf", STRING, [STRING, INT], INT, lastIndexOf),
    celMethod("substring", STRING, [INT], STRING, substring),
    celMethod("substring", STRING, [INT, INT], STRING, substring),
    celMethod("split", STRING, [STRING], LIST, split),
    celMethod("split", STRING, [STRING, INT], LIST, split),
    celMethod("replace", STRING, [STRING, STRING], STRING, replace),
    celMethod("replace", STRING, [STRING, STRING, INT], STRING, replace),
    celMethod("reverse", STRING, [], STRING, reverse),
    celMethod("format", STRING, [LIST], STRING, format),
    celFunc("strings.quote", [STRING], STRING, quote),
  ];
}

function countCodePoints(text: string): number {
  return SURROGATE.test(text) ? [...text].length : text.length;
}

/** Where the code point with this index starts, in UTF-16 units. The end of the text counts as a place. */
function unitsBefore(text: string, index: bigint): number {
  const size = countCodePoints(text);
  if (index < 0 || index > size) throw new Error(`index ${index} is outside a text of ${counted(size, "character")}`);
  return size === text.length ? Number(index) : [...text].slice(0, Number(index)).join("").length;
}

function indexAt(text: string, units: number): bigint {
  return BigInt(units < 0 ? -1 : countCodePoints(text.slice(0, units)));
}

function charAt(this: string, index: bigint): string {
  const code = this.codePointAt(unitsBefore(this, index));
  return code === undefined ? "" : String.fromCodePoint(code);
}

/** A search that starts at the end or beyond it finds only the empty text. */
function search(text: string, part: string, from: bigint, direction: "indexOf" | "lastIndexOf"): bigint {
  const size = BigInt(countCodePoints(text));
  if (from >= size) return part === "" ? size : -1n;
  return indexAt(text, text[direction](part, unitsBefore(text, from)));
}

function indexOf(this: string, part: string, from = 0n): bigint {
  return search(this, part, from, "indexOf");
}

function lastIndexOf(this: string, part: string, from?: bigint): bigint {
  return from === undefined ? indexAt(this, this.lastIndexOf(part)) : search(this, part, from, "lastIndexOf");
}

function substring(this: string, start: bigint, end?: bigint): string {
  if (end !== undefined && start > end) throw new Error(`a substring cannot start at ${start} and end at ${end}`);
  return this.slice(unitsBefore(this, start), end === undefined ? undefined : unitsBefore(this, end));
}

/** No more than `most` pieces, of which the last keeps the rest. A negative number sets no limit. */
function limited(pieces: string[], separator: string, most: bigint): string[] {
  if (most < 0 || most >= pieces.length) return pieces;
  const last = Number(most) - 1;
  return last < 0 ? [] : [...pieces.slice(0, last), pieces.slice(last).join(separator)];
}

function split(this: string, separator: string, most = -1n): string[] {
  return limited(piecesOf(this, separator), separator, most);
}

/** The empty separator stands between code points. */
function piecesOf(text: string, separator: string): string[] {
  if (separator === "") checkSize(text.length * ITEM_BYTES);
  const pieces = separator === "" ? [...text] : text.split(separator, MOST_PIECES + 1);
  checkSize(pieces.length * ITEM_BYTES);
  return pieces;
}

function replace(this: string, old: string, replacement: string, times = -1n): string {
  // The empty text is found before each code point, and at the end.
  const pieces = old === "" ? ["", ...piecesOf(this, ""), ""] : piecesOf(this, old);
  const kept = limited(pieces, old, times < 0 ? times : times + 1n);
  checkSize((kept.length - 1) * replacement.length);
  return kept.join(replacement);
}

function reverse(this: string): string {
  return piecesOf(this, "").reverse().join("");
}

function quote(text: string): string {
  const escaped = text.toWellFormed().replace(/["\\\p{Cc}]/gu, (char) => {
    const letter = char === '"' || char === "\\" ? char : ESCAPE_LETTERS.get(char);
    return letter === undefined ? char : `\\${letter}`;
  });
  return `"${escaped}"`;
}
