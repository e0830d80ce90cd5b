import { describe, expect, test } from "bun:test";
import { refrain, start } from "../support/refrain.ts";
import { allReports, play } from "../support/reports.ts";
import { LOGGING, logged } from "../support/rondos.ts";
import { counts, meets, playSuite, says, suiteOf } from "./folder.ts";

const outline = ({ tap, junit }) => ({
  points: tap.points.map(({ id, name, ok, diag }) => ({ id, name, ok, ...diag, duration_ms: 0, row_digest: "" })),
  suites: junit.suites.map(({ name, cases }) => [name, cases.length]),
});

describe("--parallel", () => {
  test("plays rondos at once, and reports them as a serial run does", async () => {
    const table = `n\n${Array.from({ length: 400 }, (_, n) => (n % 100 ? n : "bad hunter2")).join("\n")}`;
    const rondos = {
      a: `rondo: [${says("same")}, ${meets("here")}, ${says("same")}]`,
      b: `keys: { pin: hunter2 }\nsecrets: [pin]\ndata: ../n.csv\nrondo: [${says("<<n>>")}]`,
      c: `rondo: [${says("same")}, ${meets("here")}]`,
    };
    // The first cannot end before the third has begun, so all of the second has to wait for its turn.
    const parallel = await playSuite(rondos, ["--parallel", "2"], { "n.csv": table });
    const serial = await playSuite(rondos, [], { "n.csv": table, here: "x" });
    expect(parallel.json).toMatchObject({ passed: 401, failed: 4 });
    expect(parallel.tap.text).not.toContain("hunter2");
    expect(outline(parallel)).toEqual(outline(serial));
  });

  test("with --reuse-server, never has two rondos on one server at once", async () => {
    const meeting = (place) => `rondo: [${meets(place)}]`;
    const rondos = { a: meeting("one"), b: meeting("one"), c: meeting("two"), d: meeting("two") };
    const run = await playSuite(rondos, ["--parallel", "2", "--reuse-server"]);
    expect({ code: run.code, starts: run.starts.length }).toEqual({ code: 0, starts: 2 });
    expect(new Set(run.calls.slice(2).map(({ pid }) => pid)).size).toBe(2);
  });

  test("with --bail, starts no rondo after a later one has failed", async () => {
    const rondos = {
      a: `rondo: [${meets("here")}]`,
      b: `after: [${meets("here")}]\nrondo: [${says("bad")}]`,
      c: counts(1),
    };
    const run = await playSuite(rondos, ["--parallel", "2", "--bail"]);
    expect({ statuses: run.statuses, starts: run.starts.length }).toEqual({
      statuses: ["passed", "failed"],
      starts: 2,
    });
  });

  test("that is interrupted keeps what later rondos had, and --rerun plays the one that was cut short", async () => {
    const rondos = {
      a: "rondo: [{ name: met, tool: meet, args: { place: here } }, { tool: meet, args: { place: later } }]",
      b: counts(1),
      c: `rondo: [${meets("here")}]`,
    };
    const reports = allReports();
    const running = start(["suite", "--parallel", "2", "--output", "tap", ...reports.flags], {
      files: suiteOf(rondos),
    });
    await running.stdout.until("met");
    running.child.kill("SIGINT");
    const { code, cwd } = await running.finished;
    const names = reports.read(code).cases.map(({ name, status }) => `${name} ${status}`);
    expect(names.slice(0, 3)).toEqual(["met passed", "unfinished errored", "count passed"]);

    await Bun.write(`${cwd}/later`, "xx");
    const again = await play(["suite", "--rerun", reports.paths.tap], { cwd, env: LOGGING });
    expect(again.code).toBe(0);
    expect(logged(again).calls.map(({ args }) => args.place)).toContain("later");
    expect(logged(again).calls.map(({ tool }) => tool)).not.toContain("count");
  });

  test("that is interrupted gives the tick to the rondo that finished, also when its report is merged", async () => {
    // The third starts only once the second has ended, and the first row of the first waits for it.
    const rondos = {
      a: `matrix: { place: [here, never] }\nrondo: [${meets("<<place>>")}]`,
      b: counts(1),
      c: `matrix: { place: [here, nowhere] }\nrondo: [${meets("<<place>>")}]`,
    };
    const reports = ["--output", "tap", "--report", "tap=r.tap", "--report", "markdown=r.md"];
    const running = start(["suite", "--parallel", "2", ...reports], { files: suiteOf(rondos) });
    await running.stdout.until("ok 1");
    running.child.kill("SIGINT");
    const { cwd } = await running.finished;
    const merged = await refrain(["report", "r.tap", "--output", "markdown"], { cwd });
    for (const page of [await Bun.file(`${cwd}/r.md`).text(), merged.stdout]) {
      expect(page).toContain("| – | `suite/a.rondo.yaml` | 1 passed (cut short) |");
      expect(page.match(/^\| ✓ .*/gm)).toEqual(["| ✓ | `suite/b.rondo.yaml` | 1 passed |"]);
    }
    const traces = JSON.parse((await refrain(["report", "r.tap", "--output", "otlp"], { cwd })).stdout);
    const passed = traces.resourceSpans[0].scopeSpans[0].spans.filter(
      (span) => !span.parentSpanId && span.status.code === 1,
    );
    expect(passed.map(({ name }) => name)).toEqual(["b"]);
  });

  test("gives no tick to a rondo that --bail cut short, or that lacks a shard", async () => {
    const rondos = {
      a: `matrix: { place: [here, never] }\nrondo: [${meets("<<place>>")}]`,
      b: `after: [${meets("here")}]\nrondo: [${says("bad")}]`,
    };
    const bailed = await playSuite(rondos, ["--parallel", "2", "--bail"]);
    const rows = `matrix: { n: [1, 2] }\nrondo: [${says("<<n>>")}]`;
    const shard = await playSuite({ a: rows, b: rows }, ["--shard", "1/2"]);
    for (const { paths } of [bailed, shard]) {
      const { stdout } = await refrain(["report", paths.tap, "--output", "markdown"]);
      expect(stdout).toContain("| – | `suite/a.rondo.yaml` | 1 passed (cut short) |");
    }
  });

  test("ends with exit code 3 when one rondo's server will not start", async () => {
    const rondos = { a: "rondo: [{ tool: hang }]", b: `server: { args: [missing.mjs] }\n${counts(1)}` };
    expect((await playSuite(rondos, ["--parallel", "2"])).code).toBe(3);
  });

  test("writes each rondo's snapshots", async () => {
    const first = await playSuite({ a: `rondo: [${says("a")}]`, b: `rondo: [${says("b")}]` }, [
      "--parallel",
      "2",
      "--update",
    ]);
    expect((await refrain(["suite", "--snapshot", "--parallel", "2"], { cwd: first.cwd })).code).toBe(0);
  });

  test("needs a whole number from 1", async () => {
    const run = await playSuite({ a: counts(1) }, ["--parallel", "0"]);
    expect({ code: run.code, starts: run.starts }).toEqual({ code: 2, starts: [] });
  });
});
