import { describe, expect, test } from "bun:test";
import { EVERYTHING, playRondo, script, why } from "../support/rondos.ts";

const server = script(() => {
  let count = 0;
  const refusal = (text) => ({ isError: true, content: [{ type: "text", text }] });
  return {
    say: { annotations: { readOnlyHint: true }, run: ({ text }) => String(text) },
    fail: { run: () => refusal("no") },
    count: { run: () => JSON.stringify({ n: ++count }) },
    flaky: { run: () => (++count < 3 ? refusal("not yet") : "done") },
    hang: { run: () => new Promise(() => {}) },
  };
});

const say = (text, rest = "") => `{ tool: say, args: { text: ${text} }, ${rest} }`;
const steps = (...items) => `rondo:\n${items.map((item) => `  - ${item}\n`).join("")}`;
const trail = (run) => run.calls.map((call) => call.args.text ?? call.tool);
const playSteps = (items, options) => playRondo(steps(...items), { server, ...options });

describe("captures", () => {
  test("echo and register feed later steps, and never the next row", async () => {
    const first = say("<<a>>", "when: a != 'skip', register: kept");
    const run = await playSteps([first, say("was <<kept>>", "echo: again"), say("<<again>>")], {
      table: "a\none\nskip\n",
    });
    expect(trail(run)).toEqual(["one", "was one", "was one"]);
    expect(why(run.cases[1])).toStartWith('no key named "kept"');
  });

  test("set evaluates in alphabetical order, and stores text", async () => {
    const run = await playSteps(["set: { b: a + '!', a: string(int(n) * 2), c: '[1, 2]' }", say("<<b>> <<c>>")], {
      args: ["-e", "n=4"],
    });
    expect(trail(run)).toEqual(["8! [1,2]"]);
  });

  test("an expression that fails shows the values it read", async () => {
    const run = await playSteps([`set: { b: 'int(row["first name"])' }`, say("x")], { table: "first name\nAda\n" });
    expect(run.cases[0].steps[0].problems[0].facts).toContainEqual(['row["first name"]', '"Ada"']);
    expect(run.code).toBe(1);
  });
});

describe("when", () => {
  test("skips a step, and a row with no call is skipped", async () => {
    const run = await playSteps([say("<<n>>", "when: int(n) > 1")], { table: "n\n1\n2\n" });
    expect([run.code, run.statuses]).toEqual([0, ["skipped", "passed"]]);
  });

  test("that compares text with a number fails, and suggests int()", async () => {
    const run = await playSteps([say("<<n>>", "when: n == 1")], { table: "n\n1\n" });
    expect([run.code, run.calls]).toEqual([1, []]);
    expect(run.stdout).toContain("int(n)");
  });
});

describe("loop", () => {
  test("takes a list, JSON text or a template, and each item is a case", async () => {
    const run = await playSteps([
      say("<<item>>", "loop: [007, b], when: item != 'b'"),
      say("<<item.id>>", `loop: '[{"id": "x"}]'`),
      say(`'["p", "p"]'`, "echo: list"),
      say("<<item>>", "name: each, loop: <<list>>"),
    ]);
    expect(trail(run)).toEqual(["007", "x", '["p", "p"]', "p", "p"]);
    expect(run.cases.slice(-2).map((one) => one.name)).toEqual(["each [p]", "each [p (2)]"]);
  });

  test("over something that is no list fails", async () => {
    const run = await playSteps([say("x", "echo: list"), say("<<item>>", "loop: <<list>>")]);
    expect(why(run.cases[1])).toBe("loop needs a JSON array");
  });
});

describe("retry", () => {
  test.each([
    ["retries errors", "{ tool: flaky, retry: { retries: 2, delay: 1ms } }", 3, ""],
    ["gives up", "{ tool: flaky, retry: { retries: 1, delay: 1ms } }", 2, "the tool returned an error: not yet"],
    [
      "does not retry a failed check",
      "{ tool: count, retry: { retries: 2 }, expect: { contains: x } }",
      1,
      "the output does not contain the expected text",
    ],
    [
      "until sees the output before grab",
      "{ tool: count, grab: n, retry: { until: output.n == 3, delay: 1ms }, expect: { equals: 3 } }",
      3,
      "",
    ],
    [
      "until that never holds fails",
      "{ tool: count, retry: { until: output.n == 9, delay: 1ms } }",
      4,
      "after 4 tries, until is false: output.n == 9",
    ],
  ])("%s", async (_, step, calls, reason) => {
    const run = await playSteps([step]);
    expect([run.calls.length, why(run.cases[0])]).toEqual([calls, reason]);
  });
});

