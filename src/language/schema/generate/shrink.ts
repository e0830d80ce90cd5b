import { type Arbitrary, integer, subarray, Value } from "fast-check";
import { isList, isObject, type Json, type JsonObject, type JsonPath, sameJson } from "../../../base/json.ts";
import { formsOf, isOfForm } from "./forms.ts";
import { valueAt, withValue } from "./paths.ts";
import { plainOfForm, type Slot, slotIn } from "./plain.ts";

/** Past this length, items and characters are no longer tried one by one. */
const MOST_SINGLES = 24;
const MOST_ROUNDS = 3;

interface ShrinkRules {
  /** Whether these arguments still show the fault. */
  holds(args: JsonObject): Promise<boolean>;
  /** Whether a text came from the user or the schema. A part of it might name something else, so it stays whole. */
  isGiven(text: string): boolean;
}

/** Follows fast-check's smaller values for as long as `take` takes one. */
async function descend<T>(arbitrary: Arbitrary<T>, from: T, take: (value: T) => Promise<boolean>): Promise<void> {
  for (let best: Value<T> | undefined = new Value(from, undefined); best; ) {
    const smaller: Iterable<Value<T>> = arbitrary.shrink(best.value, best.context);
    best = undefined;
    for (const candidate of smaller) {
      if (!(await take(candidate.value))) continue;
      best = candidate;
      break;
    }
  }
}

function towardZero(from: number, take: (value: number) => Promise<boolean>): Promise<void> {
  return descend(integer({ min: Math.min(0, from), max: Math.max(0, from) }), from, take);
}

function isSmaller(value: Json, other: Json): boolean {
  return JSON.stringify(value).length < JSON.stringify(other).length;
}

class Shrinker {
  constructor(
    public best: JsonObject,
    private readonly rules: ShrinkRules,
  ) {}

  async shrink(slot: Slot, path: JsonPath): Promise<void> {
    const value = valueAt(this.best, path) as Json;
    const forms = formsOf(slot.node);
    const form = forms.find((each) => isOfForm(value, each));
    if (form?.choices) {
      const [first = value] = form.choices;
      await this.#take(path, first);
      return;
    }
    const empty = typeof value === "string" ? "" : isList(value) ? [] : isObject(value) ? {} : 0;
    if (value === null || sameJson(value, empty) || (await this.#take(path, empty))) return;
    for (const each of form && path.length > 0 ? forms : []) {
      const plain = plainOfForm(each, slot);
      if (isSmaller(plain, value) && (await this.#take(path, plain))) return this.shrink(slot, path);
    }
    await this.#shrinkItself(path);

    const inside = valueAt(this.best, path);
    const keys = isList(inside)
      ? [...inside.keys()].slice(0, MOST_SINGLES)
      : isObject(inside)
        ? Object.keys(inside)
        : [];
    const holder = form ?? forms.find(({ type }) => type === (isList(inside) ? "array" : "object"));
    const unknown = { ...slot, node: slot.node.elsewhere() };
    for (const key of keys) await this.shrink(holder ? slotIn(holder, slot, key) : unknown, [...path, key]);
  }

  async #take(path: JsonPath, value: Json | undefined): Promise<boolean> {
    const args = withValue(this.best, path, value);
    const holds = !sameJson(args, this.best) && (await this.rules.holds(args));
    if (holds) this.best = args;
    return holds;
  }

  async #shrinkItself(path: JsonPath): Promise<void> {
    const value = valueAt(this.best, path);
    if (typeof value === "number") await this.#shrinkNumber(path, value);
    else if (isList(value)) await this.#shrinkSequence(path, value, (items) => items);
    else if (isObject(value)) for (const key of Object.keys(value)) await this.#take([...path, key], undefined);
    else if (typeof value === "string" && !this.rules.isGiven(value)) {
      const { length } = await this.#shrinkSequence(path, [...value], (characters) => characters.join(""));
      await this.#take(path, "a".repeat(length));
    }
  }

  async #shrinkNumber(path: JsonPath, value: number): Promise<void> {
    const take = (smaller: number): Promise<boolean> => this.#take(path, smaller + 0);
    const sign = Math.sign(value);
    if (!Number.isInteger(value)) {
      const rounder = [sign, Math.trunc(value), sign / 2, Number(value.toFixed(1)), Number(value.toFixed(2))];
      for (const each of rounder) if (each === value || (await take(each))) break;
    } else if (Math.abs(value) > 1000) {
      // Powers of ten first, since halving a huge number would take fifty calls.
      await towardZero(Math.ceil(Math.log10(Math.abs(value))), (power) => take(sign * Number(`1e${power}`)));
    }
    const whole = valueAt(this.best, path);
    if (Number.isSafeInteger(whole)) await towardZero(whole as number, take);
  }

  /** Cuts a sequence's end off, then its start, and then drops what it can from between. */
  async #shrinkSequence<T>(
    path: JsonPath,
    from: readonly T[],
    join: (items: readonly T[]) => Json,
  ): Promise<readonly T[]> {
    let best = from;
    const take = async (items: readonly T[]): Promise<boolean> => {
      const isTaken = await this.#take(path, join(items));
      if (isTaken) best = items;
      return isTaken;
    };
    await towardZero(from.length, (length) => take(from.slice(0, length)));
    const head = best;
    await towardZero(head.length, (length) => take(head.slice(head.length - length)));
    const [rest, places] = [best, [...best.keys()]];
    if (rest.length <= MOST_SINGLES)
      await descend(subarray(places), places, (kept) => take(kept.map((place) => rest[place] as T)));
    return best;
  }
}

/** The smallest arguments that can be reached from these, with the fault showing at every step. */
export async function shrunk(root: Slot, args: JsonObject, rules: ShrinkRules): Promise<JsonObject> {
  const shrinker = new Shrinker(args, rules);
  // One argument may shrink further once another has.
  for (let round = 0, before: JsonObject | undefined; round < MOST_ROUNDS && before !== shrinker.best; round++) {
    before = shrinker.best;
    await shrinker.shrink(root, []);
  }
  return shrinker.best;
}
