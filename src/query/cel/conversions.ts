import type { CelFunc, CelValue } from "@bufbuild/cel";
import { tryParseJson } from "../../model/json.ts";
import { quoteValue } from "../../model/quote.ts";
import { whyNotJson } from "../text/not-json.ts";
import { cel } from "./library.ts";
import { toCel } from "./values.ts";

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
