import type { JsonObject } from "../../model/json.ts";
import { stepRecord } from "./read-steps.ts";
import { rondoRecord } from "./rondo-fields.ts";
import { STEP_KINDS, stepNodes } from "./step-fields.ts";

/** The JSON Schema of a rondo file, for editors. It is made from the parser's own tables. */
export function rondoSchema(): JsonObject {
  const actions = Object.entries(STEP_KINDS).map(([action, others]) => ({
    required: [action],
    propertyNames: { enum: [action, ...others] },
  }));
  const withSteps = ["rondo", "steps", "tasks"].map((key) => ({ required: [key] }));
  return {
    $schema: "http://json-schema.org/draft-07/schema#",
    title: "A Refrain rondo",
    anyOf: [{ ...rondoRecord.schema, oneOf: withSteps }, stepNodes.schema],
    definitions: { step: { ...stepRecord.schema, oneOf: actions } },
  };
}
