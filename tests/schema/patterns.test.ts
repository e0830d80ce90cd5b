import { describe, expect, test } from "bun:test";
import * as fc from "fast-check";
import { compileSchema } from "../../src/language/schema/compile.ts";
import { translatePattern } from "../../src/language/schema/pattern-dialects.ts";
import { matchesRegExp, readPattern } from "../../src/language/schema/patterns.ts";
import { seeded } from "../support/property.ts";
import { messagesOf } from "./messages.ts";

describe.each([
  ["^.{1,3}$", "😀😀", "😀😀😀😀"],
  ["^\\-.{2}$", "-😀😀", "-😀"],
  ["^[\\w-.]+$", "a-b.c", "a,b"],
  ["^[^]\\-$", "\n-", "-"],
  ["^[\\ud800-\\udbff][\\udc00-\\udfff]$", "😀", "ab"],
  ["^\\ud83d\\ude00\\:$", "😀:", ":"],
  ["^{a}]$", "{a}]", "a"],
  ["(?i)^växjö$", "VÄXJÖ", "vaxjo"],
  ["^(?i)a(?-i)b$", "Ab", "AB"],
  ["^(a(?i)b|c)d$", "Cd", "CD"],
  ["(?s)^a.b$", "a\nb", "ab"],
  ["(?m)^b$", "a\nb", "ab"],
  ["(?m)\\Ab\\z", "b", "a\nb"],
  ["(?x) ^ a + # letters\n [ ] b $", "aa b", "aab"],
  ["^a(?#note)b\\Z", "ab", "abZ"],
  ["^(?P<one>.)(?P=one)$", "aa", "ab"],
  ["(?i)^(?=.*\\d)(?!x)\\w+$", "A1", "X1"],
  ["^a{,2}$", "aa", "aaa"],
  ["^(?>a+)(b)\\1$", "aabb", "aab"],
  ["^a*+a|^b$", "b", "aa"],
  ["^\\U0001F600\\x{e5}\\101\\a$", "😀åA\x07", "U"],
  ["^[]a]$", "]", "b"],
  ["^[[(]a[)]\\-$", "[a)-", "a"],
  ["^[+--]\\_$", ",_", "a_"],
  ["^\\pL\\PL$", "é1", "pLPL"],
  ["^\\p{Greek}\\p{^Greek}$", "αa", "αα"],
  ["^\\p{sc:greek}\\p{alphabetic}$", "αa", "α1"],
  ["^[[:alpha:]_][[:^digit:]]$", "a-", "a1"],
  ["^\\Qa.b\\E+$", "a.bb", "axb"],
  ["^[a-z&&[^aeiou]]$", "b", "a"],
  ["^[\\pL--\\p{Lu}]$", "é", "É"],
  ["^[[a-c][x-z]]$", "y", "m"],
  ["\\b{start}a\\b{end}", "b a", "ba"],
])("the pattern %j", (pattern, good, bad) => {
  test("takes what it should", () => expect(messagesOf(compileSchema({ pattern }), good)).toEqual([]));
  test("refuses the rest", () => expect(messagesOf(compileSchema({ pattern }), bad)).toHaveLength(1));
});

test.each([["("], ["a)"], ["[a"], ["a\\"], ["*a"], ["\\h"], ["\\p{Nonsense}"], ["(?(1)a|b)"], ["(a)\\2"], ["[z-a]"]])(
  "%j cannot be read",
  (pattern) => expect(readPattern(pattern)).toBeInstanceOf(SyntaxError),
);

test("translating a standard pattern does not change what it matches", () => {
  const atom = fc.constantFrom("a", "b", "😀", ".", "\\d", "\\.", "[a-c]", "[^a]", "[-a]", "(a|b)", "(?:ab)", "\\p{L}");
  const piece = fc.tuple(atom, fc.constantFrom("", "*", "+?", "?", "{2}", "{1,2}", "|", "\\b", "(?!a)"));
  const text = fc.string({ unit: fc.constantFrom("a", "b", "1", ".", "-", "😀"), maxLength: 4 });
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 3 }), text, (pieces, subject) => {
      const source = `^${pieces.flat().join("")}$`;
      expect(new RegExp(translatePattern(source), "v").test(subject)).toBe(new RegExp(source, "u").test(subject));
    }),
    seeded(),
  );
});

