import { canonicalNumber, type ExactNumber, type Json, numberFrom, tryParseJson, typeOf } from "../model/json.ts";
import type { SchemaNode } from "../schema/schema-node.ts";
import type { Binding } from "./scope.ts";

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

function isWholeNumber(value: number | ExactNumber): boolean {
  return typeof value === "number" ? Number.isInteger(value) : !canonicalNumber(value).includes("e-");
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
