import { type Json, type JsonPath, sameJson, textOf } from "../model/json.ts";
import type { Branch } from "../schema/discriminators.ts";
import type { SchemaNode } from "../schema/schema-node.ts";
import { readTyped } from "./cell-types.ts";
import { type Binding, isBlankCell, type Scope } from "./scope.ts";
import type { ValueTemplate } from "./value.ts";

function chooses(binding: Binding | undefined, { values, mayBeAbsent }: Branch): boolean {
  if (!binding) return mayBeAbsent;
  if (binding.pending || !values) return true;
  const spells = (value: Json): boolean => {
    if (sameJson(value, binding.value)) return true;
    if (binding.exact) return false;
    if (typeof value === "string") return value === textOf(binding.value);
    const read = readTyped(binding);
    return read !== undefined && sameJson(value, read);
  };
  return values.some(spells) || (mayBeAbsent && isBlankCell(binding));
}

/** The branch of a union that an object's fields choose. Any other node comes back as it is. */
export function chosenBranch(node: SchemaNode, field: (name: string) => Binding | undefined): SchemaNode {
  if (node.discriminators.length === 0) return node;
  return node.narrowed((name) => {
    const binding = field(name);
    return (branch) => chooses(binding, branch);
  });
}

function partOf(value: ValueTemplate | undefined, key: string | number): ValueTemplate | undefined {
  if (value?.kind === "list") return value.items[key as number];
  return value?.kind === "map" ? value.entries.find(([name]) => name === key)?.[1] : undefined;
}

function bindingOf(value: ValueTemplate | undefined, scope: Scope): Binding | undefined {
  if (value?.kind === "text") return value.template.bind(scope);
  // An object or a list with templates in it is no tag, so it decides nothing.
  return value && (value.kind === "literal" ? { value: value.value, exact: true } : { value: null, pending: true });
}

/** The node of the object or list that holds `path`, through the branches that this row's arguments choose. */
export function holderOf(path: JsonPath, root: SchemaNode, args: ValueTemplate, scope: Scope): SchemaNode {
  let node = root;
  for (let depth = 0; ; depth++) {
    if (node.discriminators.length > 0) {
      const object = path.slice(0, depth).reduce(partOf, args);
      node = chosenBranch(node, (name) => bindingOf(partOf(object, name), scope));
    }
    if (depth === path.length - 1) return node;
    node = node.child(path[depth] as string | number);
  }
}
