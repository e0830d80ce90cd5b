import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { RE2JS } from "re2js";
import { nativeTest } from "../../src/language/query/native-pattern.ts";
import { compilePattern } from "../../src/language/query/pattern.ts";
import { seeded } from "../support/property.ts";
import { refusal } from "./refusal.ts";

test.each([
  ["b+", "abbc", true],
  ["^b", "a\nb", false],
  ["(?m)^b", "a\nb", true],
  ["(?i)ÉCHO", "écho", true],
  ["\\A\\pL[[:digit:]]\\z", "é1", true],
  ["^.$", "😀", true],
  ["^(a+)+$", `${"a".repeat(5000)}!`, false],
])("pattern %s", (source, text, matches) => {
  expect(compilePattern(source).test(text)).toBe(matches);
});

test("the replacement is literal", () => {
  expect(compilePattern("(\\d+)").replaceAll("a1 é22", "$1\\$&")).toBe("a$1\\$& é$1\\$&");
});

test.each([
  ["a(", "invalid pattern: missing closing )", 0],
  ["a[z-a]", "invalid pattern: invalid character class range at z-a", 2],
  ["a(?=b)", "RE2 patterns cannot look ahead or behind", 1],
  ["(?<!a)b", "RE2 patterns cannot look ahead or behind", 0],
  ["(a)\\1", "RE2 patterns cannot refer back to a group", 3],
])("refuses %s", (source, message, offset) => {
  const error = refusal(() => compilePattern(source));
  expect([error.message, error.offset]).toEqual([message, offset]);
});

test("recent patterns are kept, and old ones let go", () => {
  const first = compilePattern("kept");
  expect(compilePattern("kept")).toBe(first);
  for (let row = 0; row < 200; row++) compilePattern(`row ${row}`);
  expect(compilePattern("kept")).not.toBe(first);
});

const PIECES =
  String.raw`a b ab B - é 😀 0 1 , : . \. \- \\ \" \_ \d \D \w \W \s \S \b \B \n \pL ^ $ | ( ) (?: (?i) * + ? {2} {1,2} {2,1}
  {,1} {01} {1,} { } [ ] [^ [ab] [^a] [a-b] [b-a] [\d-a] [+-\d] [\]\\] [a-b-0] [.] [\s] [[:alpha:]]`.split(/\s+/);
const CHARACTERS = [...'aabbB01-_.,:]\\" é😀A\t\n\r\v\f\u00a0\u2028', "\ud83d"];
const joined = (pieces, maxLength) => fc.string({ unit: fc.constantFrom(...pieces), maxLength });

test("a RegExp stands in only for a pattern that RE2 accepts, and gives its answers", () => {
  let compared = 0;
  fc.assert(
    fc.property(
      fc.constantFrom("", "", "(?i)", "(?m)", "(?s)", "(?ims)"),
      joined(PIECES, 5),
      fc.array(joined(CHARACTERS, 5), { minLength: 10 }),
      (flags, rest, texts) => {
        const source = flags + rest;
        const native = nativeTest(source);
        if (!native) return;
        const re2 = RE2JS.compile(source);
        for (const text of texts.filter((text) => native(text) !== undefined)) {
          expect(native(text)).toBe(re2.test(text));
          compared++;
        }
      },
    ),
    seeded(3000),
  );
  expect(compared).toBeGreaterThan(1000);
});

test.each([
  ["a*a*a*a*a*b", "a".repeat(100)],
  [`^${"a?".repeat(40)}${"a".repeat(40)}$`, "a".repeat(40)],
  [`^${"(a|a)".repeat(40)}b`, "a".repeat(40)],
  ["(a+)+b", "aa"],
])("a RegExp is not left to backtrack through %s", (source, text) => {
  expect(nativeTest(source)?.(text)).toBeUndefined();
});
