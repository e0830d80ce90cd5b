import { asDouble, type JsonNumber } from "../../base/decimal.ts";
import { canonicalNumber, isExactNumber, type Json } from "../../base/json.ts";
import { checkTime } from "../../base/time-budget.ts";
import { reachOf, type Tolerance } from "./tolerance.ts";
import { ANYTHING, isWantedFields, isWantedList, Untyped, type Wanted } from "./wanted.ts";

/** The positions `from` up to `to` of `items`, which holds indexes into the found list. */
interface Candidates {
  readonly items: readonly number[];
  readonly from: number;
  readonly to: number;
}

/** The numbers at one path, in rising order, each with the item that holds it. */
interface SortedNumbers {
  readonly values: readonly number[];
  readonly items: readonly number[];
}

/** Up to this many candidates are quicker to try than to narrow down. */
const FEW = 8;

const isNumber = (value: Json): value is JsonNumber => typeof value === "number" || isExactNumber(value);

/** Paths and scalars go by their hashes, which stay short at any depth. A clash only adds candidates. */
const hash = Bun.hash.xxHash32;

/** Positions in lists are left out of a path, since such a list may be unordered too. */
function eachScalar(value: Wanted, path: number, visit: (path: number, scalar: Json) => void): void {
  if (value === ANYTHING || value instanceof Untyped) return;
  if (isWantedList(value)) for (const item of value) eachScalar(item, hash("#", path), visit);
  else if (isWantedFields(value)) for (const key in value) eachScalar(value[key] as Wanted, hash(key, path), visit);
  else visit(path, value as Json);
}

function keyOf(path: number, scalar: Json): number {
  if (!isNumber(scalar)) return hash(String(scalar), path);
  // A double is much cheaper to spell, but would give neighbouring long ids one key.
  const double = asDouble(scalar);
  return hash(Math.abs(double) <= Number.MAX_SAFE_INTEGER ? String(double) : canonicalNumber(scalar), path);
}

/** A replacer by which only equal wanted values have the same JSON text. Each kind of text has its own first letter. */
function tellingApart(_key: string, value: Wanted): Wanted {
  if (value === ANYTHING) return "*";
  if (value instanceof Untyped) return `u${JSON.stringify([value.as(""), value.as(null)])}`;
  return typeof value === "string" ? `s${value}` : value;
}

