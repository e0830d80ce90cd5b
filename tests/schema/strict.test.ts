import { describe, expect, test } from "bun:test";
import * as fc from "fast-check";
import { compileSchema } from "../../src/language/schema/compile.ts";
import { formatRejectsBlank, formats } from "../../src/language/schema/formats.ts";
import { compileStrictSchema } from "../../src/language/schema/strict.ts";
import { refusal } from "../query/refusal.ts";
import { seeded } from "../support/property.ts";
import { DRAFT_07, DRAFT_2019, messagesOf } from "./messages.ts";

const messages = (schema, value) => messagesOf(compileStrictSchema(schema), value);
const nested = (schema) => ({ properties: { n: schema } });

describe("a keyword implies its type", () => {
  const KINDS = [
    [{ maximum: 100 }, 5, "a number"],
    [{ exclusiveMinimum: 0 }, 5, "a number"],
    [{ multipleOf: 5 }, 5, "a number"],
    [{ format: "int32" }, 5, "a number"],
    [{ minLength: 1 }, "a", "a string"],
    [{ pattern: "a" }, "a", "a string"],
    [{ format: "email" }, "a@example.com", "a string"],
    [{ required: ["id"] }, { id: 1 }, "an object"],
    [{ maxProperties: 1 }, {}, "an object"],
    [{ patternProperties: { a: true } }, {}, "an object"],
    [{ dependentRequired: { a: ["b"] } }, {}, "an object"],
    [{ maxItems: 1 }, [], "an array"],
    [{ uniqueItems: true }, [], "an array"],
  ];

  describe.each(KINDS)("%j", (schema, good, type) => {
    test("at the top", () => expect(messages(schema, true)).toEqual([`the value must be ${type}, not a boolean`]));
    test("in a field", () => expect(messages(nested(schema), { n: null })).toEqual([`n must be ${type}, not null`]));
    test("in an item", () =>
      expect(messages({ items: schema }, [good, true])).toEqual([`[1] must be ${type}, not a boolean`]));
    test("behind a reference", () => {
      expect(messages({ $defs: { a: schema }, ...nested({ $ref: "#/$defs/a" }) }, { n: true })).toHaveLength(1);
    });
  });

  const nullable = { type: ["string", "null"] };
  const $defs = { nullable, filled: { minLength: 1 }, anchored: { $anchor: "low", maximum: 1 } };

  describe.each([
    ["two kinds of keyword", { minimum: 1, minLength: 1 }, ["a", 1], [null]],
    ["its own type", { ...nullable, minLength: 1 }, [null], ["", 1]],
    ["an enum", { enum: ["a", 1], minimum: 1 }, ["a"], ["b"]],
    ["a const", { const: "a", minimum: 1 }, ["a"], [1]],
    ["nullable", { nullable: true, minimum: 1 }, [null], ["a"]],
    ["a type behind $ref", { $defs, $ref: "#/$defs/nullable", minLength: 1 }, [null], [""]],
    ["a type beside $ref", { $defs, ...nullable, $ref: "#/$defs/filled" }, [null], [""]],
    ["a $ref that gives no type", { $defs: { a: { title: "a" } }, $ref: "#/$defs/a", minimum: 1 }, [1], ["a"]],
    ["an anchor", { $defs, $ref: "#low" }, [1], ["a"]],
    ["a sibling in allOf", { allOf: [nullable, { minLength: 1 }] }, [null], [""]],
    ["an enclosing type", { ...nullable, anyOf: [{ minLength: 3 }, { pattern: "a" }] }, [null, "a"], ["b"]],
    ["types in the branches", { minLength: 1, anyOf: [{ type: "string" }, { type: "null" }] }, [null], [""]],
    [
      "a branch for each type",
      { type: ["string", "number"], anyOf: [{ minLength: 2 }, { minimum: 9 }] },
      ["ab", 9],
      ["a", 1],
    ],
    ["a rival branch", { anyOf: [{ const: "none" }, { minimum: 1 }] }, ["none", 1], ["other"]],
    ["oneOf", { oneOf: [{ minimum: 1 }, { minLength: 1 }] }, [1, "a"], [null]],
    ["a field typed next door", { allOf: [nested(nullable), nested({ minLength: 1 })] }, [{ n: null }], [{ n: "" }]],
    ["contains", { items: nullable, contains: { minLength: 1 } }, [["a"]], [[null]]],
    ["recursion", { required: ["id"], ...nested({ $ref: "#" }) }, [{ id: 1, n: { id: 2 } }], [{ id: 1, n: "x" }]],
    [
      "recursion in 2019-09",
      { $schema: DRAFT_2019, $recursiveAnchor: true, items: { $recursiveRef: "#" } },
      [[[]]],
      [[1]],
    ],
    ["draft 07", { $schema: DRAFT_07, definitions: { a: { minimum: 1 } }, $ref: "#/definitions/a" }, [1], ["a"]],
    ["not", { not: { required: ["error"] } }, [{}], ["oops", { error: 1 }]],
    ["not, deeper", { not: nested({ maximum: 1 }) }, [{ n: 2 }], [{ n: "a" }]],
    ["not, behind a reference", { $defs, not: { $ref: "#/$defs/filled" } }, [""], [1]],
    [
      "one target, used both ways",
      { $defs, items: { $ref: "#low" }, contains: { not: { $ref: "#/$defs/filled" } } },
      [],
      [[1], ["a"]],
    ],
    ["if", { if: nested({ minimum: 1 }), else: false }, [{ n: 1 }], ["oops", { n: 0 }]],
    // biome-ignore lint/suspicious/noThenProperty: a keyword of JSON Schema
    ["then", { if: nested({ minimum: 1 }), then: { required: ["big"] } }, [{ n: 0 }], ["oops", { n: "a" }]],
    ["else", { if: { type: "null" }, else: { minimum: 1 } }, [null, 1], ["a"]],
  ])("with %s", (_, schema, good, bad) => {
    for (const value of good) test(`${JSON.stringify(value)} fits`, () => expect(messages(schema, value)).toEqual([]));
    for (const value of bad)
      test(`${JSON.stringify(value)} does not`, () => expect(messages(schema, value)).not.toEqual([]));
  });

  test("and never lets through what JSON Schema refuses", () => {
    const leaf = fc.constantFrom(
      ...KINDS.slice(0, 3)
        .concat(KINDS.slice(4, 6), KINDS.slice(7))
        .map(([one]) => one),
      nullable,
      { const: 5 },
    );
    const { schema } = fc.letrec((tie) => ({
      schema: fc.oneof(
        { maxDepth: 3 },
        leaf,
        fc.record({ not: tie("schema") }),
        fc.record({ if: tie("schema"), else: tie("schema") }),
        fc.record({ anyOf: fc.tuple(tie("schema"), tie("schema")) }),
        fc.record({ allOf: fc.tuple(tie("schema"), tie("schema")) }),
        tie("schema").map(nested),
      ),
    }));
    const values = [null, 5, 500, "", "a", [], [1, 1], {}, { id: 1 }].flatMap((n) => [n, { n }]);
    fc.assert(
      fc.property(schema, (one) => {
        const passing = values.filter((value) => messages(one, value).length === 0);
        expect(passing.flatMap((value) => messagesOf(compileSchema(one), value))).toEqual([]);
      }),
      seeded(100),
    );
  });
});

