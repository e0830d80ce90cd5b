import { expect, test } from "bun:test";
import { compilePattern } from "../../src/language/query/pattern.ts";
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
