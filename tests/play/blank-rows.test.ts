import { describe, expect, test } from "bun:test";
import { play } from "../support/reports.ts";
import { playRondo, script, why } from "../support/rondos.ts";

const server = script(() => ({
  say: { run: ({ text }) => (text === "bad" ? { isError: true, content: [{ type: "text", text }] } : String(text)) },
}));
const step = (more = "") => `{ tool: say, args: { text: <<t>> }, expect: { contains: <<says>>${more} } }`;
const table = "t,says,fails\na,a,\nb,,\n";
const played = (args, steps = step(), given = table) => playRondo(`rondo: [${steps}]`, { server, table: given, args });

describe("a row whose checks are all blank", () => {
  test("plays, and is skipped with the reason", async () => {
    const run = await played([]);
    expect([run.code, run.statuses, run.calls.length]).toEqual([0, ["passed", "skipped"], 2]);
    expect(run.tap.points[1].skip).toStartWith("nothing is expected yet");
  });

  test("fails on an error", async () => {
    expect(why((await played([], step(), "t,says\na,a\nbad,\n")).cases[1])).toBe("the tool returned an error: bad");
  });

  test("fails under --strict", async () => {
    expect(why((await played(["--strict"])).cases[1])).toStartWith("nothing is expected yet");
  });

  test("checks nothing by itself, but passes as a shard or a rerun", async () => {
    const [alone, shard, whole] = await Promise.all(
      [["--row", "2"], ["--shard", "2/2"], []].map((args) => played(args)),
    );
    const rerun = await play(["t.rondo.yaml", "--data", "t.csv", "--rerun", whole.paths.tap], { cwd: whole.cwd });
    expect([alone.code, shard.code, rerun.code]).toEqual([2, 0, 0]);
    expect(alone.json.errors[0].message).toStartWith("no row that played expects anything");
  });

  test("gets its baseline under --update, and passes from then on", async () => {
    const run = await played(["--update", "--strict"]);
    const next = await play(["t.rondo.yaml", "--data", "t.csv", "--strict"], { cwd: run.cwd });
    expect([run.json.passed, next.json.passed]).toEqual([2, 2]);
  });

  test.each([
    ["a blank is_error", step(", is_error: <<fails>>")],
    ["an assert", `${step()}, { assert: t != "" }`],
    ["another step's check", `${step()}, { tool: say, args: { text: x }, expect: { equals: x } }`],
  ])("passes with %s", async (_, steps) => {
    expect((await played([], steps)).statuses).toEqual(["passed", "passed"]);
  });
});

test.each([
  ["--row", "2"],
  ["--where", 'bug == ""'],
])("%s does not pass where its rows stand behind a known bug", async (...args) => {
  const rondo = "xfail: <<bug>>\nscenario: one\nrondo: [{ tool: say, args: { text: <<t>> } }]";
  const run = await playRondo(rondo, { server, args, table: "t,bug\nbad,B-1\nb,\n" });
  expect([run.code, run.json.errors[0].message]).toEqual([2, "none of the chosen rows played, so nothing was checked"]);
});
