import { describe, expect, test } from "bun:test";
import { parseJson } from "../../src/base/json.ts";
import { compileSchema } from "../../src/language/schema/compile.ts";
import { compileStrictSchema } from "../../src/language/schema/strict.ts";
import { refusal } from "../query/refusal.ts";
import { DRAFT_07, DRAFT_2019, messagesOf } from "./messages.ts";

const draft = (number) => DRAFT_07.replace("07", number);
const page = { $id: "page", items: { $dynamicRef: "#entry" }, $defs: { any: { $dynamicAnchor: "entry" } } };
const pageOf = (type) => ({ $id: type, $ref: "page", $defs: { entry: { $dynamicAnchor: "entry", type } } });
const closed = { unevaluatedProperties: false };
const field = (name, schema = true) => ({ properties: { [name]: schema }, required: [name] });

describe.each([
  ["a server's schema", compileSchema],
  ["a schema check", compileStrictSchema],
])("in %s", (_, compile) => {
  test.each([
    [
      "a $dynamicRef leads where the way to it says",
      {
        properties: { names: { $ref: "string" }, sizes: { $ref: "number" } },
        $defs: { page, names: pageOf("string"), sizes: pageOf("number") },
      },
      { names: ["a"], sizes: [1] },
      { names: ["a"], sizes: ["a"] },
      "sizes[0] must be a number, not a string",
    ],
    [
      "a $dynamicRef counts beside a $ref",
      { $ref: "#/$defs/a", $dynamicRef: "#/$defs/b", $defs: { a: field("a"), b: field("b") } },
      { a: 1, b: 1 },
      { a: 1 },
      "b is missing",
    ],
    [
      "a $recursiveRef leads to the outermost anchor",
      {
        $schema: DRAFT_2019,
        $recursiveAnchor: true,
        $ref: "chain",
        $defs: { chain: { $id: "chain", $recursiveAnchor: true, properties: { next: { $recursiveRef: "#" } } } },
        ...closed,
      },
      { next: {} },
      { next: { nxet: 1 } },
      "next.nxet is not allowed",
    ],
    [
      "a nested $id is the base of its own references",
      {
        properties: { n: { $id: "urn:shop:n", $ref: "#/$defs/a", $defs: { a: { type: "number" } } } },
        $defs: { a: true },
      },
      { n: 1 },
      { n: "1" },
      "n must be a number, not a string",
    ],
    [
      "a nested $id may have a dialect of its own",
      { $ref: "old", $defs: { old: { $id: "old", $schema: DRAFT_07, maxItems: 1, prefixItems: [false] } } },
      [1],
      [1, 2],
      "the value must have at most 1 item, not 2",
    ],
    [
      "draft 04 calls it id",
      { $schema: draft("04"), items: { $ref: "#n" }, definitions: { n: { id: "#n", type: "number" } } },
      [1],
      [null],
      "[0] must be a number, not null",
    ],
    [
      "a choice that does not fit evaluates nothing",
      { anyOf: [field("a"), field("b", { const: 1 })], ...closed },
      { a: 1, b: 1 },
      { a: 1, b: 2 },
      "b is not allowed",
    ],
    ["a lone if evaluates", { if: field("a", { const: 1 }), ...closed }, { a: 1 }, { a: 2 }, "a is not allowed"],
    [
      "an earlier item evaluates nothing of a later one",
      { items: { anyOf: [field("a", { const: 1 }), field("b")], ...closed } },
      [{ a: 1 }, { b: 1 }],
      [{ a: 1 }, { a: 2, b: 1 }],
      "[1].a is not allowed",
    ],
    [
      "a flattened union keeps the fields of its $ref",
      { $ref: "#/$defs/id", oneOf: [field("a"), field("b")], ...closed, $defs: { id: field("id") } },
      { id: 1, b: 1 },
      { id: 1, b: 1, constructor: 1 },
      "constructor is not allowed",
    ],
    [
      "a choice may evaluate every item",
      { anyOf: [{ items: { type: "string" } }, { prefixItems: [true] }], unevaluatedItems: false },
      ["a", "b"],
      [1, 2],
      "the value must have at most 1 item, not 2",
    ],
    [
      "an empty list contains nothing, whatever came before it",
      { items: { contains: { const: 1 } } },
      [[1]],
      [[1], []],
      '[1] must have at least 1 item fitting "contains"',
    ],
    [
      "a short tuple spares no other keyword",
      { not: { not: { prefixItems: [{ const: 1 }], contains: { const: 1 } } } },
      [1],
      [],
      'the value must not fit the schema under "not"',
    ],
    [
      "a field may be called __proto__",
      parseJson('{"properties":{"__proto__":{"type":"number"}}}'),
      {},
      parseJson('{"__proto__":"a"}'),
      "__proto__ must be a number, not a string",
    ],
    [
      "a long fraction is no integer",
      { type: "integer" },
      parseJson("1.0"),
      parseJson("1.00000000000000000001"),
      "the value must be an integer, not 1.00000000000000000001",
    ],
  ])("%s", (_, schema, good, bad, message) => {
    expect([good, bad].map((value) => messagesOf(compile(schema), value))).toEqual([[], [message]]);
  });

  test("an item that only a contains could evaluate cannot be checked", () => {
    const schema = compile({ prefixItems: [true], contains: { type: "string" }, unevaluatedItems: false });
    expect([["a"], ["a", 1]].map((value) => messagesOf(schema, value))).toEqual([
      [],
      ['the value cannot be checked: "unevaluatedItems" depends on a "contains"'],
    ]);
  });

  test("a $ref may lead to the standard's own schema", () => {
    const schema = compile({ $ref: "https://json-schema.org/draft/2020-12/schema" });
    expect(messagesOf(schema, { items: { minItems: 1 } })).toEqual([]);
    expect(messagesOf(schema, { items: { minItems: -1 } })).toEqual(["items.minItems must be at least 0, not -1"]);
  });
});

test.each([
  [{ $ref: "#/parts/a", parts: { a: { required: "b" } } }, "invalid schema: parts.a.required must be a list of names"],
  [{ $ref: "#/title", title: "a" }, 'invalid schema: $ref #/title points at "a", which is no schema'],
  [{ $dynamicRef: "#gone" }, "invalid schema: $dynamicRef #gone points at nothing"],
  [{ items: { $id: "a", $schema: "urn:own" } }, "the schema's dialect urn:own is not supported"],
  [
    { $schema: DRAFT_07, not: { $id: "a", $schema: DRAFT_2019, ...closed } },
    '"unevaluatedProperties" is not supported',
  ],
  [{ $schema: draft("03"), divisibleBy: 2 }, 'the keyword "divisibleBy" of draft 03 is not supported'],
])("%j is refused", (schema, words) => {
  expect(refusal(() => compileSchema(schema)).message).toStartWith(words);
});

test("a definition that nothing uses may refer to anything", () => {
  expect(messagesOf(compileSchema({ $defs: { a: { $ref: "https://example.com/a" } }, maximum: 1 }), 2)).toHaveLength(1);
});
