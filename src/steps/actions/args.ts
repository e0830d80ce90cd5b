import { type JsonObject, textOf } from "../../base/json.ts";
import { SchemaNode } from "../../language/schema/schema-node.ts";
import { fillArguments } from "../../language/template/arguments.ts";
import type { Scope } from "../../language/template/scope.ts";
import type { ValueTemplate } from "../../language/template/value.ts";
import { described, type Reader, wrongShape } from "../../language/yaml/readers.ts";
import { jsonValue } from "../../language/yaml/template-readers.ts";

/** A map of named values, or one template that gives the whole map. */
export const valueMap = (what: string): Reader<ValueTemplate | undefined> => ({
  schema: { type: ["object", "string", "null"] },
  read(node, key) {
    if (node.kind === "scalar" && node.value === null && node.absent !== "comment") return undefined;
    const value = jsonValue.read(node, key);
    if (node.kind === "map" || value.kind === "text") return value;
    throw wrongShape(node, key, `a map of ${what}, or a template that gives one`);
  },
});

export const argumentMap: Reader<ValueTemplate | undefined> = valueMap("arguments");

export const args: Reader<ValueTemplate | undefined> = described("The arguments of the tool or prompt.", argumentMap);

/** Fills a map that no schema describes. `key` names it where a template gives something else. */
export function filledMap(written: ValueTemplate | undefined, scope: Scope, key: string): JsonObject {
  return fillArguments(written, scope, SchemaNode.of(undefined), { key }).args;
}

/** The arguments as JSON or, in a dry run where a capture gives them all, its placeholder. */
export function shownArguments(written: ValueTemplate | undefined, filled: JsonObject, scope: Scope): string {
  const whole = written?.kind === "text" ? written.template.bind(scope) : undefined;
  return whole?.pending && !whole.parts ? textOf(whole.value) : JSON.stringify(filled);
}
