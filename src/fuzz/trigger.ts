import { differences } from "../check/json-match.ts";
import {
  isList,
  isObject,
  type Json,
  type JsonObject,
  type JsonPath,
  member,
  sameJson,
  sortedJson,
} from "../model/json.ts";
import { isSameAt, valueAt } from "../schema/generate/paths.ts";

function repeatsItem(list: readonly Json[]): boolean {
  return new Set(list.map(sortedJson)).size < list.length;
}

/** Whether a value has all that a shrunk one has: it is as large, as long, or holds the same odd part. */
function goesAsFar(value: Json | undefined, least: Json | undefined): boolean {
  if (typeof least === "number" && typeof value === "number" && least !== 0)
    return Number.isInteger(least) ? value / least >= 1 : !Number.isInteger(value);
  if (typeof least === "string" && typeof value === "string" && least !== "")
    return /^a+$/.test(least) ? value.length >= least.length : value.includes(least);
  if (isList(least) && isList(value) && least.length === 2 && repeatsItem(least)) return repeatsItem(value);
  if (isList(least) && isList(value) && least.length > 0)
    return value.length >= least.length && value.some((item) => goesAsFar(item, least[0]));
  if (isObject(least) && isObject(value) && Object.keys(least).length > 0)
    return Object.entries(least).every(([key, field]) => goesAsFar(member(value, key), field));
  return differences(value, least).length === 0;
}

/** A guess at which calls set a fault off. It spares the search further hangs, and tells apart faults that say nothing. */
export class Trigger {
  #isExact = false;
  /** Calls that it matched, and that were answered after all. */
  #isRefuted = false;

  /** `paths` are the places of the shrunk `args` that had to differ from a call that works. */
  constructor(
    private readonly args: JsonObject,
    readonly paths: readonly JsonPath[],
  ) {}

  matches(args: JsonObject): boolean {
    if (this.#isRefuted) return sameJson(args, this.args);
    return this.paths.every((path) =>
      this.#isExact ? isSameAt(args, this.args, path) : goesAsFar(valueAt(args, path), valueAt(this.args, path)),
    );
  }

  /** Takes a call that did not set the fault off, and narrows until it no longer matches. */
  ruleOut(args: JsonObject): void {
    this.#isExact ||= this.matches(args);
    this.#isRefuted ||= this.matches(args);
  }
}
