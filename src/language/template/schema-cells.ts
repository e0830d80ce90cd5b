import { isList, type Json, type JsonPath, member, objectOrEmpty, textOf } from "../../base/json.ts";
import { lazy } from "../../base/lazy.ts";
import type { Schema } from "../schema/compile.ts";
import { typesOfKeywords } from "../schema/implied-types.ts";
import { shapeOf } from "../schema/keywords.ts";
import { SchemaNode } from "../schema/schema-node.ts";
import { compileStrictSchema } from "../schema/strict.ts";
import { onceForAlike, variantCompiler } from "../schema/variants.ts";
import { type Binding, fitsNode, readTyped, type Scope } from "./scope.ts";
import { fillValue, type ValueTemplate } from "./value.ts";

/** Where a path in a schema leads: through these nested schemas, to a keyword, and perhaps on into its value. */
interface Position {
  readonly nesting: readonly JsonPath[];
  /** Undefined where the path leads to a whole schema. */
  readonly keyword?: string;
  readonly inside: JsonPath;
}

function positionOf(path: JsonPath): Position {
  const nesting: JsonPath[] = [];
  for (let at = 0; at < path.length; ) {
    const keyword = String(path[at]);
    const holds = shapeOf(keyword)?.holds;
    const isNames = keyword === "dependencies" && typeof path[at + 2] === "number";
    if (holds === undefined || isNames) return { nesting, keyword, inside: path.slice(at + 1) };
    const length = holds === "named schemas" || typeof path[at + 1] === "number" ? 2 : 1;
    nesting.push(path.slice(at, at + length));
    at += length;
  }
  return { nesting, inside: [] };
}

const isConstant = ({ keyword }: Pick<Position, "keyword">): boolean => keyword === "const" || keyword === "enum";

/** For a cell that is no constant: a list of names holds text, and any other keyword says itself what it takes. */
function typedByKeyword(binding: Binding, { keyword, inside }: Position): Json {
  const read = readTyped(binding) ?? binding.value;
  if (keyword === undefined) return read;
  if (inside.length > 0) return isList(read) ? read : binding.value;
  const shape = shapeOf(keyword);
  return shape?.fits(binding.value) && !shape.fits(read) ? binding.value : read;
}

/** The node of the value that a keyword of `outer` is about. */
function nodeUnder(outer: SchemaNode, [keyword, key]: JsonPath): SchemaNode {
  if (keyword === "properties") return outer.child(key as string);
  if (/^(?:items|\w+Items|contains)$/.test(keyword as string)) return outer.child(key ?? Number.MAX_SAFE_INTEGER);
  if (keyword === "propertyNames") return outer.elsewhere().and({ type: "string" });
  return /Properties$|^\$defs$|^definitions$/.test(keyword as string) ? outer.elsewhere() : outer;
}

/** What the rest of the schema says about the constant at a position. */
function nodeAt({ nesting, keyword, inside }: Position, outline: Json): SchemaNode {
  let [node, schema]: [SchemaNode, Json | undefined] = [SchemaNode.of(outline), outline];
  for (const steps of nesting) {
    schema = steps.map(String).reduce(member, schema);
    node = nodeUnder(node, steps).and(schema);
  }
  const implied = typesOfKeywords(objectOrEmpty(schema));
  if (node.types.length === 0 && implied.length > 0) node = node.and({ type: implied });
  for (const key of keyword === "enum" ? inside.slice(1) : inside) node = node.child(key);
  return node;
}

/** A constant is what its cell spells, unless the types beside it want the text instead. */
function typedByNeighbours(binding: Binding, { keyword, inside }: Position, neighbours: () => SchemaNode): Json {
  const read = readTyped(binding);
  if (read === undefined) return binding.value;
  if (keyword === "enum" && inside.length === 0) return read;
  const node = neighbours();
  return node.allows("string") && !fitsNode(read, node) ? textOf(binding.value) : read;
}

/** The same template without the `const`s and `enum`s that hold templates. */
function withoutConstants(value: ValueTemplate, path: JsonPath): ValueTemplate {
  if (value.kind === "list")
    return { kind: "list", items: value.items.map((item, index) => withoutConstants(item, [...path, index])) };
  if (value.kind !== "map") return value;
  const kept = value.entries.filter(
    ([key, item]) => item.kind === "literal" || !isConstant(positionOf([...path, key])),
  );
  return { kind: "map", entries: kept.map(([key, item]) => [key, withoutConstants(item, [...path, key])]) };
}

/** A JSON Schema with templates in it. What does not depend on the row is worked out once. */
export class SchemaTemplate {
  readonly #positions = new Map<string, Position>();
  /** Takes what `fill` gives, and throws as `compileStrictSchema` does. */
  readonly compile: (schema: Json) => Schema;
  /** For each constant with a template, what the rest of the schema says about it. */
  readonly #nodesIn: (scope: Scope) => (position: Position) => SchemaNode;

  constructor(private readonly value: ValueTemplate) {
    fillValue(value, (_, path) => void this.#positions.set(JSON.stringify(path), positionOf(path)));
    const positions = [...this.#positions.values()];
    // Where a template stands for a whole schema, the rows have nothing in common.
    const openings = positions.every(({ keyword }) => keyword !== undefined)
      ? positions.map(({ nesting, keyword = "" }) => ({ path: nesting.flat(), keyword }))
      : undefined;
    this.compile = openings?.length ? variantCompiler(openings) : compileStrictSchema;
    const outline = lazy(() => new SchemaTemplate(withoutConstants(value, [])));
    const nodesOf = (schema: Json): ((position: Position) => SchemaNode) => {
      const nodes = new Map<Position, SchemaNode>();
      return (position) => nodes.getOrInsertComputed(position, () => nodeAt(position, schema));
    };
    const others = openings?.filter((opening) => !isConstant(opening));
    const shared = others ? onceForAlike(others, nodesOf) : nodesOf;
    this.#nodesIn = (scope) => shared(outline().fill(scope));
  }

  /** Gives each cell the type that its place calls for. */
  fill(scope: Scope): Json {
    const nodes = lazy(() => this.#nodesIn(scope));
    const schema = fillValue(this.value, (template, path) => {
      const binding = template.bind(scope);
      if (!binding || (binding.exact && path.length > 0)) return binding?.value;
      const position = this.#positions.get(JSON.stringify(path)) as Position;
      if (!isConstant(position)) return typedByKeyword(binding, position);
      return typedByNeighbours(binding, position, () => nodes()(position));
    });
    return schema ?? {};
  }
}
