import { badInput } from "../model/fatal.ts";

const PLAIN_WORD = /^[\p{L}\p{N}_@%+:,./-][\p{L}\p{N}_@%+=:,./-]*$/u;
const UNPRINTABLE = /[\p{Cc}\p{Cf}\p{Cs}\u2028\u2029]/u;

/** One word, safe to paste into a shell. */
export function quoteWord(word: string): string {
  if (PLAIN_WORD.test(word)) return word;
  if (!UNPRINTABLE.test(word)) return `'${word.replaceAll("'", "'\\''")}'`;
  const octal = (char: string): string =>
    Array.from(Buffer.from(char), (byte) => `\\${byte.toString(8).padStart(3, "0")}`).join("");
  return `$'${word.replace(new RegExp(`${UNPRINTABLE.source}|['\\\\!]`, "gu"), octal)}'`;
}

export function quoteCommand(words: readonly string[]): string {
  return words.map(quoteWord).join(" ");
}

const PIECE = /'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|([^\s'"\\]+)|(\s+)|(.)/gs;

/** Splits a command line by a shell's rules for quotes and backslashes. Nothing is expanded. */
export function splitCommand(line: string): string[] {
  const words: string[] = [];
  let word: string | undefined;
  for (const [, single, double, escaped, bare, space, stray] of `${line} `.matchAll(PIECE)) {
    if (stray !== undefined) throw badInput({ message: `the command has an unclosed ${stray}: ${line}` });
    if (space === undefined) {
      word = (word ?? "") + (single ?? double?.replace(/\\(["\\$`])/g, "$1") ?? escaped ?? bare);
    } else if (word !== undefined) {
      words.push(word);
      word = undefined;
    }
  }
  return word === undefined ? words : [...words, word];
}
