import { describe, expect, test } from "bun:test";
import { suggestFrom } from "../../src/base/words.ts";
import { outcome } from "../query/evaluate.ts";
import { refrain } from "../support/refrain.ts";
import { LOGGING, logged, MIRROR, playRondo, SCRIPTED, script, why } from "../support/rondos.ts";

const numbers = (count) => Array.from({ length: count }, (_, index) => index);

test("one text takes 20,000 columns of a table that has a title", async () => {
  const [columns, cells] = ["c", "v"].map((letter) => numbers(20_000).map((index) => letter + index));
  const text = columns.map((name) => `<<${name}>>`).join(" ");
  const run = await refrain(["t.rondo.yaml", "--data", "t.csv"], {
    files: {
      "t.rondo.yaml": `${SCRIPTED}rondo: [{ tool: say, args: { text: "${text}" } }]`,
      "t.csv": `A title\n${columns}\n${cells}\n`,
      "server.mjs": MIRROR,
    },
    env: LOGGING,
  });
  expect(run.code).toBe(0);
  expect(logged(run).calls[0].args.text).toBe(cells.join(" "));
});

describe("an unknown tool", () => {
  /** `add` makes a tool without notice, and `lists` tells how often the list has been read. */
  const server = script(() => {
    let lists = 0;
    const tools = {
      add: { run: ({ name }) => Object.assign(tools, { [name]: { run: () => "new" } }) && "added" },
      lists: {
        get description() {
          return String(++lists);
        },
        run: () => String(lists),
      },
    };
    return tools;
  });
  const rondo = "rondo: [{ tool: <<tool>>, args: { name: later }, expect: { equals: <<wanted>> } }]";

  test("has the list read again once, and then only after another step has played", async () => {
    const table = `tool,wanted\n${"later,new\n".repeat(20)}lists,2\nlater,new\nadd,added\nlater,new\nlists,4\n`;
    const run = await playRondo(rondo, { server, table });
    expect(run.statuses).toEqual([...Array(20).fill("failed"), "passed", "failed", "passed", "passed", "passed"]);
    expect(why(run.cases[19])).toBe('the server lists no tool named "later"');
  });

  test("has the list read again after a sleep", async () => {
    const miss = "{ tool: later, ignore_errors: true }";
    const steps = [miss, miss, "{ sleep: 1ms }", miss, "{ tool: lists, expect: { equals: 3 } }"];
    expect((await playRondo(`rondo: [${steps}]`, { server })).code).toBe(0);
  });

  test("gets a search among 5,000 for the first 50 names, and after that the list", () => {
    const tools = new Map(numbers(5000).map((index) => [`get_record_${index}`, {}]));
    const hints = [...numbers(51), 0].map((index) => suggestFrom(tools, `get_Record_${index}`, "tools"));
    expect(hints.slice(0, 50)).toEqual(numbers(50).map((index) => `did you mean "get_record_${index}"?`));
    expect(hints[50]).toMatch(/^the tools are get_record_0, .* more$/);
    expect(hints[51]).toBe(hints[0]);
  });
});

test.each([
  ["l == [1, [2], {'a': null}] && [1, [2], {'a': null}] == l && m == {'a': null, 'b': [2]}", true],
  ["[size(l), size(m), size(l + l)]", [3, 2, 6]],
  ["[2] in l && 'a' in m && !('constructor' in m) && !(1 in m) && has(m.a)", true],
  ["(l + [4])[1][0] == 2 && type(l) == list && type(m) == map", true],
  [
    "m.map(key, [key, m[key]])",
    [
      ["a", null],
      ["b", [2]],
    ],
  ],
  ["l.filter(item, type(item) == map)", [{ a: null }]],
])("CEL reads JSON in place as it would its own values: %s", (source, value) => {
  expect(outcome(source, '{"l":[1,[2],{"a":null}],"m":{"a":null,"b":[2]}}')).toEqual(value);
});
