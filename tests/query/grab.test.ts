import { describe, expect, test } from "bun:test";
import * as fc from "fast-check";
import { parseJson } from "../../src/base/json.ts";
import { QueryError } from "../../src/language/query/error.ts";
import { compileGrab, compilePlaces } from "../../src/language/query/grab.ts";
import { formatPath } from "../../src/language/query/json-path.ts";
import { seeded } from "../support/property.ts";
import { refusal } from "./refusal.ts";

const issues = parseJson(`[
  { "id": 9007199254740993, "state": "open", "title": "Crash (a.b)", "n": 1, "tags": ["bug", "ui"], "done": false },
  { "id": 9007199254740992, "state": "closed", "title": "Docs*", "n": 3.0, "tags": [], "done": true, "by": null },
  { "id": 7, "state": "open", "title": "", "n": 10, "tags": ["ui"], "a.b": 1, "@id": "x", "first name": "Ada" }
]`);

describe("find", () => {
  test.each([
    [".0.state", '"open"'],
    ["0.id", "9007199254740993"],
    ["1.by", "null"],
    ["[0].tags[1]", '"ui"'],
    ['[2]["first name"]', '"Ada"'],
    ['2["a.b"]', "1"],
    ['#(tags[0]=="ui").n', "10"],
    ["#", "3"],
    ["0.tags.#", "2"],
    ["#.tags.#", "[2,0,1]"],
    ["#.done", "[false,true]"],
    ["2.a\\.b", "1"],
    ["2.@id", '"x"'],
    ['#(state=="open").n', "1"],
    ["#(state=closed).n", "3.0"],
    ['#[ state != "open" ]#.n', "[3.0]"],
    ["#(n>2)#.n", "[3.0,10]"],
    ["#(n<=3)#.n", "[1,3.0]"],
    ['#(n=="3").state', '"closed"'],
    ["#(n>99)#", "[]"],
    ["#(id==9007199254740992).state", '"closed"'],
    ['#(state<"d").n', "3.0"],
    ["#(done==true).n", "3.0"],
    ["#(done!=true)#.n", "[1]"],
    ["#(by)#.n", "[3.0]"],
    ["#(by!=1)#", "[]"],
    ['#(title=="").n', "10"],
    ['#(title=="Crash (a.b)").n', "1"],
    ['#(first name == "\\u0041da").n', "10"],
    ['#(title%"C?a*b)").n', "1"],
    ['#(title!%"*s*")#.n', "[10]"],
    ['#(title%"*\\\\*")#.n', "[3.0]"],
    ['0.tags.#(!="bug")', '"ui"'],
    ['#(tags.#(=="ui"))#.n', "[1,10]"],
    ["#(tags.#>1)#.n", "[1]"],
    ["#(n>0)#.#", "[]"],
  ])("%s", (path, json) => {
    expect(JSON.stringify(compileGrab(path).find(issues))).toBe(json);
  });

  test.each(["3", "-1", "length", "0.constructor", "0.state.0", "0.#", "1.by.x", "#(n>99)", "#(n==1).by"])(
    "%s is missing",
    (path) => expect(compileGrab(path).find(issues)).toBeUndefined(),
  );
});

describe("replace", () => {
  const value = { items: [{ at: 1, n: 1 }, { n: 2 }, { at: 3, n: 3 }] };
  test.each([
    ["items.#.at", [{ at: "X", n: 1 }, { n: 2 }, { at: "X", n: 3 }]],
    ["items.#(n>1)", [{ at: 1, n: 1 }, "X", { at: 3, n: 3 }]],
    ["items.#(n>1)#", [{ at: 1, n: 1 }, "X", "X"]],
    ["items.#(n>9).at", value.items],
    ["items.#", value.items],
    ["items", "X"],
  ])("%s", (path, items) => {
    expect(compileGrab(path).replace(value, "X")).toEqual({ items });
  });

  test("__proto__ is a field like any other", () => {
    expect(JSON.stringify(compileGrab("__proto__").replace(parseJson('{"__proto__":1}'), 2))).toBe('{"__proto__":2}');
  });
});

