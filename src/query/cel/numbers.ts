import type { CelFunc } from "@bufbuild/cel";
import { quoteValue } from "../../model/quote.ts";
import { cel } from "./library.ts";

type Numeric = number | bigint;
type Operation = (left: number, right: number) => number;

const OPERATIONS: Record<string, Operation> = {
  "_+_": (left, right) => left + right,
  "_-_": (left, right) => left - right,
  "_*_": (left, right) => left * right,
  "_%_": (left, right) => left % right,
  "_/_": (left, right) => left / right,
};

const WHOLE = /^[+-]?\d+$/;
const DECIMAL = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;

/** Arithmetic that mixes ints and doubles, since JSON does not tell them apart. */
export function arithmetic(): CelFunc[] {
  const { celFunc, CelScalar } = cel();
  const { INT, DOUBLE, DYN } = CelScalar;
  return Object.entries(OPERATIONS).flatMap(([name, operation]) => {
    const apply = (left: Numeric, right: Numeric): Numeric => calculate(name, operation, left, right);
    return [
      celFunc(name, [INT, DOUBLE], DYN, apply),
      celFunc(name, [DOUBLE, INT], DYN, apply),
      celFunc(name, [DOUBLE, DOUBLE], DYN, apply),
    ];
  });
}

function calculate(name: string, operation: Operation, left: Numeric, right: Numeric): Numeric {
  // Infinity or NaN would make the comparison around it quietly true or false.
  if (Number(right) === 0 && (name === "_/_" || name === "_%_")) throw new Error("cannot divide by zero");
  const result = operation(Number(left), Number(right));
  if (name === "_/_" || !isWhole(left) || !isWhole(right)) return result;
  if ([left, right, result].every((number) => Number.isSafeInteger(Number(number)))) return result;
  // The operators mean the same for bigints, which keep every digit.
  return (operation as unknown as (left: bigint, right: bigint) => bigint)(BigInt(left), BigInt(right));
}

function isWhole(number: Numeric): boolean {
  return typeof number === "bigint" || Number.isSafeInteger(number);
}

/** Conversions from text that refuse what is not a number. The library reads "" as 0 and "abc" as NaN. */
export function conversions(): CelFunc[] {
  const { celFunc, celUint, CelScalar } = cel();
  const { INT, UINT, DOUBLE, STRING } = CelScalar;
  return [
    celFunc("int", [STRING], INT, (text) => BigInt(digits(text, WHOLE, "a whole number"))),
    celFunc("uint", [STRING], UINT, (text) => celUint(BigInt(digits(text, /^\d+$/, "an unsigned whole number")))),
    celFunc("double", [STRING], DOUBLE, (text) => Number(digits(text, DECIMAL, "a number"))),
  ];
}

function digits(text: string, pattern: RegExp, wanted: string): string {
  const trimmed = text.trim();
  if (!pattern.test(trimmed)) throw new Error(`${quoteValue(text)} is not ${wanted}`);
  return trimmed;
}
