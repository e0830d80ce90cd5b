import { isObject, type Json, type JsonObject } from "../model/json.ts";

export const LATEST_DRAFT = 2020;

/** 3 to 7, 2019 or 2020. Undefined where `$schema` names a dialect of its own. */
export function draftOf(schema: Json): number | undefined {
  const uri = isObject(schema) ? schema.$schema : undefined;
  if (typeof uri !== "string") return LATEST_DRAFT;
  const found = /json-schema\.org\/(?:draft-0([3-7])\/|draft\/(2019-09|2020-12)\/)?schema#?$/.exec(uri);
  return found ? Number.parseInt(found[1] ?? found[2] ?? `${LATEST_DRAFT}`, 10) : undefined;
}

/** Up to draft 07, a `$ref` stands for the whole of the object that holds it. */
export function ignoresSiblings(schema: JsonObject, draft: number): boolean {
  return draft <= 7 && typeof schema.$ref === "string";
}

const SINCE_2019 = /^(?:unevaluated(?:Items|Properties)|dependent(?:Required|Schemas)|m(?:in|ax)Contains)$/;

/** Whether a keyword that some dialect has means anything in this one. */
export function hasKeyword(draft: number, keyword: string): boolean {
  if (keyword === "prefixItems") return draft === 2020;
  if (keyword === "additionalItems") return draft < 2020;
  return draft > 7 || !SINCE_2019.test(keyword);
}

export function draftName(draft: number): string {
  return draft <= 7 ? `draft 0${draft}` : `draft ${draft === 2019 ? "2019-09" : "2020-12"}`;
}
