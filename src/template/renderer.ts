import { lazy } from "../model/lazy.ts";
import { FILTERS } from "./filters.ts";
import { HELPERS, type Rendering } from "./helpers.ts";
import type { Locate, Part, Placeholder } from "./scan.ts";
import type { Binding, Scope } from "./scope.ts";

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

const renderers = new Map<string, Renderer>();

function path(...steps: readonly (string | number)[]): object {
  return { type: "PathExpression", data: false, depth: 0, parts: steps.map(String), original: steps.join(".") };
}

function call(helper: string, ...params: readonly object[]): object {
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
  return (parts, scope, locate) => {
    const data: Rendering = { scope, locate, pending: false, kept: undefined };
    // Run as a partial, a program takes the helpers as they are. Otherwise each call would wrap all of them anew.
    const text = run(parts, { partial: true, helpers, data });
    return isAlone ? data.kept : { value: text, exact: true, pending: data.pending };
  };
}

/** Compiling is slow, so templates that differ only in their texts and key names share one program. */
export function rendererFor(parts: readonly Part[]): Renderer {
  const shape = parts.map((part) =>
    typeof part === "string" ? "" : ["key", ...part.filters.map(({ name }) => name)].join("|"),
  );
  return renderers.getOrInsertComputed(shape.join(), () => compile(parts));
}
