import { describe, expect, test } from "bun:test";
import * as fc from "fast-check";
import { parseJson } from "../../src/base/json.ts";
import { probeOf } from "../../src/features/coverage/probe.ts";
import { SchemaNode } from "../../src/language/schema/schema-node.ts";
import { compileStrictSchema } from "../../src/language/schema/strict.ts";
import { fillArguments, typedArguments } from "../../src/language/template/arguments.ts";
import { SchemaTemplate } from "../../src/language/template/schema-cells.ts";
import { Scope } from "../../src/language/template/scope.ts";
import { Template } from "../../src/language/template/template.ts";
import { seeded } from "../support/property.ts";
import { DRAFT_07 } from "./messages.ts";

function templateOf(value) {
  if (!JSON.stringify(value).includes("<<")) return { kind: "literal", value };
  if (typeof value === "string") return { kind: "text", template: Template.parse(value, () => undefined) };
  if (Array.isArray(value)) return { kind: "list", items: value.map(templateOf) };
  return { kind: "map", entries: Object.entries(value).map(([key, item]) => [key, templateOf(item)]) };
}

const rowOf = (cells) => new Scope({ get: (name) => ({ value: cells[name], cell: { column: { name } } }) });

const sent = (schema, args, cells, options) =>
  fillArguments(templateOf(args), rowOf(cells), SchemaNode.of(schema), options).args;

const [integer, string] = [{ type: "integer" }, { type: "string" }];
const withN = (n, more) => ({ properties: { n }, ...more });

describe("the cell 12 is typed", () => {
  const ownId = { $id: "inner.json", $defs: { a: integer }, $ref: "#/$defs/a" };
  test.each([
    ["through $anchor", withN({ $ref: "#count" }, { $defs: { a: { $anchor: "count", ...integer } } }), 12],
    [
      "through draft 07's anchor",
      withN({ $ref: "#count" }, { $schema: DRAFT_07, definitions: { a: { $id: "#count", ...integer } } }),
      12,
    ],
    [
      "through $dynamicRef",
      withN({ $dynamicRef: "#count" }, { $defs: { a: { $dynamicAnchor: "count", ...integer } } }),
      12,
    ],
    [
      "through an $id",
      withN({ $ref: "inner.json" }, { $id: "https://example.com/a", $defs: { a: string, ownId } }),
      12,
    ],
    ["through a URN", withN({ $ref: "urn:a:b#/$defs/a" }, { $id: "urn:a:b", $defs: { a: integer } }), 12],
    ["by the pattern that its name matches", { patternProperties: { "^s": string, "(?i)^N": integer } }, 12],
    ["by a pattern as well as by properties", withN({ minimum: 0 }, { patternProperties: { n: integer } }), 12],
    [
      "by additionalProperties where no pattern matches",
      { patternProperties: { "^s": string }, additionalProperties: integer },
      12,
    ],
    ["by no pattern that does not match", { patternProperties: { "^s": integer } }, "12"],
    ["by a pattern that cannot be read, for want of a better", { patternProperties: { "(": integer } }, 12],
    ["by unevaluatedProperties", { unevaluatedProperties: integer }, 12],
    [
      "without what draft 07 ignores",
      withN({ $ref: "#/definitions/a", ...integer }, { $schema: DRAFT_07, definitions: { a: {} } }),
      "12",
    ],
    ["with it in 2020-12", withN({ $ref: "#/$defs/a", ...integer }, { $defs: { a: {} } }), 12],
  ])("%s", (_, schema, n) => {
    expect(sent(schema, { n: "<<n>>" }, { n: "12" })).toEqual({ n });
  });
});

describe("a union's branch is chosen by the row", () => {
  const branch = (kind, n, required = ["kind"]) => ({ type: "object", properties: { kind, n }, required });
  const union = { oneOf: [branch({ const: "count" }, integer, []), branch({ enum: ["code", 7] }, string)] };

  test.each([
    ["count", { kind: "count", n: 12 }],
    ["code", { kind: "code", n: "12" }],
    ["7", { kind: 7, n: "12" }],
    ["", { n: 12 }],
    ["neither", { kind: "neither", n: "12" }],
  ])("with the cell %j", (kind, args) => {
    expect(sent(union, { n: "<<n>>", kind: "<<kind>>" }, { kind, n: "12" })).toEqual(args);
  });

  test("with a literal, for each item of a list", () => {
    const list = ["count", "code"].map((kind) => ({ kind, n: "<<n>>" }));
    const schema = { properties: { list: { items: { anyOf: [union, { type: "null" }] } } } };
    expect(sent(schema, { list }, { n: "12" }).list.map(({ n }) => n)).toEqual([12, "12"]);
  });

  test("for what lies deeper in the branch", () => {
    const schema = { anyOf: [branch({ const: "a" }, withN(integer)), branch({ const: "b" }, withN(string))] };
    expect(sent(schema, { kind: "a", n: { n: "<<n>>" } }, { n: "12" }).n).toEqual({ n: 12 });
  });

  test("through OpenAPI's mapping", () => {
    const mapping = { a: "#/$defs/a", b: "#/$defs/b" };
    const schema = {
      $defs: { a: branch(string, integer), b: branch(string, string) },
      oneOf: Object.values(mapping).map(($ref) => ({ $ref })),
      discriminator: { propertyName: "kind", mapping },
    };
    expect(sent(schema, { kind: "a", n: "<<n>>" }, { n: "12" }).n).toBe(12);
  });

  test("on the command line", () => {
    const pairs = new Map(Object.entries({ n: "12", kind: "count" }));
    expect(typedArguments(pairs, SchemaNode.of(union)).args.n).toBe(12);
  });
});

