import { expect, test } from "bun:test";
import { listed, nearest, suggest } from "../../src/base/words.ts";
import { refrain } from "../support/refrain.ts";

const KEYS = ["expect", "keys", "is_error", "max_duration", "timeout", "loop", "set", "tz", "rescue", "tool", "tags"];

test.each([
  ["expcet", "expect"],
  ["expected", "expect"],
  ["kyes", "keys"],
  ["isError", "is_error"],
  ["maxDurationMs", "max_duration"],
  ["tiemot", "timeout"],
  ["tag", "tags"],
  ["TZ", "tz"],
])("%s is taken for %s", (typed, meant) => expect(nearest(typed, KEYS)).toBe(meant));

test.each(["exec", "exact", "result", "lock", "url", "ts", "test", "time", ""])("%j is taken for nothing", (typed) =>
  expect(nearest(typed, KEYS)).toBeUndefined(),
);

test("a list that must be cut keeps the likeliest names", () => {
  const tools = [...Array.from({ length: 300 }, (_, index) => `some_other_tool_${index}`), "get_order"];
  expect(suggest("fetch_order", tools, "tools")).toMatch(/^the tools are get_order, .* and \d+ more$/);
  expect(listed(tools).length).toBeLessThan(900);
});

test("an unknown key of a step gets all the keys", async () => {
  const files = { "t.yaml": "server: { command: x }\nrondo:\n  - tool: a\n    exec: b\n" };
  const { stderr } = await refrain(["t.yaml"], { files });
  const [, keys] = /the keys are (.*)/.exec(stderr);
  expect(keys.split(/, | and /)).toEqual(expect.arrayContaining(["tool", "expect", "block", "motif", "rescue"]));
  expect(keys).not.toMatch(/ more|…/);
});
