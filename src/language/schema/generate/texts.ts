import { formats } from "../formats.ts";
import { matchesPattern } from "../patterns.ts";
import type { SchemaNode } from "../schema-node.ts";
import { keywordValues, sizesOf } from "./forms.ts";
import { hostFormatOf, isHarmless } from "./harmless.ts";
import { textsMatching } from "./patterns.ts";

const LONG = 10_000;
/** A limit beyond this is not tried. */
const LONGEST = 100_000;

/** Every object has these names, so a lookup in a plain object finds them. */
export const BUILT_IN_NAMES: readonly string[] = ["constructor", "__proto__", "toString", "hasOwnProperty", "length"];

/** An odd character is also tried at the end of a starting value. */
const ODD_CHARACTERS = [" ", "\n", "é", "😀"];

export const AWKWARD_TEXTS: readonly string[] = [
  ...["", "a", ...ODD_CHARACTERS, "a b", " a ", "a  b", "A"],
  ...["a\nb", "a\r\nb", "\t", "a\u2028b", "a\u0000b"],
  // Other scripts, a combining accent, and letters whose length changes with their case.
  ...["日本語", "Привет", "مرحبا", "e\u0301", "ßİ", "👩‍👩‍👧", "\ufeffa"],
  ...BUILT_IN_NAMES,
  ...["0", "-1", "1.5", "1e999", "007", "NaN", "null", "true", "undefined"],
  ...["%", "(", "[", "{", "\\", "+", "?", "#", ",", "a,b", "a:b", "a/b", "a.b", "_", "-", "{}", "[]"],
];

function textsUnder(node: SchemaNode, keyword: string): string[] {
  return keywordValues(node, keyword).filter((value) => typeof value === "string");
}

function hasFormat(text: string, name: string): boolean {
  const format: unknown = Object.hasOwn(formats(), name) ? formats()[name] : undefined;
  const { type = "string", validate = format } = (format ?? {}) as { type?: string; validate?: unknown };
  if (type !== "string") return true;
  return validate instanceof RegExp ? validate.test(text) : typeof validate !== "function" || validate(text);
}

export function fitsText(node: SchemaNode, text: string): boolean {
  const [least, most] = sizesOf(node, "Length");
  const { length } = [...text];
  return (
    length >= least &&
    length <= most &&
    textsUnder(node, "format").every((name) => hasFormat(text, name)) &&
    textsUnder(node, "pattern").every((pattern) => matchesPattern(pattern, text) !== false)
  );
}

/** The format that the argument has, or that its name suggests, if it names a host. */
export function hostFormat(node: SchemaNode, name: string): string | undefined {
  return hostFormatOf(name, textsUnder(node, "format")[0]);
}

/** The text cut to a length, or filled up with its last character or its first. */
function resized(text: string, length: number): string[] {
  if (length < 0 || length > LONGEST) return [];
  const characters = [...(text || "a")];
  const lacking = length - characters.length;
  if (lacking <= 0) return [characters.slice(0, length).join("")];
  const [whole, first = "", last = ""] = [characters.join(""), characters[0], characters.at(-1)];
  return [...new Set([whole + last.repeat(lacking), first.repeat(lacking) + whole])];
}

const ordinary = new WeakMap<SchemaNode, Map<string, readonly string[]>>();

/** Harmless texts that fit, the plainest first. Empty where none can be made. */
export function ordinaryTexts(node: SchemaNode, name: string, word = "a"): readonly string[] {
  return ordinary.getOrInsert(node, new Map()).getOrInsertComputed(`${word} ${name}`, () => {
    const [least, most] = sizesOf(node, "Length");
    const ofFormat = FORMAT_SAMPLES.get(hostFormat(node, name) ?? textsUnder(node, "format")[0] ?? "") ?? [];
    const patterns = textsUnder(node, "pattern");
    // A pattern often spells out a format, or asks for several kinds of character.
    const guesses =
      patterns.length > 0 ? ["Aa1_", "Aa1!", ...[...FORMAT_SAMPLES.values()].flatMap((all) => all.slice(0, 1))] : [];
    const made = patterns.flatMap((source) => textsMatching(source).samples).filter(Boolean);
    const texts = [...ofFormat, ...(ofFormat.length > 0 ? [] : [word]), ...guesses, ...made];
    const fitted = texts.flatMap((text) => resized(text, Math.min(Math.max([...text].length, least), most)));
    return [...new Set([...texts, ...fitted, "a", ""])].filter((text) => isHarmless(text) && fitsText(node, text));
  });
}

/** What may be added to a starting value: to its last part where it is a path, so that its folder stays the same. */
function nearTexts(text: string): string[] {
  if (text.includes("/")) return /\.\w+$/.test(text) ? ODD_CHARACTERS.map((odd) => text + odd) : [];
  const digits = ["0", "9"].map((digit) => text.replace(/\d/g, digit));
  return [...ODD_CHARACTERS.map((odd) => text + odd), text.toUpperCase(), text.toLowerCase(), ...digits];
}

/** Texts at, and just past, the edges of what a schema allows. */
export function edgeTexts(node: SchemaNode, name: string, current: string): string[] {
  const [least, most] = sizesOf(node, "Length");
  const usual = ordinaryTexts(node, name);
  const [first = current] = usual;
  const lengths = [least, least + 1, least - 1, most, most - 1, most + 1, ...(most > LONG ? [300, LONG] : [])];
  // An odd character must get past a least length, and one outside the BMP counts twice in some languages.
  const padded = AWKWARD_TEXTS.map((text) => text + "a".repeat(Math.max(0, Math.min(least, LONG) - [...text].length)));
  return [
    ...hintedTexts(node, name),
    ...usual.slice(0, 10),
    ...usual.slice(-3),
    ...lengths.flatMap((length) => resized(first, length)),
    ...padded,
    ...resized("😀", most),
    ...nearTexts(current),
    "",
    "not a value",
  ];
}

