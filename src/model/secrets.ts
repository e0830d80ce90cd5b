import { isList, isObject, type Json, textOf } from "./json.ts";
import { Disguises } from "./secrets/disguises.ts";
import { PrefixTree } from "./secrets/prefix-tree.ts";
import { quotePattern, unicodeEscape } from "./words.ts";

const MASK = "***";

/** Shorter values are masked only when listed under `secrets`: they would blot out ordinary text. */
const SHORTEST_GUESSED = 8;
/** The same goes for a shorter line of a secret that has several, such as a closing brace. */
const SHORTEST_LINE = 4;
const SECRET_VARIABLE = /TOKEN|SECRET|PASSWORD|CREDENTIAL|API_KEY/i;
const CREDENTIAL_HEADER = /auth|cookie|token|secret|password|credential|key/i;

const CREDENTIAL_PARAMETER =
  /(?:auth(?:orization)?|token|secret|pass(?:word|wd)?|pwd|credentials?|key|sig(?:nature)?|jwt)$/i;
/** A password may hold a slash or a question mark that nobody escaped, but a port is no password. */
const USER_INFO = /:\/\/([^\s/?#:]*)(?::([^\s/?#]*|(?!\d*[/?#])[^\s"'@]*))?@/g;
const PARAMETER = /(?<=[?&;#])([\w.%-]+)=([^\s&;#"'<>]+)/g;

const WRITTEN_CREDENTIAL =
  /(\b(?:Bearer|Basic) |(?:token|secret|password|credential|api.?key)["']?: ?["']?)([^\s"',<>{}]{8,})/gi;

export function isCredentialHeader(name: string): boolean {
  return CREDENTIAL_HEADER.test(name);
}

/** For a line of a file that could not be read far enough to know its secrets. It keeps its length, for the caret. */
export function starCredentials(line: string): string {
  const starred = line.replace(WRITTEN_CREDENTIAL, (_, lead: string, value: string) => lead + "*".repeat(value.length));
  const values = credentialsInUrls(line).filter((value) => !/<<|\{\{/.test(value));
  return starValues(starred, new PrefixTree(values));
}

/** Puts a star for each character of these values, so that every position in the text stays where it was. */
export function starValues(text: string, values: PrefixTree): string {
  return values.replaceIn(text, (length) => "*".repeat(length));
}

/** A short credential comes with the name in front of it, since alone it would blot out ordinary text. */
export function credentialsInUrls(text: string): string[] {
  const start = text.search(/:\/\/|\?/);
  if (start < 0) return [];
  const isLong = (value: string): boolean => value.length >= SHORTEST_GUESSED;
  const users = [...text.matchAll(USER_INFO)].flatMap(([, user = "", password]) => {
    // A user without a password may be a token.
    if (!password) return isLong(user) ? [user] : [];
    return [isLong(password) && password !== user ? password : `${user}:${password}`];
  });
  const parameters = [...text.slice(start).matchAll(PARAMETER)]
    .filter(([, name = ""]) => CREDENTIAL_PARAMETER.test(name))
    .map(([pair, , value = ""]) => (isLong(value) ? value : pair));
  return [...users, ...parameters];
}

function percentDecoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** The ways a server may spell a value that it hands back. */
function spellings(value: string): string[] {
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

/** The values to hide. A table may hold thousands, so the cost of masking does not depend on their number. */
export class Secrets {
  readonly #disguises = new Disguises();
  readonly #spellings = new PrefixTree();

  get isEmpty(): boolean {
    return this.#spellings.isEmpty;
  }

  add(value: string): void {
    this.#disguises.add(value);
    this.#addWhole(value);
    if (!/[\r\n]/.test(value)) return;
    // Stray output is reported line by line, and a diff or an excerpt puts its own marks between the lines.
    for (const line of value.split(/[\r\n]+/)) if (line.trim().length >= SHORTEST_LINE) this.#addWhole(line.trim());
  }

  /** Learns the passwords and the credential parameters of any URLs in the text. */
  addUrls(text: string): void {
    for (const value of credentialsInUrls(text)) {
      this.add(value);
      this.add(percentDecoded(value));
    }
  }

  #addWhole(value: string): void {
    if (value.trim() === "" || this.#spellings.has(value)) return;
    for (const spelling of new Set([...spellings(value), value.trim()])) this.#spellings.add(spelling);
  }

  addVariable(name: string, value: string): void {
    if (SECRET_VARIABLE.test(name) && value.length >= SHORTEST_GUESSED) this.add(value);
    this.addUrls(value);
  }

  addHeader(name: string, value: string): void {
    this.addUrls(value);
    if (!isCredentialHeader(name)) return;
    // A server may quote the token without its scheme.
    for (const part of [value, value.replace(/^\w+ +/, "")]) if (part.length >= SHORTEST_GUESSED) this.add(part);
  }

  /** As `mask`, for what a server has sent or is sent. A secret may stand there inside base64. */
  maskEvidence(text: string): string {
    return this.isEmpty ? text : this.#disguises.maskBase64(this.mask(text), MASK);
  }

  /** As `maskEvidence`, for the output of a process, which may be read half way through a secret. */
  maskLog(text: string): string {
    return this.isEmpty ? text : this.#disguises.maskLastWords(this.maskEvidence(text), MASK);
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
    return this.isEmpty ? text : this.#spellings.replaceIn(text, () => replacement);
  }
}
