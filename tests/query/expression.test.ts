import { describe, expect, test } from "bun:test";
import * as fc from "fast-check";
import { member, parseJson } from "../../src/base/json.ts";
import { QueryError } from "../../src/language/query/error.ts";
import { compileExpression } from "../../src/language/query/expression.ts";
import { seeded } from "../support/property.ts";
import { refusal } from "./refusal.ts";

const scope = parseJson(`{
  "n": "5", "blank": "", "flag": "true", "type": "book", "typed": 5, "__proto__": "own",
  "row": { "first name": "Ada", "age": "36" },
  "output": {
    "n": 2, "price": 1.50, "none": null, "big": 9007199254740993, "edge": 9007199254740991,
    "items": [{ "n": 1 }, { "n": 3 }], "mixed": ["a", 1],
    "odd": { "constructor": 1, "$typeName": "google.protobuf.Value", "__proto__": 3 }
  }
}`);
const lookup = (name) => member(scope, name);
const evaluate = (source) => compileExpression(source).evaluate(lookup);

describe("values", () => {
  test.each([
    ["output.n + 1", "3"],
    ["output.n + 1.0", "3"],
    ["output.n == 2.0 && output.n == 2", "true"],
    ["output.price * 2", "3"],
    ["output.items[1].n / 2", "1.5"],
    ["int(output.items[1].n) / 2", "1"],
    ["output.n % 2 == 0", "true"],
    ["size(output.items) == output.n", "true"],
    ["output.items[output.n - 1].n", "3"],
    ["output.big", "9007199254740993"],
    ["output.big + output.n", "9007199254740995"],
    ["output.edge + 2", "9007199254740993"],
    ["output.big == 9007199254740992", "false"],
    ["string(output.big) + '/' + string(output.n)", '"9007199254740993/2"'],
    ["has(output.none) && 'none' in output && output.none == null", "true"],
    ["has(output.toString) || 'valueOf' in output", "false"],
    ["output.odd.constructor + output.odd.__proto__", "4"],
    ["output.odd['$typeName']", '"google.protobuf.Value"'],
    ["output.odd.map(k, k)", '["constructor","$typeName","__proto__"]'],
    ["__proto__", '"own"'],
    ["output.items[0] == {'n': 1}", "true"],
    ["output.items.filter(i, i.n > 1).map(i, {'m': [i.n]})", '[{"m":[3]}]'],
    ["[1, 2].map(a, [10, 20].map(b, a + b))", "[[11,21],[12,22]]"],
    ["output.items.exists_one(i, i.n == 3)", "true"],
    ["int(n) > 4 && double(n) == 5 && bool(flag) && typed == 5", "true"],
    ["n in ['4', '5'] && !(2 in output.mixed)", "true"],
    ["n == null", "false"],
    ["type == 'book' && type(n) == string", "true"],
    ["row['first name'].lowerAscii().split('d')", '["a","a"]'],
    ["strings.quote(n)", '"\\"5\\""'],
    ["type.matches('(?i)^BO') && matches(type, 'k$')", "true"],
    ["timestamp(60) + duration('1s')", '"1970-01-01T00:01:01Z"'],
    ["'<<n>> {{n}}'", '"<<n>> {{n}}"'],
    ["true || missing", "true"],
  ])("%s", (source, json) => {
    const { value, error } = evaluate(source);
    expect(error).toBeUndefined();
    expect(JSON.stringify(value)).toBe(json);
  });

  test("an object comes back digit for digit", () => {
    expect(JSON.stringify(evaluate("output").value)).toContain('"price":1.50');
  });

  test("map and filter take long lists, and start afresh each time", () => {
    const items = Array.from({ length: 30_000 }, (_, index) => index);
    const expression = compileExpression("items.filter(i, i % 2 == 0).map(i, i + 1)");
    expect(expression.evaluate(() => items).value).toEqual(items.filter((index) => index % 2 === 1));
    expect(expression.evaluate(() => [4]).value).toEqual([5]);
  });
});

describe("evaluation errors", () => {
  test.each(["n == 5", "5 != n", "n < 5.5", "5u >= n", "n in [4, 5]", "true && n == 5", "!(n == 5)"])(
    "%s suggests int(n)",
    (source) => {
      expect(evaluate(source).error).toEqual({
        message: "n is text, so it cannot be compared with a number",
        hint: "write int(n) or double(n), or put the number in quotes",
      });
    },
  );

  test.each([
    ["flag == true", "flag is text, so it cannot be compared with a boolean"],
    ["output.n != row.age", "row.age is text, so it cannot be compared with a number"],
    ["5 in [n]", "cannot compare a number with text"],
    ["[n] != [5]", "cannot compare text with a number in a list"],
    ["output.items[0] != {'n': n}", "cannot compare a number with text in a map"],
    ["int(blank) == 0", '"" is not a whole number'],
    ["double(type) != 1", '"book" is not a number'],
    ["missing == 'a'", 'no key named "missing"'],
    ["has(missing.a)", 'no key named "missing"'],
    ["list == 'a'", 'no key named "list"'],
    ["output.absent", 'no field named "absent"'],
    ["output.items[2]", "no item at index 2"],
    ["output.n / 0 > 1", "cannot divide by zero"],
    ["n + 1", "cannot apply + to string and int"],
    ["output.n.trim()", "cannot apply trim to double"],
    ["flag && true", "&& and || need true or false, not a value of type string"],
    ["1e308 * 10.0", "the result is Infinity, which is not a JSON number"],
    ["n.matches('(' + n)", "invalid pattern: missing closing )"],
  ])("%s", (source, message) => {
    expect(evaluate(source).error?.message).toBe(message);
  });

  test("holds accepts only true and false", () => {
    expect(compileExpression("n == '4'").holds(lookup).value).toBe(false);
    const { error, reads } = compileExpression("flag").holds(lookup);
    expect(error?.hint).toContain("bool(key)");
    expect(reads()).toEqual([["flag", '"true"']]);
  });
});

