import { type Json, type JsonPath, member, withPlainNumbers } from "../../model/json.ts";
import { quoteValue } from "../../model/quote.ts";
import { listed, withArticle } from "../../model/words.ts";
import { formatPath } from "../../query/json-path.ts";
import type { Breach } from "../session.ts";

/** The part of a Zod issue that is put into words. */
interface Issue {
  readonly code: string;
  readonly path: JsonPath;
  readonly message: string;
  readonly expected?: string;
  readonly values?: readonly Json[];
  /** For a union, the issues of each of its branches. */
  readonly errors?: readonly (readonly Issue[])[];
}

/** Finds an SDK's schema by the name that the protocol gives the type. */
export type SdkSchemas = (
  name: string,
) => { readonly "~standard": { validate(value: unknown): { readonly issues?: readonly Issue[] } } } | undefined;

const SDK_HINT = "the official SDK refuses this, and so will the hosts that use it";
const MOST_ISSUES = 20;

function isWrongType({ code, path }: Issue): boolean {
  return code === "invalid_value" && path.length === 1 && path[0] === "type";
}

/** Of a union's branches, only the one that was meant says anything useful: that of the same `type`, or the nearest. */
function causesOf(issue: Issue): Issue[] {
  if (!issue.errors?.length) return [issue];
  const meant = issue.errors.filter((branch) => !branch.some(isWrongType));
  const types = issue.errors.flatMap((branch) => branch.find(isWrongType)?.values ?? []);
  const causes = meant.toSorted((a, b) => a.length - b.length)[0] ?? [
    { code: "invalid_value", path: ["type"], message: "", values: [...new Set(types)] },
  ];
  return causes.flatMap((cause) => causesOf({ ...cause, path: [...issue.path, ...cause.path] }));
}

/** Says what the field must be, in words that do not depend on its value. */
function demandOf({ code, expected, values, message }: Issue): string {
  if (code === "invalid_value" && values) return `must be ${listed(values.map(quoteValue), "or")}`;
  if (code === "invalid_type" && expected) return `must be ${withArticle(expected === "record" ? "object" : expected)}`;
  return `is refused (${message})`;
}

function breachOf(issue: Issue, value: Json, name: string, at: JsonPath): Breach {
  const found = issue.path.map(String).reduce<Json | undefined>(member, value);
  const demand = found === undefined ? "is missing" : demandOf(issue);
  const field = formatPath([...at, ...issue.path]) || "it";
  const rule = found !== undefined && demand.startsWith("must") ? `${demand}, not ${quoteValue(found)}` : demand;
  const anyItem = issue.path.filter((part) => typeof part !== "number").join(".");
  return { kind: `${name} ${anyItem} ${demand}`, rule: `${field} ${rule}`, hint: SDK_HINT };
}

/** Why the SDK's schema of this name rejects the value, which stands at `at` in its message. */
export function schemaBreaches(schemas: SdkSchemas, name: string, value: Json, at: JsonPath = []): Breach[] {
  const schema = schemas(name)?.["~standard"];
  if (!schema?.validate(value).issues) return [];
  // Exact numbers are made plain only after a failure, since that copies the whole value.
  const { issues = [] } = schema.validate(withPlainNumbers(value));
  return issues
    .slice(0, MOST_ISSUES)
    .flatMap(causesOf)
    .map((issue) => breachOf(issue, value, name, at));
}
