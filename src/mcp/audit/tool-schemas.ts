import { isObject, type Json, type JsonObject, listOrEmpty, member } from "../../model/json.ts";
import { QueryError } from "../../query/error.ts";
import { compileSchema, compileWithFormats } from "../../schema/compile.ts";
import { SchemaDocument } from "../../schema/document.ts";
import { subschemasOf } from "../../schema/keywords.ts";
import { prepare, UnsupportedSchemaError } from "../../schema/prepare.ts";
import type { Breach, Tool } from "../session.ts";

function deadReference(schema: Json, document: SchemaDocument): string | undefined {
  if (!isObject(schema)) return undefined;
  const { $ref } = schema;
  if (typeof $ref === "string" && $ref.startsWith("#") && document.targetOf(schema) === undefined) return $ref;
  return subschemasOf(schema)
    .map(([, inner]) => deadReference(inner, document))
    .find(Boolean);
}

/** Why a schema is invalid. Ajv is not asked, since it would take a third as long to load as a short run takes in all. */
function whyInvalid(schema: Json | undefined): string | undefined {
  if (!isObject(schema)) return undefined;
  try {
    prepare(schema);
  } catch (error) {
    if (!(error instanceof QueryError)) throw error;
    return error instanceof UnsupportedSchemaError ? undefined : error.message.replace(/^invalid schema: /, "");
  }
  const dead = deadReference(schema, new SchemaDocument(schema));
  return dead && `$ref ${dead} points at nothing`;
}

/** The listed tools whose schemas are not valid JSON Schema. */
export function invalidSchemaBreaches({ tools }: JsonObject): Breach[] {
  return ["inputSchema", "outputSchema"].flatMap((key) => {
    const [first, ...others] = listOrEmpty(tools).flatMap((tool) => {
      const why = whyInvalid(member(tool, key));
      return why === undefined ? [] : [{ name: String(member(tool, "name")), why }];
    });
    if (!first) return [];
    return {
      kind: `invalid ${key}`,
      rule: `the ${key} of ${first.name} is not valid JSON Schema: ${first.why}`,
      facts: others.length > 0 ? [["also", others.map(({ name, why }) => `${name}: ${why}`).join("\n")]] : undefined,
      hint: "a host may refuse the tool, or the whole list",
    };
  });
}

const withFormats = new WeakMap<Tool, boolean>();

/** Whether the result has structured content, and the tool's `outputSchema` a `format` that it could break. */
export function mayBreakFormats(tool: Tool, { structuredContent, isError }: JsonObject): boolean {
  if (tool.outputSchema === undefined || structuredContent === undefined || isError === true) return false;
  return withFormats.getOrInsertComputed(tool, () => JSON.stringify(tool.outputSchema).includes('"format"'));
}

/** A step fails where a result breaks the rest of its `outputSchema`, so this tells only of what `format` adds. */
export function formatBreaches(
  { outputSchema = true }: Tool,
  { structuredContent: structured = null }: JsonObject,
): Breach[] {
  try {
    const [first] = compileWithFormats(outputSchema).violations(structured);
    if (!first || compileSchema(outputSchema).violations(structured).length > 0) return [];
    const rule = `structuredContent breaks a format in the tool's outputSchema: ${first.message}`;
    return [{ kind: "format", rule, hint: "the official SDK checks formats, and fails such a call" }];
  } catch (error) {
    if (error instanceof QueryError) return [];
    throw error;
  }
}
