import { type Json, parseJson } from "../model/json.ts";
import { QueryError } from "../query/error.ts";
import { recent } from "../query/recent.ts";
import { prepare } from "./prepare.ts";
import { createValidator, type Validator } from "./validator.ts";
import { type Violation, violation, violationsOf } from "./violations.ts";

export type { Violation };

export interface Schema {
  /** Empty if the value fits. */
  violations(value: Json): Violation[];
}

const byObject = new WeakMap<object, Schema | QueryError>();

// A templated schema is a new object for every row, but mostly the same text.
const byText = recent((text): Schema | QueryError => {
  try {
    const validator = createValidator(prepare(parseJson(text)));
    return { violations: (value) => check(validator, value) };
  } catch (error) {
    if (error instanceof RangeError)
      return new QueryError("invalid schema: it nests too deeply, or a $ref is circular");
    if (error instanceof QueryError) return error;
    throw error;
  }
});

/** Compiles a JSON Schema of draft 2020-12, or of draft 07 or older if `$schema` says so. Throws a QueryError. */
export function compileSchema(schema: Json): Schema {
  const isKey = typeof schema === "object" && schema !== null;
  let compiled = isKey ? byObject.get(schema) : undefined;
  if (compiled === undefined) {
    compiled = byText(JSON.stringify(schema));
    if (isKey) byObject.set(schema, compiled);
  }
  if (compiled instanceof QueryError) throw compiled;
  return compiled;
}

function check(validator: Validator, value: Json): Violation[] {
  try {
    const errors = validator.errors(value);
    if (errors.length === 0) return [];
    const found = violationsOf(errors, { path: [], value }, validator);
    // Whatever the wording leaves out, a value that Ajv refused must not pass.
    return found.length > 0 ? found : [violation([], "schema", "does not fit the schema")];
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    return [
      violation([], "$ref", "cannot be checked: it nests too deeply, or the schema refers to itself without end"),
    ];
  }
}
