import type { CelEnv, CelFunc, CelList, CelValue } from "@bufbuild/cel";
import { distinctBy } from "../../base/collections.ts";
import { commonStart } from "../../base/words.ts";
import { cel, isTime, nanosecondsOf, numberIn, typeNameOf } from "./library.ts";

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
function rejectTextAmong(value: CelValue, items: readonly CelValue[]): boolean {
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

/** cel-go's sets extension. Like `in`, it rejects to look for text among numbers. */
export function setFunctions(): CelFunc[] {
  const { celFunc, listType, CelScalar } = cel();
  const { BOOL, DYN } = CelScalar;
  const lists = [listType(DYN), listType(DYN)] as const;
  const contains = (whole: CelList, part: CelList): boolean => [...part].every(membership(whole));
  return [
    celFunc("sets.contains", lists, BOOL, contains),
    celFunc("sets.equivalent", lists, BOOL, (left, right) => contains(left, right) && contains(right, left)),
    celFunc("sets.intersects", lists, BOOL, intersects),
  ];
}

function intersects(left: CelList, right: CelList): boolean {
  const identities = new Set(Array.from(right, identityOf));
  // One shared item settles it, whatever the types of the others.
  return [...left].some((item) => identities.has(identityOf(item))) || [...left].some(membership(right));
}

/** A test that takes the same time however long the list is. */
function membership(list: CelList): (value: CelValue) => boolean {
  const identities = new Set(Array.from(list, identityOf));
  const oneOfEachKind = distinctBy([...list], kindOf);
  return (value) => identities.has(identityOf(value)) || rejectTextAmong(value, oneOfEachKind);
}

let notNumbers = 0;

/** A text that two values share exactly when CEL holds them equal, as it does 1, 1u and 1.0. */
export function identityOf(value: CelValue): string {
  if (typeof value === "string") return JSON.stringify(value);
  const number = numberIn(value);
  // NaN equals nothing, not even itself.
  if (Number.isNaN(number)) return `NaN${notNumbers++}`;
  if (number !== undefined) return String(Number.isInteger(number) ? BigInt(number) : number);
  const { isCelList, isCelMap, isCelType } = cel();
  if (isCelList(value)) return `[${Array.from(value, identityOf)}]`;
  if (isCelMap(value)) return `{${Array.from(value, (entry) => entry.map(identityOf).join(":")).sort()}}`;
  if (value instanceof Uint8Array) return `bytes(${value.toHex()})`;
  if (isTime(value)) return `${typeNameOf(value)}(${nanosecondsOf(value)})`;
  return isCelType(value) ? `type(${value.name})` : String(value);
}
