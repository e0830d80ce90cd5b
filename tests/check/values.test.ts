import { describe, expect, test } from "bun:test";
import { playRondo, script } from "../support/rondos.ts";
import { blocks, inOneRun, playSteps, replying, structured, warningsOf } from "./replies.ts";

const GO_ESCAPED = '{"html":"\\u003cscript\\u003e"}';

describe("a check judges the real value", () => {
  const verdicts = [
    ['{"n":500}', "grab: n, expect: { schema: { maximum: 100 } }", "failed"],
    ['{"n":50}', "grab: n, expect: { schema: { maximum: 100 } }", "passed"],
    ['{"n":"12"}', "grab: n, expect: { schema: { type: integer } }", "failed"],
    ['{"n":"12"}', "grab: n, expect: { json: 12 }", "failed"],
    ['{"n":"12"}', 'grab: n, expect: { json: "12" }', "passed"],
    ['{"n":12}', 'grab: n, expect: { json: "12" }', "failed"],
    ['{"n":null}', "grab: n, expect: { rule: output != null }", "failed"],
    ['{"n":null}', "grab: n, expect: { rule: value != null }", "failed"],
    ['{"n":null}', 'grab: n, expect: { schema: { type: "null" } }', "passed"],
    ['{"n":""}', 'grab: n, expect: { schema: { type: "null" } }', "failed"],
    ['{"n":"{\\"a\\":1}"}', "grab: n, expect: { json: { a: 1 } }", "failed"],
    ['{"n":12}', `grab: n, expect: { rule: 'output == "12" && value == 12' }`, "passed"],
    ['{"n":"12"}', `grab: n, expect: { rule: 'value == "12"' }`, "passed"],
    ["12", "expect: { json: 12, schema: { type: integer } }", "passed"],
    [GO_ESCAPED, "expect: { not_contains: <script> }", "failed"],
    [GO_ESCAPED, "expect: { contains: <script>, matches: <script> }", "passed"],
    [`Found: ${GO_ESCAPED}`, "expect: { not_contains: <script> }", "failed"],
    [JSON.stringify({ body: GO_ESCAPED }), "expect: { not_contains: <script> }", "failed"],
    [structured({ total: 999 }, '{"total":10}'), "expect: { json: { total: 10 } }", "failed"],
    [structured({ total: 999 }, '{"total":10}'), `expect: { equals: '{"total":10}' }`, "failed"],
    [structured({ total: 999 }, '{"total":10}'), "grab: total, expect: { json: 10 }", "failed"],
    [structured({ content: "x" }, '{"total":10}'), "expect: { json: { total: 10 } }", "passed"],
    ["one\ntwo", 'expect: { equals: "    one\\ntwo" }', "failed"],
    ["\none", "expect: { equals: one }", "failed"],
    ["one \n", "expect: { equals: one }", "failed"],
    [" ", 'expect: { equals: "" }', "failed"],
    ["  one\r\n\n", 'expect: { equals: "  one" }', "passed"],
    ["one", 'expect: { equals: "one\\n" }', "passed"],
    [`[note: ${GO_ESCAPED}]`, "expect: { not_contains: <script> }", "failed"],
    [structured({ result: [1, 2] }, "1"), "expect: { json: [1, 2] }", "passed"],
  ];
  const caseOf = inOneRun(verdicts);
  test.each(verdicts)("%j with %s has %s", async (result, rest, status) => {
    expect((await caseOf(result, rest)).status).toBe(status);
  });

  test("equals says when only white space differs", async () => {
    const steps = ["a\n\tb", "a\r\n  b", "a\n  c"].map((text) => replying(text, 'expect: { equals: "a\\n  b" }'));
    expect((await playSteps(steps)).cases.map((one) => one.steps[0].problems[0].hint)).toEqual([
      "they differ only in white space, first at line 2, column 1",
      "they differ only in their line ends, CRLF and LF",
      undefined,
    ]);
  });

  test("a key named value hides the output's", async () => {
    const run = await playSteps(replying("1", `expect: { rule: 'value == "mine"' }`), { top: "keys: { value: mine }" });
    expect(run.statuses).toEqual(["passed"]);
  });
});

