import type { Ajv, AnySchema, ErrorObject, FuncKeywordDefinition, Options, ValidateFunction } from "ajv";
import {
  canonicalNumber,
  isExactNumber,
  isList,
  isObject,
  type Json,
  type JsonPath,
  sameJson,
  typeOf,
  withPlainNumbers,
} from "../model/json.ts";
import { lazy } from "../model/lazy.ts";
import { QueryError } from "../query/error.ts";
import { follow } from "../query/json-path.ts";
import type { Prepared } from "./prepare.ts";

export interface Validator {
  /** Ajv's errors for a value, against the whole schema or the part of it at `place`. */
  errors(value: Json, place?: JsonPath): readonly ErrorObject[];
  readonly places: Prepared["places"];
}

const ROOT = "refrain:schema";

const draft07 = lazy((): typeof Ajv => require("ajv").Ajv);
const draft2020 = lazy((): typeof Ajv => require("ajv/dist/2020").Ajv2020);

/** Patterns need Unicode mode for `\p{L}`, but that mode refuses escapes such as `\-` that servers do write. */
function regExp(pattern: string): RegExp {
  return new RegExp(pattern, /\\[pPu]\{|\p{Extended_Pictographic}/u.test(pattern) ? "u" : "");
}

const OPTIONS: Options = {
  strict: false,
  logger: false,
  validateSchema: false,
  validateFormats: false,
  ownProperties: true,
  multipleOfPrecision: 9,
  allErrors: true,
  verbose: true,
  passContext: true,
  messages: false,
  code: { optimize: false, regExp: Object.assign(regExp, { code: "regExp" }) },
};

/** Each schema gets an Ajv of its own, so that ids cannot clash and nothing outlives the schema. */
export function createValidator({ schema, old, places }: Prepared): Validator {
  const meta = JSON.stringify(schema).includes("json-schema.org/");
  const ajv = new (old ? draft07() : draft2020())({ ...OPTIONS, meta });
  for (const definition of EQUALITY) ajv.removeKeyword(definition.keyword as string).addKeyword(definition);
  const whole = compile(ajv, schema);
  return {
    places,
    errors(value, place) {
      const validate = place === undefined ? whole : (ajv.getSchema(`${ROOT}#${toPointer(place)}`) as ValidateFunction);
      // The value is wrapped because Ajv's code is not strict, and would box a bare number given as `this`.
      return validate.call({ exact: value }, hasExactNumber(value) ? withPlainNumbers(value) : value)
        ? []
        : (validate.errors ?? []);
    },
  };
}

function compile(ajv: Ajv, schema: Json): ValidateFunction {
  try {
    return ajv.addSchema(schema as AnySchema, ROOT).getSchema(ROOT) as ValidateFunction;
  } catch (error) {
    if (error instanceof RangeError) throw error;
    const { message, missingRef } = error as Error & { missingRef?: string };
    if (missingRef === undefined) throw new QueryError(`invalid schema: ${message.replace(/^I/, "i")}`);
    const reference = /^can't resolve reference (.*) from id/s.exec(message)?.[1] ?? missingRef;
    if (reference.startsWith("#")) throw new QueryError(`invalid schema: $ref ${reference} points at nothing`);
    const hint = "nothing is fetched: put that schema under $defs";
    throw new QueryError(`the schema has a remote $ref, ${reference}`, { hint });
  }
}

function hasExactNumber(value: Json): boolean {
  if (typeof value !== "object" || value === null) return false;
  return isList(value) ? value.some(hasExactNumber) : isExactNumber(value) || Object.values(value).some(hasExactNumber);
}

/** Ajv's own equality rounds long integers, and throws on an object with a field named `valueOf`. */
const EQUALITY: readonly FuncKeywordDefinition[] = [
  exactKeyword("const", (wanted, value) => sameJson(wanted, value)),
  exactKeyword("enum", (wanted, value) => (wanted as Json[]).some((choice) => sameJson(choice, value))),
  exactKeyword(
    "uniqueItems",
    (wanted, value) => !wanted || !isList(value) || new Set(value.map(identity)).size === value.length,
  ),
];

function exactKeyword(keyword: string, fits: (wanted: Json, value: Json) => boolean): FuncKeywordDefinition {
  return {
    keyword,
    errors: false,
    validate(
      this: { exact: Json },
      wanted: Json,
      value: Json,
      _parent: unknown,
      context?: { instancePath: string },
    ): boolean {
      return fits(
        wanted,
        typeof value === "string" ? value : follow(this.exact, fromPointer(context?.instancePath ?? "")).value,
      );
    },
  };
}

/** Text that is equal for equal values, so that a long list is not compared pair by pair. */
function identity(value: Json): string {
  if (isList(value)) return `[${value.map(identity)}]`;
  if (isObject(value)) return `{${Object.entries(value).map(identity).sort()}}`;
  return typeOf(value) === "number" ? canonicalNumber(value as number) : JSON.stringify(value);
}

function toPointer(path: JsonPath): string {
  return path
    .map((part) => `/${encodeURIComponent(String(part).replaceAll("~", "~0").replaceAll("/", "~1"))}`)
    .join("");
}

export function fromPointer(pointer: string): JsonPath {
  return pointer
    .split("/")
    .slice(1)
    .map((part) => part.replaceAll("~1", "/").replaceAll("~0", "~"));
}
