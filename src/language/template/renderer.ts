import type { HelperDelegate } from "handlebars";
import { type Json, textOf } from "../../base/json.ts";
import { lazy } from "../../base/lazy.ts";
import { ProblemError } from "../../base/problem.ts";
import { FILTERS, type Filter, type FilterContext } from "./filters.ts";
import { type Locate, type Part, type Placeholder, scan } from "./scan.ts";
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

/** Fills in any parts of the shape that it was compiled for. */
export type Renderer = (parts: readonly Part[], scope: Scope, locate: Locate) => Binding | undefined;

/** Handlebars with our helpers, loaded on first use. */
export const handlebars: () => typeof import("handlebars") = lazy(() => {
  const instance = (require("handlebars/dist/cjs/handlebars") as typeof import("handlebars")).create();
  instance.registerHelper(HELPERS);
  return instance;
});

const COMPILE_OPTIONS: CompileOptions = {
  assumeObjects: true,
  knownHelpersOnly: true,
  knownHelpers: Object.fromEntries(Object.keys(HELPERS).map((name) => [name, true])),
};

/** A table says what to send, and must not reach further than the rondo lets it. */
const NOT_IN_VALUES = ["expand", "file"];

const PARTS_IN_A_PIECE = 100;

const renderers = new Map<string, Renderer>();

export function path(...steps: readonly (string | number)[]): object {
  return {
    type: "PathExpression",
    data: false,
    depth: 0,
    parts: steps.map(String),
    original: steps.join("."),
  };
}

export function call(helper: string, ...params: readonly object[]): object {
  return { type: "SubExpression", path: path(helper), params };
}

/** At index 1, `<<q | default "x" | url>>` becomes `(url (default (key 1) [1].filters.[0].text))`. */
function expressionOf({ filters }: Placeholder, index: number): object {
  return filters.reduce(
    (input, { name }, position) =>
      FILTERS.get(name)?.takesText ? call(name, input, path(index, "filters", position, "text")) : call(name, input),
    call("key", { type: "NumberLiteral", value: index }),
  );
}

function statementOf(part: Part, index: number, isAlone: boolean): object {
  const statement = { type: "MustacheStatement", escaped: false, strip: {} };
  if (typeof part === "string") return { ...statement, path: path(index), params: [] };
  const expression = expressionOf(part, index);
  return { ...(isAlone ? call("keep", expression) : expression), ...statement };
}

/**
 * Handlebars gets a syntax tree, because its parser would misread test data: `{{log}}` would call a helper, and
 * `{"a":{{n}}}` would not parse. The tree refers to the parts by position, and they are the context when it runs.
 */
function compile(shape: readonly Part[]): Renderer {
  const isAlone = shape.length === 1 && typeof shape[0] !== "string";
  const program = { type: "Program", body: shape.map((part, index) => statementOf(part, index, isAlone)), strip: {} };
  const { helpers } = handlebars();
  const run = handlebars().compile(program, COMPILE_OPTIONS);
  // Handlebars would put its work off until the first row, which then waits for it.
  (run as unknown as { _setup(options: object): void })._setup({ partial: true });
  return (parts, scope, locate) => {
    const rendering = newRendering(scope, locate);
    // Run as a partial, a program takes the helpers as they are. Otherwise each call would wrap all of them anew.
    const text = run(parts, { partial: true, helpers, data: { rendering } });
    return isAlone ? rendering.kept : { value: text, exact: true, pending: rendering.pending };
  };
}

/** Handlebars joins a program's parts in one expression, and the runtime cannot compile one of many thousands. */
function inPieces(shape: readonly Part[]): Renderer {
  const starts = Array.from({ length: Math.ceil(shape.length / PARTS_IN_A_PIECE) }, (_, n) => n * PARTS_IN_A_PIECE);
  // The empty text keeps a last placeholder from standing alone, and so from keeping its type.
  const pieceOf = (parts: readonly Part[], start: number): Part[] => [
    ...parts.slice(start, start + PARTS_IN_A_PIECE),
    "",
  ];
  const pieces = starts.map((start) => ({ start, render: rendererFor(pieceOf(shape, start)) }));
  return (parts, scope, locate) => {
    const filled = pieces.map(({ start, render }) => render(pieceOf(parts, start), scope, locate) as Binding);
    const value = filled.map((piece) => piece.value).join("");
    return { value, exact: true, pending: filled.some(({ pending }) => pending) };
  };
}

/** Compiling is slow, so templates that differ only in their texts and key names share one program. */
export function rendererFor(parts: readonly Part[]): Renderer {
  if (parts.length > 2 * PARTS_IN_A_PIECE) return inPieces(parts);
  const shape = parts.map((part) =>
    typeof part === "string" ? "" : ["key", ...part.filters.map(({ name }) => name)].join("|"),
  );
  return renderers.getOrInsertComputed(shape.join(), () => compile(parts));
}

/** Fills the placeholders that `| expand` finds in a value. */
function fillText(text: string, scope: Scope, locate: Locate): Binding | undefined {
  const parts = scan(text, locate);
  for (const part of parts) {
    if (typeof part === "string") continue;
    const forbidden = part.name.startsWith("env.")
      ? "read env"
      : part.filters.filter(({ name }) => NOT_IN_VALUES.includes(name)).map(({ name }) => `use | ${name}`)[0];
    if (!forbidden) continue;
    const hint = "have the rondo do that under keys, and name that key instead";
    throw new ProblemError({
      message: `an expanded value cannot ${forbidden}, as ${part.written} does`,
      place: locate(),
      hint,
    });
  }
  return rendererFor(parts)(parts, scope, locate);
}

export function newRendering(scope: Scope, locate: Locate): Rendering {
  return { scope, locate, pending: false, kept: undefined, fillText: (text) => fillText(text, scope, locate) };
}
