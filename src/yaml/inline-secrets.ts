// A file with a mistake in it has no tree to ask for its secrets, so they are looked for in its text. These patterns
// would rather take too much than too little: what they find is hidden only in messages about that file.
import { readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { quotePattern } from "../model/words.ts";

const SECRETS_KEY = /(?<![\w.-])secrets?["']?[ \t]*:/gi;
const EXTENDS_KEY = /(?<![\w.-])extends["']?[ \t]*:/g;
const ANY_KEY = /[\p{L}\p{N}_.-]+(?=["']?[ \t]*:)|(?<=^[ \t]*)[\p{L}\p{N}_.-]+/gmu;
const NAME = /"([^"\n]+)"|'([^'\n]+)'|([^\s"'[\]{},#-][^\n"'[\]{},#]*)/g;
const FLOW_SCALAR = /^(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\n]|'')*'|[^\s"'[{&!][^\n]*?)(?=[ \t]*(?:[,}]|$))/;
const PLACEHOLDER = /<<[^<>\n]+>>|\{\{[^{}\n]+\}\}/;
/** A message may quote one word of a value, such as what YAML took for a tag. */
const WORD = /[\p{L}\p{N}]{4,}/gu;

/** What is written for the key that spans from `start` to `end`, line by line. */
function linesAfter(text: string, start: number, end: number): string[] {
  const lead = text.slice(text.lastIndexOf("\n", start) + 1, start);
  const isBlockKey = /^[\s"'-]*$/.test(lead);
  const indent = isBlockKey ? lead.replace(/["']$/, "").length : lead.search(/\S/);
  const line = /[^\n]*\n?/y;
  line.lastIndex = end;
  const next = (): string => line.exec(text)?.[0] ?? "";
  const first = next().trim();
  const scalar = isBlockKey ? undefined : FLOW_SCALAR.exec(first)?.[0];
  if (scalar !== undefined) return [scalar];
  const lines = [first];
  for (let more = next(); more !== ""; more = next()) {
    const depth = more.search(/\S/);
    const isItem = depth === indent && more[depth] === "-" && first.replace(/#.*/, "") === "";
    if (depth >= 0 && depth <= indent && !isItem && more[depth] !== "#") break;
    lines.push(more.trim());
  }
  return lines;
}

function valuesAfter(text: string, key: RegExp): string[] {
  return [...text.matchAll(key)].flatMap(({ index, 0: found }) => linesAfter(text, index, index + found.length));
}

function namesAfter(text: string, key: RegExp): string[] {
  return (
    valuesAfter(text, key)
      .flatMap((line) => [...line.matchAll(NAME)])
      .map(([, double, single, plain]) => (double ?? single ?? plain ?? "").trim())
      // A comma may be what is missing.
      .flatMap((name) => [name, ...name.split(/\s+/)])
  );
}

/** The names that a rondo's text lists under `secrets`, and those that its base files list. */
export function listedSecrets(file: string, text: string): string[] {
  const texts = new Map([[resolve(file), text]]);
  for (const [extending, own] of texts) {
    for (const base of namesAfter(own, EXTENDS_KEY).map((path) => resolve(dirname(extending), path))) {
      try {
        if (statSync(base).isFile()) texts.getOrInsertComputed(realpathSync(base), () => readFileSync(base, "utf8"));
      } catch {
        // Whoever reads the rondo reports a base that is missing.
      }
    }
  }
  const names = [...texts.values()].flatMap((each) => namesAfter(each, SECRETS_KEY));
  return [...new Set(names.map((name) => name.replace(/^env\./, "")))].filter((name) => name !== "");
}

/** Whatever looks like a key, for a file of which any value may be a secret. */
export function allKeys(text: string): string[] {
  return [...new Set(text.match(ANY_KEY))];
}

/** The values that a text gives these keys, as they are spelled there, and the words in them. */
export function inlineSecrets(text: string, names: readonly string[], shortest = 1): string[] {
  if (names.length === 0) return [];
  const listed = names.map(quotePattern).join("|");
  const isParameter = new RegExp(`\\bname["']?:\\s*["']?(?:${listed})(?![\\w-])`, "i").test(text);
  const name = `(?:${listed}${isParameter ? "|default" : ""})["']?`;
  // The colon, too, may be what is missing.
  const key = new RegExp(`(?<![\\w.<-])${name}[ \\t]*:|(?<=^[ \\t]+|(?<!\\{)[{,][ \\t]*)${name}[ \\t=]+`, "gim");
  const own = valuesAfter(text, key);
  const anchors = own.flatMap((value) => /^\*([\w-]+)/.exec(value)?.[1] ?? []);
  const aliased = [...new Set(anchors)].flatMap((anchor) => valuesAfter(text, new RegExp(`&${anchor}(?=\\s)`, "g")));
  const parts = [...own, ...aliased].flatMap((value) => value.split(PLACEHOLDER)).map((part) => part.trim());
  // Marks around a placeholder, or the one that starts a block of text, tell nothing.
  const telling = parts.filter((part) => part.length >= shortest && !/^(?:["'[\]{},]*|[|>][+-]?)$/.test(part));
  return [...new Set(telling.flatMap((part) => [part, ...(part.match(WORD) ?? [])]))];
}
