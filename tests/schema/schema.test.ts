import { describe, expect, test } from "bun:test";
import { parseJson } from "../../src/base/json.ts";
import { compileSchema } from "../../src/language/schema/compile.ts";
import { refusal } from "../query/refusal.ts";

const DRAFT_07 = "http://json-schema.org/draft-07/schema#";
const messages = (schema, value) =>
  compileSchema(schema)
    .violations(value)
    .map(({ message }) => message);

test("a violation has a path, a keyword and plain words", () => {
  const schema = { properties: { items: { items: { properties: { n: { type: "number" } } } } } };
  expect(compileSchema(schema).violations({ items: [{ n: "1" }] })).toEqual([
    { path: ["items", 0, "n"], keyword: "type", message: "items[0].n must be a number, not a string" },
  ]);
});

test.each([
  [{ type: ["string", "null"] }, null, 1, "the value must be a string or null, not a number"],
  [{ type: "integer" }, parseJson("1.0"), 1.5, "the value must be an integer, not 1.5"],
  [{ required: ["constructor"] }, { constructor: 1 }, {}, "constructor is missing"],
  [{ additionalProperties: false }, {}, { "a/b": 1 }, '["a/b"] is not allowed'],
  [{ additionalProperties: { minimum: 2 } }, { 0: 2 }, { 0: 1 }, '["0"] must be at least 2, not 1'],
  [{ enum: ["a", 1] }, parseJson("1.0"), "b", 'the value must be "a" or 1, not "b"'],
  [{ const: { valueOf: 1 } }, { valueOf: 1 }, { valueOf: 2 }, 'the value must be {"valueOf":1}, not {"valueOf":2}'],
  [
    parseJson('{"const":9007199254740993}'),
    parseJson("9007199254740993"),
    2 ** 53,
    "the value must be 9007199254740993, not 9007199254740992",
  ],
  [
    { uniqueItems: true },
    parseJson("[9007199254740993,9007199254740992]"),
    parseJson('[{"a":1,"b":2},{"b":2.0,"a":1}]'),
    "the value must not hold the same item twice",
  ],
  [{ type: "string", enum: ["a"] }, "a", 1, 'the value must be "a", not 1'],
  [{ not: { const: 1.5 } }, 2, 1.5, 'the value must not fit the schema under "not"'],
  [{ enum: [null, true] }, null, false, "the value must be null or true, not false"],
  [{ type: "integer", enum: ["a", 1] }, 1, "a", "the value must be an integer, not a string"],
  [{ properties: { a: false } }, {}, { a: 1 }, "a is not allowed"],
  [{ minLength: 2 }, "ab", "😀", "the value must have at least 2 characters, not 1"],
  [{ prefixItems: [true], items: false }, [1], [1, 2], "the value must have at most 1 item, not 2"],
  [{ multipleOf: 0.01 }, 0.07, 0.075, "the value must be a multiple of 0.01, not 0.075"],
  [{ pattern: "^\\p{L}$" }, "é", "1", 'the value must match ^\\p{L}$, but is "1"'],
  [{ pattern: "^a\\-b$" }, "a-b", "ab", 'the value must match ^a\\-b$, but is "ab"'],
  [{ contains: { const: 1 } }, [2, 1], [2, 3], 'the value must have at least 1 item fitting "contains"'],
  [{ propertyNames: { anyOf: [{ enum: ["a"] }, { maxLength: 0 }] } }, { a: 1 }, { b: 1 }, "b is not an allowed name"],
  [{ if: { required: ["a"] }, else: { required: ["b"] } }, { a: 1 }, {}, "b is missing"],
  [{ dependentRequired: { a: ["b"] } }, {}, { a: 1 }, 'b is missing, and "a" needs it'],
  [{ $async: true, type: "string", format: "email" }, "x", 1, "the value must be a string, not a number"],
  [{ type: "string", nullable: true }, null, 1, "the value must be a string, not a number"],
  [{ $schema: DRAFT_07, items: [{ type: "string" }] }, ["a", 1], [1], "[0] must be a string, not a number"],
  [
    { $schema: DRAFT_07.replace("07", "04"), id: "a", minimum: 1, exclusiveMinimum: true },
    2,
    1,
    "the value must be more than 1, not 1",
  ],
  [
    { $schema: DRAFT_07, properties: { s: { $ref: DRAFT_07 } } },
    { s: {} },
    { s: { title: 1 } },
    "s.title must be a string, not a number",
  ],
  [
    { properties: { next: { $ref: "#" }, n: { type: "number" } } },
    { next: {} },
    { next: { n: "" } },
    "next.n must be a number, not a string",
  ],
])("keyword %#: %j", (schema, good, bad, message) => {
  expect(messages(schema, good)).toEqual([]);
  expect(messages(schema, bad)).toEqual([message]);
});

