import { checkTime } from "../../model/time-budget.ts";
import type { Candidates } from "./candidates.ts";

const NOBODY = -1;
/** Items that can be told apart need no more tries than this each, so that no length of list spends the time budget. */
const UNTIMED_TRIES = 4;

/** The indexes, in each of two lists, of the items that are left without a partner. */
export interface Unpaired {
  readonly wanted: readonly number[];
  readonly found: readonly number[];
}

/** Skips the used items at the start of a list of candidates, which each of many equal items would walk past again. */
class Unused {
  readonly #firsts = new Map<readonly number[], number>();

  /** `users` holds NOBODY for each found item that is unused. */
  constructor(private readonly users: Int32Array) {}

  firstOf({ items, from, to }: Candidates): number {
    if (to - from < 2) return from;
    let first = this.#firsts.get(items) ?? 0;
    while (first < to && this.users[items[first] as number] !== NOBODY) first++;
    this.#firsts.set(items, first);
    return Math.max(first, from);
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
  readonly #free: Unused;
  #untimedTries: number;

  constructor(
    private readonly candidates: readonly Candidates[],
    foundCount: number,
    private readonly fits: (wanted: number, found: number) => boolean,
  ) {
    this.partnerOfWanted = new Int32Array(candidates.length).fill(NOBODY);
    this.partnerOfFound = new Int32Array(foundCount).fill(NOBODY);
    this.#reachedFrom = new Int32Array(foundCount);
    this.#free = new Unused(this.partnerOfFound);
    this.#untimedTries = UNTIMED_TRIES * candidates.length;
  }

  takeFirstFree(wanted: number): boolean {
    const candidates = this.candidates[wanted] as Candidates;
    const { items, to } = candidates;
    for (let position = this.#free.firstOf(candidates); position < to; position++) {
      if (this.#untimedTries-- <= 0) checkTime();
      const found = items[position] as number;
      if (this.partnerOfFound[found] !== NOBODY || !this.fits(wanted, found)) continue;
      this.partnerOfFound[found] = wanted;
      this.partnerOfWanted[wanted] = found;
      return true;
    }
    return false;
  }

  /** Tries to place each of these by moving others on, and returns those that it could not. */
  round(waiting: readonly number[]): number[] {
    const unreached = new Unused(this.#reachedFrom.fill(NOBODY));
    return waiting.filter((wanted) => !this.#place(wanted, unreached));
  }

  #place(start: number, unreached: Unused): boolean {
    const queue = [start];
    for (const wanted of queue) {
      const candidates = this.candidates[wanted] as Candidates;
      const { items, to } = candidates;
      for (let position = unreached.firstOf(candidates); position < to; position++) {
        if (this.#untimedTries-- <= 0) checkTime();
        const found = items[position] as number;
        if (this.#reachedFrom[found] !== NOBODY || !this.fits(wanted, found)) continue;
        this.#reachedFrom[found] = wanted;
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
