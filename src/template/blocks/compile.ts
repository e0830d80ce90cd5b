import { messageOf, ProblemError } from "../../model/problem.ts";
import { suggest } from "../../model/words.ts";
import { FILTERS } from "../filters.ts";
import { call, handlebars, newRendering, path, type Renderer } from "../renderer.ts";
import type { Locate, Placeholder } from "../scan.ts";
import { BLOCK_HELPERS } from "./helpers.ts";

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
