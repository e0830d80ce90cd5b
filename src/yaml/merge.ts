import type { Entry, ListNode, MapNode, Node } from "./node.ts";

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