/** How many of the sorted values the test holds for, given that it holds for the lowest ones. */
function countWhile(values: readonly number[], holds: (value: number) => boolean): number {
  let low = 0;
  for (let high = values.length; low < high; ) {
    const middle = (low + high) >>> 1;
    if (holds(values[middle] as number)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * Narrows down which items of a list could match a wanted one, by the rarest scalar that it asks for.
 * Without this, pairing two long lists would compare every item with every other.
 */
export class CandidateIndex {
  readonly #all: Candidates;
  readonly #holders = new Map<number, number[]>();
  #byDigest?: Map<number, number[]>;
  readonly #ofEquals = new Map<string, Candidates>();
  readonly #numbers = new Map<number, SortedNumbers>();

  constructor(
    private readonly found: readonly Json[],
    private readonly tolerance: Tolerance | undefined,
    /** A partner has all the wanted item's fields, and no others. */
    private readonly allFields: boolean,
  ) {
    this.#all = { items: [...found.keys()], from: 0, to: found.length };
    if (allFields && !tolerance) return;
    const numbers = new Map<number, [value: number, item: number][]>();
    found.forEach((item, index) => {
      eachScalar(item, 0, (path, scalar) => {
        if (tolerance && isNumber(scalar)) numbers.getOrInsert(path, []).push([asDouble(scalar), index]);
        else this.#holders.getOrInsert(keyOf(path, scalar), []).push(index);
      });
    });
    for (const [path, pairs] of numbers) {
      pairs.sort(([a], [b]) => a - b);
      this.#numbers.set(path, { values: pairs.map(([value]) => value), items: pairs.map(([, item]) => item) });
    }
  }

  /** Where they are many, equal items get the same object and others never do. So one's search goes on from another's. */
  of(wanted: Wanted): Candidates {
    const candidates = this.#narrowed(wanted);
    if (candidates.to - candidates.from <= FEW) return candidates;
    return this.#ofEquals.getOrInsertComputed(JSON.stringify(wanted, tellingApart), () => ({ ...candidates }));
  }

  #narrowed(wanted: Wanted): Candidates {
    // Without a tolerance, no single scalar can narrow the candidates further than the digest of them all.
    if (this.allFields && !this.tolerance) return this.#alike(wanted);
    let fewest = this.#all;
    eachScalar(wanted, 0, (path, scalar) => {
      const candidates = this.#holding(path, scalar);
      if (candidates.to - candidates.from <= fewest.to - fewest.from) fewest = candidates;
    });
    if (!this.allFields || fewest.to - fewest.from <= FEW) return fewest;
    const alike = this.#alike(wanted);
    return alike.to < fewest.to - fewest.from ? alike : fewest;
  }

  #alike(wanted: Wanted): Candidates {
    this.#byDigest ??= Map.groupBy(this.found.keys(), (index) => this.#digestOf(this.found[index] as Json));
    const items = this.#byDigest.get(this.#digestOf(wanted)) ?? [];
    return { items, from: 0, to: items.length };
  }

  /** The same for items with the same scalars, in whichever order. Numbers under a tolerance count only by their paths. */
  #digestOf(item: Wanted): number {
    let digest = 0;
    eachScalar(item, 0, (path, scalar) => {
      digest = (digest + (this.tolerance && isNumber(scalar) ? path : keyOf(path, scalar))) | 0;
    });
    return digest;
  }

  #holding(path: number, scalar: Json): Candidates {
    if (!this.tolerance || !isNumber(scalar)) {
      const items = this.#holders.get(keyOf(path, scalar)) ?? [];
      return { items, from: 0, to: items.length };
    }
    const { values = [], items = [] } = this.#numbers.get(path) ?? {};
    const middle = asDouble(scalar);
    const reach = reachOf(middle, this.tolerance);
    if (!Number.isFinite(reach)) return this.#all;
    const from = countWhile(values, (value) => value < middle - reach);
    return { items, from, to: countWhile(values, (value) => value <= middle + reach) };
  }
}

const NOBODY = -1;
/** Items that can be told apart need no more tries than this each, so that no length of list spends the time budget. */
const UNTIMED_TRIES = 4;

/** The indexes, in each of two lists, of the items that are left without a partner. */
export interface Unpaired {
  readonly wanted: readonly number[];
  readonly found: readonly number[];
}

/** One pass in which found items are taken and never given back, so that no candidate needs a second look. */
class Search {
  /** For each list of candidates, how many at its start are taken. */
  readonly #taken = new Map<readonly number[], number>();
  /** For the candidates that equal items share, the position up to which all are taken or do not fit. */
  readonly #passed = new Map<Candidates, number>();

  /** `takers` holds NOBODY for each found item that is free. */
  constructor(
    private readonly takers: Int32Array,
    private readonly fits: (wanted: number, found: number) => boolean,
    private readonly countTry: () => void,
  ) {}

  /** Takes the next free candidate that fits, or gives NOBODY. */
  take(wanted: number, candidates: Candidates): number {
    const { items, from, to } = candidates;
    const isLong = to - from > FEW;
    let found = NOBODY;
    let position = isLong ? Math.max(this.#firstFree(items), this.#passed.get(candidates) ?? from) : from;
    while (found === NOBODY && position < to) {
      this.countTry();
      const item = items[position++] as number;
      if (this.takers[item] === NOBODY && this.fits(wanted, item)) found = item;
    }
    if (isLong) this.#passed.set(candidates, position);
    if (found !== NOBODY) this.takers[found] = wanted;
    return found;
  }

  #firstFree(items: readonly number[]): number {
    let first = this.#taken.get(items) ?? 0;
    while (first < items.length && this.takers[items[first] as number] !== NOBODY) first++;
    this.#taken.set(items, first);
    return first;
  }
}

