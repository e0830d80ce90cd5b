import { type Json, textOf, typeOf } from "../../model/json.ts";

export type Operator = "==" | "!=" | "<" | "<=" | ">" | ">=" | "%" | "!%";

/** The operand has no type of its own: it is read as whatever type it is compared with. */
export interface Condition {
  readonly operator: Operator;
  readonly operand: string;
}

/** As in gjson, null, lists and objects satisfy no comparison, not even `!=`. */
export function satisfies(value: Json, { operator, operand }: Condition): boolean {
  if (operator === "%" || operator === "!%") {
    return typeof value === "string" && isLike([...value], operand) === (operator === "%");
  }
  if (typeof value === "string") return compare(value, operator, operand);
  if (typeOf(value) === "number") return compare(numeric(textOf(value)), operator, numeric(operand));
  if (typeof value !== "boolean") return false;
  return compare(Number(value), operator, operand === "true" ? 1 : operand === "false" ? 0 : Number.NaN);
}

function numeric(text: string): number | bigint {
  if (/^-?\d+$/.test(text)) return BigInt(text);
  return text.trim() === "" ? Number.NaN : Number(text);
}

function compare<T extends string | number | bigint>(left: T, operator: Operator, right: T): boolean {
  const equal = left <= right && left >= right;
  if (operator === "!=") return !equal;
  if (equal) return operator.endsWith("=");
  return operator.startsWith("<") ? left < right : operator.startsWith(">") && left > right;
}

/** `*` is any run of characters, `?` is any one, and a backslash escapes. Only the last `*` is ever retried. */
function isLike(text: readonly string[], pattern: string): boolean {
  const parts = pattern.match(/\\?./gsu) ?? [];
  let [at, part, star, starAt] = [0, 0, -1, 0];
  while (at < text.length) {
    const wanted = parts[part];
    if (wanted === "*") [star, starAt] = [part++, at];
    else if (wanted === "?" || wanted?.replace(/^\\(?=.)/s, "") === text[at]) [at, part] = [at + 1, part + 1];
    else if (star < 0) return false;
    else [at, part] = [++starAt, star + 1];
  }
  return parts.slice(part).every((rest) => rest === "*");
}
