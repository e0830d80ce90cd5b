// The rules by which a value is taken for a credential without being listed: by its name, and by where it stands.

import { existsSync } from "node:fs";
import type { Json } from "../json.ts";
import { isList, isObject, textOf } from "../json.ts";

/** The fewest characters that a secret needs, so that its mask does not blot out ordinary text. */
export const SHORTEST = {
  /** A line or a field of a listed secret. */
  part: 4,
  /** A value under a credential's name, and a piece that was cut out of any secret. */
  guessed: 8,
  /** A variable that the rondo does not name. */
  inherited: 16,
} as const;

const NAMES = {
  key: /(?:password|secret|api[ _-]?key|(?:api|access)[ _-]?token)\s*$/i,
  variable: /TOKEN|SECRET|PASSWORD|CREDENTIAL|API_KEY/i,
  header: /auth|cookie|token|secret|password|credential|key/i,
  parameter: /(?:auth(?:orization)?|token|secret|pass(?:word|wd)?|pwd|credentials?|key|sig(?:nature)?|jwt)$/i,
  field:
    /(?:token|secret|pass(?:word|wd|phrase)|(?:api|access|private|secret)[ _-]?key|credentials?|jwt|authorization|assertion|cookie)$/i,
  withheld: /TOKEN|SECRET|PASSW|CREDENTIAL|API_?KEY|ACCESS_KEY|_(?:KEY|PAT|AUTH|PASS)$/i,
} as const;

/** A `key` is also a column or a capture, a `parameter` is that of a URL, and a `field` that of a body. */
export function isCredentialName(kind: keyof typeof NAMES, name: string): boolean {
  return NAMES[kind].test(name);
}

const NAME = /(?<![\w.-])[\w.-]{1,80}(?![\w.-])/g;

/** The words of a text that would name a credential, as a key or as a variable in capitals. */
export function credentialNamesIn(text: string): string[] {
  return [...new Set(text.match(NAME))].filter(
    (name) => isCredentialName("key", name) || (name === name.toUpperCase() && isCredentialName("variable", name)),
  );
}

const WORD_OR_MARK = /\p{Lu}?\p{Ll}{2,}|\p{Lu}{2,}(?!\p{Ll})|[^\p{L}\d]/gu;

/** Whether a text holds only words and marks, as `postgres` and `TypeError` do and a random token does not. */
export function isPlainWords(text: string): boolean {
  return text.replace(WORD_OR_MARK, "") === "";
}

const PATH_START = /^(?:\.{0,2}|~|[a-z]:)[\\/]/i;
/** One key in 64 that is written in base64 begins with a slash. */
const BASE64 = /^(?=.*[a-z])(?=.*[A-Z])(?=.*[\d+])[A-Za-z\d+/=]+$/;

function isPath(value: string): boolean {
  return (PATH_START.test(value) && !BASE64.test(value)) || existsSync(value);
}

/** A name such as `CACHE_KEY` says less than one with `TOKEN`, so there the value must look like a credential too. */
export function isCredentialVariable(name: string, value: string): boolean {
  return isCredentialName("variable", name) || (isCredentialName("withheld", name) && looksRandom(value));
}

/** Whether a variable that the rondo does not name holds a credential. */
export function isInheritedCredential(name: string, value: string): boolean {
  return isCredentialVariable(name, value) && value.length >= SHORTEST.inherited && !isPath(value);
}

/** The same for a variable that is typed out or recorded, where a shorter value counts unless it is plain words. */
export function isLikelyCredential(name: string, value: string): boolean {
  const isLong = value.length >= (isPlainWords(value) ? SHORTEST.inherited : SHORTEST.guessed);
  return isLong && isCredentialVariable(name, value) && !isPath(value);
}