describe("a pattern that cannot be read", () => {
  const schema = compileSchema({
    properties: {
      code: { pattern: "(", maxLength: 2 },
      other: { not: { pattern: "\\h" } },
      map: { patternProperties: { "[": { type: "number" } }, additionalProperties: false, required: ["a"] },
    },
  });

  test("is named, with its place", () => {
    expect(schema.warnings.map(({ message }) => message)).toEqual([
      'the pattern "(" at properties.code.pattern cannot be read: a ( is never closed',
      'the pattern "\\\\h" at properties.other.not.pattern cannot be read: unknown escape \\h',
      'the pattern "[" at properties.map.patternProperties cannot be read: a [ is never closed',
    ]);
  });

  test("fails no value", () => {
    expect(messagesOf(schema, { code: "a", other: "a", map: { a: "a" } })).toEqual([]);
  });

  test("leaves in doubt only a value that comes to it", () => {
    expect([{ code: "a" }, { code: 1 }].map((value) => schema.doubts(value).length)).toEqual([1, 0]);
  });

  test("spoils no other check", () => {
    expect(messagesOf(schema, { code: "abc", map: {} })).toEqual([
      "code must have at most 2 characters, not 3",
      "map.a is missing",
    ]);
  });
});

describe("where a RegExp gives up", () => {
  const [pattern, text] = [String.raw`^(?:(a+)+\1b|a+!)`, `${"a".repeat(40)}!`];

  test.each([
    ["pattern", { pattern }, text],
    ["not", { not: { pattern } }, text],
    ["oneOf", { oneOf: [{ pattern }, { type: "string" }] }, text],
    ["patternProperties", { patternProperties: { [pattern]: false } }, { [text]: 1 }],
  ])("a value under %s neither passes nor is called a mismatch", (_, schema, value) => {
    expect(messagesOf(compileSchema(schema), value)).toEqual([
      `the value cannot be checked: the pattern ${pattern} backtracks too much`,
    ]);
  });
});

describe("on a long text", () => {
  test.each([
    [String.raw`\S+!\S+`, false],
    [String.raw`a*a*a*!\d`, false],
    ["^(?:(a+)+$|a+!)", true],
    ["^(?:[a-z]{4})*!$", true],
  ])("%s does not backtrack", (pattern, fits) => {
    expect(compileSchema({ pattern }).violations(`${"a".repeat(1_000_000)}!`)).toHaveLength(fits ? 0 : 1);
  });

  test("a pattern means what it does to a RegExp", () => {
    const atoms = String.raw`a . \s \S \w \d \p{Lu} [^a] [é-😀] \u00a0 \ud83d\ude00 \x61 \. \n 😀 (?<n>a|é) (?=a) \b`;
    const part = fc.tuple(fc.constantFrom(...atoms.split(" ")), fc.constantFrom("", "", "*", "+?", "?", "{1,2}"));
    const tails = fc.string({ unit: fc.constantFrom(..."aÉé1. \u00a0\u2028\r\n😀"), maxLength: 4 });
    const check = (parts, texts) => {
      const pattern = readPattern(`^(?:#)+${parts.flat().join("")}$`);
      if (!(pattern instanceof RegExp)) return;
      for (const text of texts.map((tail) => "#".repeat(101) + tail))
        expect(matchesRegExp(pattern, text)).toBe(pattern.test(text));
    };
    fc.assert(
      fc.property(
        fc.array(part, { minLength: 1, maxLength: 3 }),
        fc.array(tails, { minLength: 100, maxLength: 100 }),
        check,
      ),
      seeded(40),
    );
  });
});
