import { type Json, type JsonPath, setField, textOf } from "../../base/json.ts";
import { type Binding, isBlankCell, type Scope, typedValueOf } from "./scope.ts";
import type { Template } from "./template.ts";

/** A JSON value whose strings are templates. Filling it cannot change its structure. */
export type ValueTemplate =
  | { readonly kind: "literal"; readonly value: Json }
  | { readonly kind: "text"; readonly template: Template }
  | { readonly kind: "list"; readonly items: readonly ValueTemplate[] }
  | { readonly kind: "map"; readonly entries: readonly (readonly [string, ValueTemplate])[] };

function childrenOf(value: ValueTemplate): readonly ValueTemplate[] {
  if (value.kind === "list") return value.items;
  return value.kind === "map" ? value.entries.map(([, child]) => child) : [];
}

/** The templates that stand for its strings, in order. */
export function leavesOf(value: ValueTemplate | undefined): Template[] {
  if (!value) return [];
  return value.kind === "text" ? [value.template] : childrenOf(value).flatMap(leavesOf);
}

/** Whether a value consists of blank table cells and nothing else. */
export function isAllBlank(value: ValueTemplate, scope: Scope): boolean {
  if (value.kind === "text") return value.template.isWhole && isBlankCell(value.template.bind(scope));
  const children = childrenOf(value);
  return children.length > 0 && children.every((child) => isAllBlank(child, scope));
}

/** Gives a template's value for its place in the tree, or undefined to leave it out. */
type FillLeaf = (template: Template, path: JsonPath) => Json | undefined;

export function fillValue(value: ValueTemplate, fillLeaf: FillLeaf, path: JsonPath = []): Json | undefined {
  if (value.kind === "literal") return value.value;
  if (value.kind === "text") return fillLeaf(value.template, path);
  if (value.kind === "list") {
    return value.items
      .map((item, index) => fillValue(item, fillLeaf, [...path, index]))
      .filter((item) => item !== undefined);
  }
  const fields: Record<string, Json> = {};
  for (const [key, child] of value.entries) {
    const filled = fillValue(child, fillLeaf, path.concat(key));
    if (filled !== undefined) setField(fields, key, filled);
  }
  return fields;
}

/** The value as a key holds it: a cell stays that cell, and anything else may later be typed by a schema. */
export function bindValue(value: ValueTemplate, scope: Scope): Binding {
  if (value.kind === "text" && value.template.isWhole) return value.template.bind(scope) ?? { value: "" };
  let pending = false;
  const filled = fillValue(value, (template) => {
    const binding = template.bind(scope);
    pending ||= binding?.pending === true;
    return binding && typedValueOf(binding);
  });
  return { value: filled as Json, pending, folder: value.kind === "text" ? value.template.folder : undefined };
}

/** The texts of these templates, without those that `optional` leaves out. */
export function filledWords(templates: readonly Template[], scope: Scope): string[] {
  return templates.flatMap((template) => template.bind(scope) ?? []).map(({ value }) => textOf(value));
}

export function filledTexts(map: ReadonlyMap<string, Template> | undefined, scope: Scope): Record<string, string> {
  return Object.fromEntries(
    [...(map ?? [])].flatMap(([name, template]) => filledWords([template], scope).map((text) => [name, text])),
  );
}
