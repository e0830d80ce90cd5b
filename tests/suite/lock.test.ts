import { describe, expect, test } from "bun:test";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { refrain } from "../support/refrain.ts";
import { play } from "../support/reports.ts";
import { LOGGING, logged, read, script } from "../support/rondos.ts";
import { counts, says, suiteOf } from "./folder.ts";

const OTHER = "server: { args: [other.mjs] }\nrondo: [{ tool: other }]";
const ALIKE = { a: counts(1), b: `rondo: [${says("hi")}]` };
const MIXED = { ...ALIKE, c: OTHER };

async function locked(rondos, args = ["--out", "suite.lock"]) {
  const files = suiteOf(rondos, { "other.mjs": script(() => ({ other: {} })) });
  const run = await refrain(["lock", "suite", ...args], { files, env: LOGGING });
  expect({ code: run.code, stderr: run.stderr }).toEqual({ code: 0, stderr: "" });
  const write = (file, text) => writeFileSync(join(run.cwd, file), text);
  const next = (...words) => play(words, { cwd: run.cwd, env: LOGGING });
  return { ...run, write, next };
}
const OFFLINE = ["validate", "suite", "--offline", "--lock", "suite.lock", "--strict"];
const CHECK = ["lock", "suite", "--check", "--out", "suite.lock"];

describe("one lock file for a folder", () => {
  test("holds a shared server once, as the lock of one rondo would, and starts it once", async () => {
    const run = await locked(ALIKE);
    expect(logged(run).starts).toHaveLength(1);
    await refrain(["lock", "suite/a.rondo.yaml"], { cwd: run.cwd });
    expect(read(run, "suite.lock")).toBe(read(run, "suite/a.rondo.yaml.lock"));
  });

  test("lets validate --offline check every rondo, a new one too", async () => {
    const run = await locked(ALIKE);
    run.write("suite/new.rondo.yaml", "extends: ../base.yaml\nrondo: [{ tool: cuont }]");
    const { cases } = await run.next(...OFFLINE);
    expect(cases.map(({ status }) => status)).toEqual(["passed", "passed", "failed"]);
    expect(logged(run).starts).toHaveLength(1);
  });

  test("keeps apart two servers of one name", async () => {
    const run = await locked(MIXED);
    expect(JSON.parse(read(run, "suite.lock")).rondos["suite/c.rondo.yaml"]).toEqual({
      default: "suite/c.rondo.yaml:default",
    });
    expect((await run.next(...OFFLINE)).code).toBe(0);
    run.write("suite/a.rondo.yaml", "extends: ../base.yaml\nrondo: [{ tool: other }]");
    expect((await run.next(...OFFLINE)).cases.map(({ status }) => status)).toEqual(["failed", "passed", "passed"]);
  });

  test("does not guess the server of a rondo that came later", async () => {
    const run = await locked(MIXED);
    run.write("suite/d.rondo.yaml", `extends: ../base.yaml\n${OTHER}`);
    const { code, stderr } = await run.next(...OFFLINE);
    expect(code).toBe(2);
    expect(stderr).toContain("does not say which of them suite/d.rondo.yaml uses");
    expect(stderr).toContain("refrain lock suite --out suite.lock");
  });

  test("shows each change once under --check", async () => {
    const run = await locked(MIXED);
    expect((await run.next(...CHECK)).json).toMatchObject({ ok: true, passed: 7 });
    run.write("server.mjs", read(run, "server.mjs").replace("hang:", "stall:"));
    const { cases } = await run.next(...CHECK);
    expect(cases.filter(({ status }) => status === "failed").map(({ name }) => name)).toEqual(["hang"]);
  });

  test("is one beside each rondo without --out", async () => {
    const run = await locked(MIXED, []);
    expect(run.stdout.match(/suite\/\w\.rondo\.yaml\.lock/g)).toHaveLength(3);
    expect((await run.next("validate", "suite", "--offline", "--strict")).code).toBe(0);
  });

  test.each([
    [["--offline", "--lock", "none.lock"], "cannot read none.lock"],
    [["--lock", "suite.lock"], "--offline"],
  ])("is refused as %p", async (args, message) => {
    const run = await play(["validate", "suite", ...args], { files: suiteOf(ALIKE) });
    expect(run.code).toBe(2);
    expect(run.stderr).toContain(message);
  });
});

test("validate starts a server once for the rondos that share its settings", async () => {
  const run = await play(["validate", "suite"], { files: suiteOf(ALIKE), env: LOGGING });
  expect({ code: run.code, starts: logged(run).starts.length }).toEqual({ code: 0, starts: 1 });
});

test("a base file's waiver is stale only if no rondo's server lists its tool, and is then reported once", async () => {
  const coverage = "coverage: { skip: { say: fine, read: fine, meet: fine, crash: fine, hang: fine, gone: old } }";
  const files = suiteOf(
    {
      a: counts(1),
      b: counts(1),
      c: 'server: { args: [other.mjs] }\nrondo: [{ tool: other, expect: { equals: "{}" } }]',
    },
    { "other.mjs": script(() => ({ other: {} })) },
  );
  files["base.yaml"] += coverage;
  const { cases } = await play(["suite", "--coverage"], { files });
  expect(cases.filter(({ status }) => status === "failed").map(({ name }) => name)).toEqual([
    expect.stringContaining("gone"),
  ]);
});
