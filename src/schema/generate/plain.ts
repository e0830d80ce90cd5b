import { type Json, type JsonObject, listOrEmpty, objectOrEmpty } from "../../model/json.ts";
import { tupleOf } from "../alternatives.ts";
import type { SchemaNode } from "../schema-node.ts";
import { type Form, formsOf, isOfForm, keywordValues, sizesOf, suggestedValues } from "./forms.ts";
import { isHarmless } from "./harmless.ts";
import { ordinaryNumbers, snapped } from "./numbers.ts";
import { textsMatching } from "./patterns.ts";
import { fitsText, ordinaryTexts } from "./texts.ts";

/** Below this, a value holds only what it must. */
export const DEEPEST = 5;
/** A schema that requires itself has no value at all. */
const BOTTOM = 12;
export const LONGEST_LIST = 2000;

/** One place in a value that is being made. */
export interface Slot {
  readonly node: SchemaNode;
  /** Of the field that it is, or that it is an item of. */
  readonly name: string;
  readonly depth: number;
}

export function rootSlot(node: SchemaNode): Slot {
  return { node, name: "", depth: 0 };
}

export function tupleLength({ node }: Form): number {
  return Math.max(0, ...node.schemas.map((schema) => tupleOf(schema).length));
}

export function slotIn(form: Form, { name, depth }: Slot, key: string | number): Slot {
  if (typeof key === "string") return { node: form.node.child(key), name: key, depth: depth + 1 };
  return { node: form.node.child(Math.min(key, tupleLength(form))), name, depth: depth + 1 };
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

function plainText({ node }: Form, { name }: Slot, variant: number): string {
  const texts = ordinaryTexts(node, name);
  const numbered = `${texts[0]}${variant}`;
  if (variant > 0 && isHarmless(numbered) && fitsText(node, numbered)) return numbered;
  return texts[variant % texts.length] ?? "a";
}

/** A list of this length, whose items differ as far as they can. */
export function plainList(form: Form, slot: Slot, length: number): Json[] {
  return Array.from({ length }, (_, index) =>
    plainValue(slotIn(form, slot, index), Math.max(0, index - tupleLength(form))),
  );
}

function plainObject(form: Form, slot: Slot, variant: number): JsonObject {
  const { required } = form.node;
  const [least] = sizesOf(form.node, "Properties");
  const names = [...new Set([...required, ...fieldsOf(form), ...freeNames(form)])];
  const needed = names.slice(0, Math.max(least, required.length));
  return Object.fromEntries(needed.map((name) => [name, plainValue(slotIn(form, slot, name), variant)]));
}

/** An ordinary value of a form. Each `variant` gives another, while there are others. */
export function plainOfForm(form: Form, slot: Slot, variant = 0): Json {
  if (form.choices) return form.choices[variant % form.choices.length] as Json;
  if (form.type === "string") return plainText(form, slot, variant);
  if (slot.depth > BOTTOM) return null;
  if (form.type === "object") return plainObject(form, slot, variant);
  if (form.type === "array") {
    const [least, most] = sizesOf(form.node, "Items");
    const wanted = slot.depth < DEEPEST - 2 ? Math.max(1, tupleLength(form)) : 0;
    return plainList(form, slot, Math.min(Math.max(least, wanted), most, LONGEST_LIST));
  }
  const numbers = ordinaryNumbers(form);
  return numbers[variant] ?? snapped((numbers[0] ?? 1) + variant, form);
}

/** What the schema suggests for a place, or else an ordinary value. It is likely to fit, but nothing has checked that. */
export function plainValue(slot: Slot, variant = 0): Json {
  const forms = formsOf(slot.node);
  const suggested = suggestedValues(slot.node).filter(
    (value) => value !== null && forms.some((form) => isOfForm(value, form)),
  );
  if (variant < suggested.length) return suggested[variant] as Json;
  const ending = slot.depth < DEEPEST ? undefined : forms.find(({ type }) => type !== "object" && type !== "array");
  const form = ending ?? forms[0];
  return form ? plainOfForm(form, slot, variant) : null;
}

/** The value itself where it is of this form, or else an ordinary one that is. */
export function asForm(value: Json | undefined, form: Form, slot: Slot): Json {
  if (isOfForm(value, form)) return value;
  return suggestedValues(slot.node).find((each) => isOfForm(each, form)) ?? plainOfForm(form, slot);
}