const ASSIGNED_NAME = /(?<![\w.-])[A-Za-z_]\w*(?==)/g;
const SHELL_VALUE = /^(?:"([^"]*)"|'([^']*)'|([^\s"';&|]*))/;
const ENV_COMMAND = /(?:^|[\s/])env(?:\s|$)/;
const UNFILLED = /^\$[{(\w]|<<|\{\{/;

/** The credentials that a command sets as `NAME=value`. Without `env`, only a name in capitals is a variable's. */
export function credentialsSetBy(words: readonly string[]): (readonly [name: string, value: string])[] {
  const hasEnv = words.some((word) => ENV_COMMAND.test(word));
  const isVariable = (name: string): boolean =>
    (hasEnv || name === name.toUpperCase()) && isCredentialName("withheld", name);
  return words.flatMap((word) =>
    [...word.matchAll(ASSIGNED_NAME)]
      .filter(([name]) => isVariable(name))
      .flatMap(({ 0: name, index }) => {
        const rest = word.slice(index + name.length + 1);
        // A word may be one assignment, or a whole line for a shell.
        const values = [SHELL_VALUE.exec(rest)?.slice(1).join("") ?? "", ...(hasEnv && index === 0 ? [rest] : [])];
        return values
          .filter((value) => !UNFILLED.test(value) && isLikelyCredential(name, value))
          .map((value) => [name, value] as const);
      }),
  );
}

/** A password may hold a slash or a question mark that nobody escaped, but a port is no password. */
const USER_INFO = /:\/\/([^\s/?#:]*)(?::([^\s/?#]*|(?!\d*[/?#])[^\s"'@]*))?@/g;
const PARAMETER = /(?<=[?&;#])([\w.%-]+)=([^\s&;#"'<>]+)/g;

/** A short credential comes with the name in front of it, since alone it would blot out ordinary text. */
function credentialsInUrls(text: string): string[] {
  const start = text.search(/:\/\/|\?/);
  if (start < 0) return [];
  const isLong = (value: string): boolean => value.length >= SHORTEST.guessed;
  const users = [...text.matchAll(USER_INFO)].flatMap(([, user = "", password]) => {
    // A user without a password may be a token.
    if (!password) return isLong(user) ? [user] : [];
    return [isLong(password) && password !== user ? password : `${user}:${password}`];
  });
  const parameters = [...text.slice(start).matchAll(PARAMETER)]
    .filter(([, name = ""]) => isCredentialName("parameter", name))
    .map(([pair, , value = ""]) => (isLong(value) ? value : pair));
  return [...users, ...parameters];
}

const IN_HEADER_OR_FLAG =
  /(?:\b(?:Bearer|Basic) |(?:api.?key|-token)["']?: ?["']?|--[\w-]{0,40}(?:token|secret|password|api.?key)[= ]["']?)(\w[\w.~+/=-]{7,})/gi;

/** The credentials in a text's URLs, and those that it spells as a header or a flag, as in `Bearer …` and `--token …`. */
export function credentialsInText(text: string): string[] {
  const written = [...text.matchAll(IN_HEADER_OR_FLAG)].map(([, value = ""]) => value);
  return [...credentialsInUrls(text), ...written.filter((value) => looksRandom(value) && !isPath(value))];
}

/** Such a token says where a list goes on, and two requests may differ in nothing else. */
const PAGING = /(?:page|paging|pagination|cursor|continuation|next|sync)[ _-]?token$/i;
const XML_ELEMENT = /<([\w:.-]+)>([^<]+)<\/\1>/g;
const URL_PASSWORD = /(?<=:\/\/[^\s/?#:@"']{0,200}:)[^\s/?#@"']+(?=@)/g;
const URL_PARAMETER = /(?<=^|[?&]|\\u0026|&amp;)([\w.-]+)=([^\s&#"'<>\\]+)/g;

/** As in JSON that is not the whole body, or is inside a string, and in GraphQL. */
const QUOTED_FIELD = /(?<![\w.-])([\w.-]{1,80})(\\*"? ?: ?\\*")((?:[^"\\]|\\[^"\\])+)/g;

type HttpPart = "header" | "parameter" | "field";
/** A value `isGuessed` where only its look makes it a credential, as under `item_key`. */
export type Hide = (credential: string, isGuessed?: boolean) => string;

export function percentDecoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

export function randomPartsOf(value: string): string[] {
  return value.match(/[a-z\d]{12,}/gi)?.filter((run) => !isPlainWords(run)) ?? [];
}

/** Tells a key or a session's id from a name such as `PLATFORM-1231`. */
export function looksRandom(value: string): boolean {
  return randomPartsOf(value).length > 0;
}

/** What `hide` makes of a value in an HTTP message. Undefined where that is no credential. */
function hidden(part: HttpPart, name: string, value: string, hide: Hide): string | undefined {
  if (value === "" || PAGING.test(name)) return undefined;
  if (isCredentialName("field", name)) return hide(value);
  if (part === "field" || !isCredentialName(part, name)) return undefined;
  if (part === "header" || !/key$/i.test(name)) return hide(value);
  return looksRandom(value) ? hide(value, true) : undefined;
}

/** A copy in which `hide` has replaced the credentials in its URLs, its quoted fields and its XML elements. */
export function textWithoutCredentials(text: string, hide: Hide): string {
  return text
    .replace(URL_PASSWORD, (password) => hide(percentDecoded(password)))
    .replace(URL_PARAMETER, (pair, name: string, encoded: string) => {
      const value = percentDecoded(encoded);
      const shown = hidden("parameter", name, value, hide) ?? value;
      return shown === value ? pair : `${name}=${shown}`;
    })
    .replace(QUOTED_FIELD, (_, name, between, value) => name + between + (hidden("field", name, value, hide) ?? value))
    .replace(XML_ELEMENT, (_, name, value) => `<${name}>${hidden("field", name, value, hide) ?? value}</${name}>`);
}

/** The same for data, and there also for each text that stands under a credential's name. */
export function withoutCredentials(value: Json, part: HttpPart, hide: Hide, name = ""): Json {
  if (typeof value === "string") return hidden(part, name, value, hide) ?? textWithoutCredentials(value, hide);
  if (isList(value)) return value.map((item) => withoutCredentials(item, part, hide, name));
  if (!isObject(value)) return value;
  // A variable is often written as `{key, value}` or `{name, value}`.
  const nameOf = (key: string): string => (key === "value" ? textOf(value.key ?? value.name ?? key) : key);
  return Object.fromEntries(
    Object.entries(value).map(([key, field]) => [key, withoutCredentials(field, part, hide, nameOf(key))]),
  );
}
