import type { HelperDelegate } from "handlebars";
import { isList, isObject, type Json, member, textOf, typeOf } from "../../base/json.ts";
import { LIMITS } from "../../base/limits.ts";
import { messageOf, ProblemError } from "../../base/problem.ts";
import { grouped, suggest } from "../../base/words.ts";
import { parseData } from "../query/data.ts";
import { whyNotJson } from "../query/json-in-text.ts";
import { FILTERS } from "./filters.ts";
import {
  bindingIn,
  call,
  type HelperOptions,
  handlebars,
  KeyValue,
  newRendering,
  path,
  type Renderer,
  type Rendering,
} from "./renderer.ts";
import type { Locate, Placeholder } from "./scan.ts";
import { readTyped } from "./scope.ts";

type Input = KeyValue | Json | undefined;

/** A name: a field of the item at hand, if there is one that has it, or else a key. */
function named(item: Json | undefined, name: string, mayBeMissing: boolean, { data }: HelperOptions): KeyValue {
  const { rendering } = data;
  const field = name.split(".").reduce(member, item);
  const binding = field === undefined ? rendering.scope.find(name) : { value: field };
  if (binding?.pending) rendering.pending = true;
  if (binding || mayBeMissing) return new KeyValue(binding);
  const message = `no ${item === undefined ? "key" : "field or key"} named "${name}"`;
  throw new ProblemError({ message, place: rendering.locate(name), hint: rendering.scope.explain(name) });
}

/** A field of a block parameter or of `this`, which no key stands in for. */
function field(item: Json | undefined, name: string, mayBeMissing: boolean, { data }: HelperOptions): Input {
  const value = name.split(".").reduce(member, item);
  if (value !== undefined || mayBeMissing) return value;
  throw new ProblemError({ message: `the item has no field "${name}"`, place: data.rendering.locate(name) });
}

function shown(input: Input): string {
  const binding = bindingIn(input);
  return binding ? textOf(binding.value) : "";
}

/** Text counts as what it spells, so that the cells `false`, `0` and `[]` are false. */
function truth(input: Input): boolean {
  const binding = bindingIn(input);
  if (!binding || binding.pending) return false;
  const read = readTyped(binding);
  if (read === undefined) return textOf(binding.value).trim() !== "";
  return typeOf(read) === "number" ? Number(textOf(read)) !== 0 : isList(read) ? read.length > 0 : Boolean(read);
}

/** The list or object that `each`, `with` and `lookup` look into. Undefined for a blank. */
function contents(input: Input, { data }: HelperOptions): Json | undefined {
  const binding = bindingIn(input);
  const text = binding && !binding.pending && binding.value !== null ? textOf(binding.value) : "";
  if (!binding || text.trim() === "") return undefined;
  const value = typeof binding.value === "string" ? parseData(text) : binding.value;
  if (isList(value) || isObject(value)) return value;
  throw new ProblemError({
    message: `the template needs a JSON list or object here${value === undefined ? `, but ${whyNotJson(text)}` : ""}`,
    actual: text,
    place: binding.cell?.origin ?? data.rendering.locate(),
  });
}

const turnsTaken = new WeakMap<Rendering, number>();

/** The contents that `each` goes through. Blocks inside blocks multiply their turns, so those are counted. */
function items(input: Input, options: HelperOptions): Json | undefined {
  const { rendering } = options.data;
  const value = contents(input, options);
  const turns = (turnsTaken.get(rendering) ?? 0) + Object.keys(value ?? []).length;
  turnsTaken.set(rendering, turns);
  if (turns <= LIMITS.templateTurns) return value;
  const message = `the template's each blocks take more turns than the limit of ${grouped(LIMITS.templateTurns)}`;
  throw new ProblemError({ message, place: rendering.locate() });
}

/** What a user's template is rewritten to call. The spaces in their names keep them apart from any key's. */
const BLOCK_HELPERS = {
  "refrain named": named,
  "refrain field": field,
  "refrain shown": shown,
  "refrain truth": truth,
  "refrain contents": contents,
  "refrain items": items,
} satisfies Record<string, HelperDelegate>;

type Call = hbs.AST.MustacheStatement | hbs.AST.BlockStatement | hbs.AST.SubExpression;

/** Handlebars' own blocks, each with the helper that prepares its value. */
const BLOCKS: Readonly<Record<string, keyof typeof BLOCK_HELPERS>> = {
  each: "refrain items",
  with: "refrain contents",
  if: "refrain truth",
  unless: "refrain truth",
};

/** Where in a template a piece stands. */
interface Nesting {
  /** How many `each` and `with` blocks are around it. */
  readonly depth: number;
  readonly blockParams: readonly string[];
}

const literal = (value: string | boolean): object => ({
  type: typeof value === "string" ? "StringLiteral" : "BooleanLiteral",
  value,
  original: value,
});

/**
 * Rewrites a template's syntax tree so that names are looked up as keys are everywhere else. Left to itself, Handlebars
 * would write nothing for a misspelled name, take the cell `false` for true, and call a helper for a column named `log`.
 */
class Rewriter {
  /** The keys that the template may read. */
  readonly placeholders: Placeholder[] = [];
  readonly filters = new Set<string>();

  constructor(private readonly locate: Locate) {}

  program(program: hbs.AST.Program | undefined, nesting: Nesting): void {
    const inner = { ...nesting, blockParams: [...nesting.blockParams, ...(program?.blockParams ?? [])] };
    for (const statement of program?.body ?? []) {
      if (statement.type === "MustacheStatement") this.#mustache(statement as hbs.AST.MustacheStatement, inner);
      else if (statement.type === "BlockStatement") this.#block(statement as hbs.AST.BlockStatement, inner);
      else if (statement.type !== "ContentStatement" && statement.type !== "CommentStatement")
        throw new ProblemError({ message: "a template cannot use partials or decorators", place: this.locate() });
    }
  }

