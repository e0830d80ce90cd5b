import { isList, isObject, type Json, type JsonObject, member, sortedJson, tryParseJson } from "../model/json.ts";

/** Stands for a block that has no text. `data` is its base64. */
export type DescribeBinary = (label: string, data: string) => string;

export const bySize: DescribeBinary = (label, data) => `[${label}, ${Buffer.byteLength(data, "base64")} bytes]`;

function field(value: Json | undefined, key: string): string | undefined {
  const found = member(value, key);
  return typeof found === "string" ? found : undefined;
}

/** The text of each item of a list, joined by newlines. */
export function joined(list: Json | undefined, textOf: (item: Json) => string): string {
  if (!isList(list)) return "";
  return list.length === 1 ? textOf(list[0] as Json) : list.map(textOf).join("\n");
}

function binary(kind: string, holder: Json | undefined, data: string, describe: DescribeBinary): string {
  return describe([kind, field(holder, "mimeType")].filter(Boolean).join(" "), data);
}

export function blockText(block: Json | undefined, describe: DescribeBinary): string {
  const type = field(block, "type") ?? "content";
  if (type === "text") return field(block, "text") ?? "";
  if (type === "resource_link") return `[resource ${field(block, "uri")}]`;
  if (type === "resource") {
    const resource = member(block, "resource");
    const blob = field(resource, "blob");
    const label = `resource ${field(resource, "uri")}`;
    return (
      field(resource, "text") ?? (blob === undefined || describe === bySize ? `[${label}]` : describe(label, blob))
    );
  }
  const data = field(block, "data");
  return data === undefined ? `[${type}]` : binary(type, block, data, describe);
}

/** The text of one item of a resource's contents. */
export function contentsText(item: Json, describe: DescribeBinary): string {
  return field(item, "text") ?? binary("blob", item, field(item, "blob") ?? "", describe);
}

/** `structuredContent` as sorted JSON, or undefined where the result has none and its text is the output. */
export function structuredOutput(result: JsonObject): string | undefined {
  const structured = result.structuredContent;
  if (structured === undefined || structured === null) return undefined;
  // FastMCP wraps a returned string as {"result": …}.
  const wrapped =
    isObject(structured) && Object.keys(structured).length === 1 ? field(structured, "result") : undefined;
  return sortedJson((wrapped === undefined ? undefined : tryParseJson(wrapped)) ?? structured);
}
