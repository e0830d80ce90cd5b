// A pattern with a cell in it is compiled for every row, which takes RE2 longer than the row's call. A RegExp is made
// much sooner, and stands in wherever it is sure to give the same answer in few steps.

const ESCAPED_SIGN = String.raw`\\[ -/:-@[-\x60{-~]`;
const ONE_CHARACTER = String.raw`[^\\[\]{}()|^$*+?]|\\[dDwWsS]|${ESCAPED_SIGN}|\[(?!\^\])\^?(?:[^\\[\]]|\\[dw]|${ESCAPED_SIGN})+\]`;
const LITERALS = String.raw`[^\\[\]{}()|^$*+?.]+(?![*+?{])`;
const COUNT = String.raw`(?:0|[1-9]\d?)`;
const REPEAT = String.raw`[*+?]|\{${COUNT}(?:,${COUNT}?)?\}`;
/** What both dialects have. No group repeats, since a RegExp may then take exponential time. */
const PART = new RegExp(String.raw`${LITERALS}|(${ONE_CHARACTER})(?:(${REPEAT})\??)?|\((?:\?:)?|\)\??|[|^$]|\\b`, "y");

/** RE2's meaning, where JavaScript has another. */
const SPELLINGS: Readonly<Record<string, string>> = {
  ".": "[^\\n]",
  "\\s": "[\\t\\n\\f\\r ]",
  "\\S": "[^\\t\\n\\f\\r ]",
};
const FLAGS = /^\(\?([ims]+)\)/;
/** Under flags, the two differ on what ends a line, and on the cases of letters beyond ASCII. */
const DISPUTED = /[\r\P{ASCII}]/u;
const LONGEST_SOURCE = 500;
/** Well below the million after which a RegExp gives up and reports no match. */
const MOST_ATTEMPTS = 500_000;

function respelled(character: string): string {
  if (character.length === 1 || character in SPELLINGS) return SPELLINGS[character] ?? character;
  return character.replace(/\\([^a-z])/gi, (_, sign: string) => `\\x${sign.charCodeAt(0).toString(16)}`);
}

/** Undefined unless RE2 accepts the pattern too. The test gives undefined for a text that it leaves to RE2. */
export function nativeTest(source: string): ((text: string) => boolean | undefined) | undefined {
  const [opening = "", flags = ""] = FLAGS.exec(source) ?? [];
  const isAgreed = (text: string): boolean => (flags ? !DISPUTED.test(text) : text.isWellFormed());
  if (source.length > LONGEST_SOURCE || !isAgreed(source)) return undefined;
  let [translated, forks, repeats] = ["", 0, source.startsWith("^") && !source.includes("|") ? 0 : 1];
  for (PART.lastIndex = opening.length; PART.lastIndex < source.length; ) {
    const found = PART.exec(source);
    if (!found) return undefined;
    const [part, character, repeat] = found;
    translated +=
      character === undefined || (character === "." && flags.includes("s"))
        ? part
        : respelled(character) + (repeat ?? "");
    if (part === "|" || part === ")?" || repeat === "?") forks++;
    else if (repeat !== undefined && !/\{\d+\}/.test(repeat)) repeats++;
  }
  try {
    const pattern = new RegExp(translated, `${flags}u`);
    const isSafe = (text: string): boolean =>
      2 ** forks * (text.length + 1) ** repeats <= MOST_ATTEMPTS && isAgreed(text);
    return (text) => (isSafe(text) ? pattern.test(text) : undefined);
  } catch {
    // RE2 says what is wrong with it.
    return undefined;
  }
}