describe("what an expression reads", () => {
  test.each([
    ["a + b.c + a", ["a", "b"], []],
    ["xs.all(x, x > least) && x", ["xs", "least", "x"], []],
    ["x.map(x, x)", ["x"], []],
    ["row['first name'] + row.age", [], ["first name", "age"]],
    ["row[name]", ["row", "name"], []],
    ["rows.all(row, row.a)", ["rows"], []],
    ["has(row.note) && row.note == row.b", [], ["b"]],
    ["type(a) in [int, double] && type == 'x'", ["a", "type"], []],
    ["{k: strings.quote(v)}", ["k", "v"], []],
  ])("names in %s", (source, variables, columns) => {
    expect(compileExpression(source)).toMatchObject({ source, variables, columns });
  });

  test("values come by their most specific path that exists", () => {
    expect(evaluate("output.items[0].n + output.items[1].m + row['first name'] + gone").reads()).toEqual([
      ["output.items[0].n", "1"],
      ["output.items[1]", '{"n":3}'],
      ['row["first name"]', '"Ada"'],
    ]);
  });

  test("values are those at the time of evaluation", () => {
    let value = "before";
    const evaluation = compileExpression("key").evaluate(() => value);
    value = "after";
    expect(evaluation.reads()).toEqual([["key", '"before"']]);
  });
});

describe("bad source", () => {
  test.each([
    [" ", "the expression is empty", undefined],
    ["<<n>> > 1", "an expression cannot hold a placeholder", "keys are bare names here: write n"],
    ["'<<a>>' == {{first name}}", "an expression cannot hold a placeholder", 'write row["first name"]'],
    ["a = 1", 'the expression is not valid from "=" on', "write =="],
    ["a and b", 'the expression is not valid from "and" on', "write &&"],
    ["a.startswith('x')", 'no function named "startswith"', '"startsWith"'],
    ["xs.all(x, len(x) > 1)", 'no function named "len"', '"size"'],
    ["contains(a, 'x')", "contains cannot be called this way", "x.contains(a)"],
    ["has(a)", "has cannot be called this way", "has(output.field)"],
    ["a.matches('(')", "invalid pattern: missing closing )", "backslash"],
    ["package == 'a'", '"package" is a reserved word', 'row["package"]'],
  ])("%s", (source, message, hint) => {
    const error = refusal(() => compileExpression(source));
    expect(error.message).toBe(message);
    if (hint) expect(error.hint).toContain(hint);
  });

  test("the offset points at the fault", () => {
    expect(refusal(() => compileExpression("a == <<b>>")).offset).toBe(5);
  });

  test("endless nesting is refused", () => {
    expect(refusal(() => compileExpression("(".repeat(100_000))).message).toBe("the expression is nested too deeply");
  });

  test("any source is refused or gives JSON or an error", () => {
    const words = `n output row typed .n .items .map(x, .all(x, x has( size( int( type( string ( ) [ ] { } : , ? == < in
      && ! - + * / % 1 1.5 2u 'a' b'a' " null true . <<n>> \\ é`.split(/\s+/);
    const sources = fc.array(fc.constantFrom(...words), { maxLength: 9 }).map((parts) => parts.join(" "));
    const property = fc.property(sources, (source) => {
      let expression: ReturnType<typeof compileExpression>;
      try {
        expression = compileExpression(source);
      } catch (error) {
        return error instanceof QueryError;
      }
      const { value, error, reads } = expression.evaluate(lookup);
      return reads().every(([, json]) => json !== undefined) && (error?.message ?? JSON.stringify(value)).length > 0;
    });
    fc.assert(property, seeded(500));
  });
});

describe("limits", () => {
  const ENDLESS =
    "lists.range(999).all(a, lists.range(999).all(b, lists.range(999).all(c, lists.range(999).all(d, true))))";

  test.each([`!(${ENDLESS})`, `${ENDLESS} || true`])("a loop that is cut short gives no value: %s", (source) => {
    expect(compileExpression(source).holds(lookup, 1).error.message).toBe("it timed out after 1s");
    expect(evaluate("[1, 2].all(x, x > 0)").value).toBe(true);
  });

  test.each([
    "s + s",
    "[s] + [s]",
    "[s, s]",
    '{"a": s, "b": s}',
    's.replace("a", s + "a")',
    "[s, s, s].join(s)",
    "[1, 2].map(x, s)",
  ])("%s cannot double without end", (doubled) => {
    const { error } = evaluate(`["aa"]${`.map(s, ${doubled})`.repeat(40)}`);
    expect(error.message).toBe("it makes a value of more than 256 MiB");
  });
});