describe("mistakes", () => {
  test.each([
    [{ maximun: 1 }, 'JSON Schema has no keyword "maximun"'],
    [{ banana: 1 }, 'JSON Schema has no keyword "banana"'],
    [nested({ maximun: 1 }), 'JSON Schema has no keyword "maximun" (at properties.n)'],
    [{ not: { anyOf: [{ minlength: 1 }] } }, 'JSON Schema has no keyword "minlength" (at not.anyOf[0])'],
    [{ $defs: { a: { requierd: [] } } }, 'JSON Schema has no keyword "requierd" (at $defs.a)'],
    [{ format: "emial" }, 'there is no format "emial"'],
    [nested({ format: "datetime" }), 'there is no format "datetime" (at properties.n)'],
    [
      nested({ pattern: "(" }),
      'invalid schema: the pattern "(" at properties.n.pattern cannot be read: a ( is never closed',
    ],
    [{ $defs: { a: { minimum: "1" } } }, 'invalid schema: $defs.a.minimum must be a number, not "1"'],
    [{ $ref: "#/$defs/gone" }, "invalid schema: $ref #/$defs/gone points at nothing"],
  ])("%j is an error", (schema, message) => {
    expect(refusal(() => compileStrictSchema(schema)).message).toBe(message);
  });

  test("a misspelling gets the keyword that was meant", () => {
    expect(refusal(() => compileStrictSchema(nested({ maximun: 1 }))).hint).toBe('did you mean "maximum"?');
  });

  test.each([
    [nested({ widget: "slider" }), 'JSON Schema has no keyword "widget" (at properties.n), so it checks nothing'],
    [nested({ id: { type: "string" } }), 'JSON Schema has no keyword "id" (at properties.n), so it checks nothing'],
    [{ format: "ulid" }, 'there is no format "ulid", so it checks nothing'],
    [{ format: "uint32" }, 'there is no format "uint32", so it checks nothing'],
    [{ format: "constructor" }, 'there is no format "constructor", so it checks nothing'],
    [{ $schema: DRAFT_07, prefixItems: [true] }, 'draft 07 has no keyword "prefixItems", so it checks nothing'],
    [
      { $schema: DRAFT_07, ...nested({ $ref: "#", maximum: 1 }) },
      'draft 07 ignores "maximum" beside a $ref (at properties.n)',
    ],
  ])("%j gets a warning", (schema, message) => {
    expect(compileStrictSchema(schema).warnings.map((warning) => warning.message)).toEqual([message]);
  });

  test.each([
    [{ properties: { maximun: true } }],
    [nested({ const: { maximun: 1 }, default: { maximun: 1 } })],
    [nested({ "x-widget": 1, title: "n", contentEncoding: "base64", discriminator: { propertyName: "a" } })],
  ])("%j is none", (schema) => {
    expect(compileStrictSchema(schema).warnings).toEqual([]);
  });
});

