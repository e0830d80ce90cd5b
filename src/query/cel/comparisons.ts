import type { CelEnv, CelFunc, CelList, CelValue } from "@bufbuild/cel";
import { cel } from "./library.ts";

/** The comparison operators of `standard`, changed to reject text against a number or a boolean. */
export function comparisons(standard: CelEnv): CelFunc[] {
  const { celFunc, listType, CelScalar } = cel();
  const { BOOL, DOUBLE, DYN, INT, STRING, UINT } = CelScalar;
  const standardEquals = standard.funcs.find("_==_");
  const same = (left: CelValue, right: CelValue): boolean =>
    left === right ||
    (typeof left !== "string" &&
      typeof right !== "string" &&
      standardEquals?.call(0, undefined, [left, right]) === true);
  const equals = (left: CelValue, right: CelValue): boolean => same(left, right) || rejectText(left, right);
  const isIn = (value: CelValue, list: CelList): boolean => {
    const items = [...list];
    return items.some((item) => same(value, item)) || rejectTextAmong(value, items);
  };
  const orderings = ["_<_", "_<=_", "_>_", "_>=_"].flatMap((name) =>
    [INT, UINT, DOUBLE, BOOL].flatMap((other) => [
      celFunc(name, [STRING, other], BOOL, rejectText),
      celFunc(name, [other, STRING], BOOL, rejectText),
    ]),
  );
  return [
    celFunc("_==_", [DYN, DYN], BOOL, equals),
    celFunc("_!=_", [DYN, DYN], BOOL, (left, right) => !equals(left, right)),
    celFunc("@in", [DYN, listType(DYN)], BOOL, isIn),
    ...orderings,
  ];
}

/** For a value that was not found among the items. A list that holds the value's own type is mixed on purpose. */
export function rejectTextAmong(value: CelValue, items: readonly CelValue[]): boolean {
  return !items.some((item) => kindOf(item) === kindOf(value)) && items.some((item) => rejectText(value, item));
}

function rejectText(left: CelValue, right: CelValue, where = ""): false {
  if (typeof left !== "string" && typeof right !== "string") return rejectTextWithin(left, right);
  const other = kindOf(typeof left === "string" ? right : left);
  if (other !== "number" && other !== "boolean") return false;
  const pair = typeof left === "string" ? `text with a ${other}` : `a ${other} with text`;
  throw new Error(`cannot compare ${pair}${where}`);
}

function rejectTextWithin(left: CelValue, right: CelValue): false {
  const { isCelList, isCelMap } = cel();
  if (isCelList(left) && isCelList(right) && left.size === right.size) {
    for (let at = 0; at < left.size; at++) rejectText(left.get(at) ?? null, right.get(at) ?? null, " in a list");
  } else if (isCelMap(left) && isCelMap(right) && left.size === right.size) {
    for (const [key, item] of left) rejectText(item, right.get(key) ?? null, " in a map");
  }
  return false;
}

export function kindOf(value: CelValue): string {
  return typeof value === "bigint" || cel().isCelUint(value) ? "number" : typeof value;
}
