import type { JsonNumber } from "../../base/decimal.ts";
import { isList, isObject, type Json, type JsonPath, member, sameJson, typeOf } from "../../base/json.ts";
import { type BudgetedWork, withTimeBudget } from "../../base/time-budget.ts";
import type { Grab } from "../../language/query/grab.ts";
import { CandidateIndex, type Unpaired, unpaired } from "./pairing.ts";
import { isWithinTolerance, type Tolerance } from "./tolerance.ts";
import { ANYTHING, isWantedFields, isWantedList, Untyped, type Wanted } from "./wanted.ts";

/** What a step's `unordered` and `tolerance` let pass. */
export interface Leniency {
  /** Every list, or those at these paths. */
  readonly unordered?: true | readonly Grab[];
  readonly tolerance?: Tolerance;
}

interface MatchOptions extends Leniency {
  /** The values from which the paths of `unordered` start. What is matched is one of them, or a part of one. */
  readonly roots?: readonly Json[];
  /** A field that was not asked for is a difference too, as it is for a snapshot. */
  readonly allFields?: boolean;
}

export type Difference =
  /** Either side is undefined where it lacks the field. */
  | { readonly kind: "value"; readonly path: JsonPath; readonly wanted?: Wanted; readonly found?: Json }
  /** The items of an unordered list that have no partner. */
  | {
      readonly kind: "items";
      readonly path: JsonPath;
      readonly wanted: readonly Wanted[];
      readonly found: readonly Json[];
    };

/** Whether a value has something wrong, rather than only lacking it or being another kind of thing altogether. */
export function isWrong(difference: Difference): boolean {
  if (difference.kind === "items") return true;
  const { path, wanted = null, found } = difference;
  if (found === undefined) return false;
  return path.length > 0 || (isWantedList(wanted) === isList(found) && isWantedFields(wanted) === isObject(found));
}

const PAIRING: BudgetedWork = {
  name: "pairing the items of an unordered list",
  hint: "too many of them are alike; name a field that tells them apart, or sort the list in a rule",
};

/** Holds JSON to what is wanted of it, for `json` and for snapshots alike. */
export class JsonMatcher {
  readonly #unordered: true | ReadonlySet<Json>;
  readonly #tolerance?: Tolerance;
  readonly #allFields: boolean;
  /** Pairing asks about two items again and again, which would multiply with each level of lists inside them. */
  readonly #nestedVerdicts = new Map<readonly Json[], Map<readonly Wanted[], boolean>>();
  #pairings = 0;

  constructor({ unordered = [], tolerance, roots = [], allFields = false }: MatchOptions = {}) {
    this.#unordered =
      unordered === true || new Set(roots.flatMap((root) => unordered.flatMap((path) => path.all(root))));
    this.#tolerance = tolerance;
    this.#allFields = allFields;
  }

  /** Throws a ProblemError where the pairing of unordered items runs out of time. */
  matches(wanted: Wanted, found: Json | undefined): boolean {
    return withTimeBudget(PAIRING, () => this.#matches(wanted, found));
  }

  /** Empty exactly where `matches` is true. */
  differences(wanted: Wanted, found: Json | undefined): Difference[] {
    const all: Difference[] = [];
    this.eachDifference(wanted, found, [], (difference) => all.push(difference));
    return all;
  }

  /** For values that may differ in millions of places. Each difference's path starts with `path`. */
  eachDifference(wanted: Wanted, found: Json | undefined, path: JsonPath, visit: (each: Difference) => void): void {
    withTimeBudget(PAIRING, () => this.#walk(wanted, found, path, visit));
  }

  #matches(wanted: Wanted, found: Json | undefined): boolean {
    if (wanted === found || wanted === ANYTHING) return true;
    if (found === undefined || typeof wanted === "string") return false;
    if (wanted instanceof Untyped) return this.#matches(wanted.as(found), found);
    if (isWantedList(wanted)) return isList(found) && this.#listMatches(wanted, found);
    if (!isWantedFields(wanted)) return this.#scalarMatches(wanted as Json, found);
    if (!isObject(found)) return false;
    for (const key in wanted) if (!this.#matches(wanted[key] as Wanted, member(found, key))) return false;
    return !this.#allFields || Object.keys(found).every((key) => Object.hasOwn(wanted, key));
  }

  /** Identical parts are passed over, since a path for each of them would take more memory than the values do. */
  #walk(wanted: Wanted, found: Json | undefined, path: JsonPath, visit: (each: Difference) => void): void {
    if (wanted instanceof Untyped) this.#walk(wanted.as(found), found, path, visit);
    else if (isWantedFields(wanted) && isObject(found)) {
      for (const key in wanted)
        if (wanted[key] !== member(found, key))
          this.#walk(wanted[key] as Wanted, member(found, key), [...path, key], visit);
      const unasked = this.#allFields ? Object.keys(found).filter((key) => !Object.hasOwn(wanted, key)) : [];
      for (const key of unasked) visit({ kind: "value", path: [...path, key], found: found[key] });
    } else if (isWantedList(wanted) && isList(found) && this.#isUnordered(found)) {
      const left = this.#unpaired(wanted, found);
      const lonely = {
        wanted: left.wanted.map((at) => wanted[at] as Wanted),
        found: left.found.map((at) => found[at] as Json),
      };
      if (left.wanted.length + left.found.length > 0) visit({ kind: "items", path, ...lonely });
    } else if (isWantedList(wanted) && isList(found) && wanted.length === found.length) {
      for (let at = 0; at < wanted.length; at++)
        if (wanted[at] !== found[at]) this.#walk(wanted[at] as Wanted, found[at], [...path, at], visit);
    } else if (!this.#matches(wanted, found)) visit({ kind: "value", path, wanted, found });
  }

  #scalarMatches(wanted: Json, found: Json): boolean {
    if (typeOf(wanted) !== "number" || typeOf(found) !== "number") return false;
    if (this.#tolerance && isWithinTolerance(wanted as JsonNumber, found as JsonNumber, this.#tolerance)) return true;
    return (typeof wanted !== "number" || typeof found !== "number") && sameJson(wanted, found);
  }

  #isUnordered(list: readonly Json[]): boolean {
    return this.#unordered === true || this.#unordered.has(list);
  }

  #listMatches(wanted: readonly Wanted[], found: readonly Json[]): boolean {
    if (wanted.length !== found.length) return false;
    const isInOrder = (): boolean => wanted.every((item, index) => this.#matches(item, found[index]));
    if (!this.#isUnordered(found) || found.length < 2) return isInOrder();
    const pairings = ++this.#pairings;
    const known = this.#nestedVerdicts.get(found)?.get(wanted);
    if (known !== undefined) return known;
    const verdict = isInOrder() || this.#unpaired(wanted, found).wanted.length === 0;
    if (this.#pairings > pairings) this.#nestedVerdicts.getOrInsert(found, new Map()).set(wanted, verdict);
    return verdict;
  }

  #unpaired(wanted: readonly Wanted[], found: readonly Json[]): Unpaired {
    const index = new CandidateIndex(found, this.#tolerance, this.#allFields);
    const fits = (left: number, right: number): boolean => this.#matches(wanted[left] as Wanted, found[right]);
    return unpaired(
      wanted.map((item) => index.of(item)),
      found.length,
      fits,
    );
  }
}

/** The places in which two values differ. A list counts as one place unless both have the same length. */
export function differences(left: Json | undefined, right: Json | undefined): JsonPath[] {
  if (left === undefined) return right === undefined ? [] : [[]];
  return new JsonMatcher({ allFields: true }).differences(left, right).map(({ path }) => path);
}