describe("choices", () => {
  const shape = (kind, field) => ({ type: "object", properties: { kind: { const: kind } }, required: [field] });
  const schema = {
    $id: "https://example.com/shapes",
    $defs: { circle: shape("circle", "radius"), square: shape("square", "side") },
    required: ["id"],
    properties: {
      "a/b %": { anyOf: [{ $ref: "#/$defs/circle" }, { type: "null" }] },
      shape: { oneOf: [{ $ref: "#/$defs/circle" }, { $ref: "#/$defs/square" }] },
      n: { oneOf: [{ type: "string" }, { type: "number" }, { minimum: 0 }, { type: "null" }] },
      deep: { anyOf: [{ anyOf: [{ type: "string" }, { type: "boolean" }] }, { type: "null" }] },
    },
  };

  test.each([
    [{ "a/b %": 1 }, '["a/b %"] must be an object or null, not a number'],
    [{ "a/b %": {} }, '["a/b %"].radius is missing'],
    [
      { shape: { kind: "square", radius: 1 } },
      "shape fits none of its 2 choices; for the nearest, shape.side is missing",
    ],
    [{ n: 1 }, 'n must fit only one choice of "oneOf", but fits several'],
    [{ deep: 1 }, "deep must be a string, a boolean or null, not a number"],
  ])("%j", (value, message) => {
    expect(messages(schema, value)).toEqual(["id is missing", message]);
  });
});

test.each([
  ["object", 'invalid schema: it must be an object, true or false, not "object"'],
  [{ properties: { n: "number" } }, 'invalid schema: properties.n must be an object, true or false, not "number"'],
  [{ items: { type: "int" } }, "invalid schema: items.type must be one or more of"],
  [{ required: true }, "invalid schema: required must be a list of names, not true"],
  [{ anyOf: [] }, "invalid schema: anyOf must be a list of schemas"],
  [{ items: [{}] }, "invalid schema: items must be one schema"],
  [{ $ref: "#/$defs/gone" }, "invalid schema: $ref #/$defs/gone points at nothing"],
  [{ $ref: "https://example.com/a.json" }, "the schema has a remote $ref, https://example.com/a.json"],
  [{ $schema: "https://example.com/own" }, "the schema's dialect https://example.com/own is not supported"],
])("refuses %j", (schema, words) => {
  expect(refusal(() => compileSchema(schema)).message).toStartWith(words);
});

test("a schema that refers to itself without end passes nothing", () => {
  expect(messages({ allOf: [{ $ref: "#" }] }, 1)[0]).toContain("cannot be checked");
});

test("two schemas with one $id do not clash", () => {
  expect(messages({ $id: "urn:a:b", type: "string" }, "a")).toEqual([]);
  expect(messages({ $id: "urn:a:b", type: "number" }, "a")).toHaveLength(1);
});

test("a schema object is compiled once, even if it is invalid", () => {
  const [good, bad] = [{ type: "string" }, { type: "text" }];
  const [compiled, error] = [compileSchema(good), refusal(() => compileSchema(bad))];
  for (let row = 0; row < 70; row++) compileSchema({ const: row });
  expect(compileSchema(good)).toBe(compiled);
  expect(refusal(() => compileSchema(bad))).toBe(error);
});

describe("choices that refer to each other", () => {
  const joins = (op) => ({ properties: { op: { const: op }, of: { $ref: "#" } }, required: ["op", "of"] });
  const filter = { anyOf: [joins("and"), joins("or"), { required: ["field"] }] };
  const nested = (leaf) => Array.from({ length: 60 }).reduce((of) => ({ op: "or", of }), leaf);

  test.each([filter, { $schema: DRAFT_07, ...filter }])("still judge a deep value", (schema) => {
    expect(messages(schema, nested({ field: "a" }))).toEqual([]);
    expect(messages(schema, nested({}))).toEqual(["the value does not fit the schema"]);
  });

  test("do not pass a value that would take for ever", () => {
    const twice = { allOf: [0, 1].map(() => ({ properties: { of: { $ref: "#" } } })) };
    expect(messages(twice, nested({}))).toEqual([expect.stringContaining("cannot be checked: the schema's choices")]);
  });

  test("may be followed for each item of a long list", () => {
    const schema = { items: { $ref: "#" }, type: ["array", "integer"] };
    expect(messages(schema, Array(300_000).fill(1))).toEqual([]);
  });
});
