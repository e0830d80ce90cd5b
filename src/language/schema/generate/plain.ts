import { type Json, type JsonObject, listOrEmpty, objectOrEmpty } from "../../../base/json.ts";
import type { SchemaNode } from "../schema-node.ts";
import {
  type Form,
  fitsNumber,
  formsOf,
  isOfForm,
  isScalar,
  keywordValues,
  ordinaryNumbers,
  sizesOf,
  snapped,
  suggestedValues,
} from "./forms.ts";
import { isHarmless } from "./harmless.ts";
import { textsMatching } from "./patterns.ts";
import { LARGEST, leastOfForm, leastSize, sizeOfValue, smallestOf, tupleLength } from "./sizes.ts";
import { fitsText, ordinaryTexts } from "./texts.ts";

/** Below this depth, a value holds only what it must. */
export const DEEPEST = 5;
/** How much larger than it must be an ordinary value may get. */
const SPARE = 20_000;
/** Sizes are estimates, so they alone might not end a value. */
const BOTTOM = 32;
export const LONGEST_LIST = 2000;

/** How ordinary values look. */
export interface Style {
  /** The text for a place that takes any. */
  readonly word: string;
  /** A list that lies this deep or deeper stays empty, if it may. */
  readonly emptyListDepth: number;
  /** Whether a schema's default comes before its examples. */
  readonly prefersDefault: boolean;
}

/** For a search, where a small start leaves little to shrink. */
const TERSE: Style = { word: "a", emptyListDepth: DEEPEST - 2, prefersDefault: false };

/** One place in a value that is being made. */
export interface Slot {
  readonly node: SchemaNode;
  /** The name of the field, or for an item that of its list. */
  readonly name: string;
  readonly depth: number;
  /** This place's share of SPARE. */
  readonly spare: number;
  readonly style: Style;
}

export function rootSlot(node: SchemaNode, style = TERSE): Slot {
  return { node, name: "", depth: 0, spare: SPARE, style };
}

export function slotIn(form: Form, { name, depth, spare, style }: Slot, key: string | number): Slot {
  if (typeof key === "string") return { node: form.node.child(key), name: key, depth: depth + 1, spare, style };
  return { node: form.node.child(Math.min(key, tupleLength(form))), name, depth: depth + 1, spare, style };
}

/** A field of a place, whichever form the place takes. */
export function fieldSlot(slot: Slot, name: string): Slot {
  return { ...slot, node: slot.node.child(name), name, depth: slot.depth + 1 };
}

/** The fields that a form describes or requires. */
export function fieldsOf({ node }: Form): string[] {
  return [...new Set([...node.fields, ...node.required])];
}

/** Names for the fields of an object that is a map. Empty for one that is not. */
export function freeNames({ node }: Form): string[] {
  const isClosed = keywordValues(node, "additionalProperties").includes(false);
  const patterns = [
    ...keywordValues(node, "patternProperties").flatMap((each) => Object.keys(objectOrEmpty(each))),
    ...keywordValues(node, "propertyNames").flatMap((each) => objectOrEmpty(each).pattern ?? []),
  ];
  const matching = patterns.flatMap((source) => textsMatching(String(source)).samples.filter(isHarmless).slice(0, 3));
  const listed = keywordValues(node, "propertyNames").flatMap((each) =>
    listOrEmpty(objectOrEmpty(each).enum).map(String),
  );
  const isMap = !isClosed && (node.isOpen || node.fields.length === 0);
  return [...listed, ...matching, ...(isMap ? ["a", "b", "c"] : [])];
}

function plainText({ node }: Form, { name, style }: Slot, variant: number): string {
  const texts = ordinaryTexts(node, name, style.word);
  const numbered = `${texts[0]}${variant}`;
  if (variant > 0 && isHarmless(numbered) && fitsText(node, numbered)) return numbered;
  return texts[variant % texts.length] ?? "a";
}

/** Values for these fields or items, which share the slot's spare size. They stop where they get too large. */
export function plainParts<Key extends string | number>(
  form: Form,
  slot: Slot,
  keys: readonly Key[],
  variantOf: (key: Key) => number = () => 0,
): [Key, Json][] {
  const shared = { ...slot, spare: slot.spare / keys.length };
  const parts: [Key, Json][] = [];
  let size = 0;
  for (const key of keys) {
    const value = plainValue(slotIn(form, shared, key), variantOf(key));
    size += sizeOfValue(value);
    if (size > LARGEST) break;
    parts.push([key, value]);
  }
  return parts;
}

