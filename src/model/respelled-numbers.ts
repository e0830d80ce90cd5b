import { limitGarbage } from "./garbage.ts";
import { endOfString, JSON_NUMBER } from "./json-tokens.ts";
import { TextBuilder } from "./text-builder.ts";

/** Spares nearly every text the search below. */
const MAY_BE_RESPELLED = /(?:^|[:,[])\s*(?:-0|-?\d{16}|-?\d+[.eE])/;
const STRING_OR_NUMBER = /"|[-\d][-+.\deE]*/g;

/**
 * The JSON with `[1e999,"digits"]` in place of each number that a double would respell, or undefined if it has none.
 * No other list can then start with Infinity. A reviver would need no marks, but takes several times the memory.
 */
export function markRespelledNumbers(json: string): string | undefined {
  if (!MAY_BE_RESPELLED.test(json)) return undefined;
  const marked = new TextBuilder();
  let read = 0;
  STRING_OR_NUMBER.lastIndex = 0;
  for (let found = STRING_OR_NUMBER.exec(json); found; found = STRING_OR_NUMBER.exec(json)) {
    limitGarbage();
    const token = found[0];
    if (token === '"') STRING_OR_NUMBER.lastIndex = endOfString(json, found.index);
    else if (String(Number(token)) !== token && JSON_NUMBER.test(token)) {
      marked.add(`${json.slice(read, found.index)}[1e999,"${token}"]`);
      read = STRING_OR_NUMBER.lastIndex;
    }
  }
  if (read === 0) return undefined;
  marked.add(json.slice(read));
  return marked.text;
}

/** The digits, where this list is such a mark. */
export function markedDigits(list: readonly unknown[]): string | undefined {
  return list[0] === Number.POSITIVE_INFINITY ? (list[1] as string) : undefined;
}
