import { expect, test } from "bun:test";
import { starterRows } from "../../src/commands/init/starter-rows.ts";
import { compileSchema, compileWithFormats } from "../../src/language/schema/compile.ts";

const object = (properties, required = Object.keys(properties)) => ({ type: "object", properties, required });
const text = { type: "string" };
const list = (items, more) => ({ type: "array", items, ...more });
const rowsFor = (inputSchema) => starterRows({ name: "t", readOnly: true, inputSchema });

test.each([
  ["allOf", { allOf: [object({ a: text }), object({ a: { minLength: 9 }, b: { type: "integer", minimum: 3 } })] }],
  ["bounds under allOf", { allOf: [{ type: "integer", minimum: 2 }, { minimum: 7 }, { maximum: 9 }] }],
  ["a pattern", { type: "string", pattern: "^[A-Z]{3}-\\d{4}$", minLength: 8 }],
  ["a format", { type: "string", format: "email", minLength: 3 }],
  ["a default that breaks its format", { type: "string", format: "uri", default: "" }],
  ["open bounds", { type: "number", exclusiveMinimum: 0, exclusiveMaximum: 0.5 }],
  ["multipleOf", { type: "integer", minimum: 11, multipleOf: 5 }],
  ["a decimal multipleOf", { type: "number", minimum: 0.1, maximum: 0.9, multipleOf: 0.07 }],
  ["recursion", object({ name: text, children: list({ $ref: "#/properties/v" }) })],
  ["unique texts", list(text, { minItems: 3, uniqueItems: true })],
  ["unique choices", list({ enum: ["a", "b", "c"] }, { minItems: 2, uniqueItems: true })],
  ["unique objects", list(object({ id: { type: "integer" } }), { minItems: 2, uniqueItems: true })],
])("with %s, good rows fit the schema and bad rows break it", (_, v) => {
  const schema = object({ v });
  const rows = rowsFor(schema);
  expect(rows[0].about).toBe("a typical call");
  for (const { args, fails, about } of rows) {
    const violations = (fails ? compileSchema : compileWithFormats)(schema).violations(JSON.parse(args));
    expect([about, violations.length > 0]).toEqual([about, fails === "true"]);
    if (/at its|set to/.test(about)) expect(fails).toBe("");
  }
});

test.each([
  [text, "example", "no"],
  [{ type: "integer" }, 1, "no"],
  [{ type: "string", format: "date" }, "2026-01-31", "no"],
  [list(object({ tags: list(text) })), [{ tags: ["example"] }], "no"],
  [{ type: "string", default: "Oslo", examples: ["Rome"] }, "Oslo", "yes"],
  [{ type: "string", examples: ["https://example.org/?a&b"] }, "https://example.org/?a&b", "yes"],
  [list({ enum: ["m", "ft"] }), ["m"], "yes"],
  [{ type: "string", format: "date", default: "" }, "2026-01-31", "no"],
])("the typical value for %j is %j, and its row has run: %s", (v, value, run) => {
  expect(rowsFor(object({ v }))[0]).toMatchObject({ args: JSON.stringify({ v: value }), run });
});
