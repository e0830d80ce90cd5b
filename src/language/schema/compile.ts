import { isList, isObject, type Json, type JsonPath, parseJson } from "../../base/json.ts";
import { lazy } from "../../base/lazy.ts";
import type { Problem } from "../../base/problem.ts";
import { quoteValue } from "../../base/quote.ts";
import { QueryError } from "../query/error.ts";
import { formatPath } from "../query/json-path.ts";
import { recent } from "../query/recent.ts";
import { Undecided } from "./amendments.ts";
import { link } from "./link.ts";
import { prepare } from "./prepare.ts";
import { createValidator, ReferenceBudget, TooManyReferences, type Validator } from "./validator.ts";
import { UNCHECKED, type Violation, violation, violationsOf } from "./violations.ts";

export type { Violation };

export interface Schema {
  /** Empty if the value fits. */
  violations(value: Json): Violation[];
  /** For a value without violations: why it may yet not fit, since it meets a part that is not checked. */
  doubts?(value: Json): Violation[];
  /** The parts of the schema that are not checked. */
  readonly warnings: readonly Problem[];
}

/** All that keeps a value from passing: its violations, or else why it cannot be known to have none. */
export function objectionsTo(value: Json, schema: Schema): Violation[] {
  const violations = schema.violations(value);
  return violations.length > 0 ? violations : (schema.doubts?.(value) ?? []);
}

/** Makes `build` run once for each schema, also where it throws a QueryError. */
export function onceForEach<T extends Schema>(build: (schema: Json) => T): (schema: Json) => T {
  const byObject = new WeakMap<object, T | QueryError>();
  // A templated schema is a new object for every row, but mostly the same text.
  const byText = recent((text): T | QueryError => {
    try {
      return build(parseJson(text));
    } catch (error) {
      if (error instanceof RangeError)
        return new QueryError("invalid schema: it nests too deeply, or a $ref is circular");
      if (error instanceof QueryError) return error;
      throw error;
    }
  });
  const built = (schema: Json): T | QueryError => byText(JSON.stringify(schema));
  return (schema) => {
    const isKey = typeof schema === "object" && schema !== null;
    const compiled = isKey ? byObject.getOrInsertComputed(schema, () => built(schema)) : built(schema);
    if (compiled instanceof QueryError) throw compiled;
    return compiled;
  };
}

function compileServerSchema(schema: Json, checksFormats: boolean): Schema {
  const linked = link(prepare(schema));
  const validator = createValidator(linked, { unreadableMatches: true, checksFormats });
  const opposite = lazy(() => createValidator(linked, { unreadableMatches: false, checksFormats }));
  const doubting = lazy(() => createValidator(linked, { checksFormats }));
  return {
    doubts: (value) => (validator.unreadable.size > 0 ? validate(doubting(), value) : []),
    warnings: unreadablePatterns(schema, validator).map((message) => ({ message, hint: "it is not checked" })),
    violations(value) {
      const found = validate(validator, value);
      if (found.length === 0 || validator.unreadable.size === 0) return found;
      // Under `not` or `oneOf` a match can be what fails, so only what is wrong either way counts.
      const others = validate(opposite(), value);
      const unchecked = [...found, ...others].find(({ keyword }) => keyword === UNCHECKED);
      if (unchecked && others.length > 0) return [unchecked];
      const otherwise = new Set(others.map(identity));
      return found.filter((one) => otherwise.has(identity(one)));
    },
  };
}

/** Compiles a server's JSON Schema, in the dialect that it names or else 2020-12. Throws a QueryError. */
export const compileSchema: (schema: Json) => Schema = onceForEach((schema) => compileServerSchema(schema, false));

/** Compiles as `compileSchema` does, but `format` counts too, as it does for the official SDKs. */
export const compileWithFormats: (schema: Json) => Schema = onceForEach((schema) => compileServerSchema(schema, true));

/** The words for a failed choice depend on which branch came nearest. */
function identity({ path, keyword, message }: Violation): string {
  return keyword.endsWith("Of") ? `${formatPath(path)} ${keyword}` : message;
}

/** A message for each pattern in `schema` that the validator could not read. */
export function unreadablePatterns(schema: Json, { unreadable }: Validator): string[] {
  return [...unreadable].flatMap(([source, reason]) =>
    placesOfPattern(source, schema, []).map(
      (path) => `the pattern ${quoteValue(source)} at ${formatPath(path)} cannot be read: ${reason}`,
    ),
  );
}

/** Looks under every key, since a `$ref` may lead anywhere. */
function placesOfPattern(source: string, value: Json, path: JsonPath): JsonPath[] {
  if (isList(value)) return value.flatMap((item, index) => placesOfPattern(source, item, [...path, index]));
  return Object.entries(isObject(value) ? value : {}).flatMap(([key, item]) => {
    if (key === "pattern" && item === source) return [[...path, key]];
    return key === source && path.at(-1) === "patternProperties"
      ? [path]
      : placesOfPattern(source, item, [...path, key]);
  });
}

export function validate(validator: Validator, value: Json, cells: readonly Json[] = []): Violation[] {
  const unchecked = (why: string): Violation[] => [violation([], UNCHECKED, `cannot be checked: ${why}`)];
  try {
    return explained(validator, value, cells);
  } catch (error) {
    if (error instanceof Undecided) return unchecked(error.message);
    if (error instanceof TooManyReferences)
      return unchecked("the schema's choices refer to each other so that the work doubles with each level");
    if (!(error instanceof RangeError)) throw error;
    return unchecked("it nests too deeply, or the schema refers to itself without end");
  }
}

function explained(validator: Validator, value: Json, cells: readonly Json[]): Violation[] {
  const inputs = { budget: new ReferenceBudget(value), cells };
  let found: Violation[] = [];
  try {
    const errors = validator.errors(value, inputs);
    if (errors.length === 0) return [];
    found = violationsOf(errors, { path: [], value }, (choices) => {
      const place = validator.places.get(choices);
      return place && ((inner, index) => validator.errors(inner, inputs, [...place, index]));
    });
  } catch (error) {
    if (!(error instanceof TooManyReferences)) throw error;
    if (validator.fits(value, { budget: new ReferenceBudget(value), cells })) return [];
  }
  // Whatever the wording leaves out, a value that Ajv rejected must not pass.
  return found.length > 0 ? found : [violation([], "schema", "does not fit the schema")];
}
