import { checkTime } from "../../model/time-budget.ts";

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

export function wordsIn(text: string): string[] {
  return piecesOf(text).filter((_, index) => isWordAt(index));
}

/** Whether a text says anything, unlike spaces and punctuation. */
export function hasContent(text: string): boolean {
  return /[\p{L}\p{N}]/u.test(text);
}
