import { isList, isObject, type Json } from "../../model/json.ts";
import { quoted } from "../../yaml/scalars.ts";

const PLAIN = /^(?!(?:true|false|null|yes|no|on|off|y|n)$)(?:[a-z/_]|\.\/|--?[a-z])(?:[\w ./@=-]*[\w./@=-])?$/i;

export function looksTemplated(text: string): boolean {
  return /<<.*>>|\{\{.*\}\}/.test(text);
}

/** Text as a rondo must spell it to mean just that. */
export function spellText(text: string): string {
  return looksTemplated(text) ? `!literal ${quoted(text)}` : spellKey(text);
}

export function spellKey(key: string): string {
  return PLAIN.test(key) ? key : quoted(key);
}

/** A value on one line. Numbers keep their digits. */
export function spellValue(value: Json, spell: (text: string) => string = spellText): string {
  if (typeof value === "string") return spell(value);
  if (isList(value)) return `[${value.map((item) => spellValue(item, spell)).join(", ")}]`;
  if (!isObject(value)) return JSON.stringify(value);
  return `{${Object.entries(value)
    .map(([key, item]) => `${spellKey(key)}: ${spellValue(item, spell)}`)
    .join(", ")}}`;
}
