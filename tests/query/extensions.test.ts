import { describe, expect, test } from "bun:test";
import { compileExpression } from "../../src/language/query/expression.ts";
import { MIRROR, playRondo, why } from "../support/rondos.ts";
import { evaluate, outcome } from "./evaluate.ts";
import { refusal } from "./refusal.ts";

const keys = `{
  "id": "2", "ids": [3, 9007199254740993, 2], "none": [], "sets": "6-4 6-2", "math": { "mark": 4.5 },
  "people": [{ "name": "Bo", "age": 40 }, { "name": "Ada", "age": 36 }, { "name": "Cy", "age": 36 }]
}`;
const gives = (cases) => test.each(cases)("%s", (source, value) => expect(outcome(source, keys)).toEqual(value));
const refuses = (cases) =>
  test.each(cases)("%s is an error", (source, message) => expect(evaluate(source, keys).error?.message).toBe(message));

describe("json", () => {
  gives([
    [`json('{"a": [1, null]}').a`, [1, null]],
    ["json(id) + 1", 3],
    [`json('"2"') == id`, true],
    ["json('null') == null", true],
    ["json('[9007199254740993]')[0] == ids[1]", true],
    ["json('9007199254740992') == ids[1]", false],
  ]);
  refuses([["json('{oops')", '"{oops" is not JSON: the parse stopped at line 1, column 2']]);

  test("keeps the digits of numbers", () => {
    expect(JSON.stringify(outcome(`json('{"a":1.10}')`))).toBe('{"a":1.10}');
  });
});

describe("sum", () => {
  gives([
    ["people.map(p, p.age).sum()", 112],
    ["sum([1, 2.5, 3u])", 6.5],
    ["none.sum()", 0],
    ["[1, 2].sum() / 2", 1],
    ["string(ids.sum())", "9007199254740998"],
  ]);
  refuses([["[id].sum()", "sum takes numbers, not a value of type string"]]);
});

describe("math", () => {
  gives([
    ["math.greatest(-3, 2.5, 1u)", 2.5],
    ["math.least(ids)", 2],
    ["math.least(7)", 7],
    ["type(math.greatest(1, 1.0)) == int", true],
    ["math.greatest(math.least(4, 5), math.abs(-2))", 4],
    ["[2.5, -2.5, 0.49999999999999994].map(x, math.round(x))", [3, -3, 0]],
    ["[math.ceil(-1.5), math.floor(-1.5), math.trunc(-1.5)]", [-1, -2, -1]],
    ["[math.sign(-7), math.sign(0.0), math.sign(7u)]", [-1, 0, 1]],
    ["math.sqrt(49) == 7 && math.isNaN(math.sqrt(-1))", true],
    ["math.isInf(1e308 * 10.0) && math.isFinite(1.0)", true],
    ["[math.bitAnd(6, 3), math.bitOr(6, 3), math.bitXor(6u, 3u), math.bitNot(6)]", [2, 7, 5, -7]],
    ["math.bitNot(0u) == 18446744073709551615u", true],
    ["[math.bitShiftLeft(3, 2), math.bitShiftLeft(3, 99999999999), math.bitShiftRight(-1, 60)]", [12, 0, 15]],
    ["math.floor(math.mark)", 4],
  ]);
  refuses([
    ["math.greatest(none)", "math.greatest needs at least one number"],
    ["math.least(id, 1)", "math.least takes numbers, not a value of type string"],
    ["math.abs(id)", "cannot apply math.abs to string"],
    ["math.abs(-9223372036854775808)", "int overflow during math.abs"],
    ["math.bitShiftLeft(1, -1)", "cannot shift by -1 bits"],
  ]);
});

