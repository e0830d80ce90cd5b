import { isList, isObject, type Json, sortedJson, textOf } from "../../../base/json.ts";
import { checkTime } from "../../../base/time-budget.ts";

// Scripts that put no spaces between words give each letter a word of its own.
const UNSPACED = String.raw`[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]`;
const LETTER = String.raw`[[\p{L}\p{N}\p{M}_+\-]--${UNSPACED}]`;
/** A UUID, a time and a decimal number are one word each. */
const WORD = new RegExp(String.raw`${UNSPACED}|${LETTER}+(?:(?:\.|(?<=\d):(?=\d))${LETTER}+)*`, "gv");

/** A text in pieces: the words have the odd indexes, and what stands around them the even ones. */
export function piecesOf(text: string): string[] {
  const pieces: string[] = [];
  let read = 0;
  // `split` would give the same, but could not be stopped in a huge text.
  WORD.lastIndex = 0;
  for (let word = WORD.exec(text); word; word = WORD.exec(text)) {
    checkTime();
    pieces.push(text.slice(read, word.index), word[0]);
    read = WORD.lastIndex;
  }
  pieces.push(text.slice(read));
  return pieces;
}

export const isWordAt = (index: number): boolean => index % 2 === 1;

function wordsIn(text: string): string[] {
  return piecesOf(text).filter((_, index) => isWordAt(index));
}

/** Whether a text says anything, unlike spaces and punctuation. */
export function hasContent(text: string): boolean {
  return /[\p{L}\p{N}]/u.test(text);
}

/** Each word of a value, with the fields that lead to it. */
function traitsOf(value: Json, path = ""): string[] {
  if (isList(value)) return value.flatMap((item) => traitsOf(item, path));
  if (isObject(value)) return Object.entries(value).flatMap(([key, field]) => traitsOf(field, `${path}.${key}`));
  return wordsIn(textOf(value)).map((word) => `${path}=${word}`);
}

/** The traits that just one of these items has, each with that item's index. */
function ownersOf(items: readonly Json[], among: Iterable<number>): Map<string, number> {
  const owners = new Map<string, number>();
  const shared = new Set<string>();
  for (const index of among)
    for (const trait of traitsOf(items[index] as Json))
      if (owners.getOrInsert(trait, index) !== index) shared.add(trait);
  for (const trait of shared) owners.delete(trait);
  return owners;
}

/** Pairs the items of two lists: first those that are equal, and then those that share the most telling words. */
class Pairs {
  /** For the index of an item of the model, that of its partner. */
  readonly partners = new Map<number, number>();
  readonly free: Set<number>;

  constructor(model: readonly Json[], items: readonly Json[]) {
    this.free = new Set(items.keys());
    const [left, right] = [model.map(sortedJson), items.map(sortedJson)];
    for (const [index, text] of left.entries()) if (right[index] === text) this.#pair(index, index);
    const equals = Map.groupBy([...this.free].reverse(), (index) => right[index]);
    for (const [index, text] of left.entries())
      if (!this.partners.has(index)) this.#pair(index, equals.get(text)?.pop());

    const lonely = model.keys().filter((index) => !this.partners.has(index));
    const owners = ownersOf(items, this.free);
    const votes = new Map<string, { from: number; to: number; count: number }>();
    for (const [trait, from] of ownersOf(model, lonely)) {
      const to = owners.get(trait);
      // A tie goes to the item that has stayed in its place.
      if (to !== undefined) votes.getOrInsert(`${from} ${to}`, { from, to, count: from === to ? 0.5 : 0 }).count++;
    }
    for (const { from, to } of [...votes.values()].sort((a, b) => b.count - a.count)) this.#pair(from, to);
  }

  #pair(from: number, to: number | undefined): void {
    if (to !== undefined && !this.partners.has(from) && this.free.delete(to)) this.partners.set(from, to);
  }
}

function ordered<T extends Json>(model: readonly T[], items: readonly T[], { partners, free }: Pairs): T[] {
  const rest = free.values();
  const indexes = [...model.keys()].flatMap((index) => partners.get(index) ?? rest.next().value ?? []);
  return [...indexes, ...rest].map((index) => items[index] as T);
}

/** The items in the order of their likes in the model. Those that have none fill the gaps, and then follow. */
export function alignedTo<T extends Json>(model: readonly T[], items: readonly T[]): T[] {
  return ordered(model, items, new Pairs(model, items));
}

/** The second list in the order of the first, if it is that list shuffled. A few chance likenesses do not make it so. */
export function unshuffled<T extends Json>(first: readonly T[], second: readonly T[]): T[] | undefined {
  if (first.length < 2) return undefined;
  const pairs = new Pairs(first, second);
  const hasMoved = pairs.partners.entries().some(([from, to]) => from !== to);
  return hasMoved && pairs.free.size < first.length / 4 ? ordered(first, second, pairs) : undefined;
}
