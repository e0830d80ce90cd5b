import type { SchemaNode } from "../schema-node.ts";
import { keywordValues } from "./forms.ts";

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
