import type { HelperDelegate } from "handlebars";
import { type Json, textOf } from "../model/json.ts";
import { ProblemError } from "../model/problem.ts";
import { FILTERS, type Filter, type FilterContext } from "./filters.ts";
import type { Locate, Part, Placeholder } from "./scan.ts";
import type { Binding, Scope } from "./scope.ts";

/** The state of one rendering. Handlebars hands it to every helper as `options.data.rendering`. */
export interface Rendering extends FilterContext {
  readonly scope: Scope;
  readonly locate: Locate;
  /** Whether any value was one that only a real run can tell. */
  pending: boolean;
  /** What the `keep` helper was given. */
  kept: Binding | undefined;
}

export interface HelperOptions {
  readonly data: { readonly rendering: Rendering };
}

/** A binding on its way from helper to helper. Handlebars writes it as its value's text. */
export class KeyValue {
  constructor(
    readonly binding: Binding | undefined,
    /** The value is plain text that only looked like a placeholder, so filters leave it alone. */
    readonly skipsFilters = false,
  ) {}

  [Symbol.toPrimitive](): string {
    return this.binding ? textOf(this.binding.value) : "";
  }
}

/** Throws for a missing key, unless the placeholder is tentative or one of its filters allows that. */
export function findKey(placeholder: Placeholder, scope: Scope, locate: Locate): Binding | undefined {
  const { name, written, filters, tentative } = placeholder;
  const binding = scope.find(name);
  if (binding || tentative || filters.some((filter) => FILTERS.get(filter.name)?.sparesMissing)) return binding;
  throw new ProblemError({ message: `no key named "${name}"`, place: locate(written), hint: scope.explain(name) });
}

/** What a tentative placeholder stands for when its key does not exist. */
export function asWritten({ written }: Placeholder): Binding {
  return { value: written, exact: true };
}

/** Looks up the key of the placeholder at this position among the template's parts. */
function key(this: readonly Part[], position: number, { data: { rendering } }: HelperOptions): KeyValue {
  const placeholder = this[position] as Placeholder;
  const binding = findKey(placeholder, rendering.scope, rendering.locate);
  if (!binding && placeholder.tentative) return new KeyValue(asWritten(placeholder), true);
  if (binding?.pending) rendering.pending = true;
  return new KeyValue(binding);
}

/** Handlebars returns only text, so a binding that must keep its type comes out this way. */
function keep({ binding }: KeyValue, { data }: HelperOptions): void {
  data.rendering.kept = binding;
}

/** What a helper was given: a key's binding, or a plain value such as a literal or an item of `each`. */
export function bindingIn(input: KeyValue | Json | undefined): Binding | undefined {
  if (input instanceof KeyValue) return input.binding;
  return input === undefined ? undefined : { value: input };
}

function filterHelper(filter: Filter): HelperDelegate {
  return (input: KeyValue | Json | undefined, second: unknown, third: unknown) => {
    if (input instanceof KeyValue && input.skipsFilters) return input;
    const { rendering } = ((filter.takesText ? third : second) as HelperOptions).data;
    const text = filter.takesText ? textOf(bindingIn(second as Json)?.value ?? "") : "";
    const binding = filter.apply(bindingIn(input), text, rendering);
    if (binding?.pending) rendering.pending = true;
    return new KeyValue(binding);
  };
}

export const HELPERS: Readonly<Record<string, HelperDelegate>> = {
  key,
  keep,
  ...Object.fromEntries([...FILTERS].map(([name, filter]) => [name, filterHelper(filter)])),
};
