import { isList, isObject, type Json } from "../../../base/json.ts";
import { tupleOf } from "../alternatives.ts";
import { patternLength } from "../patterns.ts";
import type { SchemaNode } from "../schema-node.ts";
import { type Form, formsOf, keywordValues, sizesOf } from "./forms.ts";

// A size is about the characters that a value takes as JSON.

/** No larger value is made up. */
export const LARGEST = 1_000_000;
/** The size of all the values that one phase of a search looks at. */
const MOST_IN_A_PHASE = 30 * LARGEST;
/** A value past the limit may have taken many times as long to make as one at it. */
const OVERSIZE_COST = 8;
/** How many more values a phase may look at that are as large as the arguments which a rondo gave. */
const MOST_LIKE_GIVEN = 5000;
/** A schema that requires itself has no value at all. */
const MOST_LEVELS = 32;
const OF_A_VALUE = 8;

export function tupleLength({ node }: Form): number {
  return Math.max(0, ...node.schemas.map((schema) => tupleOf(schema).length));
}

/** Infinity once it is past `most`, so that a value which holds one part many times over is never walked whole. */
export function sizeOfValue(whole: Json, most = LARGEST): number {
  let size = 0;
  const fits = (value: Json): boolean => {
    size += OF_A_VALUE + (typeof value === "string" ? value.length : 0);
    if (size > most) return false;
    return isList(value) ? value.every(fits) : !isObject(value) || Object.entries(value).flat().every(fits);
  };
  return fits(whole) ? size : Number.POSITIVE_INFINITY;
}

/** Counts the values that one phase of a search looks at. What a rondo gave may be of any size. */
export class SizeBudget {
  readonly #largest: number;
  #left: number;

  constructor(given: readonly Json[], times = 1) {
    const size = Math.max(0, ...given.map((value) => sizeOfValue(value, Number.POSITIVE_INFINITY)));
    this.#largest = LARGEST + 2 * size;
    this.#left = (MOST_IN_A_PHASE + MOST_LIKE_GIVEN * size) * times;
  }

  get isSpent(): boolean {
    return this.#left <= 0;
  }

  /** Whether the value is small enough to send, and the phase may still look at it. */
  allows(value: Json): boolean {
    if (this.isSpent) return false;
    const size = sizeOfValue(value, this.#largest);
    this.#left -= Math.min(size, OVERSIZE_COST * this.#largest);
    return size <= this.#largest;
  }

  /** The items whose values the budget allows, for as long as it lasts. */
  *within<T>(items: Iterable<T>, valueIn: (item: T) => Json): Generator<T> {
    for (const item of items) {
      if (this.allows(valueIn(item))) yield item;
      if (this.isSpent) return;
    }
  }
}

/** The least sizes of each form, by the number of levels. */
const leastSizes = new WeakMap<Form, number[]>();

/** The size of the smallest value of a form that has at most so many levels below it. Infinity where there is none. */
export function leastOfForm(form: Form, levels = MOST_LEVELS): number {
  const byLevels = leastSizes.getOrInsert(form, []);
  byLevels[levels] ??= measured(form, levels);
  return byLevels[levels];
}

function measured(form: Form, levels: number): number {
  const { node, type, choices } = form;
  if (choices) return sizeOfValue(choices[0] as Json);
  if (type === "string") {
    const patterned = keywordValues(node, "pattern").map((source) => patternLength(String(source), 1));
    return OF_A_VALUE + Math.max(sizesOf(node, "Length")[0], ...patterned);
  }
  const inner = (key: string | number): number =>
    levels > 0 ? leastSize(node.child(key), levels - 1) : Number.POSITIVE_INFINITY;
  if (type === "object") {
    const count = Math.max(sizesOf(node, "Properties")[0], node.required.length);
    const names = [...new Set([...node.required, ...node.fields])].slice(0, count);
    const unnamed = count > names.length ? (count - names.length) * (OF_A_VALUE + inner("a")) : 0;
    return names.reduce((size, name) => size + sizeOfValue(name) + inner(name), OF_A_VALUE + unnamed);
  }
  if (type !== "array") return OF_A_VALUE;
  const [least] = sizesOf(node, "Items");
  const fixed = Math.min(least, tupleLength(form));
  const head = Array.from({ length: fixed }, (_, index) => inner(index));
  return head.reduce((size, item) => size + item, OF_A_VALUE + (least > fixed ? (least - fixed) * inner(fixed) : 0));
}

/** The size of the smallest value for a place, whichever its form. */
export function leastSize(node: SchemaNode, levels = MOST_LEVELS): number {
  const forms = formsOf(node);
  return forms.length === 0 ? OF_A_VALUE : Math.min(...forms.map((form) => leastOfForm(form, levels)));
}

/** The first of the smallest. */
export function smallestOf(forms: readonly Form[]): Form | undefined {
  const sizes = forms.map((form) => leastOfForm(form));
  return forms[sizes.indexOf(Math.min(...sizes))];
}
