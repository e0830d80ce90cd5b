import { isList, isObject, type Json } from "./json.ts";
import { counted } from "./words.ts";

const LONGEST_QUOTED = 200;

/**
 * A value as a message names it: whole, or by its size where it is long. It is never cut here, because masking
 * comes later and would not recognise the first half of a secret.
 */
export function quoteValue(value: Json): string {
  const json = JSON.stringify(value);
  if (json.length <= LONGEST_QUOTED) return json;
  if (isList(value)) return `a list of ${counted(value.length, "item")}`;
  if (isObject(value)) return `an object with ${counted(Object.keys(value).length, "field")}`;
  return typeof value === "string"
    ? `a text of ${counted(value.length, "character")}`
    : `a number of ${counted(json.length, "digit")}`;
}