describe("timeout", () => {
  test("errors its own step, and never satisfies an expected error", async () => {
    const run = await playSteps([
      "{ tool: hang, timeout: 20ms, expect: { is_error: true } }",
      say("next", "timeout: 1m"),
    ]);
    expect([run.code, run.statuses, run.starts.length]).toEqual([1, ["errored", "passed"], 1]);
  });

  test("takes in the retries", async () => {
    const run = await playSteps(["{ tool: fail, timeout: 10s, retry: { retries: 5, delay: 1m } }"]);
    expect([run.statuses, run.calls.length]).toEqual([["errored"], 1]);
    expect(why(run.cases[0])).toContain("the step timed out");
  });
});

test("sleep takes its duration from a cell", async () => {
  const run = await playSteps(["sleep: <<wait>>", say("x")], { table: "wait\n1ms\n" });
  expect(run.statuses).toEqual(["passed"]);
});

test("a cell that is no duration for sleep is found before the first call", async () => {
  const run = await playSteps(["sleep: <<wait>>", say("x")], { table: "wait\n1ms\n5\n" });
  expect(run.json.errors).toMatchObject([{ message: 'column "wait": "5" is not a duration' }]);
  expect(run.calls).toEqual([]);
});

test("ignore_errors passes with a note, and echo still captures", async () => {
  const run = await playSteps([
    "{ tool: fail, ignore_errors: true, echo: said }",
    say("<<said>>"),
    "{ tool: fail, ignore_errors: false }",
  ]);
  expect([run.statuses, trail(run)]).toEqual([
    ["passed", "passed", "failed"],
    ["fail", "no", "fail"],
  ]);
  expect(run.cases[0].steps[0].notes).toEqual(["ignored: the tool returned an error: no"]);
});

describe("block", () => {
  const block = (rescue) =>
    `{ block: [${say("a")}, { tool: fail }, ${say("never")}], ${rescue}, always: [${say("always")}] }`;

  test("stops at its first failure, which a clean rescue clears", async () => {
    const run = await playSteps([block(`rescue: [${say("rescue")}]`), say("after")]);
    expect([run.code, trail(run)]).toEqual([0, ["a", "fail", "rescue", "always", "after"]]);
    expect(run.cases[1].steps[0].notes[0]).toStartWith("rescued:");
  });

  test.each([
    ["without a rescue", "name: b"],
    ["with a rescue that is skipped", `rescue: [${say("r", "when: 'false'")}]`],
    ["with a rescue that fails", "rescue: [{ tool: fail }]"],
  ])("fails %s, and the steps after it still run", async (_, rescue) => {
    const run = await playSteps([block(rescue), say("after")]);
    expect([run.code, trail(run).slice(-2)]).toEqual([1, ["always", "after"]]);
  });

  test("runs always after a timeout, and fails when always does", async () => {
    const run = await playSteps([
      `{ block: [{ tool: hang, timeout: 20ms }], rescue: [${say("r")}], always: [{ tool: fail }] }`,
    ]);
    expect([run.code, run.statuses]).toEqual([1, ["passed", "passed", "failed"]]);
  });

  test("never clears a failed start", async () => {
    const run = await playRondo(
      `server: { command: no-such-program }\n${steps("{ block: [{ tool: a, ignore_errors: true }], rescue: [{ sleep: 1ms }] }")}`,
    );
    expect(run.code).toBe(3);
  });
});

describe("motif", () => {
  const files = {
    "m/outer.yaml": `keys: { w: default, x: own }\n${steps(say("<<w>> <<x>>", "echo: inside"), "motif: inner.yaml")}`,
    "m/inner.yaml": `- ${say("inner")}`,
  };

  test("sees its own keys and with, and finds files beside itself", async () => {
    const run = await playSteps(["{ motif: m/outer.yaml, with: { w: <<x>> } }"], { files, table: "x\nrow\n" });
    expect(trail(run)).toEqual(["row own", "inner"]);
  });

  test("neither sees its caller's keys nor hands captures back", async () => {
    const blind = await playRondo(`keys: { k: v }\n${steps("motif: m.yaml")}`, {
      server,
      files: { "m.yaml": `- ${say("<<k>>")}` },
    });
    expect([blind.code, blind.json.errors[0].place]).toEqual([2, "m.yaml:1:30"]);
    expect((await playSteps(["motif: m/outer.yaml", say("<<inside>>")], { files })).code).toBe(2);
  });
});

