// Made-up text is sent to real tools, so none of it may run a command, alter a query, leave a folder or name a real host.

import { wordsOfName } from "../../../base/words.ts";

/** What a shell, SQL or a template would act on. */
export const ACTIVE_CHARACTERS: RegExp = /[;|&$`'"<>*]/g;
const ACTIVE_SEQUENCES = /\.\.|--|\{\{|^\s*(?:~|-[a-z]|\\.|\/(?!refrain)|[a-z]:[\\/](?!\/))/i;

const HOST = /(?::\/\/(?:[^\s/@]*@)?|@(?=[^\s/@]+(?:\/|$)))(\[[^\]]*\]|[^\s/:?#]*)/g;
const DOTTED_NAME = /[\p{L}\d-]\.(\p{L}{2,})(?![\p{L}\d-]|\.[\p{L}\d])/gu;
const FILE_ENDING =
  /^(?:invalid|txt|md|jsonl?|ya?ml|toml|csv|xml|html|css|[jt]sx?|py|go|sql|log|pdf|png|jpe?g|gif|svg)$/i;
const IPV4 = /(?<![\d.])\d{1,3}(?:\.\d{1,3}){3}(?![\d.])/g;
const IPV6 = /^(?=.*::|(?:.*:){7})[\da-f:]+$/i;
/** RFC 2606, RFC 5737 and RFC 3849. */
const NOWHERE = /\.invalid$|^(?:192\.0\.2|198\.51\.100|203\.0\.113)\.\d+$|^\[?2001:0?db8:/i;

export function isHarmless(text: string): boolean {
  if (text.search(ACTIVE_CHARACTERS) >= 0 || ACTIVE_SEQUENCES.test(text) || /localhost/i.test(text)) return false;
  const hosts = [...text.matchAll(HOST)].map(([, host = ""]) => host);
  const addresses = [...(text.match(IPV4) ?? []), ...(IPV6.test(text) ? [text] : [])];
  return (
    [...hosts, ...addresses].every((host) => NOWHERE.test(host)) &&
    [...text.matchAll(DOTTED_NAME)].every(([, ending = ""]) => FILE_ENDING.test(ending))
  );
}

/** Whether a text is safe for an argument that names a host, where even a bare word or a number would be looked up. */
export function leadsNowhere(text: string): boolean {
  return /\.invalid\b|^$|^not an? /.test(text) || text.trim() === "" || NOWHERE.test(URL.parse(text)?.hostname ?? text);
}

const HOST_FORMAT = /^(?:(?:idn-)?(?:hostname|email)|ipv[46]|[iu]ri|url)$/;
const FORMAT_BY_NAME: readonly (readonly [RegExp, string])[] = [
  [/ (?:ur[il]|endpoint|link|href|webhook|website|proxy)s?$/, "uri"],
  [/ (?:host|host ?name|domain)s?$/, "hostname"],
  [/ e?mail(?: address)?(?:e?s)?$/, "email"],
  [/ (?:ip|ip address|addr)(?:e?s)?$/, "ipv4"],
];

/** The format of an argument that names a host, going by its schema or else by its name. */
export function hostFormatOf(name: string, format: string | undefined): string | undefined {
  if (format !== undefined && HOST_FORMAT.test(format)) return format;
  const words = ` ${wordsOfName(name).join(" ")}`;
  return FORMAT_BY_NAME.find(([ending]) => ending.test(words))?.[1];
}
