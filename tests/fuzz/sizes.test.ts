import { expect, test } from "bun:test";
import { starterRows } from "../../src/commands/init/starter-rows.ts";
import { CallMaker } from "../../src/language/schema/generate/calls.ts";
import { SchemaNode } from "../../src/language/schema/schema-node.ts";

const ref = (name = "t") => ({ $ref: `#/$defs/${name}` });
const object = (properties, required = Object.keys(properties)) => ({ type: "object", properties, required });
const many = (count, make) => Object.fromEntries(Array.from({ length: count }, (_, at) => [`f${at}`, make(at)]));
const taking = (t, $defs) => ({ ...object({ t: ref() }), $defs: { t, ...$defs } });
const callsOf = (schema) => [...new CallMaker(schema).calls(20, 1)];
const lists = (minItems, items) => ({ type: "array", minItems, items: { type: "array", minItems, items } });

const joins = (op) => object({ op: { const: op }, left: ref(), right: ref() });
const FILTER = taking({ anyOf: [joins("and"), joins("or"), object({ field: { type: "string" } })] });

test("an and/or filter starts from a leaf, and is fuzzed in each branch and level", () => {
  const calls = callsOf(FILTER);
  const valid = calls.filter(({ violation }) => !violation).map(({ args }) => args.t);
  expect(valid[0]).toEqual({ field: "a" });
  expect(valid.some((t) => t.op === "and" && t.left.op === "or" && t.left.right.field === "")).toBe(true);
  expect(calls.filter(({ phase }) => phase === "random")).toHaveLength(20);
  expect(starterRows({ name: "find", inputSchema: FILTER })[0].args).toBe('{"t":{"field":"example"}}');
});

test.each([
  ["nested minItems", lists(500, { type: "string", minLength: 100 })],
  ["a billion items", lists(1e9, {})],
  ["a pattern of a million characters", { type: "string", pattern: "^((a{100}){100}){100}$" }],
  ["fields that all require their object", object(many(50, () => ref()))],
  [
    "minProperties that do",
    {
      ...object(
        many(5, () => ref()),
        [],
      ),
      minProperties: 3,
    },
  ],
])("%s: no call is made up, unless the argument can be left out or has another form", (_, t) => {
  expect(callsOf(taking(t))).toEqual([]);
  expect(starterRows({ name: "t", inputSchema: taking(t) })[0].about).toStartWith("needs a real t");
  expect(callsOf({ ...taking(t), required: [] })[0].args).toEqual({});
  expect(callsOf({ ...taking(t), properties: { t: { anyOf: [ref(), { type: "null" }] } } })[0].args).toEqual({
    t: null,
  });
});

test("many fields that each hold their object or null stay small", () => {
  const schema = taking(object(many(30, () => ({ anyOf: [ref(), { type: "null" }] }))));
  const calls = new CallMaker(schema).calls(0, 1).take(100).toArray();
  const sizes = calls.map(({ args }) => JSON.stringify(args).length);
  expect(sizes[0]).toBeLessThan(20_000);
  expect(Math.max(...sizes)).toBeLessThan(1_000_000);
  expect(calls).toHaveLength(100);
});

test.each([
  ["large", many(12, () => ({ type: "array", items: { type: "string", minLength: 5000 } }))],
  ["many", many(60, () => ({ type: "string" }))],
])("%s arguments do not cost the last one its boundaries, and the limit is made known", (_, others) => {
  const maker = new CallMaker(object({ ...others, count: { type: "integer" } }, ["count"]));
  expect([...maker.calls(0, 1)].map(({ args }) => args.count)).toContain(2 ** 31);
  expect([...maker.cutShort]).toContain("boundary");
});

test("a search within its limits is not called cut short", () => {
  const maker = new CallMaker(object({ text: { type: "string" }, tags: { type: "array", items: { type: "string" } } }));
  expect([...maker.calls(100, 1)].length).toBeGreaterThan(100);
  expect([...maker.cutShort]).toEqual([]);
});

test("a rondo's own arguments may be of any size", () => {
  const start = { text: "a".repeat(1_100_000), flag: true };
  const calls = new CallMaker(object({ text: { type: "string" }, flag: { type: "boolean" } }), [start]).calls(0, 1);
  expect(calls.some(({ args }) => args.text === start.text && args.flag === false)).toBe(true);
});

test.each(["anyOf", "allOf"])("references that branch and meet again under %s are refused", (keyword) => {
  const chain = many(14, (at) => ({ [keyword]: Array.from({ length: 10 }, () => ref(`f${at + 1}`)) }));
  expect(() => callsOf(taking(ref("f0"), { ...chain, f14: { type: "string" } }))).toThrow("cannot be checked");
});

test("a place deep in a union of unions is still typed", () => {
  const deep = Array(60)
    .fill("left")
    .reduce((node, key) => node.child(key), SchemaNode.of(FILTER).child("t"));
  expect(deep.child("field").types).toEqual(["string"]);
});
