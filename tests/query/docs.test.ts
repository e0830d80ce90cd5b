import { expect, test } from "bun:test";
import { compileExpression } from "../../src/language/query/expression.ts";
import { compileGrab } from "../../src/language/query/grab.ts";
import { compilePattern } from "../../src/language/query/pattern.ts";

const page = await Bun.file(new URL("../../docs/expressions.md", import.meta.url)).text();

/** The code in the first two cells of each row of the tables whose first heading is `heading`. */
function examples(heading) {
  const tables = page.split("\n\n").filter((block) => block.startsWith(`| ${heading} `));
  return [...tables.join("\n").matchAll(/^\| `(.+?)` +\| (?:`(.+?)` +\|)?/gm)].map(([, first, second]) => [
    first,
    second ?? "",
  ]);
}

const output = {
  total: 3,
  count: 1,
  items: [{ n: 1 }],
  next: "b",
  tags: ["a", "b"],
  body: '{"ok":true}',
  at: "2026-02-01T00:00:00Z",
};
const keys = { city: "Oslo", age: "18", plan: "pro", price: "1.5", text: "OK, done", output };

test.each(examples("expression"))("the manual's expression %s holds", (source, _) => {
  expect(compileExpression(source).holds((name) => keys[name]).value).toBe(true);
});

test.each(examples("path"))("the manual's path %s gives %s", (path, json) => {
  expect(compileGrab(path).find(JSON.parse(/```json(.*?)```/s.exec(page)[1]))).toEqual(JSON.parse(json));
});

test.each(examples("pattern"))("the manual's pattern %s matches %s", (source, text) => {
  expect(compilePattern(source).test(text)).toBe(true);
});
