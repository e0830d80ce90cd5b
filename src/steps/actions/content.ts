import { isObject, type Json, type JsonObject, member, tryParseJson } from "../../base/json.ts";

/** Stands for a block that has no text. `data` is its base64. */
export type DescribeBinary = (label: string, data: string) => string;

export const bySize: DescribeBinary = (label, data) => `[${label}, ${Buffer.byteLength(data, "base64")} bytes]`;

export const byHash: DescribeBinary = (label, data) => {
  const bytes = Buffer.from(data, "base64");
  return `[${label}, ${bytes.length} bytes, sha256 ${Bun.CryptoHasher.hash("sha256", bytes, "hex")}]`;
};

function field(value: Json | undefined, key: string): string | undefined {
  const found = member(value, key);
  return typeof found === "string" ? found : undefined;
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

/** The value of `structuredContent`, or undefined where the result has none and its own text is the output. */
export function structuredOutput(result: JsonObject): { readonly value: Json; readonly isTyped: boolean } | undefined {
  const data = result.structuredContent;
  // Only in protocol 2026-07-28, whose results have a `resultType`, is null a value. Before, it stands for none.
  if (data === undefined || (data === null && result.resultType === undefined)) return undefined;
  // FastMCP wraps a returned string as {"result": …}. What that spells came as text, and so has no type of its own.
  const wrapped = isObject(data) && Object.keys(data).length === 1 ? field(data, "result") : undefined;
  const spelled = (wrapped === undefined ? undefined : tryParseJson(wrapped)) ?? undefined;
  return spelled === undefined ? { value: data, isTyped: true } : { value: spelled, isTyped: false };
}