describe("lists", () => {
  gives([
    ["lists.range(3)", [0, 1, 2]],
    ["[5, 6, 7].slice(1, 3)", [6, 7]],
    ["[5, [6, [7]], []].flatten()", [5, 6, [7]]],
    ["[5, [6, [7]]].flatten(9)", [5, 6, 7]],
    ["[1, '1', 1.0, 1u, {'a': 1, 'b': 2}, {'b': 2.0, 'a': 1}].distinct()", [1, "1", { a: 1, b: 2 }]],
    ["[5, 6].reverse()", [6, 5]],
    ["[10, 9, 1].sort()", [1, 9, 10]],
    ["ids.sort().map(n, string(n))", ["2", "3", "9007199254740993"]],
    ["['😀', 'b', '\\uff5e', 'B'].sort()", ["B", "b", "\uff5e", "😀"]],
    ["[duration('1m'), duration('2s')].sort()", ["2s", "60s"]],
    ["[true, false].sort()", [false, true]],
    ["none.sort() + none.sortBy(x, x)", []],
    ["people.sortBy(p, p.age).map(p, p.name)", ["Ada", "Cy", "Bo"]],
    ["people.sortBy(p, p.name).sortBy(item, -item.age)[1].name", "Ada"],
    ["[[3, 2], [9, 1]].sortBy(pair, pair.sortBy(items, items)[0])[0]", [9, 1]],
    ["[-3, 2].sortBy(n, math.abs(n))", [2, -3]],
  ]);
  refuses([
    ["[5].slice(0, 2)", "cannot slice a list of 1 item from 0 to 2"],
    ["[5].slice(-1, 1)", "cannot slice a list of 1 item from -1 to 1"],
    ["[5].slice(1, 0)", "cannot slice a list of 1 item from 1 to 0"],
    ["[5].flatten(-1)", "cannot flatten to a depth of -1"],
    ["lists.range(-1)", "lists.range takes a size from 0 to 1,000,000, not -1"],
    ["[1, 'b'].sort()", "cannot sort values of two types, int and string"],
    ["[[1]].sort()", "cannot sort values of type list"],
    ["people.sortBy(p, p.height)", 'no field named "height"'],
  ]);

  test("long lists are sorted and compared as sets", () => {
    const source = "sets.equivalent(lists.range(30000).sortBy(n, -n).distinct(), lists.range(30000))";
    expect(outcome(source)).toBe(true);
  });
});

describe("sets", () => {
  gives([
    ["sets.contains(ids, [2u, 3]) && sets.contains(none, none)", true],
    ["sets.contains(ids, [9007199254740992])", false],
    ["sets.equivalent([4, 4, 5], [5.0, 4])", true],
    ["sets.equivalent([4, 5], [4])", false],
    ["sets.intersects([[4], [5]], [[5.0]])", true],
    ["sets.intersects(['a', 2], ids)", true],
    ["sets.intersects(ids, none)", false],
    ["sets.contains('6-4')", true],
  ]);
  refuses([["!sets.intersects([id], ids)", "cannot compare text with a number"]]);
});

describe("before the run", () => {
  test.each([
    ["math.flor(1.5)", 'no function named "math.flor"', '"math.floor"'],
    ["math.max(1, 2)", 'no function named "math.max"', '"math.greatest"'],
    ["abs(1)", 'no function named "abs"', '"math.abs"'],
    ["sets.intersect([], [])", 'no function named "sets.intersect"', '"sets.intersects"'],
    ["xs.sortby(x, x)", 'no function named "sortby"', '"sortBy"'],
    ["xs.sortBy(x, x.lowerascii())", 'no function named "lowerascii"', '"lowerAscii"'],
    ["xs.sortBy(x.id)", "sortBy cannot be called this way", "list.sortBy(x, x.id)"],
    ["math.abs(1, 2)", "math.abs cannot be called this way", "math.abs(a)"],
    ...["", "[]", "'1'", "1, [2]", "[1, {}]"].map((given) => [
      `math.least(${given})`,
      "math.least takes numbers, or one list of them",
      "math.least(list)",
    ]),
  ])("%s is refused", (source, message, hint) => {
    expect(refusal(() => compileExpression(source))).toMatchObject({ message, hint: expect.stringContaining(hint) });
  });

  test("a namespace and the variable of sortBy are not keys", () => {
    expect(compileExpression("xs.sortBy(x, math.least(x, y)) + lists.range(n)").variables).toEqual(["xs", "y", "n"]);
  });
});

describe("now", () => {
  const ruled = (rule) => `rondo: [{ tool: mirror, when: "now == now", expect: { rule: "${rule}" } }]`;

  test("is the time of the evaluation", () => {
    const before = Date.now();
    expect(Date.parse(outcome("now") as string)).toBeWithin(before, Date.now() + 1);
  });

  test("needs no key", async () => {
    const run = await playRondo(ruled(`now >= timestamp('${new Date().toISOString()}')`), { server: MIRROR });
    expect(run.statuses).toEqual(["passed"]);
  });

  test("gives way to a column", async () => {
    const run = await playRondo(ruled("now == 'noon'"), { server: MIRROR, table: "now\nnoon\n" });
    expect(run.statuses).toEqual(["passed"]);
  });

  test("gives way to a capture", async () => {
    const steps =
      "  - { tool: say, args: { text: noon }, echo: now }\n  - { tool: mirror, expect: { rule: now == 'noon' } }";
    expect((await playRondo(`rondo:\n${steps}`, { server: MIRROR })).statuses).toEqual(["passed", "passed"]);
  });

  test("is shown where a rule is false", async () => {
    const run = await playRondo(ruled("now < timestamp(0)"), { server: MIRROR });
    expect(why(run.cases[0])).toContain("rule is false");
    expect(run.stdout).toMatch(/now +"20\d\d-/);
  });

  test("is no placeholder", async () => {
    expect((await playRondo("rondo: [{ tool: say, args: { text: <<now>> } }]", { server: MIRROR })).code).toBe(2);
  });
});
