import { distance } from "fastest-levenshtein";
import { isObject, type Json, type JsonObject, type JsonPath } from "../../base/json.ts";
import { type Problem, ProblemError } from "../../base/problem.ts";
import { quoteValue } from "../../base/quote.ts";
import { nearest, suggest } from "../../base/words.ts";
import { QueryError } from "../query/error.ts";
import { formatPath } from "../query/json-path.ts";
import { onceForEach, type Schema, unreadablePatterns, type Violation, validate } from "./compile.ts";
import { formats, typeOfFormat } from "./formats.ts";
import { withImpliedTypes } from "./implied-types.ts";
import {
  draftName,
  draftOf,
  hasKeyword,
  ignoresSiblings,
  KEYWORDS,
  LATEST_DRAFT,
  onlyDescribes,
  subschemasOf,
} from "./keywords.ts";
import { link } from "./link.ts";
import { prepare } from "./prepare.ts";
import { createValidator } from "./validator.ts";

interface StrictSchema extends Schema {
  /** `cells` has the values of the keywords that the schema names under CELLS. */
  violations(value: Json, cells?: readonly Json[]): Violation[];
}

/**
 * Compiles a schema that a user wrote as a check. JSON Schema itself passes over a misspelled keyword and over `format`,
 * and lets any string through a schema that is about fields; here none of them passes.
 * Throws a QueryError, or a ProblemError for what is no schema at all.
 */
export const compileStrictSchema: (schema: Json) => StrictSchema = onceForEach((schema): StrictSchema => {
  if (!isObject(schema) || Object.keys(schema).every(onlyDescribes))
    throw new ProblemError({
      message: "schema must be a JSON Schema with at least one keyword",
      actual: JSON.stringify(schema),
    });
  const warnings = reviewKeywords(schema);
  const linked = link(prepare(schema)) as JsonObject;
  const validator = createValidator(withImpliedTypes(linked), { checksFormats: true, readsCells: true });
  const [unreadable] = unreadablePatterns(schema, validator);
  if (unreadable !== undefined) throw new QueryError(`invalid schema: ${unreadable}`);
  return { warnings, violations: (value, cells) => validate(validator, value, cells) };
});

const SPELLINGS = [...KEYWORDS, "description", "title", "examples"];

/** The keywords that have their use beside a `$ref` in any dialect. */
const BESIDE_REFERENCE = ["$ref", "$defs", "definitions", "default"];

/** Throws a QueryError for a misspelled keyword or format, and returns a warning for any other that checks nothing. */
export function reviewKeywords(root: JsonObject): Problem[] {
  const draft = draftOf(root) ?? LATEST_DRAFT;
  const review = (schema: Json, path: JsonPath): Problem[] => {
    if (!isObject(schema)) return [];
    const own = Object.keys(schema).flatMap((keyword) => reviewKeyword(keyword, schema, path, draft) ?? []);
    return [...own, ...subschemasOf(schema).flatMap(([steps, inner]) => review(inner, [...path, ...steps]))];
  };
  return review(root, []);
}

function at(path: JsonPath): string {
  return path.length > 0 ? ` (at ${formatPath(path)})` : "";
}

function reviewKeyword(keyword: string, schema: JsonObject, path: JsonPath, draft: number): Problem | undefined {
  const value = schema[keyword];
  if (onlyDescribes(keyword) || (keyword === "id" && draft <= 4)) return undefined;
  if (!KEYWORDS.includes(keyword)) return unknownKeyword(keyword, value, path);
  if (!hasKeyword(draft, keyword))
    return { message: `${draftName(draft)} has no keyword "${keyword}"${at(path)}, so it checks nothing` };
  if (ignoresSiblings(schema, draft) && !BESIDE_REFERENCE.includes(keyword))
    return {
      message: `${draftName(draft)} ignores "${keyword}" beside a $ref${at(path)}`,
      hint: "put the $ref under allOf, or leave $schema out",
    };
  return keyword === "format" && typeof value === "string" ? unknownFormat(value, path) : undefined;
}

function unknownKeyword(keyword: string, value: Json | undefined, path: JsonPath): Problem {
  const message = `JSON Schema has no keyword ${quoteValue(keyword)}${at(path)}`;
  if (path.length === 0) throw new QueryError(message, { hint: suggest(keyword, KEYWORDS, "keywords") });
  // A name of two letters, such as `id`, is near a keyword by chance.
  const meant = keyword.length > 2 ? nearest(keyword, SPELLINGS) : undefined;
  if (meant !== undefined) throw new QueryError(message, { hint: `did you mean "${meant}"?` });
  return {
    message: `${message}, so it checks nothing`,
    hint: isObject(value) ? "a field's schema goes under properties" : 'start the name of a note with "x-"',
  };
}

/** Generators have formats of their own, such as `ulid` and `uint32`, which are one letter from a known one. */
function isSlipFor(written: string, known: string): boolean {
  const letters = (name: string): string => [...name.toLowerCase().replace(/[^a-z\d]/g, "")].sort().join("");
  return letters(written) === letters(known) || (/^\D{5,}$/.test(written) && distance(written, known) === 1);
}

function unknownFormat(format: string, path: JsonPath): Problem | undefined {
  if (typeOfFormat(format) !== undefined) return undefined;
  const names = Object.keys(formats());
  const message = `there is no format ${quoteValue(format)}${at(path)}`;
  const meant = names.find((name) => isSlipFor(format, name));
  if (meant !== undefined) throw new QueryError(message, { hint: `did you mean "${meant}"?` });
  return { message: `${message}, so it checks nothing`, hint: suggest(format, names, "formats") };
}
