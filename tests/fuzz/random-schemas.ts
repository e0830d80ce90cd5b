import * as fc from "fast-check";

// Every schema made here has values that fit it.

const PATTERNS = [
  "^[A-Z]{3}-\\d{4}$",
  "^#[0-9a-f]{6}$",
  "^(?:red|green|blue)_\\w+$",
  "^\\p{Lu}\\p{Ll}+$",
  "^(?=.*\\d)(?=.*[A-Z]).{4,}$",
  "\\bid\\d",
  "^[^@\\s]+@[^@\\s]+\\.[a-z]+$",
  "^https?://",
  "^\\S+\\.txt$",
];
const FORMATS = ["date", "date-time", "time", "duration", "email", "hostname", "ipv4", "ipv6", "uri", "uuid"];

const range = (least, most) =>
  fc
    .tuple(fc.integer({ min: least, max: most }), fc.integer({ min: 4, max: 30 }))
    .map(([low, span]) => [low, low + span]);
const someOf = (keywords) => fc.subarray(Object.entries(keywords)).map(Object.fromEntries);
const typed = (type, keywords) => keywords.map((rest) => ({ type, ...rest }));

const leaf = fc.oneof(
  typed(
    "string",
    range(0, 8).chain(([minLength, maxLength]) => someOf({ minLength, maxLength })),
  ),
  typed("string", fc.record({ pattern: fc.constantFrom(...PATTERNS) })),
  typed("string", fc.record({ format: fc.constantFrom(...FORMATS) })),
  typed(
    "integer",
    range(-50, 5000).chain(([minimum, exclusiveMaximum]) => someOf({ minimum, exclusiveMaximum, multipleOf: 3 })),
  ),
  typed(
    "number",
    range(-50, 50).chain(([exclusiveMinimum, maximum]) => someOf({ exclusiveMinimum, maximum, multipleOf: 0.01 })),
  ),
  fc.constantFrom(
    { type: "boolean" },
    { enum: ["asc", "desc", 3, null] },
    { const: "only" },
    { type: ["string", "null"], minLength: 2 },
    {
      allOf: [
        { type: "integer", minimum: 5 },
        { minimum: 7, maximum: 9 },
      ],
    },
    { $ref: "#/$defs/tree" },
    {},
  ),
);

const objectOf = (field) =>
  fc
    .dictionary(fc.constantFrom("a", "b", "c d", "constructor"), field, { minKeys: 1 })
    .chain((properties) =>
      fc
        .tuple(fc.subarray(Object.keys(properties)), someOf({ additionalProperties: false }))
        .map(([required, rest]) => ({ type: "object", properties: { ...properties }, required, ...rest })),
    );

const branch = (kind) => (value) => ({
  type: "object",
  properties: { kind: { const: kind }, value },
  required: ["kind", "value"],
});

const { any } = fc.letrec((tie) => ({
  any: fc.oneof(
    { maxDepth: 2, depthIdentifier: "schema" },
    leaf,
    leaf,
    objectOf(tie("any")),
    fc
      .tuple(tie("any"), someOf({ minItems: 2, maxItems: 4 }))
      .map(([items, rest]) => ({ type: "array", items, ...rest })),
    fc.constant({ type: "array", items: { type: "string" }, minItems: 3, uniqueItems: true }),
    fc.tuple(tie("any"), tie("any")).map((prefixItems) => ({ type: "array", prefixItems, items: false })),
    tie("any").map((additionalProperties) => ({ type: "object", additionalProperties })),
    fc.tuple(tie("any"), tie("any")).map((anyOf) => ({ anyOf })),
    fc.tuple(tie("any").map(branch("left")), tie("any").map(branch("right"))).map((oneOf) => ({ oneOf })),
  ),
}));

const tree = { type: "object", properties: { leaf: { type: "boolean" }, next: { $ref: "#/$defs/tree" } } };

export const inputSchemas = objectOf(any).map((schema) => JSON.parse(JSON.stringify({ ...schema, $defs: { tree } })));
