// Scripts that put no spaces between words give each letter a word of its own.
const UNSPACED = String.raw`[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]`;
const LETTER = String.raw`[[\p{L}\p{N}\p{M}_+\-]--${UNSPACED}]`;
/** A UUID, a time and a decimal number are one word each. */
const WORD = new RegExp(String.raw`(${UNSPACED}|${LETTER}+(?:(?:\.|(?<=\d):(?=\d))${LETTER}+)*)`, "v");

/** A text in pieces: the words have the odd indexes, and what stands around them the even ones. */
export function piecesOf(text: string): string[] {
  return text.split(WORD);
}

export const isWordAt = (index: number): boolean => index % 2 === 1;

export function wordsIn(text: string): string[] {
  return piecesOf(text).filter((_, index) => isWordAt(index));
}

/** Whether it says anything, unlike spaces and punctuation. */
export function hasContent(text: string): boolean {
  return /[\p{L}\p{N}]/u.test(text);
}