const TYPED = script(() => {
  const takes = (v) => ({ inputSchema: { type: "object", properties: { v } } });
  return {
    source: { run: () => '{"n":73000000,"list":["a"],"nothing":null,"digits":"12","ids":[1,"2",null]}' },
    untyped: takes({}),
    string: takes({ type: "string" }),
    either: takes({ anyOf: [{ type: "string" }, { type: "array" }, { type: "null" }] }),
  };
});

const sentValues = ({ calls }) => calls.filter(({ tool }) => tool !== "source").map(({ args }) => args.v);

describe("a capture", () => {
  const passOn = async (path, tool, value = "<<got>>") =>
    sentValues(
      await playRondo(
        `rondo:\n  - { tool: source, grab: ${path}, echo: got }\n  - { tool: ${tool}, args: { v: ${value} } }`,
        { server: TYPED },
      ),
    );

  test.each([
    ["n", "untyped", 73000000],
    ["list", "untyped", ["a"]],
    ["nothing", "untyped", null],
    ["digits", "untyped", "12"],
    ["list", "either", ["a"]],
    ["n", "either", "73000000"],
    ["n", "string", "73000000"],
    ["nothing", "string", ""],
  ])("of %s goes to an argument that is %s as %j", async (path, tool, sent) => {
    expect(await passOn(path, tool)).toEqual([sent]);
  });

  test("goes as a string with | text", async () => {
    expect(await passOn("n", "untyped", "<<got | text>>")).toEqual(["73000000"]);
  });

  test("keeps the types of its items in a loop", async () => {
    const rondo =
      "rondo:\n  - { tool: source, grab: ids, echo: ids }\n  - { tool: untyped, loop: <<ids>>, args: { v: <<item>> } }";
    expect(sentValues(await playRondo(rondo, { server: TYPED }))).toEqual([1, "2", null]);
  });

  test("made by set keeps its type, and is a string in CEL", async () => {
    const rondo = `rondo:\n  - set: { n: 1 + 1 }\n  - { tool: untyped, when: 'n == "2"', args: { v: <<n>> } }`;
    expect(sentValues(await playRondo(rondo, { server: TYPED }))).toEqual([2]);
  });
});

describe("a cell that spells JSON", () => {
  const table = 'id,v\n1,"[""red""]"\n2,null\n3,\n4,"""null"""\n';
  const send = (tool, value, given = table) =>
    playRondo(`rondo: [{ tool: ${tool}, args: { v: ${value} } }]`, { server: TYPED, table: given });

  test("is parsed by | value, and left out where it is blank", async () => {
    expect(sentValues(await send("either", "<<v | value>>"))).toEqual([["red"], null, undefined, "null"]);
  });

  test("earns one warning where the schema allows both", async () => {
    const { json } = await send("either", "<<v>>");
    expect(json.notices).toMatchObject([
      { level: "warning", hint: "write <<v | value>> to send the JSON, or <<v | text>> to keep the string" },
    ]);
  });

  test.each([
    ["either", "<<v | text>>"],
    ["either", "<<v | value>>"],
    ["string", "<<v>>"],
  ])("earns none for %s with %s", async (tool, value) => {
    expect(warningsOf(await send(tool, value))).toEqual([]);
  });

  test("must be JSON for | value", async () => {
    const { json } = await send("either", "<<v | value>>", "v\n1\nred\n");
    expect(json.errors).toMatchObject([
      { place: "t.csv:3", message: expect.stringContaining('column "v" holds "red"') },
    ]);
  });
});

