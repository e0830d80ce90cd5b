export const object = (properties, required = []) => ({
  type: "object",
  properties,
  required,
  additionalProperties: false,
});
export const record = (properties) => object(properties, Object.keys(properties));
export const string = (minLength, maxLength) => ({ type: "string", minLength, maxLength });
export const integer = (minimum, maximum) => ({ type: "integer", minimum, maximum });
export const choice = (values) => ({ type: "string", enum: values });
export const list = (items, minItems, maxItems) => ({ type: "array", items, minItems, maxItems });
export const nullable = (schema) => ({ anyOf: [schema, { type: "null" }] });

export const READS = { readOnlyHint: true };
export const WRITES = { readOnlyHint: false, destructiveHint: false };
