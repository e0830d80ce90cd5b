import { describe, expect, test } from "bun:test";
import { playRondo, script, why } from "../support/rondos.ts";
import { blocks, inOneRun, playSteps, replying, structured } from "./replies.ts";

const ROWS = blocks('{"id":1}', '{"id":2}');
const PROSE = 'Checked [2] files, see {braces}:\n```json\n{"id":1}\n```';

function verdictTests(verdicts) {
  const caseOf = inOneRun(verdicts);
  test.each(verdicts)("%j with %s gives %j", async (result, rest, message) => {
    expect((await caseOf(result, rest)).why).toBe(message);
  });
}

describe("parse", () =>
  verdictTests([
    [ROWS, "parse: blocks, expect: { json: [{ id: 1 }, { id: 2 }] }", ""],
    [blocks('{"id":1}'), "parse: blocks, expect: { json: [{ id: 1 }] }", ""],
    [blocks(), "parse: blocks, expect: { json: [] }", ""],
    [blocks("note", "[1]"), "parse: blocks, expect: { json: [note, [1]] }", ""],
    [ROWS, "parse: blocks, grab: 1.id, expect: { json: 2 }", ""],
    [ROWS, "parse: blocks, expect: { rule: 'output.map(r, r.id).sum() == 3' }", ""],
    [PROSE, "parse: embedded, expect: { json: { id: 1 } }", ""],
    ['It is {not this} but {"a":"}"} or {"b":1}', 'parse: embedded, expect: { json: { a: "}" } }', ""],
    ["none here", "parse: embedded", "parse: embedded found no JSON in the text: it has no object or array"],
    [
      'got {"a":{"b":1},"c":NaN}',
      "parse: embedded",
      "parse: embedded found no JSON in the text: the parse stopped at NaN (line 1, column 22), which JSON does not have",
    ],
    ['{"id":1}\r\n\r\n2\n', "parse: lines, expect: { json: [{ id: 1 }, 2] }", ""],
    ["1\ndone", "parse: lines", "parse: lines found no JSON on line 2: the parse stopped at prose (column 1)"],
    [{ ...blocks("refused"), isError: true }, "parse: embedded, expect: { is_error: true, contains: refused }", ""],
    [
      structured({ id: 1 }, "[2]"),
      "parse: embedded, expect: { json: { id: 1 } }",
      "the output is not the expected value",
    ],
  ]));

describe("parse: embedded", () => {
  const KEYS = "parse: embedded, expect: { json: [] }";
  const parts = [
    "{'errors': ['boom'], 'rows': []}",
    "{'error': 'no } here', 'rows': []}",
    "{ errors: 1, rows: [], more: 'cut off",
    '{"error": "raw\n} break", "rows": []}',
    "{\n  // a comment\n  rows: [] // another\n}",
    "[None, [], 1",
    "[Row(cells=[])]",
    "map[rows:[] errors:1]",
    'the start is lost", "rows": [], "errors": 1}',
    "```python\n{'rows': []}\n```",
  ];
  const wholes = ["[INFO] []", "\u001b[32m[]\u001b[0m", "it's {'a': [1]}, isn't it: []", "[see [1]] []", ":-] []"];
  const caseOf = inOneRun([...parts, ...wholes].map((text) => [text, KEYS]));

  test.each(parts)("takes no part of %j", async (text) => {
    expect((await caseOf(text, KEYS)).why).toContain("found no JSON in the text: the parse stopped at");
  });

  test.each(wholes)("finds the list in %j", async (text) => {
    expect((await caseOf(text, KEYS)).status).toBe("passed");
  });

  test("gets through a text that is all brackets", async () => {
    const server = script(() => ({ flood: { run: ({ unit }) => unit.repeat(300_000) } }));
    const data = ["{", "[x", '[x"', "{'", "[x[]]", "{a", "[ "].map((unit) => ({ unit }));
    const rondo = [{ tool: "flood", args: { unit: "<<unit>>" }, parse: "embedded" }];
    expect(
      (await playRondo(`data: ${JSON.stringify(data)}\nrondo: ${JSON.stringify(rondo)}`, { server })).statuses,
    ).toEqual(data.map(() => "failed"));
  });
});

describe("grab with a pattern", () =>
  verdictTests([
    ['button "Buy" [ref=e7] [ref=e8]', "grab: { pattern: 'ref=(\\w+)' }, expect: { equals: e7 }", ""],
    ["took 12ms", "grab: { pattern: '\\d+ms' }, expect: { equals: 12ms }", ""],
    [structured({ content: 'a "b"\nc' }, 'a "b"\nc'), `grab: { pattern: 'a (.*)' }, expect: { equals: '"b"' }`, ""],
    ["nothing", "grab: { pattern: '\\d' }", "grab found no match for its pattern"],
  ]));

