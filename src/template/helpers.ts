import type { HelperDelegate } from "handlebars";
import { type Json, textOf } from "../model/json.ts";
import { ProblemError } from "../model/problem.ts";
import { FILTERS, type Filter } from "./filters.ts";
import type { Locate, Part, Placeholder } from "./scan.ts";
import type { Binding, Scope } from "./scope.ts";

/** The state of one rendering. Handlebars hands it to every helper as `options.data`. */
export interface Rendering {
  readonly scope: Scope;
  readonly locate: Locate;
  /** Whether any key had a value that only a real run can tell. */
  pending: boolean;
  /** What the `keep` helper was given. */
  kept: Binding | undefined;
}

interface HelperOptions {
  readonly data: Rendering;
}

/** A binding on its way from helper to helper. Handlebars writes it as its value's text. */
class KeyValue {
  constructor(
    readonly binding: Binding | undefined,
    /** It is plain text that only looked like a placeholder, so filters leave it alone. */
    readonly skipsFilters: boolean,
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
function key(this: readonly Part[], position: number, { data }: HelperOptions): KeyValue {
  const placeholder = this[position] as Placeholder;
  const binding = findKey(placeholder, data.scope, data.locate);
  if (!binding && placeholder.tentative) return new KeyValue(asWritten(placeholder), true);
  if (binding?.pending) data.pending = true;
  return new KeyValue(binding, false);
}

/** Handlebars returns only text, so a binding that must keep its type comes out this way. */
function keep({ binding }: KeyValue, { data }: HelperOptions): void {
  data.kept = binding;
}

/** Given a key's binding it returns a binding, and given a plain value a plain one, which `if` and `each` can read. */
function filterHelper(filter: Filter): HelperDelegate {
  return (input: KeyValue | Json | undefined, argument: Json) => {
    const text = filter.takesText ? textOf(argument) : "";
    if (input instanceof KeyValue)
      return input.skipsFilters ? input : new KeyValue(filter.apply(input.binding, text), false);
    return filter.apply(input === undefined ? undefined : { value: input }, text)?.value;
  };
}

export const HELPERS: Readonly<Record<string, HelperDelegate>> = {
  key,
  keep,
  ...Object.fromEntries([...FILTERS].map(([name, filter]) => [name, filterHelper(filter)])),
};
