import { textOf } from "../model/json.ts";
import { quotePattern } from "../model/words.ts";
import type { Binding } from "./scope.ts";

export interface Filter {
  /** It is written with a text after its name, as in `default "x"`. */
  readonly takesText?: boolean;
  /** With this filter, a missing key is not an error. */
  readonly sparesMissing?: boolean;
  /** Takes undefined for a missing key, and gives undefined to leave the value out. */
  apply(binding: Binding | undefined, text: string): Binding | undefined;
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

/** Each is registered as the Handlebars helper of the same name. */
export const FILTERS: ReadonlyMap<string, Filter> = new Map<string, Filter>([
  ["url", rewriting(({ value }) => encodeURIComponent(textOf(value).toWellFormed()))],
  ["json", rewriting(({ value }) => JSON.stringify(value))],
  ["regex", rewriting(({ value }) => quotePattern(textOf(value)))],
  [
    "default",
    { takesText: true, sparesMissing: true, apply: (binding, text) => (isEmpty(binding) ? { value: text } : binding) },
  ],
  ["optional", { sparesMissing: true, apply: (binding) => (isEmpty(binding) ? undefined : binding) }],
  ["text", { apply: (binding) => binding && { ...binding, value: textOf(binding.value), exact: true } }],
]);
