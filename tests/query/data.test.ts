import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { parseData } from "../../src/language/query/data.ts";
import { seeded } from "../support/property.ts";

test.each([
  ['{"a": [1.10, null]}', '{"a":[1.10,null]}'],
  ["null", "null"],
  [" [{'id': 9007199254740993, 'x': 1.0, 'e': 1e-07}]\n", '[{"id":9007199254740993,"x":1.0,"e":1e-07}]'],
  ["[(1, None), (True,), (), False]", "[[1,null],[true],[],false]"],
  ["{1: 'a', None: 'b', True: 'c',}", '{"1":"a","null":"b","true":"c"}'],
  [`["it's", 'say "hi"', 'both \\' "', u'None']`, `["it's","say \\"hi\\"","both ' \\"","None"]`],
  [String.raw`['\n\t\\n\xe9\u20ac\U0001f600\101\d']`, String.raw`["\n\t\\né€😀A\\d"]`],
  ["{'__proto__': {'a': 1}}", '{"__proto__":{"a":1}}'],
])("reads %s", (text, json) => {
  expect(JSON.stringify(parseData(text))).toBe(json);
});

test.each([
  ...["", "hello", "None", "'a'", "(1)", "[1] and more", "[1", "[1)", "[1 2]", "[,]", "['a\nb']", "['a]", "[01]"],
  ...["{'a'}", "{'a':}", "{'a': 1: 2}", "{1, 2}", "{(1, 2): 3}", "[nan]", "[Nonesuch]", "[Decimal('1')]", "[[][]]"],
])("does not read %j", (text) => {
  expect(parseData(text)).toBeUndefined();
});

test.each(["None", "1.0"])("reads %s under deep nesting", (leaf) => {
  const depth = 100_000;
  let value = parseData(`${"[".repeat(depth)}${leaf}${"]".repeat(depth)}`);
  let found = 0;
  for (; Array.isArray(value); found++) value = value[0];
  expect(found).toBe(depth);
});

test("reads a string of megabytes", () => {
  expect(parseData(`['${"a\\n".repeat(500_000)}']`)[0]).toHaveLength(1_000_000);
});

function printed(value) {
  if (typeof value === "string") {
    const escaped = (letter) => `\\U${letter.codePointAt(0).toString(16).padStart(8, "0")}`;
    return `'${value.replace(/['\\]/g, "\\$&").replace(/[^ -~é]/gu, escaped)}'`;
  }
  if (Array.isArray(value))
    return value.length === 1 ? `(${printed(value[0])},)` : `[${value.map(printed).join(", ")}]`;
  if (value === null || typeof value !== "object")
    return { null: "None", true: "True", false: "False" }[value] ?? `${value}`;
  return `{${Object.entries(value).map(([key, item]) => `${printed(key)}: ${printed(item)}`)}}`;
}

const lists = fc.array(
  fc.jsonValue({ stringUnit: fc.oneof(fc.string({ unit: "binary", maxLength: 1 }), fc.constantFrom(..."'\"\\n]")) }),
  { maxLength: 3 },
);

test("reads back whatever is printed, and no part of it", () => {
  const property = fc.property(lists, fc.nat(), (value, cut) => {
    const text = printed(value);
    expect(JSON.stringify(parseData(text))).toBe(JSON.stringify(value));
    expect(parseData(text.slice(0, cut % text.length))).toBeUndefined();
  });
  fc.assert(property, seeded());
});

test("any text gives nothing or a JSON value", () => {
  const pieces = "[ [ ] ] ( ) { } , : ' \" \\ 'a' \\U00110000 \\x None 1 - . e".split(" ");
  const property = fc.property(fc.string({ unit: fc.constantFrom(...pieces), maxLength: 12 }), (text) => {
    const json = JSON.stringify(parseData(text));
    return json === undefined || JSON.stringify(parseData(json)) === json;
  });
  fc.assert(property, seeded(1000));
});
