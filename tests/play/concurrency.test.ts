import { describe, expect, test } from "bun:test";
import { play } from "../support/reports.ts";
import { EVERYTHING, playRondo, SCRIPTED_WORDS, script, serverBlock, why } from "../support/rondos.ts";
import { commandLine, legacy, modernOnly, startedOnPort } from "../support/servers.ts";

/** `meet` answers only once `of` calls are in flight, and then the last of them first. */
const MEETING = script(() => {
  let waiting = [];
  return {
    meet: {
      async run({ name, of }) {
        await new Promise((resolve) => {
          if (waiting.unshift(resolve) < of) return;
          for (const [turn, go] of waiting.entries()) setTimeout(go, turn * 5);
          waiting = [];
        });
        console.error(`met ${name}`);
        if (process.env.API) await fetch(`${process.env.API}/${name}${process.env.SUFFIX ?? ""}`, { method: "POST" });
        if (process.env.FOLDER) await Bun.write(`${process.env.FOLDER}/${name}`, "x");
        return name;
      },
    },
    say: { run: ({ text }) => JSON.stringify(text) },
    freeze: { run: () => Bun.sleepSync(60_000) },
    fall: { run: () => new Promise(() => process.stdin.on("data", () => process.exit(7))) },
  };
});
const meet = (name, of, more = "") => `{ tool: meet, args: { name: ${name}, of: ${of} }${more && `, ${more}`} }`;
const [command, ...args] = SCRIPTED_WORDS;
const AGAINST = ["--against", commandLine({ command, args })];

describe("together", () => {
  test.each([[[]], [AGAINST]])("has its steps and their items in flight at once, under %j", async (args) => {
    const run = await playRondo(
      `rondo:
  - name: all meet
    block:
      - together:
          - ${meet("<<item>>", 4, "loop: [a, b], collect: all")}
          - ${meet("c", 4, "collect: all, echo: last")}
          - block: [{ tool: say, args: { text: d }, echo: own }, ${meet("<<own>>", 4, "echo: last")}]
      - { tool: say, args: { text: <<all>> <<last>> }, expect: { contains: '["a","b","c"] "d"' } }`,
      { server: MEETING, args },
    );
    expect([why(run.cases[0]), run.statuses]).toEqual(["", ["passed"]]);
  });

  test("lets every step end, and fails with any", async () => {
    const rondo = `rondo: [{ together: [${meet("a", 2)}, ${meet("b", 2, "expect: { equals: x }")}] }]`;
    expect((await playRondo(rondo, { server: MEETING })).statuses).toEqual(["passed", "failed"]);
  });

  test("passes no check of its own where no step has played", async () => {
    const rondo = "workspace: {}\nrondo: [{ name: g, together: [{ tool: meet, loop: [] }], expect: { changes: [] } }]";
    expect((await playRondo(rondo, { server: MEETING })).statuses).toEqual(["skipped"]);
  });

  const WATCHED = (checks) => `workspace: {}
apis: { shop: {} }
${serverBlock({ command, args, env: { API: "<<apis.shop.url>>", FOLDER: "<<workspace>>" } })}
rondo:
  - together: [${meet("a", 2)}, ${meet("b", 2)}]
    routes: [{ request: POST /*, response: {} }]
    timeout: 2s
    expect: ${checks}`;

  test.each([[[]], [AGAINST]])("has the routes, requests, changes and stderr of them all, under %j", async (args) => {
    const checks = "{ rule: size(requests) == 2, changes: [a, b], stderr: [met a, met b] }";
    expect((await playRondo(WATCHED(checks), { server: MEETING, args })).statuses).toEqual(Array(3).fill("passed"));
    const run = await playRondo(WATCHED("{ changes: [a] }"), { server: MEETING, args });
    expect(why(run.cases[2])).toBe("in the workspace, b changed unexpectedly");
  });

  test("holds its requests to their baseline", async () => {
    const first = await playRondo(WATCHED("{ changes: [a, b] }"), { server: MEETING, args: ["--update"] });
    const again = (env) => play(["t.rondo.yaml"], { cwd: first.cwd, env });
    expect([first.code, (await again()).code]).toEqual([0, 0]);
    expect(why((await again({ SUFFIX: "x" })).cases[2])).toBe("the requests differ from their baseline");
  });

  test.each([
    [`${meet("a", 1, "echo: x")}, ${meet("<<x>>", 1)}`, 'no key named "x"'],
    [meet("a", 1, "expect: { stderr: a }"), "no step has stderr of its own"],
    [meet("a", 1, "answers: []"), "needs the session to itself"],
    ["{ start: true }", "start would end the other steps"],
    ["", "together has no steps"],
  ])("refuses [%s]", async (members, message) => {
    const run = await playRondo(`rondo: [{ together: [${members}] }]`, { server: MEETING });
    expect([run.code, run.stderr]).toEqual([2, expect.stringContaining(message)]);
  });
});

describe("cancel_after", () => {
  test("passes on a real server that goes on", async () => {
    const rondo = `${EVERYTHING}rondo:
  - { tool: trigger-long-running-operation, args: { duration: 1 }, cancel_after: 20ms }`;
    const run = await playRondo(rondo, { args: ["--trace", "--strict"] });
    expect([run.code, run.stderr]).toEqual([0, expect.stringContaining("notifications/cancelled")]);
  });

  test.each([legacy, modernOnly, startedOnPort(legacy), startedOnPort(modernOnly)])(
    "works on server %#",
    async (server) => {
      const rondo = `${serverBlock(server)}rondo:
  - { tool: wait, args: { ms: <<ms>> }, cancel_after: <<after>> }`;
      const run = await playRondo(rondo, { table: "ms,after\n5000,20ms\n0,\n0,30s\n" });
      expect(run.statuses).toEqual(["passed", "passed", "failed"]);
      expect(why(run.cases[2])).toEndWith("before the call could be cancelled");
    },
  );

  test.each([
    ["freeze", "after the cancellation, the server did not answer ping within 500ms"],
    ["fall", "after the cancellation, the server exited with code 7"],
  ])("fails where the server does %s", async (tool, message) => {
    const rondo = `${serverBlock({ command, args, stop_timeout: "0s" })}rondo: [{ tool: ${tool}, cancel_after: 100ms, timeout: 500ms }]`;
    expect(why((await playRondo(rondo, { server: MEETING })).cases[0])).toBe(message);
  });
});
