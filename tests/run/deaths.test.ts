import { describe, expect, test } from "bun:test";
import { playObject } from "../mcp/rows.ts";
import { play } from "../support/reports.ts";
import { script } from "../support/rondos.ts";
import { faulty, startedOnPort } from "../support/servers.ts";

/** `kill` ends the server that started last, and answers once Refrain has seen it go. */
const KILLER = script(() => ({
  kill: {
    async run() {
      const starts = (await Bun.file("victim.log").text()).match(/(?<=^pid )\d+/gm);
      const pid = Number(starts.at(-1));
      try {
        for (process.kill(pid, "SIGKILL"); process.kill(pid, 0); ) await Bun.sleep(5);
      } catch {
        return "gone";
      }
    },
  },
}));
const files = { "killer.mjs": KILLER };
const killer = { command: process.execPath, args: ["killer.mjs"] };
const victim = faulty("--log", "victim.log");
const CALL = { server: "victim", tool: "echo" };
const KILL = { server: "killer", tool: "kill" };
/** A server counts as lost once its last output is read, which takes at most 100 ms. No step can wait for that event. */
const SETTLE = { sleep: "300ms" };
const DIED = 'the server "victim" was ended by SIGKILL while no call was under way';
const TWO_ROWS = {
  data: [{ dies: "yes" }, { dies: "no" }],
  rondo: [CALL, { when: "dies == 'yes'", block: [KILL, SETTLE] }],
};

describe("a server that dies between calls fails the run, and so does its TAP:", () => {
  test.each([
    ["after its last answer", { rondo: [CALL, KILL] }],
    ["between rows", TWO_ROWS],
    ["under --jobs", { ...TWO_ROWS, rondo: [{ when: "dies == 'yes'", block: [CALL, KILL] }] }, ["--jobs", "2"]],
    ["in an isolated row", { ...TWO_ROWS, isolate: "row" }],
    ["in before", { before: [CALL, KILL, SETTLE], rondo: [CALL] }],
    ["in after", { rondo: [CALL], after: [KILL] }],
    ["ahead of a retry", { rondo: [CALL, KILL, SETTLE, { ...CALL, retry: { retries: 1, delay: "1ms" } }] }],
    ["ahead of ignore_errors", { rondo: [CALL, KILL, SETTLE, { ...CALL, ignore_errors: true }] }],
    ["over HTTP", { servers: { victim: startedOnPort(victim), killer }, rondo: [CALL, KILL] }],
  ])("%s", async (...[, rondo, flags = []]) => {
    const run = await playObject({ servers: { victim, killer }, ...rondo }, flags, { files });
    const merged = await play(["report", run.paths.tap]);
    for (const { code, cases } of [run, merged]) {
      const failures = cases.filter(({ status }) => status === "errored" || status === "failed");
      expect({ code, failures }).toMatchObject({ code: 1, failures: [{ name: "after", message: DIED }] });
    }
  });
});

test("a death that a step has met is not told twice", async () => {
  const run = await playObject({ servers: { victim, killer }, rondo: [CALL, KILL, CALL] }, [], { files });
  expect(run.statuses).toEqual(["passed", "passed", "errored"]);
});

test("a server that dies while it waits for another rondo fails the run at its end", async () => {
  const calling = JSON.stringify({ servers: { victim }, rondo: [CALL] });
  const killing = JSON.stringify({ servers: { killer }, rondo: [KILL, SETTLE] });
  const rondos = { "a.rondo.yaml": calling, "b.rondo.yaml": killing, "c.rondo.yaml": calling };
  const run = await play([".", "--reuse-server"], { files: { ...files, ...rondos } });
  const merged = await play(["report", run.paths.tap]);
  for (const { json } of [run, merged])
    expect(json).toMatchObject({ exit_code: 1, passed: 4, errors: [{ message: DIED }] });
});

test("a server may exit with any code once it is closed", async () => {
  const server = `${script(() => ({ mirror: {} }))}process.stdin.on("end", () => process.exit(9));`;
  expect(
    (await playObject({ server: killer, rondo: [{ tool: "mirror" }] }, [], { files: { "killer.mjs": server } })).code,
  ).toBe(0);
});
