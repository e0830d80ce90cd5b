import { isList, isObject, type Json, mapStrings, sameJson, sortedJson } from "../../base/json.ts";
import { formatPlace, type Problem } from "../../base/problem.ts";
import { parseData } from "../../language/query/data.ts";
import type { Grab } from "../../language/query/grab.ts";
import { parseHint, whyNotJson } from "../../language/query/json-in-text.ts";
import type { Pattern } from "../../language/query/pattern.ts";
import type { Mask } from "../../rondo/modifiers.ts";
import { asData } from "./output.ts";

const MASKED = "<<masked>>";

/** Masks from a table's cells may differ in every row. */
const MOST_REMEMBERED = 1000;

function maskPath(text: string, path: Grab, mayUnwrap = true): string {
  const data = parseData(text);
  if (data === undefined) return text;
  const masked = path.replace(data, MASKED);
  if (masked !== data) return sortedJson(masked);
  if (!mayUnwrap || !isObject(data)) return text;
  // Many servers wrap their text as {"content": …}, and a path is meant for that text.
  const fields = Object.entries(data).map(([key, value]) => [
    key,
    typeof value === "string" ? maskPath(value, path, false) : value,
  ]);
  return fields.some(([key, value]) => value !== data[key as string]) ? sortedJson(Object.fromEntries(fields)) : text;
}

/** In JSON, a pattern is meant for the strings if it matches any. On the whole text, `.*` would run on past them. */
function maskStrings(text: string, pattern: Pattern): string | undefined {
  const data = asData(text);
  const masked = data && mapStrings(data, (value) => pattern.replaceAll(value, MASKED));
  return data && masked && !sameJson(data, masked) ? sortedJson(masked) : undefined;
}

export function applyMasks(text: string, masks: readonly Mask[]): string {
  if (masks.length === 0) return text;
  const patterns = masks.flatMap((mask) => ("pattern" in mask ? [mask.pattern] : []));
  const { true: forStrings = [], false: forText = [] } = Object.groupBy(patterns, (pattern) =>
    String(maskStrings(text, pattern) !== undefined),
  );
  const inData = (from: string): string => {
    const masked = masks.reduce((all, mask) => ("path" in mask ? maskPath(all, mask.path) : all), from);
    return forStrings.reduce((all, pattern) => maskStrings(all, pattern) ?? all, masked);
  };
  const inText = (from: string): string => forText.reduce((all, pattern) => pattern.replaceAll(all, MASKED), from);
  if (forText.length === 0) return inData(text);
  // Masks for the text know the server's own layout, so they go first, unless they would break the JSON.
  const patterned = inText(text);
  return parseData(patterned) === undefined ? inText(inData(text)) : inData(patterned);
}

/** Why a path can mask nothing in this text, where that is because the text is not JSON. */
export function whyUnmasked(mask: Mask, text: string, blocks: readonly string[]): string | undefined {
  if (!("path" in mask) || parseData(text) !== undefined) return undefined;
  const remedy = parseHint(text, blocks) ?? "a /pattern/ masks a piece of any text";
  return `the mask ${mask.source} needs JSON, but ${whyNotJson(text, blocks)}; ${remedy}`;
}

/** Whether the masks have left nothing of an output but its layout and the names of its fields. */
export function isAllMasked(text: string): boolean {
  const isHidden = (value: Json): boolean => {
    if (typeof value === "string") return value.replaceAll(MASKED, "").trim() === "";
    return (isObject(value) || isList(value)) && Object.values(value).every(isHidden);
  };
  return text.includes(MASKED) && isHidden(parseData(text) ?? text);
}

/** Finds the masks that change nothing in a whole rondo. */
export class MaskUse {
  readonly #masks = new Map<string, { readonly warning: Problem; hasMatched: boolean }>();

  note(masks: readonly Mask[], text: string, blocks: readonly string[]): void {
    for (const mask of masks) {
      const { source, place } = mask;
      const key = `${place && formatPlace(place)} ${source}`;
      const known = this.#masks.get(key);
      if (known ? known.hasMatched : this.#masks.size >= MOST_REMEMBERED) continue;
      const hasMatched = applyMasks(text, [mask]) !== text;
      const hint = known || hasMatched ? undefined : whyUnmasked(mask, text, blocks);
      const warning = known?.warning ?? { message: `the mask ${source} never matched`, place, hint };
      this.#masks.set(key, { warning, hasMatched });
    }
  }

  get warnings(): Problem[] {
    return [...this.#masks.values()].flatMap(({ warning, hasMatched }) => (hasMatched ? [] : warning));
  }

  get refuted(): Problem[] {
    return [...this.#masks.values()].flatMap(({ warning, hasMatched }) => (hasMatched ? warning : []));
  }
}