/** The pattern that random texts are made from. */
export function patternOf(node: SchemaNode): string | undefined {
  return textsUnder(node, "pattern")[0];
}

const MOST_HINTS = 8;
const QUOTED = /(?<!\w)(["'`])([^"'`\n]{1,60})\1(?!\w)/g;
const LISTED = /(?:\be\.g\.|\bsuch as|\bfor example|\bone of)[:,]? ([^()\n]{1,200})/gi;

/** Ordinary values for arguments whose schemas say only that they are text. */
const BY_NAME: readonly (readonly [RegExp, readonly string[]])[] = [
  [/time_?zone|^tz$/i, ["UTC", "Asia/Kathmandu"]],
  [/(?:^|_)date|Date|^(?:since|until)$/, ["2026-01-31", "2026-01-31T12:00:00Z"]],
  [/(?:^|_)time|Time|_at$/, ["2026-01-31T12:00:00Z", "12:00"]],
  [/locale|language|^lang$/i, ["en", "de-CH"]],
];

/** Texts that an argument's description quotes or lists, or that its name suggests. They are only guesses. */
export function hintedTexts(node: SchemaNode, name: string): string[] {
  const description = keywordValues(node, "description").join("\n");
  const quoted = [...description.matchAll(QUOTED)].map(([, , text = ""]) => text);
  const listed = [...description.matchAll(LISTED)]
    .flatMap(([, list = ""]) => list.split(/, (?:or |and )?| or /))
    .map((item) => item.trim().replace(/\.$/, ""))
    .filter((item) => /^[^\s"'`]{1,60}$/.test(item) && item !== "etc");
  const named = BY_NAME.find(([pattern]) => pattern.test(name))?.[1] ?? [];
  return [...new Set([...quoted, ...listed].slice(0, MOST_HINTS).concat(named))];
}

const SAMPLE_HOST = "example.invalid";
const NOON = "2026-01-31T12:00:00Z";
const MOMENTS = [
  NOON,
  "2024-02-29T23:59:59.999999999+14:00",
  "1969-12-31T23:59:59-12:00",
  "2016-12-31T23:59:60Z",
  "0001-01-01T00:00:00Z",
  "9999-12-31T23:59:59Z",
];
const TIMES = ["12:00:00Z", "00:00:00+14:00", "23:59:59.999-12:00", "23:59:60Z"];

const URIS = [
  `https://${SAMPLE_HOST}/`,
  `http://${SAMPLE_HOST}`,
  `https://${SAMPLE_HOST}:8443/a/b%20c?q=%C3%A9#top`,
  `https://user@${SAMPLE_HOST}/`,
  "http://192.0.2.1/",
  "http://[2001:db8::1]/",
  `ftp://${SAMPLE_HOST}/a.txt`,
  `mailto:user@${SAMPLE_HOST}`,
  "urn:example:a",
];
const EMAILS = [
  `user@${SAMPLE_HOST}`,
  `first.last+tag@mail.${SAMPLE_HOST}`,
  `USER@${SAMPLE_HOST.toUpperCase()}`,
  `a@${SAMPLE_HOST}`,
];
const HOSTS = [SAMPLE_HOST, `a.b.c.${SAMPLE_HOST}`, `${"a".repeat(63)}.${SAMPLE_HOST}`, SAMPLE_HOST.toUpperCase()];
const UUIDS = [
  "00000000-0000-4000-8000-000000000000",
  "00000000-0000-0000-0000-000000000000",
  "FFFFFFFF-FFFF-4FFF-BFFF-FFFFFFFFFFFF",
];

/** Texts of each format: an ordinary one, and then those at its edges. */
const FORMAT_SAMPLES: ReadonlyMap<string, readonly string[]> = new Map(
  Object.entries({
    date: ["2026-01-31", "2024-02-29", "2026-12-31", "1970-01-01", "1969-12-31", "0001-01-01", "9999-12-31"],
    "date-time": MOMENTS,
    "iso-date-time": [...MOMENTS, "2026-01-31T12:00:00"],
    time: TIMES,
    "iso-time": [...TIMES, "12:00:00"],
    duration: ["P1D", "PT0S", "P1W", "P1Y2M3DT4H5M6S", "P9999Y"],
    email: EMAILS,
    "idn-email": [...EMAILS, `é@${SAMPLE_HOST}`],
    hostname: HOSTS,
    "idn-hostname": [...HOSTS, `é.${SAMPLE_HOST}`],
    ipv4: ["192.0.2.1", "198.51.100.0", "203.0.113.255"],
    ipv6: ["2001:db8::1", "2001:db8::", "2001:0DB8:0000:0000:0000:0000:0000:FFFF"],
    uri: URIS,
    url: URIS,
    iri: [...URIS, `https://${SAMPLE_HOST}/é`],
    "uri-reference": ["a/b", "#top", ...URIS],
    "uri-template": [`https://${SAMPLE_HOST}/{id}`],
    uuid: UUIDS,
    guid: UUIDS,
    "json-pointer": ["/refrain", "/refrain/0/a~1b"],
    "relative-json-pointer": ["0", "1/a", "0#"],
    regex: ["a", "^a+", "(a)[b-c]?"],
    byte: ["YQ==", "AAAA", "w6k="],
  }),
);
