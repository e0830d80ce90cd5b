import type { Format } from "ajv";
import { lazy } from "../../base/lazy.ts";

type Test = (text: string) => boolean;

/** Every format that a `schema` check can test, by name. */
export const formats: () => Readonly<Record<string, Format>> = lazy(() => {
  const library: Record<string, Format> = require("ajv-formats/dist/formats").fullFormats;
  const fits = (name: string, text: string): boolean => {
    const format = library[name];
    return format instanceof RegExp ? format.test(text) : (format as Test)(text);
  };
  const inAscii = (text: string): string => text.replace(/[\u{a0}-\u{10ffff}]/gu, "%41");
  const own: Record<string, Test> = {
    // The library's `url` rejects localhost and private addresses, and its `byte` takes any text with one good line.
    url: (text) => fits("uri", text) && Boolean(URL.parse(text)?.host),
    byte: (text) => !/\s/.test(text) && fits("byte", text),
    // The library lacks the standard's four international formats.
    iri: (text) => fits("uri", inAscii(text)),
    "iri-reference": (text) => fits("uri-reference", inAscii(text)),
    "idn-email": (text) => fits("email", inAscii(text).replaceAll("%41", "a")),
    "idn-hostname": (text) => !/[\s/?#%\\]/.test(text) && fits("hostname", require("node:url").domainToASCII(text)),
  };
  return { ...library, ...own };
});

/** The type of value that a format is about. Undefined for an unknown format. */
export function typeOfFormat(name: string): string | undefined {
  if (!Object.hasOwn(formats(), name)) return undefined;
  return (formats()[name] as { type?: string }).type ?? "string";
}

const NEVER_BLANK =
  /^(?:(?:iso-)?(?:date|time|date-time)|duration|(?:idn-|name-)?email|(?:idn-)?hostname|ipv[46]|[iu]ri|url|uuid\d?|guid|relative-json-pointer|json-pointer-uri-fragment)$/;

/** Whether empty text is known not to have this format. The answer loads no library, since typing a cell needs it. */
export function formatRejectsBlank(name: string): boolean {
  return NEVER_BLANK.test(name);
}
