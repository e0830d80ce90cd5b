import type { Json } from "../../base/json.ts";
import type { Problem } from "../../base/problem.ts";
import { QueryError } from "../../language/query/error.ts";
import { compileSchema, objectionsTo, type Schema } from "../../language/schema/compile.ts";
import { UNCHECKED } from "../../language/schema/violations.ts";
import type { Tool } from "../../mcp/session.ts";
import { reasonsOf } from "./schema.ts";

export const SCHEMA_KEYS = ["inputSchema", "outputSchema"] as const;
type SchemaKey = (typeof SCHEMA_KEYS)[number];

/** One of a tool's schemas, or why it cannot be used. Undefined where the tool has none. */
export function schemaOf(tool: Tool, key: SchemaKey): Schema | QueryError | undefined {
  const schema = tool[key];
  try {
    return schema === undefined ? undefined : compileSchema(schema);
  } catch (error) {
    if (error instanceof QueryError) return error;
    throw error;
  }
}

/** The parts of a usable schema that are not checked. */
export function schemaWarnings(tool: Tool, key: SchemaKey): Problem[] {
  const schema = schemaOf(tool, key);
  if (!schema || schema instanceof QueryError) return [];
  return schema.warnings.map((warning) => ({ ...warning, message: `the ${key} of ${tool.name}: ${warning.message}` }));
}

/** A successful result against what its tool's `outputSchema` promises. */
export function outputSchemaProblems(tool: Tool, structured: Json | undefined): Problem[] {
  if (structured === undefined)
    return [{ message: "the tool has an outputSchema, but its result has no structuredContent" }];
  const schema = schemaOf(tool, "outputSchema");
  if (schema instanceof QueryError) return [{ message: `the tool's outputSchema cannot be used: ${schema.message}` }];
  const reasons = schema ? objectionsTo(structured, schema) : [];
  if (reasons.length === 0) return [];
  const verb = reasons[0]?.keyword === UNCHECKED ? "may break" : "breaks";
  const message = `the result ${verb} the tool's outputSchema: ${reasonsOf(reasons)}`;
  return [{ message, actual: JSON.stringify(structured) }];
}
