import { describe, expect, test } from "bun:test";
import { MIRROR, playRondo, script, why } from "../support/rondos.ts";

const warnings = (run) => run.json.notices.filter(({ level }) => level === "warning");

describe("the schema check", () => {
  const checking = (schema, table, options) =>
    playRondo(`rondo:\n  - tool: say\n    args: { text: <<reply | text>> }\n    expect:\n      schema: ${schema}\n`, {
      server: MIRROR,
      table,
      ...options,
    });

  test("implies types at every depth", async () => {
    const table = 'reply\n"{""user"":{""id"":1}}"\n"{""user"":""oops""}"\n';
    const run = await checking("{ properties: { user: { required: [id] } } }", table);
    expect(run.cases.map(why)).toEqual([
      "",
      "the output does not fit the schema: user must be an object, not a string",
    ]);
  });

  test("checks formats", async () => {
    const run = await checking("{ format: email }", "reply\na@example.com\noops\n");
    expect(run.statuses).toEqual(["passed", "failed"]);
  });

  test("types a cell by the type beside it", async () => {
    const table = 'reply,zip\n"{""zip"":""12345""}",12345\n"{""zip"":12345}",12345\n';
    const run = await checking("{ properties: { zip: { type: string, const: <<zip>> } } }", table);
    expect(run.statuses).toEqual(["passed", "failed"]);
  });

  test.each([
    ["a literal schema", "1"],
    ["a schema with a cell", "<<most>>"],
  ])("refuses a nested misspelling in %s before any server starts", async (_, most) => {
    const run = await checking(`{ items: { maximun: ${most} } }`, "reply,most\n[1],1\n");
    expect(run.stderr).toContain('did you mean "maximum"?');
    expect(run.code).toBe(2);
    expect(run.starts).toEqual([]);
  });

  test.each([
    ["a literal schema", "{ items: { minimum: 1, widget: a } }", "widget"],
    ["a schema with a cell", "{ items: { minimum: <<least>>, widget: a } }", "widget"],
    ["a format from a cell", "{ items: { format: <<format>> } }", "ulid"],
  ])("warns once, with the place, of what checks nothing in %s", async (_, schema, culprit) => {
    const run = await checking(schema, "reply,least,format\n[3],1,ulid\n[3],2,ulid\n");
    expect(run.statuses).toEqual(["passed", "passed"]);
    expect(warnings(run)).toMatchObject([
      { message: expect.stringContaining(culprit), place: expect.stringMatching(/^t\.rondo\.yaml:6:/) },
    ]);
  });
});

const server = script(() => {
  const object = (properties, required) => ({ type: "object", properties, required });
  const refusal = (text) => ({ isError: true, content: [{ type: "text", text }] });
  const branch = (kind, type) => object({ kind: { const: kind }, n: { type } }, ["kind"]);
  const coded = object({ code: { type: "string", pattern: "\\h" }, price: { type: "number", multipleOf: 0.01 } });
  const all = {
    sort: { inputSchema: object({ order: { enum: ["up", "down"] } }) },
    pick: { inputSchema: object({ by: { oneOf: [branch("id", "integer"), branch("zip", "string")] } }) },
    quote: { inputSchema: coded, outputSchema: coded, run: (args) => ({ content: [], structuredContent: args }) },
    page: {
      inputSchema: object({ size: { type: "integer", default: 10 } }, ["size"]),
      annotations: { readOnlyHint: true },
      run: ({ size = 10 }) => (Number.isInteger(size) ? "fine" : refusal("size must be an integer")),
    },
    listed: { inputSchema: object([]), run: () => "fine" },
    shapeless: { inputSchema: [], run: () => "fine" },
    remote: { inputSchema: { type: "object", $ref: "https://example.com/a.json" }, run: () => "fine" },
  };
  return { [process.env.TOOL]: all[process.env.TOOL] };
});

const calling = (tool, rest, { prelude = "", ...options } = {}) =>
  playRondo(`${prelude}rondo: [{ tool: ${tool}, ${rest} }]`, { server, env: { TOOL: tool }, ...options });

describe("arguments", () => {
  test("a blank cell that the schema rules out is sent only by a row that expects an error", async () => {
    const table = "order,fails\n,no\n,yes\n";
    const run = await calling("sort", "args: { order: <<order>> }, expect: { is_error: <<fails>> }", { table });
    expect(run.calls.map(({ args }) => args)).toEqual([{}, { order: "" }]);
  });

  test("validate leaves it out too", async () => {
    const table = "order,note\n,a\n";
    const run = await calling("sort", "args: { order: <<order>> }", { table, command: "validate" });
    expect(run.statuses).toEqual(["passed"]);
  });

  test("each row chooses its own branch of a union", async () => {
    const table = "kind,n\nid,12\nzip,12\n";
    const run = await calling("pick", "args: { by: { kind: <<kind>>, n: <<n>> } }", { table });
    expect(run.calls.map(({ args }) => args.by.n)).toEqual([12, "12"]);
  });
});

describe("a server's pattern that cannot be read", () => {
  const quoting = (options) =>
    calling("quote", "args: { code: a, price: <<price>> }", { table: "price\n123176.93\n0.001\n1\n", ...options });
  const named = (key) =>
    `the ${key} of quote: the pattern "\\\\h" at properties.code.pattern cannot be read: unknown escape \\h`;

  test("is named once by validate, and spoils no other check", async () => {
    const run = await quoting({ command: "validate" });
    expect(run.statuses).toEqual(["passed", "failed", "passed"]);
    expect(warnings(run).map(({ message }) => message)).toEqual(["inputSchema", "outputSchema"].map(named));
  });

  test("passes no result that it is about", async () => {
    const run = await quoting();
    const doubt = "may break the tool's outputSchema: the value cannot be checked: the pattern \\h cannot be read";
    const reasons = [doubt, "price must be a multiple of 0.01", doubt];
    expect(run.cases.map(why)).toEqual(reasons.map((words) => expect.stringContaining(words)));
    expect(warnings(run).map(({ message }) => message)).toEqual([named("outputSchema")]);
  });

  test("fails validate --strict", async () => {
    const run = await quoting({ command: "validate", args: ["--strict"] });
    expect(why(run.cases[0])).toContain(named("inputSchema"));
  });
});

describe("--coverage", () => {
  async function verdictOn(tool, args, prelude) {
    const run = await calling(tool, `args: ${args}, expect: { equals: fine }`, { args: ["--coverage"], prelude });
    return run.cases.find(({ name }) => name === `coverage: ${tool}`);
  }

  test("does not blame a server for filling in a default", async () => {
    expect((await verdictOn("page", "{ size: 1 }")).status).toBe("passed");
  });

  test.each([
    ["listed", "invalid schema: properties must be an object of schemas, not []"],
    ["shapeless", "invalid schema: it must be an object, not []"],
  ])("fails the tool %s for its invalid inputSchema", async (tool, reason) => {
    expect(why(await verdictOn(tool, "{}"))).toBe(`its inputSchema cannot be used: ${reason}`);
  });

  test("unless the tool is waived", async () => {
    expect((await verdictOn("listed", "{}", "coverage: { skip: { listed: not ours } }\n")).status).toBe("skipped");
  });

  test("does not take a remote $ref for invalid", async () => {
    expect((await verdictOn("remote", "{}")).status).toBe("passed");
  });
});
