import {
  type Arbitrary,
  array,
  constant,
  constantFrom,
  double,
  integer,
  noBias,
  oneof,
  string,
  tuple,
} from "fast-check";
import { distinctBy } from "../../../base/collections.ts";
import { isList, isObject, type Json, member } from "../../../base/json.ts";
import { lazy } from "../../../base/lazy.ts";
import type { SchemaNode } from "../schema-node.ts";
import {
  boundsOf,
  type Form,
  fitsNumber,
  formsOf,
  isOfForm,
  keywordValues,
  ordinaryNumbers,
  sizesOf,
  snapped,
  suggestedValues,
} from "./forms.ts";
import { isHarmless } from "./harmless.ts";
import { textsMatching } from "./patterns.ts";
import { DEEPEST, fieldsOf, freeNames, LONGEST_LIST, plainValue, type Slot, slotIn } from "./plain.ts";
import { LARGEST, leastOfForm, leastSize, tupleLength } from "./sizes.ts";
import { AWKWARD_TEXTS, fitsText, hintedTexts, hostFormat, ordinaryTexts, patternOf } from "./texts.ts";

const CHARACTERS = [..."abcxyzABZ0129 _-,:é日😀\n"];
const USUAL_RANGE = 1000;
const USUAL_SIZE = 6;

/** Falls back on one of `usual` where a value does not fit, since filtering might never end. */
function fitting<T>(made: Arbitrary<T>, fits: (value: T) => boolean, usual: readonly T[]): Arbitrary<T> {
  if (usual.length === 0) return made;
  return tuple(made, constantFrom(...usual)).map(([value, other]) => (fits(value) ? value : other));
}

function randomText({ node }: Form, { name }: Slot): Arbitrary<Json> {
  const [least, most] = sizesOf(node, "Length");
  const usual = ordinaryTexts(node, name);
  if (least > most || least > LONGEST_LIST || hostFormat(node, name)) return constantFrom("", ...usual);
  const pattern = patternOf(node);
  const free = string({ unit: constantFrom(...CHARACTERS), minLength: least, maxLength: Math.min(most, least + 40) });
  const made =
    (pattern !== undefined && textsMatching(pattern).arbitrary) || oneof(free, constantFrom(...AWKWARD_TEXTS));
  const hinted = hintedTexts(node, name).map((text) => constant(text));
  return fitting(
    hinted.length > 0 ? oneof(made, oneof(...hinted)) : made,
    (text) => isHarmless(text) && fitsText(node, text),
    usual,
  );
}

/** Doubles crowd around zero, so most numbers are spread evenly instead, with two decimals. */
function evenly(min: number, max: number): Arbitrary<number> {
  return noBias(integer({ min: 0, max: 100_000 })).map(
    (part) => Math.round((min + ((max - min) * part) / 100_000) * 100) / 100,
  );
}

/** Near an ordinary value, anywhere between the bounds, and of every order of magnitude. */
function randomNumber(form: Form): Arbitrary<Json> {
  const [least, most] = boundsOf(form);
  const usual = ordinaryNumbers(form);
  const [middle = 0] = usual;
  const within = (reach: number): [number, number] => [Math.max(least, middle - reach), Math.min(most, middle + reach)];
  const [min, max] = within(USUAL_RANGE);
  if (!(min < max)) return constant(middle);
  const anySize = noBias(integer({ min: 1, max: 10 })).chain((power) => evenly(...within(10 ** power)));
  const whole = most - least < Number.MAX_SAFE_INTEGER ? evenly(least, most) : anySize;
  const small = integer({ min: -10, max: 30 });
  const made = oneof(whole, whole, anySize, evenly(min, max), small, small, double({ min, max, noNaN: true }));
  return fitting(
    made.map((value) => snapped(value, form) + 0),
    (value) => fitsNumber(value, form),
    usual,
  );
}

function randomList(form: Form, slot: Slot, known: readonly Json[]): Arbitrary<Json> {
  const [least, most] = sizesOf(form.node, "Items");
  const lists = known.filter(isList);
  const fixed = Math.min(tupleLength(form), most);
  const head = Array.from({ length: fixed }, (_, index) =>
    randomValue(
      slotIn(form, slot, index),
      lists.flatMap((list) => list.slice(index, index + 1)),
    ),
  );
  const isClosed = ["items", "additionalItems"].some((keyword) => keywordValues(form.node, keyword).includes(false));
  const minLength = Math.min(Math.max(0, least - fixed), LONGEST_LIST);
  const spare =
    isClosed || leastSize(slotIn(form, slot, fixed).node) > LARGEST ? 0 : Math.max(0, USUAL_SIZE - slot.depth);
  const maxLength = Math.max(minLength, Math.min(most - fixed, minLength + spare));
  const item = randomValue(
    slotIn(form, slot, fixed),
    lists.flatMap((list) => list.slice(fixed)),
  );
  const isSet = keywordValues(form.node, "uniqueItems").includes(true);
  return tuple(tuple(...head), array(item, { minLength, maxLength })).map((parts) => {
    const items = parts.flat(1) as Json[];
    return isSet ? distinctBy(items, JSON.stringify) : items;
  });
}

function randomObject(form: Form, slot: Slot, known: readonly Json[]): Arbitrary<Json> {
  const named = [...fieldsOf(form), ...known.filter(isObject).flatMap(Object.keys)];
  const names = [...new Set(slot.depth === 0 ? named : [...named, ...freeNames(form)])];
  const fields = names.map((name) => {
    const values = known.map((each) => member(each, name)).filter((value) => value !== undefined);
    const field = randomValue(slotIn(form, slot, name), values).map((value) => [[name, value] as const]);
    if (form.node.required.includes(name)) return field;
    return values.length === 0 && leastSize(form.node.child(name)) > LARGEST
      ? constant([])
      : oneof(constant([]), field);
  });
  return tuple(...fields).map((entries) => Object.fromEntries(entries.flat()));
}

function randomOfForm(form: Form, slot: Slot, known: readonly Json[]): Arbitrary<Json> {
  if (form.choices) return constantFrom(...form.choices);
  if (form.type === "string") return randomText(form, slot);
  if (form.type === "array") return randomList(form, slot, known);
  if (form.type !== "object") return randomNumber(form);
  return randomObject(
    form,
    slot,
    known.filter((value) => isOfForm(value, form)),
  );
}

/** The arbitraries of each place, by depth and name. A schema that holds itself comes to the same place in very many ways. */
const shared = new WeakMap<SchemaNode, Map<string, Arbitrary<Json>>>();

/** Values that are likely to fit. Half of them are `known` ones, which get past a server's first checks. */
export function randomValue(slot: Slot, known: readonly Json[]): Arbitrary<Json> {
  if (known.length > 0) return randomAt(slot, known);
  return shared
    .getOrInsert(slot.node, new Map())
    .getOrInsertComputed(`${slot.depth} ${slot.name}`, () => randomAt(slot, []));
}

function randomAt(slot: Slot, known: readonly Json[]): Arbitrary<Json> {
  // A schema may hold itself, so each place is worked out only once a value reaches it.
  const build = lazy((): Arbitrary<Json> => {
    const forms = formsOf(slot.node).filter((form) => leastOfForm(form) <= LARGEST);
    const given = [...known, ...suggestedValues(slot.node)];
    if (slot.depth > DEEPEST || forms.length === 0) return constant(plainValue({ ...slot, spare: 0 }));
    const made = oneof(...forms.map((form) => randomOfForm(form, slot, given)));
    return given.length > 0 && slot.depth > 0 ? oneof(made, constantFrom(...given)) : made;
  });
  return constant(null).chain(build);
}