describe("a blank cell", () => {
  const blank = (schema, options) => sent(schema, { n: "<<n>>" }, { n: "" }, options);

  describe.each([
    [{ enum: ["a"] }],
    [{ ...string, pattern: "^a" }],
    [{ ...string, minLength: 1 }],
    [{ anyOf: [{ ...string, format: "date" }, { type: "null" }] }],
  ])("under %j", (n) => {
    test("is left out", () => expect(blank(withN(n))).toEqual({}));
    test("is sent where it is required", () => expect(blank(withN(n, { required: ["n"] }))).toEqual({ n: "" }));
    test("is sent where an error is expected", () =>
      expect(blank(withN(n), { expectsError: true })).toEqual({ n: "" }));
  });

  test.each([
    [string],
    [{ enum: ["", "a"] }],
    [{ ...string, pattern: "^a*$" }],
    [{ ...string, pattern: "(" }],
    [{ ...string, format: "uri-reference" }],
    [{ ...string, format: "textarea" }],
    [{ anyOf: [{ ...string, format: "date" }, { const: "" }] }],
  ])("is sent under %j", (n) => expect(blank(withN(n))).toEqual({ n: "" }));

  test("is sent where its spaces fit", () => {
    expect(sent(withN({ minLength: 1 }), { n: "<<n>>" }, { n: " " })).toEqual({ n: " " });
  });

  test("is sent under the text filter", () => {
    expect(sent(withN({ minLength: 1 }), { n: "<<n | text>>" }, { n: "" })).toEqual({ n: "" });
  });

  test("is left out of a list", () => {
    expect(sent(withN({ items: { enum: ["a"] } }), { n: ["<<n>>", "a"] }, { n: "" })).toEqual({ n: ["a"] });
  });

  test("keeps its place in a tuple", () => {
    expect(sent(withN({ prefixItems: [{ enum: ["a"] }] }), { n: ["<<n>>", "a"] }, { n: "" })).toEqual({ n: ["", "a"] });
  });
});

describe("a cell in a schema", () => {
  const V = "<<v>>";
  test.each([
    [{ ...string, const: V }, "12345", "12345"],
    [{ ...string, enum: ["a", V] }, "true", "true"],
    [{ ...integer, const: V }, "12345", 12345],
    [{ const: V }, "12345", 12345],
    [{ type: ["string", "null"], const: V }, "null", null],
    [{ minLength: 5, const: V }, "12345", "12345"],
    [{ ...string, not: { const: V } }, "12345", "12345"],
    [{ allOf: [string, { const: V }] }, "12345", "12345"],
    [{ anyOf: [integer, { ...string, const: V }] }, "12345", "12345"],
    [{ $defs: { string }, $ref: "#/$defs/string", const: V }, "12345", "12345"],
    [{ items: string, contains: { const: V } }, "12345", "12345"],
    [{ type: "object", ...withN({ ...string, const: V }) }, "12345", "12345"],
    [{ ...withN(string), const: { n: V } }, "12345", "12345"],
    [{ propertyNames: { const: V } }, "12345", "12345"],
    [{ const: { pattern: V } }, "1", 1],
    [{ ...string, enum: V }, '["a"]', ["a"]],
    [{ ...string, minLength: V }, "5", 5],
    [{ pattern: V }, "[1]", "[1]"],
    [{ type: V }, "null", "null"],
    [{ type: V }, '["null"]', ["null"]],
    [{ type: ["string", V] }, "null", "null"],
    [{ required: [V] }, "2026", "2026"],
    [{ dependentRequired: { a: [V] } }, "2026", "2026"],
    [{ properties: { required: { minimum: V } } }, "1", 1],
    [{ properties: { type: V } }, "false", false],
  ])("%j with %s", (schema, v, typed) => {
    const expected = JSON.parse(JSON.stringify(schema).replace(`"${V}"`, JSON.stringify(typed)));
    expect(new SchemaTemplate(templateOf(schema)).fill(rowOf({ v }))).toEqual(expected);
  });
});

