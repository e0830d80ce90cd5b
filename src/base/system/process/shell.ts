import { badInput } from "../../fatal.ts";

const PLAIN_WORD = /^[\p{L}\p{N}_@%+:,./-][\p{L}\p{N}_@%+=:,./-]*$/u;
/** PowerShell reads a comma as a list, and a leading @ as a variable. */
const SPECIAL_IN_POWERSHELL = /,|^@/;
/** PowerShell takes curly quotes for straight ones. */
const APOSTROPHE = /['\u2018-\u201b]/g;
const UNPRINTABLE = /[\p{Cc}\p{Cf}\p{Cs}\u2028\u2029]/u;

function quoteFor(platform: NodeJS.Platform, word: string): string {
  const isWindows = platform === "win32";
  if (PLAIN_WORD.test(word) && !(isWindows && SPECIAL_IN_POWERSHELL.test(word))) return word;
  if (!UNPRINTABLE.test(word))
    return `'${isWindows ? word.replace(APOSTROPHE, "$&$&") : word.replaceAll("'", "'\\''")}'`;
  const octal = (char: string): string =>
    Array.from(Buffer.from(char), (byte) => `\\${byte.toString(8).padStart(3, "0")}`).join("");
  return `$'${word.replace(new RegExp(`${UNPRINTABLE.source}|${APOSTROPHE.source}|[\\\\!]`, "gu"), octal)}'`;
}

/** One word, safe to paste into a shell: PowerShell on Windows, and bash elsewhere. */
export function quoteWord(word: string): string {
  return quoteFor(process.platform, word);
}

export function quoteCommand(words: readonly string[], platform: NodeJS.Platform = process.platform): string {
  return words.map((word) => quoteFor(platform, word)).join(" ");
}

/** How a command line falls into pieces, and what the text between each kind of quotes stands for. */
interface Dialect {
  readonly pieces: RegExp;
  single(text: string): string;
  double(text: string): string;
}

const POSIX: Dialect = {
  pieces:
    /'(?<single>[^']*)'|"(?<double>(?:[^"\\]|\\.)*)"|\\(?<escaped>.)|(?<bare>[^\s'"\\]+)|(?<space>\s+)|(?<stray>.)/gs,
  single: (text) => text,
  double: (text) => text.replace(/\\(["\\$`])/g, "$1"),
};

/** A backslash is part of a path, except in front of a double quote. */
const WINDOWS: Dialect = {
  pieces: new RegExp(
    [
      // An apostrophe inside a word belongs to a name, as in C:\Users\O'Brien.
      /(?<=^|[\s=])'(?<single>(?:[^']|'')*)'/,
      // The first form lets a folder end in a backslash, as in "C:\My Files\".
      /"(?<double>[^"]*\\(?="\s)|(?:[^"\\]|\\.)*)"/,
      /\\(?<escaped>")|(?<space>\s+)|(?<stray>"|(?<=^|[\s=])')|(?<bare>.)/,
    ]
      .map(({ source }) => source)
      .join("|"),
    "gs",
  ),
  single: (text) => text.replace(/(['\u2018-\u201b])\1/g, "$1"),
  // As Windows reads it, backslashes in front of a quote are written twice.
  double: (text) =>
    text.replace(/(\\+)("?)/g, (all, slashes: string, quote: string, at: number) => {
      const isDoubled = quote !== "" || (at + all.length === text.length && slashes.length % 2 === 0);
      return isDoubled ? slashes.slice(0, Math.floor(slashes.length / 2)) + quote : all;
    }),
};

/** Splits a command line by a shell's rules for quotes and backslashes. Nothing is expanded. */
export function splitCommand(line: string, platform: NodeJS.Platform = process.platform): string[] {
  const dialect = platform === "win32" ? WINDOWS : POSIX;
  const words: string[] = [];
  let word: string | undefined;
  for (const { groups = {} } of `${line} `.matchAll(dialect.pieces)) {
    const { single, double, escaped, bare, space, stray } = groups;
    if (stray !== undefined) throw badInput({ message: `the command has an unclosed ${stray}: ${line}` });
    if (space === undefined) {
      word =
        (word ?? "") +
        (escaped ?? bare ?? (single === undefined ? dialect.double(double ?? "") : dialect.single(single)));
    } else if (word !== undefined) {
      words.push(word);
      word = undefined;
    }
  }
  return word === undefined ? words : [...words, word];
}
