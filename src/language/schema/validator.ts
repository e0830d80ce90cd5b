import type { Ajv, AnySchema, ErrorObject, Options, ValidateFunction } from "ajv";
import { isWholeNumber } from "../../base/decimal.ts";
import { isExactNumber, isList, isObject, type Json, type JsonPath } from "../../base/json.ts";
import { lazy } from "../../base/lazy.ts";
import { QueryError } from "../query/error.ts";
import { adapt } from "./adapt.ts";
import { countReferences, mendShortLists, mendUnevaluated, readCells, Undecided } from "./amendments.ts";
import { pointerPart } from "./document.ts";
import { EXACT_KEYWORDS, type ExactContext } from "./exact-keywords.ts";
import { formats } from "./formats.ts";
import { draftOf, LATEST_DRAFT } from "./keywords.ts";
import { matchesRegExp, readPattern } from "./patterns.ts";

/** What the generated code finds in `this`. */
interface Inputs {
  readonly budget: ReferenceBudget;
  readonly cells: readonly Json[];
}

export interface Validator {
  /** Ajv's errors for a value, against the whole schema or the part of it at `place`. */
  errors(value: Json, inputs: Inputs, place?: JsonPath): readonly ErrorObject[];
  /** Leaves each choice at its first error, which can spare most of the work. */
  fits(value: Json, inputs: Inputs): boolean;
  /** Where each list of choices is. */
  readonly places: ReadonlyMap<unknown, JsonPath>;
  /** The patterns that cannot be read, each with the reason. */
  readonly unreadable: ReadonlyMap<string, string>;
}

interface ValidatorOptions {
  readonly checksFormats?: boolean;
  readonly readsCells?: boolean;
  /** Whether a pattern that cannot be read is taken to match every text, or none. Without it, such a pattern is undecided. */
  readonly unreadableMatches?: boolean;
}

const ROOT = "refrain:schema";

function ajvFor(draft: number): typeof Ajv {
  if (draft === 2020) return require("ajv/dist/2020").Ajv2020;
  return draft === 2019 ? require("ajv/dist/2019").Ajv2019 : require("ajv").Ajv;
}

const OPTIONS: Options = {
  strict: false,
  logger: false,
  meta: false,
  validateSchema: false,
  ownProperties: true,
  verbose: true,
  passContext: true,
  messages: false,
};

/** Each linked schema gets an Ajv of its own, so that nothing outlives it. */
export function createValidator(linked: Json, options: ValidatorOptions): Validator {
  const draft = draftOf(linked) ?? LATEST_DRAFT;
  const places = new Map<unknown, JsonPath>();
  const schema = adapt(linked, places);
  const text = JSON.stringify(schema);
  const unreadable = new Map<string, string>();
  // Ajv tells patterns apart by their text.
  const regExp = (source: string): { test(text: string): boolean; toString(): string } => {
    const pattern = readPattern(source);
    if (pattern instanceof RegExp)
      return { test: (text) => matchesOrThrows(pattern, source, text), toString: () => String(pattern) };
    unreadable.set(source, pattern.message);
    const test = (): boolean => {
      if (options.unreadableMatches === undefined) throw new Undecided(`the pattern ${source} cannot be read`);
      return options.unreadableMatches;
    };
    return { test, toString: () => `unreadable ${source}` };
  };
  const validateFormats = options.checksFormats === true && text.includes('"format"');
  const createAjv = (allErrors: boolean): Ajv => {
    const ajv = new (ajvFor(draft))({
      ...OPTIONS,
      allErrors,
      validateFormats,
      formats: validateFormats ? formats() : {},
      code: { optimize: false, regExp: Object.assign(regExp, { code: "regExp" }) },
    });
    for (const definition of EXACT_KEYWORDS) ajv.removeKeyword(definition.keyword as string).addKeyword(definition);
    countReferences(ajv);
    mendShortLists(ajv);
    // Ajv's record of what is evaluated can make it throw, also where nothing reads that record.
    ajv.opts.unevaluated = draft > 7 && text.includes('"unevaluated');
    if (ajv.opts.unevaluated) mendUnevaluated(ajv, draft);
    if (options.readsCells) readCells(ajv);
    return ajv;
  };
  const ajv = createAjv(true);
  const whole = compile(ajv, schema);
  const hasty = lazy(() => compile(createAjv(false), schema));
  return {
    places,
    unreadable,
    errors(value, inputs, place) {
      const validate = place === undefined ? whole : (ajv.getSchema(`${ROOT}#${toPointer(place)}`) as ValidateFunction);
      return passes(validate, value, inputs) ? [] : (validate.errors ?? []);
    },
    fits: (value, inputs) => passes(hasty(), value, inputs),
  };
}

/** Under `not`, `if` or `patternProperties`, a guess at a mismatch would let the value pass. */
function matchesOrThrows(pattern: RegExp, source: string, text: string): boolean {
  const matches = matchesRegExp(pattern, text);
  if (matches === undefined) throw new Undecided(`the pattern ${source} backtracks too much`);
  return matches;
}

function passes(validate: ValidateFunction, value: Json, inputs: Inputs): boolean {
  const plain = plainNumbered(value);
  const context: ExactContext = plain === value ? {} : { exact: value };
  return validate.call({ ...context, ...inputs }, plain);
}

function compile(ajv: Ajv, schema: Json): ValidateFunction {
  try {
    return ajv.addSchema(schema as AnySchema, ROOT).getSchema(ROOT) as ValidateFunction;
  } catch (error) {
    if (error instanceof RangeError) throw error;
    throw new QueryError(`invalid schema: ${(error as Error).message.replace(/^I/, "i")}`);
  }
}

/** The value with ordinary numbers. Only the lists and objects that hold others are copied. */
function plainNumbered(value: Json): Json {
  if (typeof value !== "object" || value === null) return value;
  if (isExactNumber(value)) {
    const rounded = Number(value.rawJSON);
    // Rounding must not make an integer of a fraction. Its size is judged on the exact value.
    return rounded % 1 || isWholeNumber(value) ? rounded : 0.5;
  }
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
  return path.map((part) => `/${encodeURIComponent(pointerPart(part))}`).join("");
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