describe("the probe", () => {
  const change = (properties, passing) =>
    probeOf({ inputSchema: { properties, required: Object.keys(properties) } }, passing)?.change;
  const limit = { ...integer, default: 10 };

  test("spoils the type of a required argument that has a default", () => {
    expect(change({ limit }, { limit: 1 })).toBe('sent limit as "wrong"');
  });

  test("would rather drop one that has none", () => {
    expect(change({ limit, query: string }, { limit: 1, query: "a" })).toBe("dropped query");
  });

  test("has nothing to try where the default's argument takes any type", () => {
    expect(change({ any: { default: null } }, { any: 1 })).toBeUndefined();
  });
});

test.each([
  [{ const: "<<v>>", minimum: 2 }],
  [{ enum: ["<<v>>", 7], minLength: 1 }],
  [{ type: "<<w>>", const: "<<v>>" }],
  [{ pattern: "<<v>>", not: { maximum: "<<w>>" } }],
  [{ required: ["<<v>>"], maxProperties: "<<w>>" }],
  [{ $defs: { a: { maximum: "<<v>>" } }, anyOf: [{ $ref: "#/$defs/a" }, { items: { $ref: "#/$defs/a" } }] }],
  [{ allOf: ["<<w>>", { minimum: "<<v>>" }] }],
])("each row of %j is judged as if it were the only one", async (schema) => {
  const values = [1, 2, 7, "1", "a", "b", null, [1], [2], { a: 1 }, { b: 1 }];
  const compiled = (compile, filled) =>
    Promise.try(compile, filled).catch(({ message }) => ({ violations: () => message }));
  const shared = new SchemaTemplate(templateOf(schema));
  const rows = ["1", "2", "a", "b", "(", "null"].flatMap((v) =>
    ["0", "1", "string", "number", '{"maximum":1}', "true"].map((w) => rowOf({ v, w })),
  );
  const verdicts = async (checkers) =>
    (await Promise.all(checkers)).map((one) => values.map((value) => one.violations(value)));
  const alone = rows.map((row) => compiled(compileStrictSchema, new SchemaTemplate(templateOf(schema)).fill(row)));
  const expected = await verdicts(alone);
  expect(await verdicts(rows.map((row) => compiled(shared.compile, shared.fill(row))))).toEqual(expected);
});

test("a schema that is compiled once says what the filled-in schema says", () => {
  const LONG = "9007199254740993";
  const rule = fc.constantFrom(
    ...["const", "enum", "pattern", "required", "multipleOf", "minimum", "exclusiveMaximum", "title", "minContains"]
      .concat(["min", "max"].flatMap((side) => ["Length", "Items", "Properties"].map((unit) => side + unit)))
      .flatMap((keyword) => ["<<v>>", "<<w>>"].map((cell) => ({ [keyword]: cell }))),
    { enum: ["<<v>>", 2] },
    { required: ["<<w>>"] },
  );
  const rules = fc.array(rule, { minLength: 1, maxLength: 2 }).map((some) => Object.assign({}, ...some));
  const schemas = fc
    .tuple(rules, rules)
    .chain(([a, b]) =>
      fc.constantFrom(
        a,
        { ...a, not: b },
        { oneOf: [a, b] },
        { if: a, else: b },
        { ...a, contains: b },
        { $defs: { a }, properties: { a: { $ref: "#/$defs/a" } }, items: { anyOf: [{ $ref: "#/$defs/a" }, b] } },
        { $schema: DRAFT_07.replace("07", "04"), minimum: "<<v>>", exclusiveMinimum: true, items: a },
      ),
    );
  const cell = fc.constantFrom("0", "1", "2", "0.1", LONG, "a", "^b", "(", "[]", '["a"]', '["b"]');
  const values = parseJson(
    `[0,1,2,0.3,${LONG},9007199254740992,"a","bb",null,[],[1,"a"],[${LONG}],{},{"a":1},{"a":"b","b":1}]`,
  );
  const verdicts = (compile, schema) => {
    try {
      const { violations, warnings } = compile(schema);
      return [warnings, values.map((value) => violations(value))];
    } catch (error) {
      return error.message;
    }
  };
  fc.assert(
    fc.property(schemas, fc.array(fc.record({ v: cell, w: cell }), { minLength: 12 }), (schema, rows) => {
      const shared = new SchemaTemplate(templateOf(schema));
      for (const row of rows.map(rowOf)) {
        const alone = new SchemaTemplate(templateOf(schema)).fill(row);
        expect(verdicts(shared.compile, shared.fill(row))).toEqual(verdicts(compileStrictSchema, alone));
      }
    }),
    seeded(),
  );
});
