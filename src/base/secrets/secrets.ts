import { isList, isObject, type Json, textOf, tryParseJson } from "../json.ts";
import { quotePattern, unicodeEscape } from "../words.ts";
import {
  credentialsInText,
  credentialsSetBy,
  isCredentialName,
  isCredentialVariable,
  isInheritedCredential,
  isPlainWords,
  percentDecoded,
  SHORTEST,
} from "./credentials.ts";
import { Disguises } from "./disguises.ts";
import { PrefixTree } from "./prefix-tree.ts";

export const MASK = "***";

const WRITTEN_CREDENTIAL =
  /(\b(?:Bearer|Basic) |(?:token|secret|password|credential|api.?key)["']?: ?["']?)([^\s"',<>{}]{8,})/gi;
const TOKEN = /[\w+=-]{8,}/g;
/** The name of an error or a class is seldom longer. */
const LONGEST_NAME = 30;

/** For a line of a file that could not be read far enough to know its secrets. It keeps its length, for the caret. */
export function starCredentials(line: string): string {
  const starred = line.replace(WRITTEN_CREDENTIAL, (_, lead: string, value: string) => lead + "*".repeat(value.length));
  const values = [...credentialsInText(line), ...credentialsSetBy([line]).map(([, value]) => value)];
  return starValues(starred, new PrefixTree(values.filter((value) => !/<<|\{\{/.test(value))));
}

/** Puts a star for each character of these values, so that every position in the text stays where it was. */
export function starValues(text: string, values: PrefixTree): string {
  return values.replaceIn(text, ({ length }) => "*".repeat(length));
}

/** The list or object that a value is, or that its text spells. */
function containerIn(value: Json): Json | undefined {
  const data = typeof value === "string" && /^\s*[[{]/.test(value) ? tryParseJson(value) : value;
  return isList(data) || isObject(data) ? data : undefined;
}

/**
 * The texts to hide of a secret value: the whole, and each string and number inside it, since its fields may be sent
 * one at a time. None is shorter than `shortest`.
 */
export function secretTextsIn(value: Json, shortest = 1): string[] {
  const whole = value === null ? "" : textOf(value);
  if (whole.length < shortest) return [];
  const texts = [whole];
  // The list grows as it is read, so that nesting has no limit.
  const containers = [containerIn(value)];
  for (const container of containers) {
    for (const part of Object.values(container ?? [])) {
      const inner = containerIn(part);
      if (inner) containers.push(inner);
      const text = inner === part || part === null || typeof part === "boolean" ? "" : textOf(part);
      if (text.length >= Math.max(shortest, SHORTEST.part)) texts.push(text);
    }
  }
  return texts;
}

/** The ways a server may spell a value that it hands back. */
export function spellings(value: string): string[] {
  if (/^[\w-]+$/.test(value)) return [value, quotePattern(value)];
  const inJson = (text: string): string => JSON.stringify(text).slice(1, -1);
  const json = inJson(value);
  // Python escapes all that is not ASCII, Go what is special in HTML, and PHP slashes.
  const dialects = [
    json,
    json.replace(/[^ -~]/g, unicodeEscape),
    json.replace(/[<>&]/g, unicodeEscape),
    json.replaceAll("/", "\\/"),
  ];
  const wellFormed = value.toWellFormed();
  const url = encodeURIComponent(wellFormed);
  const strictUrl = url.replace(/[!'()*]/g, (char) => `%${char.charCodeAt(0).toString(16).toUpperCase()}`);
  const form = new URLSearchParams({ v: wellFormed }).toString().slice(2);
  const urls = [url, strictUrl, strictUrl.replaceAll("%2F", "/"), form, encodeURI(wellFormed)];
  const lowerCase = urls.map((text) => text.replace(/%[0-9A-F]{2}/g, (code) => code.toLowerCase()));
  // JSON in a result's text, in a message, in a trace: each level escapes it once more.
  const twice = dialects.map(inJson);
  // A command line is shown as a shell would take it.
  const inShell = [value.replaceAll("'", "'\\''"), value.replaceAll("'", "''")];
  return [value, quotePattern(value), ...inShell, ...dialects, ...twice, ...twice.map(inJson), ...urls, ...lowerCase];
}

function addSpellings(tree: PrefixTree, value: string): void {
  // Stray output is reported line by line, and a diff or an excerpt puts its own marks between the lines.
  const lines = /[\r\n]/.test(value) ? value.split(/[\r\n]+/).map((line) => line.trim()) : [];
  for (const text of [value, ...lines.filter((line) => line.length >= SHORTEST.part)]) {
    if (text.trim() === "" || tree.has(text)) continue;
    for (const spelling of new Set([...spellings(text), text.trim()])) tree.add(spelling);
  }
}

/** The values to hide. A table may hold thousands, so the cost of masking does not depend on their number. */
export class Secrets {
  /** Whether there are any but those that the environment holds unasked, and that so differ between machines. */
  hasGiven = false;
  readonly #disguises = new Disguises();
  readonly #spellings = new PrefixTree();
  readonly #withheld = new PrefixTree();
  readonly #withheldDisguises = new Disguises();
  /** The variable, header or capture that a spelling came from. */
  readonly #names = new Map<string, string>();
  /** What waits to be shown, in order, between the holds that it waits for. */
  readonly #waiting: { show?: () => void }[] = [];

  /** A server inherits the whole environment, and may hand any of it back. */
  constructor(inherited: NodeJS.ProcessEnv = {}) {
    for (const [name, value = ""] of Object.entries(inherited)) {
      if (isInheritedCredential(name, value)) this.addValue(value, SHORTEST.inherited, `env.${name}`);
      this.addFromText(value, SHORTEST.inherited);
    }
    this.hasGiven = false;
  }

  get isEmpty(): boolean {
    return this.#spellings.isEmpty && this.#withheld.isEmpty;
  }

  add(value: string, name?: string): void {
    this.hasGiven = true;
    this.#disguises.add(value, containerIn(value) === undefined);
    addSpellings(this.#spellings, value);
    if (name !== undefined) for (const spelling of spellings(value)) this.#names.getOrInsert(spelling, name);
  }

  /** Learns a value together with the strings inside it. */
  addValue(value: Json, shortest?: number, name?: string): void {
    for (const text of secretTextsIn(value, shortest)) this.add(text, name);
  }

  /** Learns the credentials of any URLs, headers and flags in the text. */
  addFromText(text: string, shortest = 1): void {
    for (const value of credentialsInText(text))
      for (const spelled of [value, percentDecoded(value)]) this.addValue(spelled, shortest);
  }

  /** Learns the credentials in a command's words, and in the variables that it sets. */
  addCommand(words: readonly string[]): void {
    this.addFromText(words.join(" "));
    for (const [name, value] of credentialsSetBy(words)) this.addValue(value, SHORTEST.guessed, `env.${name}`);
  }

  /** For a variable that the rondo names. */
  addVariable(name: string, value: string): void {
    if (isCredentialVariable(name, value)) this.addValue(value, SHORTEST.guessed, `env.${name}`);
    this.addFromText(value);
  }

  addHeader(name: string, value: string): void {
    this.addFromText(value);
    if (!isCredentialName("header", name)) return;
    // A server may quote the token without its scheme.
    for (const part of [value, value.replace(/^\w+ +/, "")]) this.addValue(part, SHORTEST.guessed, name);
  }

  /** Hides what only may be a secret. It is hidden in evidence alone, so that no baseline or comparison loses by it. */
  withhold(value: Json): void {
    const [whole, ...parts] = secretTextsIn(value, SHORTEST.part);
    for (const text of [whole ?? "", ...parts.filter((part) => part.length >= SHORTEST.guessed)]) {
      this.#withheldDisguises.add(text, containerIn(text) === undefined);
      addSpellings(this.#withheld, text);
    }
  }

  /** Withholds only what looks like a token, so that the text still says what went wrong. */
  withholdTokens(text: string): void {
    for (const [word] of text.matchAll(TOKEN))
      if (word.length > LONGEST_NAME || !isPlainWords(word)) this.withhold(word);
  }

  /** Says that a secret may be on its way. Call the function that it returns once that is known, or will not come. */
  hold(): () => void {
    const held: { show?: () => void } = {};
    this.#waiting.push(held);
    return () => {
      held.show = () => {};
      const open = this.#waiting.findIndex(({ show }) => !show);
      for (const { show } of this.#waiting.splice(0, open < 0 ? this.#waiting.length : open)) show?.();
    };
  }

  /** Puts off masking and showing a text until the holds that were taken before it have ended. */
  whenKnown(show: () => void): void {
    if (this.#waiting.length === 0) show();
    else this.#waiting.push({ show });
  }

  /** As `mask`, for what a server has sent or is sent. A secret may stand there cut, wrapped or inside base64. */
  maskEvidence(text: string): string {
    if (this.isEmpty) return text;
    const whole = this.#withheld.replaceIn(this.mask(text), () => MASK);
    return this.#withheldDisguises.mask(this.#disguises.mask(whole, MASK), MASK);
  }

  /**
   * For text that is stored or compared. `replacement` gets each whole secret as it is spelled, with its name where that
   * is known. One that is cut or encoded is masked.
   */
  replace(text: string, replacement: (spelling: string, name: string | undefined) => string): string {
    if (this.#spellings.isEmpty) return text;
    const replaced = this.#spellings.replaceIn(text, (found) => replacement(found, this.#names.get(found)));
    return this.#disguises.mask(replaced, MASK);
  }

  /** As `maskEvidence`, for the output of a process, which may be read half way through a secret. */
  maskLog(text: string): string {
    if (this.isEmpty) return text;
    return this.#withheldDisguises.maskLastWords(this.#disguises.maskLastWords(this.maskEvidence(text), MASK), MASK);
  }

  /** As `maskEvidence`, for field names and numbers too. A number that is a secret becomes the text of the mask. */
  maskData<T extends Json>(value: T): T {
    if (isList(value)) return value.map((item) => this.maskData(item)) as Json as T;
    if (isObject(value))
      return Object.fromEntries(
        Object.entries(value).map(([key, item]) => [this.maskEvidence(key), this.maskData(item)]),
      ) as T;
    const text = textOf(value);
    const masked = this.maskEvidence(text);
    return masked === text ? value : (masked as T);
  }

  /** Secrets that overlap become one mask, so that no part of either shows. */
  mask(text: string, replacement: string = MASK): string {
    return this.#spellings.replaceIn(text, () => replacement);
  }
}