  #mustache(statement: hbs.AST.MustacheStatement, nesting: Nesting): void {
    const value = statement.params.length > 0 ? this.#helper(statement, nesting) : this.#name(statement.path, nesting);
    Object.assign(statement, call("refrain shown", value), { type: statement.type, hash: undefined });
  }

  #block(block: hbs.AST.BlockStatement, nesting: Nesting): void {
    const name = block.path.original;
    if (!Object.hasOwn(BLOCKS, name))
      throw this.#mistake(`no block named "${name}"`, name, suggest(name, Object.keys(BLOCKS), "blocks"));
    const [value] = this.#params(block, 1);
    const prepare = BLOCKS[name] as string;
    const isCondition = prepare === "refrain truth";
    Object.assign(block, { params: [call(prepare, this.#value(value, nesting, isCondition ? "field" : undefined))] });
    this.program(block.program, isCondition ? nesting : { ...nesting, depth: nesting.depth + 1 });
    this.program(block.inverse, nesting);
  }

  #helper(node: Call, nesting: Nesting): object {
    const name = String((node.path as hbs.AST.PathExpression).original);
    if (name === "lookup") {
      const [holder, key] = this.#params(node, 2).map((param) => this.#value(param, nesting));
      return call(
        "refrain field",
        call("refrain contents", holder as object),
        call("refrain shown", key as object),
        literal(true),
      );
    }
    const filter = FILTERS.get(name);
    if (!filter)
      throw this.#mistake(`no helper named "${name}"`, name, suggest(name, [...FILTERS.keys(), "lookup"], "helpers"));
    this.filters.add(name);
    const [input, ...others] = this.#params(node, filter.takesText ? 2 : 1);
    const first = this.#value(input, nesting, filter.sparesMissing ? "any" : undefined);
    return call(name, first, ...others.map((other) => this.#value(other, nesting)));
  }

  #params({ path: helper, params, hash }: Call, count: number): hbs.AST.Expression[] {
    const name = String((helper as hbs.AST.PathExpression).original);
    if (params.length === count && !hash) return params;
    throw this.#mistake(`${name} takes ${count === 1 ? "one value" : "two values"}`, name);
  }

  #value(node: hbs.AST.Expression | undefined, nesting: Nesting, spares?: "field" | "any"): object {
    if (node?.type === "SubExpression") return this.#helper(node as hbs.AST.SubExpression, nesting);
    return node?.type === "PathExpression" ? this.#name(node, nesting, spares) : (node as object);
  }

  /** `spares` says what may be missing: a field of something, or a key as well. */
  #name(node: hbs.AST.Expression, { depth, blockParams }: Nesting, spares?: "field" | "any"): object {
    const written = node as hbs.AST.PathExpression;
    // Alone between braces, Handlebars reads a literal as a name too.
    const { parts = [String(written.original)], data = false, depth: up = 0 } = written;
    const isRoot = data && parts[0] === "root";
    if (data && !isRoot) return written;
    const [head = "", ...rest] = isRoot ? parts.slice(1) : parts;
    const inItem = !isRoot && depth > up;
    const isOwn = /^(?:\.\/|this\b)/.test(String(written.original));
    if (head === "" && inItem) return written;
    if (head === "")
      throw this.#mistake(`${written.original} stands for an item, but is in no each or with`, written.original);
    if (!isRoot && !isOwn && up === 0 && blockParams.includes(head))
      return rest.length === 0
        ? written
        : call("refrain field", path(head), literal(rest.join(".")), literal(spares !== undefined));

    const name = [head, ...rest].join(".");
    const mayBeMissing = spares === "any" || (spares === "field" && (inItem || rest.length > 0));
    const item = inItem ? { ...path(), depth: up, original: `${"../".repeat(up)}this` } : { type: "UndefinedLiteral" };
    if (inItem && isOwn) return call("refrain field", item, literal(name), literal(mayBeMissing));
    this.placeholders.push({ written: name, name, filters: [], tentative: inItem || mayBeMissing });
    return call("refrain named", item, literal(name), literal(mayBeMissing));
  }

  #mistake(message: string, written: string, hint?: string): ProblemError {
    return new ProblemError({ message, place: this.locate(written), hint });
  }
}

function parse(source: string, locate: Locate): hbs.AST.Program {
  try {
    return handlebars().parseWithoutProcessing(source);
  } catch (error) {
    // The lines between the first and the last quote the template, which may hold a secret.
    const [first, ...rest] = messageOf(error).split("\n");
    const reason = [first, ...rest.slice(2)].join(" ").replace(/^./, (letter) => letter.toLowerCase());
    throw new ProblemError({ message: `this is not valid Handlebars: ${reason}`, place: locate() });
  }
}

export interface CompiledBlocks {
  readonly placeholders: readonly Placeholder[];
  readonly filters: ReadonlySet<string>;
  readonly renderer: Renderer;
}

/** Compiles a text tagged `!handlebars`. Throws a ProblemError for a mistake in it. */
export function compileHandlebars(source: string, locate: Locate): CompiledBlocks {
  const program = parse(source, locate);
  const rewriter = new Rewriter(locate);
  rewriter.program(program, { depth: 0, blockParams: [] });
  const run = handlebars().compile(program, { noEscape: true });
  return {
    placeholders: rewriter.placeholders,
    filters: rewriter.filters,
    renderer(_parts, scope) {
      const rendering = newRendering(scope, locate);
      const value = run({}, { helpers: BLOCK_HELPERS, data: { rendering } });
      return { value, exact: true, pending: rendering.pending };
    },
  };
}
