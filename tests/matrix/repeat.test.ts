import { expect, test } from "bun:test";
import { play } from "../support/reports.ts";
import { playRondo, SCRIPTED_WORDS, script } from "../support/rondos.ts";
import { commandLine } from "../support/servers.ts";

/** `roll` answers "bad" in the plays of a row that `bad` lists, and crashes in those that `crash` does. */
const server = script(() => {
  const plays = new Map();
  return {
    roll: {
      run({ bad = "", crash = "" }) {
        const play = (plays.get(bad) ?? 0) + 1;
        plays.set(bad, play);
        if (crash.includes(play)) process.exit(7);
        return bad.includes(play) && !process.argv.includes("old") ? "bad" : "good";
      },
    },
    pid: { run: () => JSON.stringify([`${process.pid}`]) },
  };
});

const ROLL = "{ tool: roll, args: { bad: <<bad>> }, expect: { contains: good } }";
const FLAKY = "flaky: passed 3 of 5 times, failed 2 of 5";
const ALWAYS = "always failed, 5 of 5 times";

test("a flaky row is one case, told apart from one that always fails in every report, also when merged", async () => {
  const options = { server, table: "bad\n0\n24\n12345\n", args: ["--repeat", "5", "--jobs", "3"] };
  const run = await playRondo(`rondo: [${ROLL}]`, options);
  expect(run.calls).toHaveLength(15);
  expect(run.statuses).toEqual(["passed", "failed", "failed"]);
  for (const { cases, tap, junit, csv, html, stdout, json } of [run, await play(["report", run.paths.tap])]) {
    expect(cases.map(({ flaky, plays }) => ({ flaky, plays }))).toEqual([
      {},
      { flaky: true, plays: { total: 5, failed: 2 } },
      { flaky: false, plays: { total: 5, failed: 5 } },
    ]);
    const page = JSON.parse(/id="cases">(.*?)<\/script>/s.exec(html.text)[1]);
    const ofCsv = csv.rows.map((row) => ({ message: row[csv.header.indexOf("message")] }));
    for (const [, flaky, broken] of [cases, tap.points.map(({ diag }) => diag), junit.cases, ofCsv, page]) {
      expect(flaky.message).toBe(`${FLAKY}: ${cases[1].steps[0].message}`);
      expect(broken.message).toStartWith(`${ALWAYS}: `);
    }
    expect(tap.points[1].diag).toMatchObject({ flaky: true, plays: 5, failed_plays: 2 });
    expect(junit.text.match(/type="flaky"/g)).toHaveLength(1);
    expect(stdout).toContain(`row 2: bad=24  ${FLAKY}`);
    expect(stdout).toContain("1 passed, 2 failed (1 flaky)");
    expect(json.suspects).toHaveLength(2);
  }
  expect(run.cases[1].rerun).toEndWith("--repeat 5 --row 2");
});

test("a row that only sometimes crashes its server has failed as flaky", async () => {
  const run = await playRondo("rondo: [{ tool: roll, args: { crash: <<at>> } }]", {
    server,
    table: "at\n2\n1\n",
    args: ["--repeat", "2"],
  });
  expect(run.cases.map(({ status, flaky }) => [status, flaky])).toEqual([
    ["failed", true],
    ["errored", false],
  ]);
});

test("without a table each step is one case, and isolate: row gives each play its own server", async () => {
  const steps = `keys: { bad: "2" }
rondo: [{ tool: pid, echo: pids }, { tool: pid, name: "on <<item>>", loop: <<pids>> }, ${ROLL}]`;
  const options = { server, args: ["--repeat", "3"] };
  const [shared, isolated] = await Promise.all([
    playRondo(steps, options),
    playRondo(`isolate: row\n${steps}`, options),
  ]);
  expect(shared.statuses).toEqual(["passed", "passed", "failed"]);
  expect(shared.cases[2].plays).toEqual({ total: 3, failed: 1 });
  expect(isolated.statuses).toEqual(["passed", "passed", "passed"]);
  expect(isolated.starts).toHaveLength(3);
});

test("finds an output that only sometimes differs from the reference's, or from its baseline", async () => {
  const rondo = "rondo: [{ tool: roll, args: { bad: <<bad>> } }]";
  const repeated = (...args) => playRondo(rondo, { server, table: "bad\n3\n", args: ["--repeat", "4", ...args] });
  const old = commandLine({ command: SCRIPTED_WORDS[0], args: ["server.mjs", "old"] });
  const runs = await Promise.all([repeated("--against", old), repeated("--update")]);
  expect(runs.map(({ cases }) => cases[0].message)).toEqual([
    "flaky: passed 3 of 4 times, failed 1 of 4: the output differs from the reference's",
    "flaky: passed 3 of 4 times, failed 1 of 4: the same call gave two different outputs",
  ]);
});

test("--rerun repeats only the rows that failed a plain run", async () => {
  const { cwd, paths } = await playRondo(`rondo: [${ROLL}]`, { server, table: "bad\n0\n1\n" });
  const run = await play(["t.rondo.yaml", "--data", "t.csv", "--rerun", paths.tap, "--repeat", "3"], { cwd });
  expect(run.played).toMatchObject([{ row_number: 2, flaky: true }]);
});

test("a known bug is excused if it shows in any play, and has gone only if it shows in none", async () => {
  const options = { server, args: ["--repeat", "3"] };
  const [rows, steps] = await Promise.all([
    playRondo(`xfail: BUG-1\nrondo: [${ROLL}]`, { ...options, table: "bad\n2\n123\n0\n" }),
    playRondo(`xfail: BUG-1\nkeys: { bad: "2" }\nrondo: [${ROLL}]`, options),
  ]);
  for (const { cases } of [rows, await play(["report", rows.paths.tap])])
    expect(cases.map(({ status, flaky }) => [status, flaky])).toEqual([
      ["skipped", true],
      ["skipped", false],
      ["failed", undefined],
    ]);
  expect(rows.cases[2].message).toStartWith("the row passed, but xfail marks it");
  expect(steps).toMatchObject({ code: 0, statuses: ["skipped"] });
});

test("a scenario is repeated whole, and a row counts only the plays that came to it", async () => {
  const options = { server, table: "flow,bad\nx,0\nx,1\nx,23\nx,9\n", args: ["--repeat", "3"] };
  const run = await playRondo(`scenario: <<flow>>\nrondo: [${ROLL}]`, options);
  expect(run.calls.map(({ args }) => args.bad).join(" ")).toBe("0 1 0 1 23 9 0 1 23");
  expect(run.statuses).toEqual(["passed", "failed", "failed", "passed"]);
  expect(run.cases.map(({ plays }) => plays)).toEqual([
    undefined,
    { total: 3, failed: 1 },
    { total: 2, failed: 1 },
    undefined,
  ]);
});
