import { distinctBy } from "../../model/collections.ts";
import { isObject, type Json, type JsonObject, type JsonPath, member } from "../../model/json.ts";
import { type Form, formsOf, isOfForm } from "./forms.ts";
import { hintedTexts } from "./hints.ts";
import { boundsOf, ordinaryNumbers } from "./numbers.ts";
import { overlap, valueAt, withValue } from "./paths.ts";
import { asForm, fieldsOf, plainList, type Slot, slotIn } from "./plain.ts";

const MOST_CHOICES = 16;
const MOST_FACTORS = 40;
const DEEPEST_FACTOR = 2;
/** Up to this many, each pair has a call to itself, where no third argument can get it refused. */
const MOST_SINGLE_PAIRS = 600;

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

/** For each field, down to those of the objects at depth `deepest`, the values that it may have. */
function factorsOf(
  slot: Slot,
  current: Json | undefined,
  path: JsonPath,
  within: readonly Choice[],
  deepest: number,
): Choice[][] {
  const objects = formsOf(slot.node).filter(({ type, choices }) => type === "object" && !choices);
  const form = objects.find((each) => isOfForm(current, each)) ?? objects[0];
  if (!form || slot.depth > deepest) return [];
  const holder = asForm(current, form, slot);
  const holders = [...within, { path, value: holder, within }];
  return fieldsOf(form).flatMap((name) => {
    const [inner, value, at] = [slotIn(form, slot, name), member(holder, name), [...path, name]];
    const values = formsOf(inner.node).flatMap((each) => fewValues(each, inner, value));
    const all = form.node.required.includes(name) ? values : [undefined, ...values];
    const choices = distinctBy(all, JSON.stringify).map((each) => ({ path: at, value: each, within: holders }));
    return [choices, ...factorsOf(inner, value, at, holders, deepest)];
  });
}

function applied(start: JsonObject, choices: readonly Choice[]): JsonObject {
  const make = (args: JsonObject, { path, value }: Choice): JsonObject =>
    isObject(valueAt(args, path)) ? args : withValue(args, path, value);
  return choices.reduce((args, { path, value, within }) => withValue(within.reduce(make, args), path, value), start);
}

/** Puts each pair into the first call that has room for it. */
function packed(pairs: readonly (readonly Choice[])[], fits: (choices: readonly Choice[]) => boolean): Choice[][] {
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
export function pairsFrom(root: Slot, start: JsonObject, isValid: (args: JsonObject) => boolean): JsonObject[] {
  let all: Choice[][] = [];
  // Each level multiplies the fields of a schema that holds itself, so it is entered only while factors are lacking.
  for (let deepest = 0; deepest <= DEEPEST_FACTOR && all.length < MOST_FACTORS; deepest++)
    all = factorsOf(root, start, [], [], deepest).filter((choices) => choices.length > 1);
  const factors = all.sort(([a], [b]) => Number(a?.path.length) - Number(b?.path.length)).slice(0, MOST_FACTORS);
  const pairs = factors.flatMap((factor, index) =>
    factors
      .slice(index + 1)
      .flat()
      .flatMap((second) => factor.filter((first) => !overlap(first.path, second.path)).map((first) => [first, second])),
  );
  const calls = pairs.length > MOST_SINGLE_PAIRS ? packed(pairs, (choices) => isValid(applied(start, choices))) : pairs;
  return calls.map((choices) => applied(start, choices));
}
