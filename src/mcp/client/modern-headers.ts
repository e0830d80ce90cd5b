import { isList, isObject, type Json, type JsonObject, member, textOf, typeOf } from "../../base/json.ts";
import type { Tool } from "../session.ts";
import { plain } from "../transport/incoming.ts";
import type { HttpHeaders, OutgoingMessage } from "../transport/transport.ts";

const MARK = "x-mcp-header";
const TOKEN = /^[!#$%&'*+.^_`|~\w-]+$/;
const SAFE_VALUE = /^(?!=\?base64\?.*\?=$)[!-~](?:[\t -~]*[!-~])?$/;
const HEADER_TYPES: readonly Json[] = ["string", "integer", "boolean"];
/** Keywords whose values are data and not schemas. */
const DATA_KEYWORDS = new Set(["const", "default", "enum", "examples"]);

/** An argument that a tool wants repeated in a header. `path` is undefined if it lies under `items`, `anyOf` or the like. */
interface HeaderArgument {
  readonly header: Json;
  readonly type: Json | undefined;
  readonly path: readonly string[] | undefined;
}

function headerArgumentsIn(schema: Json | undefined, path: readonly string[] | undefined): HeaderArgument[] {
  if (isList(schema)) return schema.flatMap((item) => headerArgumentsIn(item, undefined));
  if (!isObject(schema)) return [];
  return Object.entries(schema).flatMap(([keyword, value]) => {
    if (keyword === MARK) return [{ header: value, type: schema.type, path }];
    if (keyword !== "properties" || !isObject(value))
      return DATA_KEYWORDS.has(keyword) ? [] : headerArgumentsIn(value, undefined);
    return Object.entries(value).flatMap(([name, property]) => headerArgumentsIn(property, path && [...path, name]));
  });
}

/** A client over HTTP must leave out a tool that marks its arguments wrongly. */
export function headerObjection(definition: JsonObject): string | undefined {
  const seen = new Set<string>();
  for (const { header, type = null, path } of headerArgumentsIn(definition.inputSchema, [])) {
    const mark = `its ${MARK} ${JSON.stringify(header)}`;
    if (typeof header !== "string" || !TOKEN.test(header)) return `${mark} is not a header name`;
    if (!path?.length || !HEADER_TYPES.includes(type)) return `${mark} is not on a string, integer or boolean property`;
    if (seen.has(header.toLowerCase())) return `${mark} is used twice`;
    seen.add(header.toLowerCase());
  }
  return undefined;
}

function encode(text: string): string {
  return SAFE_VALUE.test(text) ? text : `=?base64?${Buffer.from(text).toString("base64")}?=`;
}

function headerText(value: Json): string {
  const number = plain(value);
  return Number.isSafeInteger(number) ? String(number) : textOf(value);
}

/** Protocol 2026-07-28 repeats parts of a request in its headers, for gateways to route by. */
export function standardHeaders(version: string, { method = "", params }: OutgoingMessage): HttpHeaders {
  const headers: Record<string, string> = { "mcp-protocol-version": version, "mcp-method": method };
  const name = method.startsWith("tasks/") ? params?.taskId : (params?.name ?? params?.uri);
  if (typeof name === "string") headers["mcp-name"] = encode(name);
  return headers;
}

/** The headers for the arguments that a tool marks with `x-mcp-header`. */
export function argumentHeaders(tool: Tool, params: JsonObject): HttpHeaders {
  const headers: Record<string, string> = {};
  for (const { header, path = [] } of headerArgumentsIn(tool.inputSchema, [])) {
    const value = path.reduce(member, params.arguments) ?? null;
    if (["string", "number", "boolean"].includes(typeOf(value)))
      headers[`mcp-param-${header}`] = encode(headerText(value));
  }
  return headers;
}
