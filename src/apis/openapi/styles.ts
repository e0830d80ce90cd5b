// Reads the values that parameters and the fields of forms spell as text.

import {
  isList,
  isObject,
  JSON_NUMBER,
  type Json,
  type JsonObject,
  member,
  numberFrom,
  textOf,
  tryParseJson,
} from "../../base/json.ts";
import type { SchemaNode } from "../../language/schema/schema-node.ts";
import type { ParameterStyle } from "./operation.ts";

const takes = (node: SchemaNode, type: string): boolean => node.types.includes(type);

/** From `[name, value, name, value]`. */
function objectOf(items: readonly string[]): JsonObject {
  return Object.fromEntries(items.flatMap((name, index) => (index % 2 === 0 ? [[name, items[index + 1] ?? ""]] : [])));
}

const pairsIn = (items: readonly string[]): string[] =>
  items.flatMap((item) => /^([^=]*)=?(.*)$/s.exec(item)?.slice(1) ?? []);

/** One text as the list or the object that its place takes, or else as it is. */
function split(text: string, delimiter: string, hasPairs: boolean, node: SchemaNode): Json {
  const items = text === "" ? [] : text.split(delimiter);
  if (takes(node, "array")) return items;
  return takes(node, "object") ? objectOf(hasPairs ? pairsIn(items) : items) : text;
}

/** The value of a path's parameter or of a header. Undefined if it lacks the prefix of its style. */
export function valueInText(text: string, name: string, style: ParameterStyle, node: SchemaNode): Json | undefined {
  const { explodes, delimiter } = style;
  if (style.name === "json") return text;
  if (style.name === "label")
    return text.startsWith(".") ? split(text.slice(1), explodes ? "." : ",", explodes, node) : undefined;
  if (style.name !== "matrix") return split(text, delimiter, explodes, node);
  if (explodes && takes(node, "object"))
    return text.startsWith(";") ? split(text.slice(1), ";", true, node) : undefined;
  if (!`${text}=`.startsWith(`;${name}=`)) return undefined;
  return split(text.slice(name.length + 2), explodes ? `;${name}=` : ",", false, node);
}

/** The value that keys such as `[a][0][b]` spell. Lists are objects with numbered fields here. */
function nested(entries: readonly (readonly [path: readonly string[], value: Json])[]): Json {
  const whole = entries.find(([path]) => path.length === 0);
  if (whole) return whole[1];
  const groups = Map.groupBy(entries, ([[first]]) => first);
  return Object.fromEntries(
    groups.entries().map(([key, inner]) => [key, nested(inner.map(([path, value]) => [path.slice(1), value]))]),
  );
}

function inBrackets(fields: JsonObject, name: string): Json | undefined {
  const entries = Object.entries(fields)
    .filter(([key]) => key.startsWith(`${name}[`) && key.endsWith("]"))
    .flatMap(([key, value]) => {
      const path = key.slice(name.length + 1, -1).split("][");
      if (!path.includes("")) return [[path, value] as const];
      const items = isList(value) ? value : [value];
      return items.map((item, index) => [path.map((step) => step || String(index)), item] as const);
    });
  return entries.length > 0 ? nested(entries) : undefined;
}

/** The value of a parameter in a query, a cookie or a form. Undefined where it is absent. */
export function valueInFields(
  fields: JsonObject,
  name: string,
  style: ParameterStyle,
  node: SchemaNode,
): Json | undefined {
  const own = member(fields, name);
  if (own === undefined) {
    const spread = style.name === "form" && style.explodes && takes(node, "object") ? node.fields : [];
    const found = Object.entries(fields).filter(([key]) => spread.includes(key));
    return inBrackets(fields, name) ?? (found.length > 0 ? Object.fromEntries(found) : undefined);
  }
  const isWhole = style.explodes || style.name === "json" || typeof own !== "string" || /^[[{]/.test(own);
  return isWhole ? own : split(own, style.delimiter, false, node);
}

/** A value with the types that its schema asks for. With `keepsText`, a text stays one wherever one is allowed. */
export function typed(value: Json, node: SchemaNode, keepsText: boolean): Json {
  if (isList(value)) return value.map((item, index) => typed(item, node.child(Math.min(index, 16)), keepsText));
  if (isObject(value)) {
    const entries = Object.entries(value);
    if (takes(node, "array") && entries.every(([key]) => /^\d+$/.test(key)))
      return typed(Object.values(value), node, keepsText);
    return Object.fromEntries(entries.map(([key, field]) => [key, typed(field, node.child(key), keepsText)]));
  }
  const text = textOf(value);
  if (keepsText && node.allowsText(text)) return text;
  const digits = text.replace(/^(-?)0+(?=\d)/, "$1");
  if (JSON_NUMBER.test(digits) && node.allows("integer")) return numberFrom(digits);
  if (/^(?:true|false)$/i.test(text) && node.allows("boolean")) return text.length === 4;
  if (/^(?:null)?$/.test(text) && takes(node, "null")) return null;
  const data = /^[[{]/.test(text) ? tryParseJson(text) : undefined;
  if (data !== undefined && node.allows(isList(data) ? "array" : "object")) return data;
  return takes(node, "array") && !takes(node.child(0), "array") ? typed([text], node, keepsText) : text;
}
