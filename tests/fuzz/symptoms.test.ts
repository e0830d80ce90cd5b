import { expect, test } from "bun:test";
import { hintedTexts } from "../../src/language/schema/generate/texts.ts";
import { SchemaNode } from "../../src/language/schema/schema-node.ts";
import { symptomOf } from "../../src/steps/checks/symptom.ts";

const judged = (text, args = {}, description = "") =>
  symptomOf(
    { response: { kind: "result", result: { isError: true, content: [{ type: "text", text }] } } },
    { args, tool: { name: "t", definition: { description } } },
  );

const MISTAKES = [
  "null.a",
  "({}).a.b",
  "({}).a()",
  "[...({})]",
  "const { a } = null",
  "[].reduce((a) => a)",
  "'a'.repeat(-1)",
  "new Array(-1)",
  "(1).toFixed(-1)",
  "decodeURIComponent('%')",
  "Object.keys(null)",
  "missing",
  "(function f() { f(); f(); })()",
  "new RegExp('(')",
];

test.each(["node", process.execPath])("what %s says of a program's mistakes is an internal error", (runtime) => {
  const code = `console.log(JSON.stringify(${JSON.stringify(MISTAKES)}.map((m) => { try { eval(m) } catch (e) { return e.message } })))`;
  const messages = JSON.parse(Bun.spawnSync([runtime, "-e", code]).stdout.toString());
  expect(messages).toHaveLength(MISTAKES.length);
  expect(messages.filter((message) => judged(message)?.kind !== "internal-error")).toEqual([]);
});

test.each([
  "Error executing tool t: 'NoneType' object has no attribute 'strip'",
  "Error executing tool t: list index out of range",
  "Error executing tool t: 'colour'",
  'Traceback (most recent call last):\n  File "a.py", line 3, in f\nValueError: no',
  "runtime error: index out of range [3] with length 3",
  "thread 'main' panicked at src/main.rs:4:5",
  "Error: no\n    at find (/srv/a.js:3:9)",
])("%j is an internal error", (text) => {
  expect(judged(text)?.kind).toBe("internal-error");
});

test.each([
  ["no such order: 7", {}],
  ["Division by zero", {}],
  ["cosine is not a function", { name: "cosine" }],
  ["Error: Invalid time zone specified: a", {}],
  ["No book is called Cannot read properties of undefined", { title: "Cannot read properties of undefined" }],
  ["Invalid regular expression: /(/: Unterminated group", { q: "(" }, "Searches by regex"],
])("%j is a clear refusal", (text, args, description = "") => {
  expect(judged(text, args, typeof description === "string" ? description : "")).toBeUndefined();
});

test("a cause does not depend on the input, on numbers or on minified names", () => {
  const causes = (...calls) => new Set(calls.map(([text, args]) => judged(text, args).cause)).size;
  expect(causes(["KeyError: 'a'", { key: "a" }], ["KeyError: 'b'", { key: "b" }])).toBe(1);
  expect(causes(["RangeError: Invalid count value: -1"], ["RangeError: Invalid count value: -20"])).toBe(1);
  expect(causes(["e.trim is not a function"], ["n.trim is not a function"])).toBe(1);
  expect(causes(["e.trim is not a function"], ["e.join is not a function"])).toBe(2);
});

test("an argument's description and name suggest texts", () => {
  const hints = (description, name = "a") => hintedTexts(SchemaNode.of({ description }), name);
  expect(hints("The user's unit, e.g. km, mi or ft.")).toEqual(["km", "mi", "ft"]);
  expect(hints(`Either "up" or 'down'`)).toEqual(["up", "down"]);
  expect(hints("", "start_date")).toContain("2026-01-31");
  expect(hints("What to update", "update")).toEqual([]);
});
