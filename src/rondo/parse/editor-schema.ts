import type { JsonObject } from "../../base/json.ts";
import { stepRecord } from "./read-steps.ts";
import { NOT_IN_BASES, rondoRecord, STEP_LISTS } from "./rondo-fields.ts";
import { STEP_KINDS, stepNodes } from "./step-fields.ts";

function baseSchema(): JsonObject {
  const keys = Object.keys(rondoRecord.schema.properties as JsonObject).filter((key) => !NOT_IN_BASES.includes(key));
  const properties = Object.fromEntries(keys.map((key) => [key, { $ref: `#/anyOf/0/properties/${key}` }]));
  return { ...rondoRecord.schema, properties };
}

/** The JSON Schema of a rondo file, for editors. It is made from the parser's own tables. */
export function rondoSchema(): JsonObject {
  const actions = Object.entries(STEP_KINDS).map(([action, others]) => ({
    required: [action],
    propertyNames: { enum: [action, ...others] },
  }));
  const withSteps = STEP_LISTS.map((key) => ({ required: [key] }));
  return {
    $schema: "http://json-schema.org/draft-07/schema#",
    title: "A Refrain rondo",
    anyOf: [{ ...rondoRecord.schema, oneOf: withSteps }, stepNodes.schema],
    definitions: { step: { ...stepRecord.schema, oneOf: actions }, base: baseSchema() },
  };
}

export function rondoSchemaText(): string {
  return `${JSON.stringify(rondoSchema(), null, 2)}\n`;
}

/** The name of every key, wherever it stands in a rondo. */
export function rondoKeys(): string[] {
  const keys = new Set<string>();
  JSON.stringify(rondoSchema(), (key, value) => {
    if (key === "properties") for (const name of Object.keys(value)) keys.add(name);
    return value;
  });
  return [...keys];
}