/** A list of this length, whose items differ as far as they can. */
export function plainList(form: Form, slot: Slot, length: number): Json[] {
  const fixed = tupleLength(form);
  const indexes = Array.from({ length }, (_, index) => index);
  return plainParts(form, slot, indexes, (index) => Math.max(0, index - fixed)).map(([, item]) => item);
}

function plainObject(form: Form, slot: Slot, variant: number): JsonObject {
  const { required } = form.node;
  const [least] = sizesOf(form.node, "Properties");
  const names = [...new Set([...required, ...fieldsOf(form), ...freeNames(form)])];
  const needed = names.slice(0, Math.max(least, required.length));
  return Object.fromEntries(plainParts(form, slot, needed, () => variant));
}

/** An ordinary value of a form. Each `variant` gives another, while there are others. */
export function plainOfForm(form: Form, slot: Slot, variant = 0): Json {
  if (form.choices) return form.choices[variant % form.choices.length] as Json;
  if (form.type === "string") return plainText(form, slot, variant);
  if (slot.depth > BOTTOM || leastOfForm(form) > LARGEST) return null;
  if (form.type === "object") return plainObject(form, slot, variant);
  if (form.type === "array") {
    const [least, most] = sizesOf(form.node, "Items");
    const wanted = slot.depth < slot.style.emptyListDepth ? Math.max(1, tupleLength(form)) : 0;
    const extra = Array.from({ length: Math.max(0, wanted - least) }, (_, index) => slotIn(form, slot, least + index));
    const spare = extra.reduce((left, { node }) => left - leastSize(node), slot.spare);
    if (spare < 0) return plainList(form, slot, Math.min(least, most, LONGEST_LIST));
    return plainList(form, { ...slot, spare }, Math.min(least + extra.length, most, LONGEST_LIST));
  }
  const numbers = ordinaryNumbers(form);
  return numbers[variant] ?? snapped((numbers[0] ?? 1) + variant, form);
}

/** A schema may suggest what it does not allow, such as an empty default for a URL. */
function fitsForm(value: Json, form: Form): boolean {
  if (!isOfForm(value, form)) return false;
  if (typeof value === "string") return fitsText(form.node, value);
  return typeof value !== "number" || fitsNumber(value, form);
}

/** What the schema suggests for a place, or else an ordinary value. It is likely to fit, but nothing has checked that. */
export function plainValue(slot: Slot, variant = 0): Json {
  const forms = formsOf(slot.node);
  const defaults = slot.style.prefersDefault ? keywordValues(slot.node, "default") : [];
  const suggested = [...new Set([...defaults, ...suggestedValues(slot.node)])].filter(
    (value) => value !== null && forms.some((form) => fitsForm(value, form)),
  );
  if (variant < suggested.length) return suggested[variant] as Json;
  const form = plainForm(forms, slot);
  if (!form) return null;
  return plainOfForm(form, { ...slot, spare: slot.spare - excessOf(form, slot) }, variant);
}

/** How much larger than the smallest value for a place that of this form is. */
function excessOf(form: Form, { node }: Slot): number {
  return formsOf(node).length === 1 ? 0 : leastOfForm(form) - leastSize(node);
}

/** The first form. Of a first that holds other values, the smallest of its type, since the first may hold itself. */
function plainForm(forms: readonly Form[], slot: Slot): Form | undefined {
  const [first] = forms;
  if (!first || forms.length === 1) return first;
  const ending = isScalar(first) || slot.depth >= DEEPEST ? forms.find(isScalar) : undefined;
  const usual = ending ?? smallestOf(forms.filter(({ type }) => type === first.type));
  return usual && excessOf(usual, slot) <= Math.max(0, slot.spare) ? usual : smallestOf(forms);
}

/** The value itself where it is of this form, or else an ordinary one that is. */
export function asForm(value: Json | undefined, form: Form, slot: Slot): Json {
  if (isOfForm(value, form)) return value;
  return suggestedValues(slot.node).find((each) => isOfForm(each, form)) ?? plainOfForm(form, slot);
}
