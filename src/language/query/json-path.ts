import { type Json, type JsonPath, member } from "../../base/json.ts";

const BARE_NAME = /^(?!\$$)[A-Za-z_$][\w$]*$/;

/** `items[0].n` or `row["first name"]`. The empty path gives empty text. */
export function formatPath(path: JsonPath): string {
  return path.map(formatPart).join("");
}

function formatPart(part: string | number, index: number): string {
  if (typeof part === "number" || !BARE_NAME.test(part)) return `[${JSON.stringify(part)}]`;
  return index === 0 ? part : `.${part}`;
}

/** Follows a path as far as it exists. */
export function follow(root: Json, path: JsonPath): { path: JsonPath; value: Json } {
  const reached: (string | number)[] = [];
  let value = root;
  for (const part of path) {
    const next = member(value, String(part));
    if (next === undefined) break;
    reached.push(Array.isArray(value) ? Number(part) : part);
    value = next;
  }
  return { path: reached, value };
}