describe("a bad cell is found before the first call", () => {
  const found = [
    ["expect: { matches: <<c>> }", "a", "(", "invalid pattern"],
    ["expect: { matches: '^<<c>>$' }", "a", "(", "invalid pattern"],
    ["expect: { max_duration: <<c>> }", "1m", "soon", '"soon" is not a duration'],
    ["expect: { is_error: <<c>> }", "no", "maybe", 'is_error must be true or false, not "maybe"'],
    ["expect: { error_code: <<c>> }", "1", "x", "error_code must be a whole number"],
    ["expect: { schema: { pattern: <<c>> } }", "a", "(", "pattern"],
    ["timeout: <<c>>", "1m", "soon", '"soon" is not a duration'],
    ["retry: { retries: 1, delay: <<c>> }", "1ms", "soon", '"soon" is not a duration'],
    ["grab: <<c>>", "a", "a.*", "wildcard"],
    ["grab: { pattern: <<c>> }", "a", "(", "invalid pattern"],
    ["mask: [<<c>>]", "a", "/(/", "invalid pattern"],
    ["tolerance: <<c>>", "1", "near", "tolerance must be"],
    ["parse: <<c>>", "lines", "xml", "parse must be"],
  ];
  test.each(found)("in %s", async (rest, good, bad, message) => {
    const run = await playSteps(replying("a", rest), { table: `c\n${good}\n${bad}\n` });
    expect(run.code).toBe(2);
    expect(run.starts).toEqual([]);
    expect(run.json.errors).toMatchObject([{ place: "t.csv:3", message: expect.stringContaining(message) }]);
  });

  test.each([
    ["play", "--dry-run"],
    ["load", "--iterations=1"],
  ])("by %s %s", async (command, flag) => {
    const run = await playSteps(replying("a", "timeout: <<c>>"), { table: "c\n1m\nsoon\n", command, args: [flag] });
    expect(run.code).toBe(2);
  });

  test("in a motif, through its with", async () => {
    const files = { "m.yaml": `rondo:\n${replying("a", "expect: { matches: <<p>> }")}` };
    const run = await playSteps("  - { motif: m.yaml, with: { p: <<c>> } }\n", { table: "c\na\n(\n", files });
    expect(run.json.errors).toMatchObject([{ place: "t.csv:3" }]);
  });

  test("but not in a row that skips the step", async () => {
    const step = replying("a", `when: 'use == "yes"', timeout: <<c>>`);
    expect((await playSteps(step, { table: "use,c\nyes,1m\nno,soon\n" })).statuses).toEqual(["passed", "skipped"]);
  });

  test("nor in a row that is not selected", async () => {
    const run = await playSteps(replying("a", "timeout: <<c>>"), { table: "c\n1m\nsoon\n", args: ["--row", "1"] });
    expect(run.statuses).toEqual(["passed"]);
  });

  test("nor where it is blank, and a capture decides whether the step is played", async () => {
    const steps = [replying("a", "echo: got"), replying("a", `when: 'got == "b"', timeout: <<c>>`)];
    expect((await playSteps(steps, { table: "id,c\n1,1m\n2,\n" })).code).toBe(0);
  });
});

describe("a check that checks nothing gets a warning", () => {
  const table = "a,blank,expectd\n1,,1\n";
  test.each([
    [
      "json: { a: <<a>>, b: <<blank>> }",
      "<<blank>> is blank in every row of the table, so that part of json checks nothing",
    ],
    [
      "contains: [<<a>>, <<blank>>]",
      "<<blank>> is blank in every row of the table, so that part of contains checks nothing",
    ],
    [
      "contains: <<a>>, not_contains: <<blank>>",
      "not_contains is blank in every row of the table, so it checks nothing",
    ],
    [
      "contains: <<a>>, max_duration: <<blank>>",
      "max_duration is blank in every row of the table, so it checks nothing",
    ],
    [
      "json: { a: <<a>>, b: <<expected | optional>> }",
      'the column "expectd" of t.csv is not used, and the key "expected" has no value',
    ],
    [
      "json: { a: <<a>>, b: <<other | optional>> }",
      "<<other | optional>> never has a value, so that part of json checks nothing",
    ],
    [
      "contains: <<a>>, not_contains: '{{ expected }}'",
      'the column "expectd" of t.csv is not used, and the key "expected" has no value',
    ],
  ])("%s", async (checks, warning) => {
    expect(warningsOf(await playSteps(replying('{"a":1}', `expect: { ${checks} }`), { table }))).toContain(warning);
  });

  test("but not a field that some row fills", async () => {
    const run = await playSteps(replying('{"a":1}', "expect: { json: { a: <<a>> } }"), { table: "id,a\n1,1\n2,\n" });
    expect(warningsOf(run)).toEqual([]);
  });
});

describe("under load, a failure that is ignored", () => {
  const load = (...args) =>
    playSteps(replying({ ...blocks("no"), isError: true }, "ignore_errors: true"), {
      command: "load",
      args: ["--iterations=5", ...args],
    });

  test("counts against a threshold on errors", async () => {
    const { cases } = await load("--threshold", "errors<1%");
    expect(cases).toMatchObject([{ status: "failed", message: "errors is 100%" }]);
  });

  test("fails nothing without one", async () => {
    expect((await load()).code).toBe(0);
  });
});
