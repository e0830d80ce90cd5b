import type { CelList, CelValue } from "@bufbuild/cel";
import { counted } from "../../model/words.ts";
import { fixedPoint, plainDecimal, scientific } from "./decimals.ts";
import { cel } from "./library.ts";
import { compareCodePoints } from "./ordering.ts";
import { spellTime } from "./time.ts";
import { isTime, numberIn, typeNameOf } from "./types.ts";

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