describe("tags", () => {
  const tagged = [
    say("a", "tags: a"),
    `{ tags: [b], block: [${say("b")}, ${say("bc", "tags: [c]")}], always: [${say("tidy")}] }`,
    say("none"),
  ];
  test.each([
    [
      ["--tags", "a,b"],
      ["a", "b", "bc", "tidy"],
    ],
    [
      ["--tags", "c"],
      ["bc", "tidy"],
    ],
    [
      ["--tags", "b", "--skip-tags", "c"],
      ["b", "tidy"],
    ],
    [["--skip-tags", "a", "--skip-tags", "b"], ["none"]],
  ])("%j", async (args, expected) => {
    expect(trail(await playSteps(tagged, { args }))).toEqual(expected);
  });
});

test("--safe refuses a tool that is not read-only, unless the step allows it", async () => {
  const run = await playSteps([say("a"), "tool: count", "{ tool: count, allow_destructive: true }"], {
    args: ["--safe"],
  });
  expect([run.statuses, run.calls.length]).toEqual([["passed", "failed", "passed"], 2]);
  expect(why(run.cases[1])).toContain("--safe refuses count");
});

describe("before and after", () => {
  test("are played once around the rows, which see what before captured", async () => {
    const run = await playRondo(
      `before: [${say("id", "echo: got")}]\nafter: [${say("bye <<got>>")}]\n${steps(say("<<got>><<n>>"))}`,
      { server, table: "n\n1\n2\n" },
    );
    expect([trail(run), run.cases.length]).toEqual([["id", "id1", "id2", "bye id"], 2]);
  });

  test("a failed before is a failed start, and after still tidies up", async () => {
    const run = await playRondo(`before: [{ tool: fail }]\nafter: [${say("bye")}]\n${steps(say("row"))}`, { server });
    expect([run.code, trail(run)]).toEqual([3, ["fail", "bye"]]);
    expect(run.stderr).toContain('the before step "fail" failed');
  });

  test("a failed after is a failed case", async () => {
    const run = await playRondo(`after: [{ tool: fail }]\n${steps(say("row"))}`, { server });
    expect([run.code, run.cases.map((one) => one.name)]).toEqual([1, ["say", "after"]]);
  });

  test("see no row values", async () => {
    const run = await playRondo(`before: [${say("<<n>>")}]\n${steps(say("<<n>>"))}`, { server, table: "n\n1\n" });
    expect([run.code, run.json.errors[0].hint]).toEqual([2, "before and after see no row values"]);
  });
});

test("of several servers the first is the default, and one that no step needs never starts", async () => {
  const scripted = JSON.stringify({ command: process.execPath, args: ["server.mjs"] });
  const servers = `servers:\n  mine: ${scripted}\n  real: ${EVERYTHING.slice(8)}  idle: { command: no-such-program }\n`;
  const run = await playRondo(
    servers +
      steps(
        say("a", "echo: said"),
        "{ server: real, tool: echo, args: { message: <<said>> }, expect: { equals: 'Echo: a' } }",
      ),
    { server },
  );
  expect([run.code, run.statuses]).toEqual([0, ["passed", "passed"]]);
});

test("anchors, merge keys, x- keys and Ocarina's other spellings work", async () => {
  const rondo = `name: suite name
description: a note
return: x
llm: []
x-base: &base { tool: say, args: { text: base } }
tasks:
  - <<: *base
  - { args: { text: own }, <<: [*base] }
${"  - *base\n".repeat(120)}`;
  const run = await playRondo(rondo, { server });
  expect([run.code, run.cases[0].suite, trail(run).slice(0, 3)]).toEqual([0, "suite name", ["base", "own", "base"]]);
  expect(new Set(run.cases.map((one) => one.name)).size).toBe(122);
});

test("a tag that no step has gets a warning", async () => {
  const run = await playSteps([say("a", "tags: fast"), say("b", "tags: slow")], { args: ["--tags", "fast,slwo"] });
  expect(run.json.notices).toMatchObject([{ message: 'no step has the tag "slwo"', hint: 'did you mean "slow"?' }]);
});
