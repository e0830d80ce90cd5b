import { describe, expect, test } from "bun:test";
import { mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { FileChanges } from "../../src/base/system/files/file-changes.ts";
import { ServerWrites } from "../../src/commands/play/watch.ts";
import { folder } from "../support/folder.ts";
import { refrain, start } from "../support/refrain.ts";
import { LOGGING, logged, read, SCRIPTED, script } from "../support/rondos.ts";
import { isRunning } from "../support/servers.ts";

/** Saves as an editor does, by renaming. */
function save(cwd, file, text) {
  mkdirSync(dirname(join(cwd, file)), { recursive: true });
  writeFileSync(join(cwd, ".draft"), text);
  renameSync(join(cwd, ".draft"), join(cwd, file));
}

/** `next` waits until the watch is idle again, and gives what it has printed since the last time. */
function watching(args, files) {
  const temp = folder();
  const run = start([...args, "--watch"], { files, env: { ...LOGGING, TMPDIR: temp } });
  const idle = "Ctrl-C ends it\n";
  async function next() {
    await run.stderr.until(idle);
    const said = run.stderr.text;
    run.stderr.text = "";
    return { said, report: JSON.parse(read(run, "last.json")) };
  }
  const change = (file, text) => {
    save(run.cwd, file, text);
    return next();
  };
  return { ...run, temp, next, change, [Symbol.dispose]: () => run.child.kill("SIGTERM") };
}

const REPORT = ["--report", "json=last.json"];
const saying = (word) => script(() => ({ say: { run: () => "WORD" } })).replace("WORD", word);
const RONDO = "extends: ../base.yaml\ndata: t.csv\nrondo:\n  - { tool: say, expect: { equals: <<word>> } }\n";

test("--watch plays again for each kind of file, through mistakes, and leaves nothing behind", async () => {
  const files = { "tests/t.rondo.yaml": RONDO, "tests/t.csv": "word\none\n", "lib/a.js": "" };
  using run = watching(["tests", "--watch-path", "lib", ...REPORT], files);
  const codes = [(await run.next()).report.exit_code];
  const changes = [
    ["base.yaml", `${SCRIPTED}workspace: {}\n`],
    ["server.mjs", saying("one")],
    ["tests/t.csv", "word\ntwo\n"],
    ["server.mjs", saying("two")],
    ["tests/t.rondo.yaml", "rondo: ["],
    ["tests/t.rondo.yaml", RONDO],
    ["lib/deep/b.js", ""],
    ["tests/u.rondo.yaml", RONDO.replace("equals", "not_contains")],
  ];
  for (const [file, text] of changes) {
    const { said, report } = await run.change(file, text);
    expect(said.match(/playing again.*/g)).toEqual([`playing again, because ${file} changed`]);
    codes.push(report.exit_code);
  }
  expect(codes).toEqual([2, 3, 0, 1, 0, 2, 0, 0, 1]);
  expect(readdirSync(run.temp)).toEqual([]);
  run.child.kill("SIGINT");
  expect((await run.finished).code).toBe(130);
  expect(logged(run).starts.map(({ started }) => isRunning(started))).toEqual(Array(7).fill(false));
});

test("--watch plays only the rondos that read a changed file, and those that have not passed", async () => {
  const rondo = (word, more = "") =>
    `${SCRIPTED}${more}rondo: [{ name: ${word}, tool: say, expect: { equals: one } }]\n`;
  const seeded = `workspace: { setup: [[sh, -c, "cat < <<rondo_dir>>/seed.sql; true"]] }\n`;
  const ofRows = `keys: { sql: <<rondo_dir>>/sql }\ndata: rows-*.csv\n${SCRIPTED}rondo: [{ tool: say, args: { path: <<sql>>/<<f>>.sql } }]`;
  const rondos = { "a.rondo.yaml": rondo("a", seeded), "b.rondo.yaml": rondo("b"), "c.rondo.yaml": ofRows };
  using run = watching([".", ...REPORT], {
    ...rondos,
    "seed.sql": "",
    "rows-1.csv": "f\nx\n",
    "sql/x.sql": "",
    "server.mjs": saying("one"),
  });
  await run.next();
  for (const [file, text, played, code] of [
    ["seed.sql", "1", "a", 0],
    ["sql/x.sql", "1", "c", 0],
    ["rows-1.csv", "f\ny\n", "c", 0],
    ["b.rondo.yaml", rondo("b").replace("one", "two"), "b", 1],
    ["a.rondo.yaml", rondo("a"), "ab", 1],
    ["b.rondo.yaml", rondo("b"), "b", 0],
    ["server.mjs", saying("two"), "abc", 1],
  ]) {
    const { cases, exit_code } = (await run.change(file, text)).report;
    expect([file, cases.map(({ name }) => (name.length === 1 ? name : "c")).join(""), exit_code]).toEqual([
      file,
      played,
      code,
    ]);
  }
});

test("an edit gives up the run under way, and Ctrl-C in a run stops its server", async () => {
  const rondo = (name) => `${SCRIPTED}workspace: {}\nrondo:\n  - { tool: hang, args: { name: ${name} } }\n`;
  const server = script(() => ({ hang: { run: () => new Promise(() => {}) } }));
  using run = watching(["t.yaml", "--trace"], { "t.yaml": rondo("first"), "server.mjs": server });
  await run.stderr.until('"name":"first"');
  save(run.cwd, "t.yaml", rondo("second"));
  await run.stderr.until('"name":"second"');
  run.child.kill("SIGINT");
  const { code, stderr } = await run.finished;
  expect([code, stderr]).toEqual([130, expect.stringContaining("the run was given up, because t.yaml changed")]);
  expect([logged(run).starts.map(({ started }) => isRunning(started)), readdirSync(run.temp)]).toEqual([
    [false, false],
    [],
  ]);
});

test("a server that writes to a watched file, and Refrain's own outputs, do not play for ever", async () => {
  // Its log of calls lies in the watched folder.
  const files = {
    "t.yaml": `${SCRIPTED}rondo:\n  - { tool: say, expect: { equals: two } }\n`,
    "server.mjs": saying("one"),
  };
  using run = watching(["t.yaml", "--watch-path", ".", "--artifacts", "out", "--coverage", ...REPORT], files);
  expect((await run.next()).said).toContain("note: calls.log changed in one run after another");
  await run.change("server.mjs", saying("two"));
  expect(logged(run).starts.length).toBe(3);
});

test.each([
  [["--watch", "--update"], "--watch cannot be used with --update"],
  [["--watch", "--output", "tap"], "--watch cannot be used with --output tap"],
  [["--watch", "--watch-path", "src/*.js"], "patterns are not read"],
  [["--watch", "--jobs", "0"], "--jobs must be"],
  [["--watch", "--report", "jsno=x"], "no report format"],
  [["--watch-path", "."], "--watch-path has no effect without --watch"],
])("%j ends at once", async (args, message) => {
  const { code, stderr } = await refrain(["t.yaml", ...args]);
  expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
});

describe("a change during a run", () => {
  const replays = (runs) => {
    const serverWrites = new ServerWrites();
    return runs.map((changed) => serverWrites.after(changed, true).replay.join());
  };

  test("counts once for a file that every run changes, and still for others", () => {
    expect(replays([["db"], ["db"], ["db"], ["db", "src"], ["db"]])).toEqual(["db", "", "", "src", ""]);
  });

  test("counts four times in a row for a file that has rested", () => {
    expect(replays([[], ...Array(5).fill(["src"]), [], ["src"]])).toEqual([
      "",
      "src",
      "src",
      "src",
      "src",
      "",
      "",
      "src",
    ]);
  });

  test("stops counting where each run makes a new file", () => {
    expect(replays([["a"], ["b"], ["c"], ["d"], ["e"]]).at(-1)).toBe("");
  });
});

test("changes in a folder leave out clutter, and include a removal and a write before the watch began", () => {
  const dir = folder({ "a.js": "", "b.js": "" });
  const changes = new FileChanges([]);
  changes.add({ path: dir }, Number.POSITIVE_INFINITY);
  for (const file of ["node_modules/x.js", ".git/index", "__pycache__/a.pyc", "a.js~"]) save(dir, file, "");
  rmSync(join(dir, "b.js"));
  const early = join(folder({ "c.js": "" }), "c.js");
  changes.add({ path: early }, 0);
  expect([changes.take(), changes.take()]).toEqual([[join(dir, "b.js"), early], []]);
});
