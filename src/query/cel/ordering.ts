import type { CelFunc, CelValue } from "@bufbuild/cel";
import { commonStart } from "../../model/words.ts";
import { cel } from "./library.ts";
import { isTime, nanosecondsOf, numberIn, typeNameOf } from "./types.ts";

const OPERATORS: Readonly<Record<string, (order: number) => boolean>> = {
  "_<_": (order) => order < 0,
  "_<=_": (order) => order <= 0,
  "_>_": (order) => order > 0,
  "_>=_": (order) => order >= 0,
};

/** `<` and its kin where the library differs from cel-go: it orders text by UTF-16 units, and takes NaN. */
export function orderings(): CelFunc[] {
  const { celFunc, CelScalar } = cel();
  const { BOOL, DOUBLE, INT, STRING, UINT } = CelScalar;
  const withDoubles = [
    [DOUBLE, DOUBLE],
    [DOUBLE, INT],
    [INT, DOUBLE],
    [DOUBLE, UINT],
    [UINT, DOUBLE],
  ] as const;
  return Object.entries(OPERATORS).flatMap(([name, holds]) => [
    celFunc(name, [STRING, STRING], BOOL, (left, right) => holds(compareCodePoints(left, right))),
    ...withDoubles.map((types) =>
      celFunc(name, types, BOOL, (left, right) =>
        holds(compareNumbers(Number(numberIn(left)), Number(numberIn(right)))),
      ),
    ),
  ]);
}

export function compareCodePoints(left: string, right: string): number {
  const at = commonStart(left, right);
  return (left.codePointAt(at) ?? -1) - (right.codePointAt(at) ?? -1);
}

export function compareNumbers(left: number | bigint, right: number | bigint): number {
  if (Number.isNaN(left) || Number.isNaN(right))
    throw new Error("cannot tell whether NaN is less or greater than a number");
  return left < right ? -1 : Number(left > right);
}

/** The order for sorting. Ints and doubles mix, since a JSON list of numbers may hold both. */
export function compareValues(left: CelValue, right: CelValue): number {
  if (typeof left === "string" && typeof right === "string") return compareCodePoints(left, right);
  const [leftNumber, rightNumber] = [numberIn(left), numberIn(right)];
  if (leftNumber !== undefined && rightNumber !== undefined) return compareNumbers(leftNumber, rightNumber);
  const types = [typeNameOf(left), typeNameOf(right)];
  if (types[0] !== types[1]) throw new Error(`cannot sort values of two types, ${types.sort().join(" and ")}`);
  if (typeof left === "boolean") return Number(left) - Number(right);
  if (left instanceof Uint8Array) return Buffer.compare(left, right as Uint8Array);
  if (isTime(left) && isTime(right)) return compareNumbers(nanosecondsOf(left), nanosecondsOf(right));
  throw new Error(`cannot sort values of type ${types[0]}`);
}
