import type { Json, JsonObject } from "../../base/json.ts";
import { type Place, ProblemError } from "../../base/problem.ts";
import type { Source } from "./source.ts";

interface Span {
  readonly source: Source;
  readonly start: number;
  readonly end: number;
  /** The node is tagged `!literal`, so no text in it is a template. */
  readonly literal: boolean;
}

export interface ScalarNode extends Span {
  readonly kind: "scalar";
  readonly value: Json;
  /** As it is spelled, so that `007` and `1.10` survive. */
  readonly text: string;
  /** Nothing was written, or only a comment. */
  readonly absent?: "nothing" | "comment";
  /** The text is tagged `!handlebars`. */
  readonly isHandlebars?: boolean;
}

interface ListNode extends Span {
  readonly kind: "list";
  readonly items: readonly Node[];
}

export interface Entry {
  readonly key: ScalarNode;
  readonly value: Node;
}

export interface MapNode extends Span {
  readonly kind: "map";
  readonly entries: ReadonlyMap<string, Entry>;
}

/** YAML with its aliases and merge keys resolved, and its positions kept. */
export type Node = ScalarNode | ListNode | MapNode;

export function placeOf({ source, start, end }: Node): Place {
  return source.place(start, end);
}

export function mistake(node: Node, message: string, hint?: string): ProblemError {
  return new ProblemError({ message: node.source.conceal(message), place: placeOf(node), hint });
}

/** All that a node says, apart from its comments and layout. */
export function spellingOf(node: Node): Json {
  const tag = node.literal ? "!literal" : node.kind === "scalar" && node.isHandlebars ? "!handlebars" : "";
  if (node.kind === "scalar") return [tag, node.text, typeof node.value];
  if (node.kind === "list") return [tag, node.items.map(spellingOf)];
  return [tag, [...node.entries].map(([key, { value }]) => [key, spellingOf(value)])];
}

/** `amend` may change what any map comes to. */
export function jsonOf(node: Node, amend?: (map: MapNode, fields: JsonObject) => JsonObject): Json {
  if (node.kind === "scalar") return node.value;
  if (node.kind === "list") return node.items.map((item) => jsonOf(item, amend));
  const fields = Object.fromEntries([...node.entries].map(([key, { value }]) => [key, jsonOf(value, amend)]));
  return amend?.(node, fields) ?? fields;
}

/** `!literal` on a map or list holds for its children, also once they have moved into another. */
function tagged(child: Node, parent: Node): Node {
  return parent.literal ? { ...child, literal: true } : child;
}

type Combine = (base: Node, own: Node, key: string) => Node;

/** Maps merge by key, at every depth, and any other value replaces the base's. */
export function overlaid(base: Node, own: Node): Node {
  return base.kind === "map" && own.kind === "map" ? mergedMaps(base, own, overlaid) : own;
}

/** `combine` decides a key that both have. Every part keeps its own position. */
export function mergedMaps(base: MapNode, own: MapNode, combine: Combine): MapNode {
  const entries = new Map<string, Entry>();
  for (const map of [base, own]) {
    for (const [name, { key, value }] of map.entries) {
      const [earlier, later] = [entries.get(name)?.value, tagged(value, map)];
      entries.set(name, { key, value: earlier ? combine(earlier, later, name) : later });
    }
  }
  return { ...own, literal: false, entries };
}

/** The items of both in one list. A lone value counts as one item. */
export function joined(first: Node, second: Node): ListNode {
  const items = [first, second].flatMap((node) =>
    node.kind === "list" ? node.items.map((item) => tagged(item, node)) : [node],
  );
  const { source, start, end } = second;
  return { kind: "list", source, start, end, literal: false, items };
}