/**
 * A maximum bipartite matching. Taking the first fit is not enough: a wanted item that fits several found ones may
 * take the only one that another fits, and must then be moved on.
 */
class Pairing {
  readonly partnerOfWanted: Int32Array;
  readonly partnerOfFound: Int32Array;
  /** For each found item that this round has reached, the wanted item that it was reached from. */
  readonly #reachedFrom: Int32Array;
  readonly #free: Search;
  #untimedTries: number;
  readonly #countTry = (): void => {
    if (this.#untimedTries-- <= 0) checkTime();
  };

  constructor(
    private readonly candidates: readonly Candidates[],
    foundCount: number,
    private readonly fits: (wanted: number, found: number) => boolean,
  ) {
    this.partnerOfWanted = new Int32Array(candidates.length).fill(NOBODY);
    this.partnerOfFound = new Int32Array(foundCount).fill(NOBODY);
    this.#reachedFrom = new Int32Array(foundCount);
    this.#free = new Search(this.partnerOfFound, fits, this.#countTry);
    this.#untimedTries = UNTIMED_TRIES * candidates.length;
  }

  takeFirstFree(wanted: number): boolean {
    this.partnerOfWanted[wanted] = this.#free.take(wanted, this.candidates[wanted] as Candidates);
    return this.partnerOfWanted[wanted] !== NOBODY;
  }

  /** Tries to place each of these by moving others on, and returns those that it could not. */
  round(waiting: readonly number[]): number[] {
    const unreached = new Search(this.#reachedFrom.fill(NOBODY), this.fits, this.#countTry);
    return waiting.filter((wanted) => !this.#place(wanted, unreached));
  }

  #place(start: number, unreached: Search): boolean {
    const queue = [start];
    for (const wanted of queue) {
      const reach = (): number => unreached.take(wanted, this.candidates[wanted] as Candidates);
      for (let found = reach(); found !== NOBODY; found = reach()) {
        const owner = this.partnerOfFound[found] as number;
        if (owner === NOBODY) return this.#shiftInto(found);
        queue.push(owner);
      }
    }
    return false;
  }

  /** Each wanted item on the way to this free one takes the next, and gives up its own. */
  #shiftInto(free: number): true {
    for (let found = free; found !== NOBODY; ) {
      const wanted = this.#reachedFrom[found] as number;
      const given = this.partnerOfWanted[wanted] as number;
      this.partnerOfWanted[wanted] = found;
      this.partnerOfFound[found] = wanted;
      found = given;
    }
    return true;
  }
}

function lonely(partners: Int32Array): number[] {
  return [...partners.keys()].filter((index) => partners[index] === NOBODY);
}

/** Gives as many wanted items as possible a found item of their own. `candidates` has an entry for each wanted one. */
export function unpaired(
  candidates: readonly Candidates[],
  foundCount: number,
  fits: (wanted: number, found: number) => boolean,
): Unpaired {
  const pairing = new Pairing(candidates, foundCount, fits);
  // The items whose candidates run out first go first, which leaves little or nothing to move.
  const order = [...candidates.keys()].sort(
    (a, b) => (candidates[a] as Candidates).to - (candidates[b] as Candidates).to,
  );
  let waiting = order.filter((wanted) => !pairing.takeFirstFree(wanted));
  for (let before = Number.POSITIVE_INFINITY; waiting.length > 0 && waiting.length < before; ) {
    before = waiting.length;
    waiting = pairing.round(waiting);
  }
  return { wanted: lonely(pairing.partnerOfWanted), found: lonely(pairing.partnerOfFound) };
}
