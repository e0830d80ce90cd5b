import { isObject, type Json } from "../model/json.ts";
import { ProblemError } from "../model/problem.ts";
import { QueryError } from "../query/error.ts";
import { onceForEach, type Schema, unreadablePatterns, validate } from "./compile.ts";
import { withImpliedTypes } from "./implied-types.ts";
import { onlyDescribes } from "./keywords.ts";
import { prepare } from "./prepare.ts";
import { reviewKeywords } from "./review.ts";
import { createValidator } from "./validator.ts";

/**
 * Compiles a schema that a user wrote as a check. JSON Schema itself passes over a misspelled keyword and over `format`,
 * and lets any string through a schema that is about fields; here none of them passes.
 * Throws a QueryError, or a ProblemError for what is no schema at all.
 */
export const compileStrictSchema: (schema: Json) => Schema = onceForEach((schema) => {
  if (!isObject(schema) || Object.keys(schema).every(onlyDescribes))
    throw new ProblemError({
      message: "schema must be a JSON Schema with at least one keyword",
      actual: JSON.stringify(schema),
    });
  const warnings = reviewKeywords(schema);
  // A mistake is found in the schema as written, so that its path is one that the user knows.
  prepare(schema);
  const validator = createValidator(prepare(withImpliedTypes(schema)), { checksFormats: true });
  const [unreadable] = unreadablePatterns(schema, validator);
  if (unreadable !== undefined) throw new QueryError(`invalid schema: ${unreadable}`);
  return { warnings, violations: (value) => validate(validator, value) };
});
