import type { CelFunc } from "@bufbuild/cel";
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

/** Arithmetic that mixes ints and doubles, since JSON does not tell them apart. */
export function arithmetic(): CelFunc[] {
  const { celFunc, celUint, CelScalar } = cel();
  const { INT, UINT, DOUBLE, DYN } = CelScalar;
  const mixed = Object.entries(OPERATIONS).flatMap(([name, operation]) => {
    const apply = (left: Numeric, right: Numeric): Numeric => calculate(name, operation, left, right);
    return [
      celFunc(name, [INT, DOUBLE], DYN, apply),
      celFunc(name, [DOUBLE, INT], DYN, apply),
      celFunc(name, [DOUBLE, DOUBLE], DYN, apply),
    ];
  });
  // The library holds the quotient of two uints to the range of an int.
  const uintDivision = celFunc("_/_", [UINT, UINT], UINT, (left, right) => {
    if (right.value === 0n) throw new Error("cannot divide by zero");
    return celUint(left.value / right.value);
  });
  return [...mixed, uintDivision];
}

/** Ints add up to an int, with every digit. */
export function add(left: Numeric, right: Numeric): Numeric {
  if (typeof left === "bigint" && typeof right === "bigint") return left + right;
  return calculate("_+_", OPERATIONS["_+_"] as Operation, left, right);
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
