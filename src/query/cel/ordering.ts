import type { CelFunc } from "@bufbuild/cel";
import { commonStart } from "../../model/words.ts";
import { cel } from "./library.ts";
import { numberIn } from "./types.ts";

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
