import type { Ajv, AnySchema, CodeKeywordDefinition, ErrorObject, Options, ValidateFunction } from "ajv";
import { isExactNumber, isList, isObject, type Json, type JsonPath } from "../../base/json.ts";
import { lazy } from "../../base/lazy.ts";
import { QueryError } from "../query/error.ts";
import { EXACT_KEYWORDS, type ExactContext } from "./exact-keywords.ts";
import { formats } from "./formats.ts";
import { matchesRegExp, readPattern } from "./patterns.ts";
import { type Prepared, UnsupportedSchemaError } from "./prepare.ts";

export interface Validator {
  /** Ajv's errors for a value, against the whole schema or the part of it at `place`. */
  errors(value: Json, budget: ReferenceBudget, place?: JsonPath): readonly ErrorObject[];
  /** Leaves each choice at its first error, which can spare most of the work. */
  fits(value: Json): boolean;
  readonly places: Prepared["places"];
  /** The patterns that cannot be read, each with the reason. */
  readonly unreadable: ReadonlyMap<string, string>;
}

interface ValidatorOptions {
  readonly checksFormats?: boolean;
  /** Whether a pattern that cannot be read is taken to match every text, or none. */
  readonly unreadableMatches?: boolean;
}

export class UndecidedPattern extends Error {}

const ROOT = "refrain:schema";

function ajvFor(draft: number): typeof Ajv {
  if (draft === 2020) return require("ajv/dist/2020").Ajv2020;
  return draft === 2019 ? require("ajv/dist/2019").Ajv2019 : require("ajv").Ajv;
}

const OPTIONS: Options = {
  strict: false,
  logger: false,
  validateSchema: false,
  ownProperties: true,
  verbose: true,
  passContext: true,
  messages: false,
};

/** Each schema gets an Ajv of its own, so that ids cannot clash and nothing outlives the schema. */
export function createValidator({ schema, draft, places }: Prepared, options: ValidatorOptions): Validator {
  const text = JSON.stringify(schema);
  const unreadable = new Map<string, string>();
  // Ajv tells patterns apart by their text.
  const regExp = (source: string): { test(text: string): boolean; toString(): string } => {
    const pattern = readPattern(source);
    if (pattern instanceof RegExp)
      return { test: (text) => matchesOrThrows(pattern, source, text), toString: () => String(pattern) };
    unreadable.set(source, pattern.message);
    return { test: () => options.unreadableMatches === true, toString: () => "unreadable" };
  };
  const validateFormats = options.checksFormats === true && text.includes('"format"');
  const createAjv = (allErrors: boolean): Ajv => {
    const ajv = new (ajvFor(draft))({
      ...OPTIONS,
      allErrors,
      meta: text.includes("json-schema.org/"),
      ignoreKeywordsWithRef: draft <= 7,
      validateFormats,
      formats: validateFormats ? formats() : {},
      code: { optimize: false, regExp: Object.assign(regExp, { code: "regExp" }) },
    });
    for (const definition of EXACT_KEYWORDS) ajv.removeKeyword(definition.keyword as string).addKeyword(definition);
    if (/"\$(?:ref|dynamicRef|recursiveRef)"/.test(text)) countReferences(ajv);
    return ajv;
  };
  const ajv = createAjv(true);
  const whole = compile(ajv, schema);
  const hasty = lazy(() => compile(createAjv(false), schema));
  return {
    places,
    unreadable,
    errors(value, budget, place) {
      const validate = place === undefined ? whole : (ajv.getSchema(`${ROOT}#${toPointer(place)}`) as ValidateFunction);
      return passes(validate, value, budget) ? [] : (validate.errors ?? []);
    },
    fits: (value) => passes(hasty(), value, new ReferenceBudget(value)),
  };
}

/** Under `not`, `if` or `patternProperties`, a guess at a mismatch would let the value pass. */
function matchesOrThrows(pattern: RegExp, source: string, text: string): boolean {
  const matches = matchesRegExp(pattern, text);
  if (matches === undefined) throw new UndecidedPattern(`the pattern ${source} backtracks too much`);
  return matches;
}

function passes(validate: ValidateFunction, value: Json, budget: ReferenceBudget): boolean {
  const plain = plainNumbered(value);
  const context: ExactContext = plain === value ? {} : { exact: value };
  return validate.call({ ...context, budget }, plain);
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
    throw new UnsupportedSchemaError(`the schema has a remote $ref, ${reference}`, { hint });
  }
}

/** The value with ordinary numbers. Only the lists and objects that hold others are copied. */
function plainNumbered(value: Json): Json {
  if (typeof value !== "object" || value === null) return value;
  if (isExactNumber(value)) return Number(value.rawJSON);
  if (isList(value)) {
    const items = value.map(plainNumbered);
    return items.every((item, index) => item === value[index]) ? value : items;
  }
  let copy: Record<string, Json> | undefined;
  for (const key in value) {
    const field = plainNumbered(value[key] as Json);
    if (field === value[key]) continue;
    copy ??= { ...value };
    copy[key] = field;
  }
  return copy ?? value;
}

function toPointer(path: JsonPath): string {
  return path
    .map((part) => `/${encodeURIComponent(String(part).replaceAll("~", "~0").replaceAll("/", "~1"))}`)
    .join("");
}

/** How many references one check may follow: so many in any case, and so many more for each value inside. */
const MOST_REFERENCES = { base: 200_000, perValue: 200 };

export class TooManyReferences extends Error {}

function countValues(value: Json): number {
  const inner = isList(value) ? value : isObject(value) ? Object.values(value) : [];
  return inner.reduce((count: number, each) => count + countValues(each), 1);
}

/** Ends a check whose choices each refer to the same schema, and so double the work with every level of a value. */
export class ReferenceBudget {
  #left = MOST_REFERENCES.base;
  #isRaised = false;

  constructor(private readonly value: Json) {}

  spend(): void {
    if (this.#left-- > 0) return;
    if (this.#isRaised) throw new TooManyReferences();
    this.#isRaised = true;
    this.#left = countValues(this.value) * MOST_REFERENCES.perValue;
  }
}

/** Has the code that Ajv generates for each kind of reference spend from `this.budget`. */
function countReferences(ajv: Ajv): void {
  const { _ }: typeof import("ajv") = require("ajv");
  for (const keyword of ["$ref", "$dynamicRef", "$recursiveRef"]) {
    // Each Ajv has its own copy of a keyword's definition, so the change reaches no other.
    const definition = ajv.getKeyword(keyword) as CodeKeywordDefinition | false;
    if (!definition) continue;
    const { code } = definition;
    definition.code = (context, ruleType) => {
      context.gen.code(_`this.budget.spend()`);
      code(context, ruleType);
    };
  }
}
