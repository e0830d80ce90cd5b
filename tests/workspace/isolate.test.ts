import { describe, expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { folder } from "../support/folder.ts";
import { refrain } from "../support/refrain.ts";
import { play } from "../support/reports.ts";
import { playRondo, script, serverBlock, why } from "../support/rondos.ts";
import { filesystem } from "../support/servers.ts";
import { usable } from "../support/wrappers.ts";

const bun = JSON.stringify(process.execPath);
const SERVER = `server: { command: ${bun}, args: [<<rondo_dir>>/server.mjs], cwd: <<workspace>>, env: { CALL_LOG: <<rondo_dir>>/calls.log } }\n`;

const server = script(() => {
  const fs = require("node:fs");
  const { Database } = require("bun:sqlite");
  fs.writeFileSync("started", "");
  let db = null;
  return {
    sh: { run: ({ line }) => String(Bun.spawnSync(["sh", "-c", `${line} 2>&1`]).stdout).trim() || "done" },
    sql: {
      run: ({ text }) => {
        db ??= new Database("db.sqlite");
        return JSON.stringify(db.query(text).values());
      },
    },
    crash: { run: () => process.exit(1) },
    // It writes as the next call comes, as a tool does that is slower than its timeout.
    stall: {
      run: () => new Promise(() => process.stdin.prependOnceListener("data", () => fs.writeFileSync("late", ""))),
    },
  };
});

async function playIn(rondo, options) {
  const temp = folder();
  const run = await playRondo(SERVER + rondo, { server, env: { TMPDIR: temp }, ...options });
  return { ...run, left: readdirSync(temp) };
}

const sh = (line, more) => JSON.stringify({ tool: "sh", args: { line }, ...more });
const gives = (line, equals) => sh(line, { expect: { equals } });
const ROWS = ["--matrix", "n=1,2,3"];
const APPEND = `isolate: files\nworkspace: { files: { f: x } }\nrondo: [${gives("printf <<n>> >> f; cat f", "x<<n>>")}]`;

describe("isolate: files", () => {
  const SEED = `mkdir -p d/e empty shut ro; echo one > a; echo two > d/b; echo in > shut/c; echo in > ro/c; echo no > hidden
ln -s a link; chmod 755 a; touch -d 2001-02-03 a d/b d; chmod 0 hidden shut; chmod 555 ro`;
  const LOOK = "{ find . -printf '%p %y %m %l %TF %.8TT\\n' | sort; cat a d/b ro/c; stat -c %i . a; } 2>&1";
  const DAMAGE = {
    "a new tree": "mkdir -p x/y; echo > x/y/z; chmod 0 x/y",
    "an edit that keeps the size and the time": "echo One > a; touch -d 2001-02-03 a",
    "a removed tree": "rm -r d empty",
    "a mode": "chmod 600 a; chmod 700 . d; chmod 755 shut",
    "a time": "touch a d/b",
    "a link that points elsewhere": "ln -sfn d link",
    "a folder that became a link": "rm -r d; ln -s <<outside>> d",
    "a file that became a link": "rm d/b; ln -s <<outside>>/b d/b",
    "a file that became a second name": "ln -f <<outside>>/b d/b",
    "a file that became a folder": "rm d/b; mkdir d/b; echo > d/b/c",
    "a file in a locked folder": "echo > d/new; chmod 0 d",
    "a file in a read-only folder": "chmod 755 ro; echo out > ro/c; echo > ro/new; chmod 555 ro",
    "a read-only file": "echo other > a; chmod 400 a",
    "a name that is not UTF-8": "echo > \"$(printf 'caf\\351')\"",
    "a pipe": "mkfifo d/pipe",
    "the server's own file": "rm started",
    nothing: "true",
  };
  // In a user namespace that maps nobody, root is held to the modes of files too.
  const wrapper = process.getuid() === 0 ? usable(["unshare", "-U"]) : [];

  test.skipIf(process.platform !== "linux" || !wrapper)("every row finds the workspace as before left it", async () => {
    const outside = folder({ b: "outside" });
    const rondo = `isolate: files
workspace: {}
keys: { outside: ${outside} }
data: ${JSON.stringify(Object.entries(DAMAGE).map(([about, line]) => ({ about, line })))}
case: <<about>>
before: [${sh(SEED)}, ${sh(LOOK, { echo: "first" })}]
rondo: [${gives(LOOK, "<<first>>")}, ${gives("<<line | expand>>", "done")}]`;
    const run = await playIn(rondo, { wrapper });
    expect(run.cases.map(why).join("")).toBe("");
    expect([run.code, run.cases.length, run.starts.length, run.left]).toEqual([0, 17, 1, []]);
    expect([readdirSync(outside), readFileSync(join(outside, "b"), "utf8")]).toEqual([["b"], "outside"]);
  });

  test("a file that no row has changed is not written", async () => {
    const stamp = "stat -c '%i %z' big";
    const rondo = `isolate: files\nworkspace: { files: { big: x } }\nbefore: [${sh(stamp, { echo: "first" })}]
rondo: [${gives(`touch <<n>>; ${stamp}`, "<<first>>")}]`;
    expect((await playIn(rondo, { args: ROWS })).code).toBe(0);
  });

  test("a row's own files go with it, and what the server made as it started stays", async () => {
    const rondo = `isolate: files\nworkspace: { files: { <<n>>/own: of <<n>>, fixed: x }, setup: [[sh, -c, "ls > seen"]] }
rondo: [${gives("echo *; cat seen <<n>>/own", "<<n>> fixed seen started\nfixed\nseen\nof <<n>>")}]`;
    const run = await playIn(rondo, { args: ROWS });
    expect([run.code, run.starts.length, run.left]).toEqual([0, 1, []]);
    const seeded = await refrain(["seed", "t.rondo.yaml", ...ROWS], { cwd: run.cwd, env: { TMPDIR: folder() } });
    expect(readFileSync(join(seeded.stdout.trim(), "1/own"), "utf8")).toBe("of 1");
  });

  test("a row's file does not leave through a link that setup made", async () => {
    const outside = folder();
    const rondo = `isolate: files\nworkspace: { files: { <<p>>: x }, setup: [[ln, -s, ${outside}, out]] }
rondo: [${gives("cat <<p>>", "x")}]`;
    const run = await playIn(rondo, { table: "p\nout/x\nin/x\n" });
    expect([run.statuses, existsSync(join(outside, "x"))]).toEqual([["failed", "passed"], false]);
    expect(why(run.cases[0])).toBe('"out/x" is not a path inside the workspace');
  });

  test("a setup that uses row values gives each row its own workspace and server", async () => {
    const rondo = `isolate: files\nworkspace: { files: { a: <<n>> }, setup: [[cp, a, b<<n>>]] }
rondo: [${gives("cat b*", "<<n>>")}]`;
    const run = await playIn(rondo, { args: ROWS });
    expect([run.code, run.starts.length]).toEqual([0, 3]);
  });

  test.each([
    [["--jobs", "3"], 3],
    [["--repeat", "3"], 1],
    [["--against", `${process.execPath} <<rondo_dir>>/server.mjs`], 2],
    [["--against", `${process.execPath} <<rondo_dir>>/server.mjs`, "--repeat", "2"], 2],
  ])("with %j, each play has fresh files", async (flags, starts) => {
    const rondo = APPEND.replace("printf", "cd <<workspace>>; printf");
    const run = await playIn(rondo, { args: [...ROWS, ...flags] });
    expect([run.code, run.starts.length, run.left]).toEqual([0, starts, []]);
  });

  test.each([[[]], [["--against", `${process.execPath} <<rondo_dir>>/server.mjs`]], [["--repeat", "2"]]])(
    "without a table, each outermost named block has fresh files, with %j",
    async (args) => {
      const append = (equals) => gives("cd <<workspace>>; printf + >> f; cat f", equals);
      const rondo = `isolate: files\nworkspace: { files: { f: x } }\nrondo:
  - { name: one, block: [${append("x+")}, { name: inner, block: [${append("x++")}] }] }
  - ${append("x+++")}
  - { block: [{ name: two, block: [${append("x+")}] }] }`;
      expect((await playIn(rondo, { args })).statuses).toEqual(["passed", "passed", "passed"]);
    },
  );

  test("a named block behind one that crashed the server has a new one, and what before captured anew", async () => {
    const rondo = `isolate: files\nworkspace: {}\nbefore: [${sh("mktemp id-XXXXXX", { echo: "id" })}]\nrondo:
  - { name: one, block: [${sh("touch left")}, { tool: crash }] }
  - { name: two, block: [${sh("touch left; kill $PPID", { ignore_errors: true })}] }
  - { name: three, block: [${gives("echo *", "<<id>> started")}] }`;
    expect((await playIn(rondo)).statuses).toEqual(["errored", "passed", "passed"]);
  });

  test("the rows of a scenario share their files, and so do the tries of a step", async () => {
    const rondo = `isolate: files\nworkspace: {}\nscenario: <<flow>>
rondo: [${sh("printf x >> f; cat f", { retry: { until: "text == want", retries: 1, delay: "1ms" } })}]`;
    const run = await playIn(rondo, { table: "flow,want\na,xx\na,xxxx\nb,xx\n" });
    expect([run.code, run.starts.length]).toEqual([0, 1]);
  });

  test.each([
    ["crash", { tool: "crash" }, "exited"],
    ["timeout", { tool: "stall", timeout: "50ms" }, "a call that was given up may still write"],
    ["removed workspace", { tool: "sh", args: { line: "rm -r <<workspace>>" } }, "the workspace itself was removed"],
  ])("after a %s, before is played again on the seeded files", async (_, trouble, cause) => {
    const rondo = `isolate: files\nworkspace: {}\nbefore: [${sh("mktemp id-XXXXXX", { echo: "id" })}]
rondo: [${gives("echo *; touch <<n>>", "<<id>> started")}, ${JSON.stringify({ ...trouble, when: 'string(n) == "1"', ignore_errors: true })}]`;
    const run = await playIn(rondo, { args: ROWS });
    expect([run.code, run.starts.length, run.left]).toEqual([0, 2, []]);
    expect(run.stderr).toContain(cause);
  });

  test.each([
    ["delete", 1],
    ["wal", 3],
  ])("an open SQLite database with the journal mode %s has no other row's rows", async (mode, starts) => {
    const sql = (text, more) => JSON.stringify({ tool: "sql", args: { text }, ...more });
    const rondo = `isolate: files\nworkspace: {}\nbefore: [${sql(`pragma journal_mode = ${mode}`)}, ${sql("create table t (n)")}]
rondo: [${sql("insert into t values (<<n>>)")}, ${sql("select n from t", { expect: { equals: "[[<<n>>]]" } })}]`;
    const run = await playIn(rondo, { args: ROWS });
    expect([run.code, run.starts.length]).toEqual([0, starts]);
  });

  test("--reuse-server hands on no workspace that rows have changed", async () => {
    const files = { "a.rondo.yaml": SERVER + APPEND, "b.rondo.yaml": SERVER + APPEND, "server.mjs": server };
    expect((await play([".", "--reuse-server", ...ROWS], { files })).code).toBe(0);
  });

  test("each user of load has fresh files for each row", async () => {
    const args = [...ROWS, "--vus", "2", "--iterations", "9", "--threshold", "errors<1%"];
    const files = { "t.rondo.yaml": SERVER + APPEND, "server.mjs": server };
    expect((await refrain(["load", "t.rondo.yaml", ...args], { files })).code).toBe(0);
  });

  test("fuzz makes a row's earlier calls again, since their files are gone", async () => {
    const tools = script(() => {
      const fs = require("node:fs");
      const inputSchema = { type: "object", properties: { n: { type: "integer" } } };
      const annotations = { readOnlyHint: true };
      return {
        make: { run: () => fs.writeFileSync("made", "") ?? "made" },
        use: { inputSchema, annotations, run: () => (fs.existsSync("made") ? "used" : process.exit(1)) },
      };
    });
    const rondo = "isolate: files\nworkspace: {}\nrondo: [{ tool: make }, { tool: use, args: { n: 1 } }]";
    const run = await refrain(["fuzz", "t.rondo.yaml"], {
      files: { "t.rondo.yaml": SERVER + rondo, "server.mjs": tools },
    });
    expect([run.code, run.stdout]).toEqual([0, expect.stringContaining("1 passed")]);
  });

  test.each([
    ["", "isolate: files needs a workspace"],
    ["workspace: {}\nservices: { db: { command: sleep } }\n", "would destroy the open files of the services"],
  ])("it is refused beside %j", async (more, message) => {
    const run = await playRondo(`isolate: files\n${more}rondo: [{ tool: sh }]`, { server });
    expect([run.code, run.starts.length, run.stderr]).toEqual([2, 0, expect.stringContaining(message)]);
  });

  test("server-filesystem keeps its root", async () => {
    const rondo = `${serverBlock(filesystem("<<workspace>>"))}isolate: files\nworkspace: { files: { a: x } }
rondo: [{ tool: move_file, args: { source: <<workspace>>/a, destination: <<workspace>>/b<<n>> } }]`;
    expect((await playRondo(rondo, { args: [...ROWS, "--jobs", "2"] })).statuses).toEqual(Array(3).fill("passed"));
  });
});

describe("isolate: job", () => {
  test.each([
    ["1", 1],
    ["2", 2],
  ])("%s jobs have a server, a workspace and hooks each, which their rows share", async (jobs, count) => {
    const rondo = `isolate: job\nworkspace: {}\nbefore: [${gives("mkdir once", "done")}]\nafter: [${sh("true")}]
rondo: [${gives("mkdir busy && echo <<n>> >> rows && rmdir busy", "done")}]`;
    const run = await playIn(rondo, { args: ["--matrix", "n=1,2,3,4,5,6", "--jobs", jobs] });
    expect([run.code, run.starts.length, run.calls.length, run.left]).toEqual([0, count, 6 + 2 * count, []]);
  });

  test("servers whose settings use row values do not share a workspace", async () => {
    const rondo = `${SERVER.replace("server.mjs", "server.mjs, <<n>>")}isolate: job\nworkspace: {}
rondo: [${gives("mkdir once", "done")}]`;
    expect((await playRondo(rondo, { server, args: [...ROWS, "--jobs", "2"] })).code).toBe(0);
  });
});
