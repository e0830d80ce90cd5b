import { distinctBy } from "../../../base/collections.ts";
import { isObject, type Json, type JsonObject, type JsonPath, member } from "../../../base/json.ts";
import { boundsOf, type Form, formsOf, isOfForm, ordinaryNumbers } from "./forms.ts";
import { overlap, valueAt, withValue } from "./paths.ts";
import { asForm, fieldsOf, plainList, type Slot, slotIn } from "./plain.ts";
import type { SizeBudget } from "./sizes.ts";
import { hintedTexts } from "./texts.ts";

const MOST_CHOICES = 16;
/** How many values one field gets, in all its forms. */
const MOST_VALUES = 32;
const MOST_FACTORS = 40;
const LEVELS = [0, 1, 2];
/** Up to this many pairs, each pair has a call to itself, where no third argument can get it refused. */
const MOST_SINGLE_PAIRS = 600;
/** Each pair is looked for in every call so far. The pairs of the outermost and first fields come first. */
const MOST_PAIRS = 20_000;

/** One value for one argument. Undefined leaves it out. */
interface Choice {
  readonly path: JsonPath;
  readonly value: Json | undefined;
  /** Makes the objects on its path, where the call lacks them. */
  readonly within: readonly Choice[];
}

function fewValues(form: Form, slot: Slot, current: Json | undefined): readonly Json[] {
  if (form.choices) return form.choices.slice(0, MOST_CHOICES);
  const usual = asForm(current, form, slot);
  if (form.type === "string") return [usual, "", ...hintedTexts(form.node, slot.name).slice(0, 1)];
  if (form.type === "array") return [usual, [], plainList(form, slot, 2)];
  if (form.type === "object") return [usual];
  const numbers = ordinaryNumbers(form);
  const ends = [Math.min(...numbers), Math.max(...numbers)];
  const bounded = ends.filter((end, index) => Math.abs(boundsOf(form)[index] ?? end) < Number.MAX_SAFE_INTEGER);
  return [usual, ...bounded.filter(Number.isFinite), ...numbers.filter((number) => number === 0 || number === -1)];
}

/** For each field of the objects that lie `levels` below this place, the values that it may have. */
function* factorsAt(
  levels: number,
  slot: Slot,
  current: Json | undefined,
  path: JsonPath,
  within: readonly Choice[],
): Generator<Choice[]> {
  const objects = formsOf(slot.node).filter(({ type, choices }) => type === "object" && !choices);
  const form = objects.find((each) => isOfForm(current, each)) ?? objects[0];
  if (!form) return;
  const holder = asForm(current, form, slot);
  const holders = [...within, { path, value: holder, within }];
  for (const name of fieldsOf(form)) {
    const [inner, value, at] = [slotIn(form, slot, name), member(holder, name), [...path, name]];
    if (levels > 0) yield* factorsAt(levels - 1, inner, value, at, holders);
    else {
      const values = formsOf(inner.node).flatMap((each) => fewValues(each, inner, value));
      const all = form.node.required.includes(name) ? values : [undefined, ...values];
      yield distinctBy(all, JSON.stringify)
        .slice(0, MOST_VALUES)
        .map((each) => ({ path: at, value: each, within: holders }));
    }
  }
}

function applied(start: JsonObject, choices: readonly Choice[]): JsonObject {
  const make = (args: JsonObject, { path, value }: Choice): JsonObject =>
    isObject(valueAt(args, path)) ? args : withValue(args, path, value);
  return choices.reduce((args, { path, value, within }) => withValue(within.reduce(make, args), path, value), start);
}

/** Puts each pair into the first call that has room for it. */
function packed(pairs: Iterable<readonly Choice[]>, fits: (choices: readonly Choice[]) => boolean): Choice[][] {
  const calls: Choice[][] = [];
  for (const pair of pairs) {
    if (calls.some((call) => pair.every((choice) => call.includes(choice)))) continue;
    const lacking = (call: readonly Choice[]): Choice[] => pair.filter((choice) => !call.includes(choice));
    const hasRoom = (call: readonly Choice[]): boolean =>
      lacking(call).every((choice) => !call.some((other) => overlap(choice.path, other.path))) &&
      fits([...call, ...lacking(call)]);
    const call = calls.find(hasRoom);
    if (call) call.push(...lacking(call));
    else if (fits(pair)) calls.push([...pair]);
  }
  return calls;
}

/** Calls in which every few-valued choice of an argument meets every such choice of every other. */
export function pairsFrom(
  root: Slot,
  start: JsonObject,
  isValid: (args: JsonObject) => boolean,
  budget: SizeBudget,
): JsonObject[] {
  // The outermost come first, and the rest are never made, since each level multiplies the fields.
  const factors = LEVELS.values()
    .flatMap((levels) => factorsAt(levels, root, start, [], []))
    .filter((choices) => choices.length > 1)
    .take(MOST_FACTORS)
    .toArray();
  const pairs = factors.flatMap((factor, index) =>
    factors
      .slice(index + 1)
      .flat()
      .flatMap((second) => factor.filter((first) => !overlap(first.path, second.path)).map((first) => [first, second])),
  );
  const fits = (choices: readonly Choice[]): boolean => {
    const args = applied(start, choices);
    return budget.allows(args) && isValid(args);
  };
  const affordable = pairs
    .values()
    .take(MOST_PAIRS)
    .filter(() => !budget.isSpent);
  const calls = pairs.length > MOST_SINGLE_PAIRS ? packed(affordable, fits) : pairs;
  return calls.map((choices) => applied(start, choices));
}