describe("unordered", () =>
  verdictTests([
    ["[2,1]", "unordered: true, expect: { json: [1, 2] }", ""],
    ["[2,1]", "unordered: false, expect: { json: [2, 3] }", "[1] in the output is not the expected value"],
    [
      "[1,2]",
      "unordered: true, expect: { json: [1, 1] }",
      "the output has no partner for 1 expected item, and has 1 item left over",
    ],
    ["[1,2,3]", "unordered: true, expect: { json: [2, 1] }", "the output has 1 item left over"],
    ['[{"a":1,"b":1},{"a":1,"b":2}]', "unordered: true, expect: { json: [{ a: 1 }, { a: 1, b: 1 }] }", ""],
    [
      '{"a":[2,1],"b":[2,3]}',
      "unordered: a, expect: { json: { a: [1, 2], b: [2, 4] } }",
      "b[1] in the output is not the expected value",
    ],
    ['[{"tags":["y","x"]}]', 'unordered: ["#.tags"], expect: { json: [{ tags: [x, y] }] }', ""],
    ['{"a":{"b":{"tags":["y","x"]}}}', 'unordered: ["**.tags"], expect: { json: { a: { b: { tags: [x, y] } } } }', ""],
    ['{"a":{"tags":["y","x"]}}', "unordered: [a.tags], grab: a, expect: { json: { tags: [x, y] } }", ""],
  ]));

describe("tolerance", () =>
  verdictTests([
    ['{"n":0.30000000000000004}', "tolerance: 0.01, expect: { json: { n: 0.3 } }", ""],
    ['{"n":0.31}', "tolerance: 0.01, expect: { json: { n: 0.3 } }", ""],
    ['{"n":0.3101}', "tolerance: 0.01, expect: { json: { n: 0.3 } }", "n in the output is not the expected value"],
    ['{"n":201}', "tolerance: 0.5%, expect: { json: { n: 200 } }", ""],
    ['{"n":201.1}', "tolerance: 0.5%, expect: { json: { n: 200 } }", "n in the output is not the expected value"],
    ['{"n":"0.3"}', "tolerance: 1, expect: { json: { n: 0.3 } }", "n in the output is not the expected value"],
    ["[1.1,0.9]", "tolerance: 0.1, unordered: true, expect: { json: [1, 1.2] }", ""],
  ]));

test("a failure under unordered names the items without a partner", async () => {
  const run = await playSteps(
    replying('[{"n":"Bo"},{"n":"Cy"}]', "unordered: true, expect: { json: [{ n: Ada }, { n: Bo }] }"),
  );
  expect(run.cases[0].steps[0]).toMatchObject({ expected: '{"n":"Ada"}', actual: '{"n":"Cy"}' });
});

describe("text that is not JSON is named as such", () => {
  const BLOCKS_HINT = "parse: blocks gives a list, with an item for each block";
  const EMBEDDED_HINT = "parse: embedded takes the JSON out of the text around it";
  const explained = [
    [ROWS, "grab: id", "its second block", BLOCKS_HINT],
    [ROWS, "expect: { json: { id: 1 } }", "its second block", BLOCKS_HINT],
    [ROWS, "expect: { rule: output.id == 1 }", "its second block", BLOCKS_HINT],
    [PROSE, "grab: id", "prose (line 1, column 1)", EMBEDDED_HINT],
    [PROSE, "expect: { rule: value.id == 1 }", "prose (line 1, column 1)", EMBEDDED_HINT],
    [
      '{"id":1}\n{"id":2}',
      "grab: id",
      "a second value (line 2, column 1)",
      "parse: lines gives a list, with an item for each line",
    ],
    ['{"id":1,"x":NaN}', "grab: id", "NaN (line 1, column 13)", "grab: { pattern: … } takes a piece of any text"],
  ];
  const caseOf = inOneRun(explained);
  test.each(explained)("%j with %s", async (result, rest, stop, hint) => {
    const { problem } = await caseOf(result, rest);
    expect(problem.message).toContain(`the output is not JSON: the parse stopped at ${stop}`);
    expect(problem.hint).toBe(hint);
  });

  test("a capture's field points to json()", async () => {
    const run = await playSteps([replying('{"id":1}', "echo: order"), "  - assert: order.id == 1\n"]);
    expect(run.cases[1].steps[0].problems[0].hint).toBe("json(order) reads the JSON in it");
  });
});

test("until sees the parsed output, and waits for a text that can be parsed", async () => {
  const server = script(() => {
    const replies = ["starting", 'now {"done":false}', 'now {"done":true}'];
    return { poll: { run: () => replies.shift() } };
  });
  const run = await playRondo("rondo: [{ tool: poll, parse: embedded, retry: { until: output.done, delay: 1ms } }]", {
    server,
  });
  expect(run.cases).toMatchObject([{ status: "passed", steps: [{ notes: ["took 3 tries"] }] }]);
});

