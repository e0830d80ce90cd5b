import type { CelFunc, CelList, CelValue } from "@bufbuild/cel";
import { distinctBy } from "../../model/collections.ts";
import { kindOf, rejectTextAmong } from "./comparisons.ts";
import { cel } from "./library.ts";
import { isTime, nanosecondsOf, numberIn, typeNameOf } from "./types.ts";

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
