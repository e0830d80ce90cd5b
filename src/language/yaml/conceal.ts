// A mistake can come to light before a rondo's secrets are known, so its message hides what the file says of them.

import { readFileSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { CST, type Document, isMap, isNode, isScalar, isSeq, Lexer, type Node, visit } from "yaml";
import { credentialNamesIn, SHORTEST } from "../../base/secrets/credentials.ts";
import { PrefixTree } from "../../base/secrets/prefix-tree.ts";
import { starValues } from "../../base/secrets/secrets.ts";
import { resolveLinks } from "../../base/system/files/links.ts";
import { quotePattern } from "../../base/words.ts";
import { composeYaml } from "./compose.ts";

/** The keys whose values are secrets. It is "all" where there is no telling. */
export type SecretNames = readonly string[] | "all";

/** Puts stars for the secrets of one file. Every position stays where it was, for the caret. */
export interface Concealer {
  /** The file's text between two offsets. */
  excerpt(start: number, end: number): string;
  /** A message that may quote the file: anywhere, or only at the offset `at`. */
  message(text: string, at?: number): string;
}

/** A file without any of these words lists no secrets, and has no base that could. */
const MAY_LIST_SECRETS = /secret|extends|borrows/i;
const PLACEHOLDER = /<<[^<>\n]+>>|\{\{[^{}\n]+\}\}/;
/** A message may quote one word of a value, such as what YAML took for a tag. */
const WORD = /[\p{L}\p{N}]{4,}/gu;
const PLAIN_KEY = /^["']?[\p{L}\p{N}_.-]+["']?$/u;

/** Undefined for a text that is not one valid document. */
function documentOf(text: string): Document.Parsed | undefined {
  try {
    const [document, second] = composeYaml(text, () => new RangeError());
    return document.errors.length > 0 || second ? undefined : document;
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

const scalarText = (node: unknown): string => (isScalar(node) ? (node.source ?? "") : "");

/** The values of these keys, at any depth, with the nodes that their aliases name. */
function valuesUnder(document: Document, isWanted: (key: string, map: unknown) => boolean): Set<Node> {
  const values = new Set<Node>();
  const anchored = new Map<string, Node[]>();
  visit(document, {
    Node: (_, node) => void (node.anchor && anchored.getOrInsert(node.anchor, []).push(node)),
    Pair: (_, { key, value }, path) =>
      void (isNode(value) && isWanted(scalarText(key), path.at(-1)) && values.add(value)),
  });
  for (const value of values)
    visit(value, { Alias: (_, { source }) => anchored.get(source)?.forEach((node) => void values.add(node)) });
  return values;
}

function namesUnder(document: Document, key: RegExp): string[] {
  const lists = [...valuesUnder(document, (name) => key.test(name))];
  return lists.flatMap((node) => (isSeq(node) ? node.items : [node])).map(scalarText);
}

/** The names that a rondo lists under `secrets`, and those that its base files list. */
export function listedSecrets(file: string, text: string): SecretNames {
  const texts = new Map([[resolve(file), text]]);
  const names: string[] = [];
  for (const [extending, own] of texts) {
    if (!MAY_LIST_SECRETS.test(own)) continue;
    const document = documentOf(own);
    if (!document) return "all";
    // The key may be misspelled, and a comma may be missing between two names.
    names.push(...namesUnder(document, /^secrets?$/i).flatMap((name) => [name, ...name.split(/\s+/)]));
    for (const base of namesUnder(document, /^(?:extends|borrows)$/).map((path) => resolve(dirname(extending), path))) {
      try {
        if (statSync(base).isFile()) texts.getOrInsertComputed(resolveLinks(base), () => readFileSync(base, "utf8"));
      } catch {
        // Whoever reads the rondo reports a base that is missing.
      }
    }
  }
  return names.map((name) => name.replace(/^env\./, "")).filter((name) => name !== "");
}

const withWords = (text: string): string[] => [text, ...(text.match(WORD) ?? [])];

/** The lines that a valid file has for these keys, as they are spelled there, and the words in them. */
function writtenSecrets(text: string, document: Document, names: readonly string[], shortest: number): string[] {
  if (names.length === 0) return [];
  const name = `(?<![\\w.<-])(?:${names.map(quotePattern).join("|")})`;
  const secretKey = new RegExp(`${name}$`, "i");
  const isSecretParameter = (map: unknown): boolean => isMap(map) && secretKey.test(scalarText(map.get("name", true)));
  const values = valuesUnder(
    document,
    (key, map) => secretKey.test(key) || (key === "default" && isSecretParameter(map)),
  );
  // YAML takes a value that begins with ! for a tag, and one that begins with & for an anchor.
  const written = [...values].flatMap(({ range, tag = "", anchor = "" }) => {
    const value = text.slice(range?.[0], range?.[2]);
    return [value, tag.replace(/^!(?:literal|handlebars)$/, ""), value.trim() === "" ? anchor : ""];
  });
  // A key and its value may also be one text, where the colon or the space after it is missing, or a comment.
  const slipped = new RegExp(`(?:${name}["']?[ \\t]*:|(?<=^[ \\t]*)${name}[ \\t=])(.*)`, "gim");
  visit(document, {
    Node: (role, node) => {
      const [start = 0, end = 0] = isScalar(node) ? (node.range ?? []) : [];
      // After a key, a name at the start of a text is no key of its own, as in `when: pin == 1`.
      const lead = role === "value" && /: *$/.test(text.slice(Math.max(0, start - 80), start)) ? ":" : "";
      const texts = `${lead}${text.slice(start, end)}\n#${node.comment ?? ""}`;
      for (const [, value = ""] of texts.matchAll(slipped)) written.push(value);
    },
  });
  const parts = written.flatMap((value) => value.split("\n")).flatMap((line) => line.split(PLACEHOLDER));
  // Marks around a placeholder, or the one that starts a block of text, tell nothing.
  const isTelling = (part: string): boolean => part.length >= shortest && !/^(?:["'[\]{},]*|[|>][+-]?)$/.test(part);
  return parts
    .map((part) => part.trim())
    .filter(isTelling)
    .flatMap(withWords);
}

/** The offsets of all in a text but its keys and punctuation. The lexer takes any text, valid or not. */
function valueSpans(text: string): [start: number, end: number][] {
  const spans: [number, number][] = [];
  let [end, isScalarNext, mayBeKey] = [0, false, true];
  for (const token of new Lexer().lex(text)) {
    const type: string | null = isScalarNext ? null : CST.tokenType(token);
    isScalarNext = type === "scalar";
    // The lexer's own marks are not in the text.
    if (type === "scalar" || type === "doc-mode" || type === "flow-error-end") continue;
    end += token.length;
    if (type === "space") continue;
    const isPunctuation = /^(?:newline|comma|byte-order-mark|doc-.*|flow-.*|.*-ind)$/.test(type ?? "");
    const isKey = mayBeKey && text[end] === ":" && PLAIN_KEY.test(token);
    if (!isPunctuation && !isKey) spans.push([end - token.length, end]);
    mayBeKey = isPunctuation && type !== "map-value-ind";
  }
  return spans;
}

function concealingAllValues(text: string): Concealer {
  const spans = valueSpans(text);
  const spansIn = (start: number, end: number): typeof spans =>
    spans.filter(([from, to]) => from <= end && to >= start);
  return {
    excerpt(start, end) {
      let shown = "";
      for (const [from, to] of spansIn(start, end)) {
        shown += text.slice(start + shown.length, from);
        shown += text.slice(start + shown.length, Math.min(to, end)).replace(/\S/g, "*");
      }
      return shown + text.slice(start + shown.length, end);
    },
    message(message, at) {
      const values = spansIn(at ?? 0, at ?? text.length).map((span) => text.slice(...span));
      return starValues(
        message,
        new PrefixTree(values.filter((value) => value.length >= SHORTEST.part).flatMap(withWords)),
      );
    },
  };
}

/** A file that may hold secrets, and does not parse, cannot say which values those are. All of them are then hidden. */
export function concealerOf(text: string, listed: SecretNames): Concealer {
  if (listed === "all") return concealingAllValues(text);
  const credentials = credentialNamesIn(text);
  const secrets: string[][] = [];
  if (listed.length + credentials.length > 0) {
    const document = documentOf(text);
    if (!document) return concealingAllValues(text);
    secrets.push(
      writtenSecrets(text, document, listed, 1),
      writtenSecrets(text, document, credentials, SHORTEST.guessed),
    );
  }
  const tree = new PrefixTree(secrets.flat());
  return {
    excerpt: (start, end) => starValues(text.slice(start, end), tree),
    message: (message) => starValues(message, tree),
  };
}
