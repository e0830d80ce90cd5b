import { textOf, tryParseJson } from "../model/json.ts";
import { type Place, ProblemError } from "../model/problem.ts";
import { quoteValue } from "../model/quote.ts";
import { quotePattern } from "../model/words.ts";
import { whyNotJson } from "../query/text/not-json.ts";
import { readTyped } from "./cell-types.ts";
import { expanded, type FillText } from "./expand.ts";
import { fileNamedBy } from "./files.ts";
import { type Binding, isBlankCell } from "./scope.ts";

/** The template that a filter stands in. */
export interface FilterContext {
  locate(): Place | undefined;
  readonly fillText: FillText;
}

export interface Filter {
  /** The filter is written with a text after its name, as in `default "x"`. */
  readonly takesText?: boolean;
  /** With this filter, a missing key is not an error. */
  readonly sparesMissing?: boolean;
  /** The filter rejects some values, so every row's value is tried before the first call. */
  readonly mayReject?: boolean;
  /** Takes undefined for a missing key, and gives undefined to leave the value out. */
  apply(binding: Binding | undefined, text: string, context: FilterContext): Binding | undefined;
}

function isEmpty(binding: Binding | undefined): boolean {
  return binding === undefined || binding.value === "";
}

/** A filter that makes new text. A value that only a real run can tell passes through unchanged. */
function rewriting(rewrite: (binding: Binding) => string): Filter {
  return {
    apply: (binding) => (binding && !binding.pending ? { value: rewrite(binding), cell: binding.cell } : binding),
  };
}

/** A filter that reads a meaning into a value. A blank cell has none, and so still switches its check off. */
function reading(read: (binding: Binding, context: FilterContext) => Binding | undefined): Filter {
  return {
    mayReject: true,
    apply: (binding, _text, context) =>
      binding && !binding.pending && !isBlankCell(binding) ? read(binding, context) : binding,
  };
}

function parsed(binding: Binding, context: FilterContext): Binding {
  const { cell, parts } = binding;
  const read = readTyped(binding);
  const text = textOf(binding.value);
  const value = read === undefined ? tryParseJson(text) : read;
  // Without its cell, a JSON string that is blank is a value like any other.
  if (value !== undefined) return { value, exact: true, parts, cell: typeof value === "string" ? undefined : cell };
  throw new ProblemError({
    message: `${cell ? `column "${cell.column.name}"` : "the key"} holds ${quoteValue(text)}, which | value cannot read as JSON: ${whyNotJson(text)}`,
    place: cell?.origin ?? context.locate(),
    hint: "in JSON, a string stands in double quotes",
  });
}

const parsing = reading(parsed);

/** Each filter is registered as the Handlebars helper of the same name. */
export const FILTERS: ReadonlyMap<string, Filter> = new Map<string, Filter>([
  ["url", rewriting(({ value }) => encodeURIComponent(textOf(value).toWellFormed()))],
  ["json", rewriting(({ value }) => JSON.stringify(value))],
  ["regex", rewriting(({ value }) => quotePattern(textOf(value)))],
  [
    "base64",
    rewriting((binding) => Buffer.from(binding.bytes ?? Buffer.from(textOf(binding.value))).toString("base64")),
  ],
  [
    "default",
    { takesText: true, sparesMissing: true, apply: (binding, text) => (isEmpty(binding) ? { value: text } : binding) },
  ],
  ["optional", { sparesMissing: true, apply: (binding) => (isEmpty(binding) ? undefined : binding) }],
  [
    "text",
    {
      apply: (binding) =>
        binding && { ...binding, value: textOf(binding.value), exact: true, original: undefined, parts: undefined },
    },
  ],
  [
    "value",
    {
      ...parsing,
      apply: (binding, text, context) =>
        binding && isBlankCell(binding) ? { ...binding, isAbsent: true } : parsing.apply(binding, text, context),
    },
  ],
  ["expand", reading((binding, context) => expanded(binding, context.fillText))],
  ["file", reading((binding, context) => fileNamedBy(binding, context.locate()))],
]);