describe("formats", () => {
  describe.each([
    ["email", "a@example.com", "oops"],
    ["date", "2024-02-29", "2026-02-30"],
    ["date-time", "2026-01-31T12:00:00Z", "2026-01-31T12:00:00"],
    ["uuid", "00000000-0000-4000-8000-000000000000", "0"],
    ["url", "http://127.0.0.1:8080/a", "mailto:a@example.com"],
    ["byte", "YQ==", "?\nYQ=="],
    ["iri", "https://example.com/växjö", "växjö"],
    ["idn-email", "åsa@växjö.example", "åsa"],
    ["idn-hostname", "växjö.example", "växjö.example/a"],
  ])("%s", (format, good, bad) => {
    test("takes a good value", () => expect(messages({ format }, good)).toEqual([]));
    test("refuses a bad one", () => {
      expect(messages({ format }, bad)).toEqual([
        `the value must have the format ${format}, but is ${JSON.stringify(bad)}`,
      ]);
    });
    test("is not checked in a server's schema", () => expect(messagesOf(compileSchema({ format }), bad)).toEqual([]));
  });

  test("those that are said to refuse empty text are those that do", () => {
    const names = Object.keys(formats());
    expect(names.filter(formatRejectsBlank)).toEqual(
      names.filter((format) => messages({ type: "string", format }, "").length > 0),
    );
  });
});