describe("assert", () => {
  const asserting = (step, options) => playSteps([replying("e7", "echo: ref"), `  - { ${step} }\n`], options);

  test("passes where its expression is true, and calls nothing", async () => {
    const run = await asserting(`assert: 'ref.startsWith("e")'`);
    expect(run.statuses).toEqual(["passed", "passed"]);
    expect(run.calls).toHaveLength(1);
  });

  test.each([
    [`assert: 'ref == "x"'`, 'assert is false: ref == "x"'],
    [`assert: 'ref == "x"', message: <<ref>> is no button`, "e7 is no button"],
  ])("%s fails", async (step, message) => {
    expect(why((await asserting(step)).cases[1])).toBe(message);
  });

  test("with a key that nothing supplies is refused", async () => {
    expect((await asserting("assert: reff == 1")).json.errors).toMatchObject([{ message: 'no key named "reff"' }]);
  });

  test("alone has checked no server", async () => {
    expect((await playSteps("  - assert: 1 == 1\n")).code).toBe(2);
  });

  test("leaves a call's misplaced message its hint", async () => {
    expect((await playSteps(replying("a", "message: x"))).json.errors).toMatchObject([
      { hint: "it belongs under expect" },
    ]);
  });
});

describe("defaults", () => {
  const top = "defaults: { parse: blocks, unordered: true, tolerance: 0.1 }";
  const near = "expect: { json: [{ id: 2.05 }, { id: 1 }] }";

  test("hold for every call, also in a motif", async () => {
    const files = { "m.yaml": `rondo:\n${replying(ROWS, near)}` };
    expect((await playSteps([replying(ROWS, near), "  - motif: m.yaml\n"], { top, files })).statuses).toEqual([
      "passed",
      "passed",
    ]);
  });

  test.each(["parse: none", "unordered: false", "tolerance: 0"])("give way to a step's %s", async (own) => {
    expect((await playSteps(replying(ROWS, `${own}, ${near}`), { top })).statuses).toEqual(["failed"]);
  });

  test("may read the row, and hooks go without those that do", async () => {
    const hooked = `defaults: { tolerance: <<within>> }\nbefore:\n${replying("1", "expect: { json: 1 }")}`;
    const run = await playSteps(replying("1.5", "expect: { json: 1 }"), { top: hooked, table: "within\n1\n0.1\n" });
    expect(run.statuses).toEqual(["passed", "failed"]);
  });

  test("set a timeout", async () => {
    const server = script(() => ({ hang: { run: () => new Promise(() => {}) } }));
    const run = await playRondo("defaults: { timeout: 20ms }\nrondo: [{ tool: hang }]", { server });
    expect(why(run.cases[0])).toContain("20ms");
  });

  test("take no other key", async () => {
    const run = await playSteps(replying("a"), { top: "defaults: { grab: a }" });
    expect(run.json.errors).toMatchObject([{ message: 'defaults has no key "grab"' }]);
  });

  test("are refused in a motif", async () => {
    const run = await playSteps("  - motif: m.yaml\n", { files: { "m.yaml": `${top}\nrondo:\n${replying("a")}` } });
    expect(run.json.errors).toMatchObject([{ message: "defaults has no effect in a motif" }]);
  });
});

describe('json on text inside {"content": …}', () => {
  const wrapping = (text) => ({ ...blocks(text), structuredContent: { content: text } });
  verdictTests([
    [wrapping('{"a":1,"b":{"c":2}}'), "expect: { json: { a: 1, b: { c: 2 } } }", ""],
    [wrapping('{"a":1,"b":{"c":2}}'), "expect: { json: { a: 1, z: 1 } }", "z in the output is missing"],
    [wrapping('{"a":1,"b":{"c":2}}'), "expect: { json: { b: { z: 2 } } }", "b.z in the output is missing"],
    [wrapping('[{"a":1}]'), "expect: { json: [{ a: 1, z: 1 }] }", "[0].z in the output is missing"],
    [blocks('{"content":"{\\"a\\":1}"}'), "expect: { rule: json(output.content).a == 1 }", ""],
  ]);

  test("says how to reach JSON that only a string holds", async () => {
    const server = script(() => ({ read: { run: () => JSON.stringify({ content: '{"a":1}' }) } }));
    const keys = ["expect: { json: { a: 1 } }", "expect: { schema: { required: [a] } }", "grab: a, echo: a"];
    const run = await playRondo(`rondo: [${keys.map((key) => `{ tool: read, ${key} }`)}]`, { server });
    const hints = run.cases.map((one) => one.steps[0].problems[0].hint);
    expect(hints).toEqual(Array(3).fill(expect.stringContaining("json(output.content)")));
  });
});