test.each([
  ["", "the path is empty", undefined],
  ["a..b", "a key is missing", 2],
  ["..0", "a key is missing", 1],
  ["a.b*", "wildcards", 3],
  ["a|0", "pipes", 1],
  ["a.@reverse", "modifiers", 2],
  ["{a,b}", "multipaths", 0],
  ["!true", "literals", 0],
  ["items[*].id", "an index from 0 up", 5],
  ["items[-1]", "an index from 0 up", 5],
  ["items[0]id", "unexpected i", 8],
  ["$.a", "does not start with $", 0],
  ["a\\", "unexpected \\", 1],
  ["#(a==1", "closing )", 6],
  ["#(a==1)x", "unexpected x", 7],
  ["#(a=='x')", "double quotes", 5],
  ['#(a=="x)', "JSON string", 5],
  ["#(a==~true)", "~ operator", 5],
  ["#(a==)", "needs a value", 5],
  ['#(a=="x" && b==1)', "one condition", 9],
  ["#(".repeat(1000), "more than 256 parts", 512],
])("bad path %#", (path, words, offset) => {
  const error = refusal(() => compileGrab(path));
  expect(error.message).toContain(words);
  expect(error.offset).toBe(offset);
});

describe("properties", () => {
  const parts = fc.array(fc.oneof(fc.string({ minLength: 1 }), fc.nat(3)), { minLength: 1, maxLength: 5 });
  const wrap = (path, leaf) =>
    path.reduceRight(
      (inner, part) => (typeof part === "number" ? [...Array(part).fill(0), inner] : { [part]: inner }),
      leaf,
    );

  test("an escaped path finds and replaces exactly its own place", () => {
    const property = fc.property(parts, fc.jsonValue(), (path, leaf) => {
      const grab = compileGrab(path.map((part) => String(part).replace(/\W/g, "\\$&")).join("."));
      const value = wrap(path, leaf);
      expect(JSON.stringify(grab.replace(value, "X"))).toBe(JSON.stringify(wrap(path, "X")));
      expect(grab.find(value)).toBe(leaf);
    });
    fc.assert(property, seeded());
  });

  test("% agrees with a regular expression", () => {
    const over = (...letters) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 7 });
    const property = fc.property(over("a", "b", "😀", "*"), over("a", "😀", "*", "?"), (text, like) => {
      const expected = new RegExp(`^${like.replaceAll("?", ".").replaceAll("*", ".*")}$`, "u").test(text);
      return (compileGrab(`#(%"${like}")`).find([text]) === text) === expected;
    });
    fc.assert(property, seeded());
  });

  test("any path is refused, or changes nothing unless it finds something", () => {
    const pieces = ' ,.,.,#,#(,),)#,#[,],==,>,%,!,",\\,*,|,0,1,n,tags,"ui"'.split(",");
    const property = fc.property(fc.string({ unit: fc.constantFrom(...pieces), maxLength: 10 }), (path) => {
      try {
        const grab = compileGrab(path);
        return grab.find(issues) !== undefined || JSON.stringify(grab.replace(issues, "X")) === JSON.stringify(issues);
      } catch (error) {
        return error instanceof QueryError;
      }
    });
    fc.assert(property, seeded(1000));
  });
});

test("three of ** reach the bottom of a deep value", () => {
  const nested = (leaf) => Array.from({ length: 900 }).reduce((a) => ({ a }), { b: leaf });
  const places = compilePlaces("**.a.**.a.**.b");
  expect(new Set(places.all(nested(1)))).toEqual(new Set([1]));
  expect(JSON.stringify(places.replace(nested(1), "x"))).toBe(JSON.stringify(nested("x")));
});

test("every path that a message prints leads to its value", () => {
  const key = fc.oneof(fc.string(), fc.constantFrom("$", "#", "**", "@this", "a.b", "0"));
  fc.assert(
    fc.property(fc.array(fc.oneof(key, fc.nat(3)), { minLength: 1 }), (path) => {
      const root = path.reduceRight(
        (inner, part) => (typeof part === "number" ? [...Array(part).fill(0), inner] : { [part]: inner }),
        "it",
      );
      expect([compileGrab(formatPath(path)).find(root), compilePlaces(formatPath(path)).all(root)]).toEqual([
        "it",
        ["it"],
      ]);
    }),
    seeded(),
  );
});
