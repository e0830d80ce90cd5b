import { describe, expect, test } from "bun:test";
import { chmodSync, readdirSync, readFileSync, readlinkSync, symlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { folder } from "../support/folder.ts";
import { binary, refrain } from "../support/refrain.ts";
import { usable } from "../support/wrappers.ts";

const SERVER = `server: { command: ${JSON.stringify(binary)}, args: [demo, --serve] }\n`;
const CONVERT = "{ tool: convert, args: { amount: <<n>>, from: kg, to: lb }, expect: { contains: lb } }";
const RONDO = `${SERVER}rondo: [${CONVERT}]\n`;
const ROWS = 1000;
const TABLE = `n\n${Array.from({ length: ROWS }, (_, n) => `${n}\n`).join("")}`;
const NO_TEMP = { TMPDIR: "/no/such/folder" };
const passed = (json) => JSON.parse(json).ok && json.match(/"name": ?"row \d+/g).length;

const noProc = usable(["unshare", "-rm", "sh", "-c", 'mount -t tmpfs none /proc && exec "$@"', "sh"]);
/** Root may write anywhere, but not from a user namespace of its own. */
const asUser = process.getuid() === 0 ? usable(["unshare", "-U"]) : [];

describe.skipIf(!noProc)("without /proc", () => {
  test("the demo finds its own program, also to start anew", async () => {
    const wrapper = [...noProc, "sh", "-c", `shift; exec ${basename(binary)} "$@"`, "sh"];
    const env = { PATH: `${dirname(binary)}:${process.env.PATH}` };
    const run = await refrain(["demo", "--jobs", "40"], { wrapper, env });
    expect([run.code, run.stdout]).toEqual([0, expect.stringContaining("7 passed")]);
  });

  test("links are followed, so that no report replaces an input", async () => {
    const cwd = folder({
      "real/deep/base.yaml": `${SERVER}workspace: { copy: seed }\n`,
      "real/deep/seed/a": "",
      "real/deep/t.rondo.yaml": `extends: base.yaml\nrondo: [${CONVERT}]\n`,
      "real/t.csv": "n\n1\n",
    });
    symlinkSync("real/deep", join(cwd, "short"));
    symlinkSync("short/../t.csv", join(cwd, "alias"));
    const run = (path) =>
      refrain(["short", "--data", "real/t.csv", "--report", `tap=${path}`], { cwd, wrapper: noProc });
    expect((await run("out.tap")).code).toBe(0);
    expect((await run("alias")).stderr).toContain("would overwrite real/t.csv");
  });

  test("a link into it, such as /dev/stdout, is not replaced by a report", async () => {
    const cwd = folder();
    symlinkSync("/proc/self/fd/1", join(cwd, "stdout"));
    const { code } = await refrain(["demo", ".", "--report", "tap=stdout"], { cwd, wrapper: noProc });
    expect([code, readlinkSync(join(cwd, "stdout"))]).toEqual([3, "/proc/self/fd/1"]);
  });
});

describe("without a temporary folder", () => {
  test("a pipe, a workspace and a long report wait among the user's files, and leave nothing", async () => {
    const rondo = `${RONDO}workspace: { copy: ., setup: [[test, -f, t.rondo.yaml]] }\n`;
    const run = await refrain(["t.rondo.yaml", "--data", "-", "--report", "json=r.json"], {
      files: { "t.rondo.yaml": rondo },
      stdin: TABLE,
      env: NO_TEMP,
    });
    expect([run.code, run.stderr]).toEqual([0, ""]);
    expect(passed(readFileSync(join(run.cwd, "r.json"), "utf8"))).toBe(ROWS);
    expect(readdirSync(run.cwd).sort()).toEqual(["r.json", "t.rondo.yaml"]);
  });

  describe.skipIf(!asUser)("and with a read-only current folder, no HOME and no PATH", () => {
    const cwd = folder({
      "a.rondo.yaml": `${RONDO}data: t.csv`,
      "b.rondo.yaml": `${RONDO}data: t.csv`,
      "t.csv": TABLE,
    });
    const bare = async (args, stdin) => {
      chmodSync(cwd, 0o555);
      const wrapper = [...asUser, "env", "-i", `TMPDIR=${NO_TEMP.TMPDIR}`];
      return await refrain(args, { cwd, wrapper, stdin }).finally(() => chmodSync(cwd, 0o755));
    };

    test("a pipe waits beside the report", async () => {
      const out = folder();
      expect((await bare(["a.rondo.yaml", "--data", "-", "--report", `tap=${out}/r.tap`], "n\n1\n")).code).toBe(0);
      expect(readdirSync(out)).toEqual(["r.tap"]);
    });

    test("a report on stdout, and a rondo that waits for its turn, stay in memory", async () => {
      expect(passed((await bare([".", "--parallel", "2", "--output", "json"])).stdout)).toBe(2 * ROWS);
    });

    test("what needs a folder says so", async () => {
      const { code, stdout, stderr } = await bare(["a.rondo.yaml", "--data", "-"], "n\n1\n");
      expect([code, stdout + stderr]).toEqual([3, expect.stringContaining("set TMPDIR")]);
    });
  });
});
