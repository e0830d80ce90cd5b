import { isList, isObject, type Json, type JsonObject, member, textOf } from "../../../base/json.ts";
import { edgeNumbers, type Form, formsOf, isScalar, sizesOf, suggestedValues } from "./forms.ts";
import { withValue } from "./paths.ts";
import {
  asForm,
  DEEPEST,
  fieldSlot,
  fieldsOf,
  freeNames,
  LONGEST_LIST,
  plainList,
  plainParts,
  plainValue,
  type Slot,
  slotIn,
} from "./plain.ts";
import { tupleLength } from "./sizes.ts";
import { BUILT_IN_NAMES, edgeTexts } from "./texts.ts";

const LONG_LIST = 200;
const OF_EVERY_TYPE: readonly Json[] = [null, "a", 1, 1.5, true, [], {}];
const ODD_NAMES = ["", "a b", "a.b", "😀", "0", ...BUILT_IN_NAMES];

function edgeLists(form: Form, slot: Slot, list: readonly Json[]): Json[] {
  const [least, most] = sizesOf(form.node, "Items");
  const long = most > LONG_LIST && slot.depth < DEEPEST - 1 ? [LONG_LIST] : [];
  const lengths = [0, 1, 2, 3, least - 1, least, least + 1, most - 1, most, most + 1, ...long];
  // Items of the starting call get further than made-up ones, so a length is tried with those too.
  const ofLength = (length: number): Json[] => {
    const made = plainList(form, slot, length);
    return [
      made,
      made.map((item, index) => list[index] ?? item),
      made.map((item, index) => list[index % list.length] ?? item),
    ];
  };
  return [
    ...[...new Set(lengths)].filter((length) => length >= 0 && length <= LONGEST_LIST).flatMap(ofLength),
    list.toReversed(),
    plainList(form, slot, 3).reverse(),
    [...list, ...list.slice(0, 1)],
    [...list.slice(0, -1), ...list.slice(0, 1)],
  ];
}

function edgeObjects(form: Form, slot: Slot, object: JsonObject): Json[] {
  const filled = (name: string): Json => member(object, name) ?? plainValue(slotIn(form, slot, name));
  const withOnly = (names: readonly string[]): JsonObject => {
    const lacking = names.filter((name) => (member(object, name) ?? null) === null);
    const made = new Map(plainParts(form, slot, lacking));
    return Object.fromEntries(names.map((name) => [name, member(object, name) ?? made.get(name) ?? null]));
  };
  const free = freeNames(form);
  const added = free.length > 0 ? [...free, ...ODD_NAMES] : ["unexpected"];
  return [
    {},
    withOnly(form.node.required),
    withOnly([...fieldsOf(form), ...free]),
    ...added.map((name) => withValue(object, [name], filled(name))),
  ];
}

/** The values at and around the edges of one form, leaving aside what is inside them. */
function edgesOf(form: Form, slot: Slot, value: Json): readonly Json[] {
  if (form.choices) return [...form.choices, ...(form.type === "string" ? ["", "constructor"] : [-1])];
  if (typeof value === "string") return edgeTexts(form.node, slot.name, value);
  if (isList(value)) return edgeLists(form, slot, value);
  return isObject(value) ? edgeObjects(form, slot, value) : edgeNumbers(form, Number(textOf(value)));
}

/** The fields and items of a value that are changed in their turn. One item stands for all that share its schema. */
function keysIn(form: Form, slot: Slot, value: Json): (string | number)[] {
  if (form.choices) return [];
  if (isList(value)) return Array.from({ length: Math.min(value.length, tupleLength(form)) + 1 }, (_, index) => index);
  if (!isObject(value)) return [];
  const named = [...new Set([...fieldsOf(form), ...Object.keys(value)])];
  // A tool that describes no arguments takes none.
  return named.length > 0 || slot.depth === 0 ? named : freeNames(form).slice(0, 1);
}

/**
 * The values that differ from `current` in one place, which lies `levels` below this one. Undefined stands for none.
 * Some fit the schema and some do not.
 */
function* changesAt(levels: number, slot: Slot, current: Json | undefined): Generator<Json | undefined> {
  if (levels === 0) yield* [undefined, ...suggestedValues(slot.node)];
  for (const form of formsOf(slot.node)) {
    const value = asForm(current, form, slot);
    if (levels === 0) yield* [value, ...edgesOf(form, slot, value)];
    // What a schema leaves open has no inside that a server would know.
    else if (slot.node.types.length > 0 || form.node.fields.length > 0 || value === current)
      for (const key of keysIn(form, slot, value))
        for (const inner of changesAt(levels - 1, slotIn(form, slot, key), member(value, String(key))))
          yield withValue(value, [key], inner);
  }
  if (levels === 0)
    yield* [...OF_EVERY_TYPE, ...(typeof current === "number" || current === true ? [String(current)] : [])];
}

/** The arguments that differ from `start` in one place, the outermost places first. */
export function* neighboursOf(root: Slot, start: JsonObject): Generator<JsonObject> {
  for (let levels = 0; levels <= DEEPEST + 1; levels++)
    for (const value of changesAt(levels, root, start)) if (isObject(value)) yield value;
}

/** For each argument that cannot hold other values, the calls that differ from `start` in that argument alone. */
export function scalarNeighbours(root: Slot, start: JsonObject): Iterable<JsonObject>[] {
  return root.node.fields.flatMap((name) => {
    const slot = fieldSlot(root, name);
    if (!formsOf(slot.node).every(isScalar)) return [];
    return [changesAt(0, slot, member(start, name)).map((value) => withValue(start, [name], value))];
  });
}
