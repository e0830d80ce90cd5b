import type { FuncKeywordDefinition } from "ajv";
import { compareNumbers, isMultipleOf } from "../../base/decimal.ts";
import { canonicalNumber, isList, isObject, type Json, sameJson, typeOf } from "../../base/json.ts";
import { follow } from "../query/json-path.ts";
import { fromPointer } from "./document.ts";

/** What a validation is called with as `this`. */
export interface ExactContext {
  /** The value with all its digits, where Ajv was given a rounded copy. */
  readonly exact?: Json;
}

/**
 * The keywords that replace Ajv's own, which round long numbers, divide decimals as doubles,
 * and throw on an object with a field named `valueOf`.
 */
export const EXACT_KEYWORDS: readonly FuncKeywordDefinition[] = [
  exactKeyword("const", (wanted, value) => sameJson(wanted, value)),
  exactKeyword("enum", (wanted, value) => (wanted as Json[]).some((choice) => sameJson(choice, value))),
  exactKeyword(
    "uniqueItems",
    (wanted, value) => !wanted || !isList(value) || new Set(value.map(identity)).size === value.length,
  ),
  numberKeyword("maximum", (value, limit) => compareNumbers(value, limit) <= 0),
  numberKeyword("minimum", (value, limit) => compareNumbers(value, limit) >= 0),
  numberKeyword("exclusiveMaximum", (value, limit) => compareNumbers(value, limit) < 0),
  numberKeyword("exclusiveMinimum", (value, limit) => compareNumbers(value, limit) > 0),
  numberKeyword("multipleOf", isMultipleOf),
];

function numberKeyword(keyword: string, fits: (value: number, wanted: number) => boolean): FuncKeywordDefinition {
  return { ...exactKeyword(keyword, (wanted, value) => fits(value as number, wanted as number)), type: "number" };
}

function exactKeyword(keyword: string, fits: (wanted: Json, value: Json) => boolean): FuncKeywordDefinition {
  return {
    keyword,
    errors: false,
    validate(this: ExactContext, wanted: Json, value: Json, _parent: unknown, at?: { instancePath: string }): boolean {
      if (this.exact === undefined || typeof value === "string") return fits(wanted, value);
      return fits(wanted, follow(this.exact, fromPointer(at?.instancePath ?? "")).value);
    },
  };
}

/** Text that is equal for equal values, so that a long list is not compared pair by pair. */
function identity(value: Json): string {
  if (isList(value)) return `[${value.map(identity)}]`;
  if (isObject(value)) return `{${Object.entries(value).map(identity).sort()}}`;
  return typeOf(value) === "number" ? canonicalNumber(value as number) : JSON.stringify(value);
}
