import { expect, test } from "bun:test";
import { readdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readSnap } from "../../src/features/snapshots/snap-file.ts";
import { folder } from "../support/folder.ts";
import { root, start } from "../support/refrain.ts";
import { MIRROR, SCRIPTED } from "../support/rondos.ts";

const TABLED = `${SCRIPTED}case: <<n>>\nrondo: [{ tool: say, args: { text: <<n>> } }]\n`;
const TAGGED = `${SCRIPTED}rondo:
  - tool: say
    tags: [a]
    args: { text: first }
  - tool: say
    tags: [b]
    args: { text: second }
`;
const SNAP = "t.yaml.snap";
const WAITING = "waiting for another run";

/** A process that is in the middle of writing `file`, until it is killed. */
async function writerOf(file) {
  const source = `
    const { withFileLock } = await import(${JSON.stringify(join(root, "src/base/system/files/file-lock.ts"))});
    const { readSync, writeSync } = await import("node:fs");
    await withFileLock(${JSON.stringify(file)}, () => writeSync(1, "held") + readSync(0, Buffer.alloc(1)));`;
  const child = Bun.spawn([process.execPath, "-e", source], { stdin: "pipe" });
  await child.stdout.getReader().read();
  return child;
}

/** Plays the updates until all are about to write, and then lets them go at once by killing the writer before them. */
async function updateAtOnce(files, argumentLists, meanwhile = (_cwd) => {}) {
  const cwd = folder({ "server.mjs": MIRROR, ...files });
  const writer = await writerOf(join(cwd, SNAP));
  const runs = argumentLists.map((args) => start(["t.yaml", "--update", ...args], { cwd }));
  try {
    await Promise.all(runs.map(({ stderr }) => stderr.until(WAITING)));
    meanwhile(cwd);
  } finally {
    writer.kill("SIGKILL");
  }
  const ended = await Promise.all(runs.map(({ finished }) => finished));
  return { cwd, ended, codes: ended.map(({ code }) => code), text: readFileSync(join(cwd, "t.yaml"), "utf8") };
}

test("four updates at once, with different tables, keep all their baselines and leave no other file", async () => {
  const names = ["a", "b", "c", "d"];
  const table = (name) => `n\n${Array.from({ length: 50 }, (_, row) => `${name}${row}\n`).join("")}`;
  const files = { "t.yaml": TABLED, ...Object.fromEntries(names.map((name) => [`${name}.csv`, table(name)])) };
  const { cwd, codes } = await updateAtOnce(
    files,
    names.map((name) => ["--data", `${name}.csv`]),
  );
  expect(codes).toEqual([0, 0, 0, 0]);
  expect(readSnap(join(cwd, SNAP)).size).toBe(200);
  expect(readdirSync(cwd).sort()).toEqual([...Object.keys(files), "server.mjs", SNAP].sort());
});

test("an update waits for a writer on another host, until its claim is a minute old", async () => {
  const claim = ".refrain-lock-1-99999999";
  const cwd = folder({ "server.mjs": MIRROR, "t.yaml": TAGGED, [claim]: "" });
  const run = start(["t.yaml", "--update"], { cwd });
  await run.stderr.until(WAITING);
  const earlier = new Date(Date.now() - 61_000);
  utimesSync(join(cwd, claim), earlier, earlier);
  expect((await run.finished).code).toBe(0);
  expect(readdirSync(cwd).sort()).toEqual(["server.mjs", "t.yaml"]);
});

test("an update keeps what was written while it waited, even when it prunes", async () => {
  const theirs = 'format: 1\ncases:\n  "theirs":\n    "say": "x"\n';
  const { cwd } = await updateAtOnce({ "t.yaml": TABLED }, [["--matrix", "n=ours", "--prune"]], (cwd) =>
    writeFileSync(join(cwd, SNAP), theirs),
  );
  expect([...readSnap(join(cwd, SNAP)).keys()]).toEqual(["ours", "theirs"]);
});

test("of two updates that write into the rondo at once, the later says that it could not", async () => {
  const { codes, ended, text } = await updateAtOnce({ "t.yaml": TAGGED }, [
    ["--tags", "a"],
    ["--tags", "b"],
  ]);
  expect(codes.toSorted()).toEqual([0, 3]);
  expect(ended[codes.indexOf(3)].stderr).toContain("t.yaml was changed during the run");
  expect(text).toContain(`text: "${["first", "second"][codes.indexOf(0)]}"`);
});

test("two updates that write the same into the rondo both succeed", async () => {
  expect((await updateAtOnce({ "t.yaml": TAGGED }, [[], []])).codes).toEqual([0, 0]);
});

test("a rondo that cannot take its baselines costs the next rondo none", async () => {
  const files = { "t.yaml": TAGGED, "u.yaml": TAGGED };
  const { cwd, codes } = await updateAtOnce(files, [["u.yaml"]], (cwd) =>
    writeFileSync(join(cwd, "t.yaml"), `# edited\n${TAGGED}`),
  );
  expect(codes).toEqual([3]);
  expect(readFileSync(join(cwd, "u.yaml"), "utf8")).toContain('text: "second"');
});
