import { describe, expect, test } from "bun:test";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { refrain } from "../support/refrain.ts";
import { EVERYTHING, read } from "../support/rondos.ts";

const CONFIG = "refrain.config.yaml";
const rondo = `${EVERYTHING}keys: { tail: "" }
data: [{ word: one }, { word: two }, { word: three }]
rondo: [{ tool: echo, args: { message: <<word>><<tail>> }, expect: { matches: "^Echo: [a-z]+$" } }]`;
const SUITE = { "tests/a.rondo.yaml": rondo, "other/b.rondo.yaml": rondo };
const run = (config, args = [], files) => refrain(args, { files: { ...SUITE, [CONFIG]: config, ...files } });
const played = ({ stdout }) => [...stdout.matchAll(/^ {2}(?:\S )?row (\d)/gm)].map(([, number]) => Number(number));

test("it gives a bare command its paths and flags, and says so", async () => {
  const bare = await run("play: { paths: [tests], strict: true, row: [1, 3], report: [junit=out/results.xml] }");
  expect([bare.code, played(bare)]).toEqual([0, [1, 3]]);
  expect(bare.stderr).toBe(`note: ${CONFIG} gives the paths, --report, --row and --strict\n`);
  expect(read(bare, "out/results.xml")).toContain('tests="2"');
});

test("each command has its own", async () => {
  const config = "play: { paths: gone }\nvalidate: { paths: other, output: json }";
  expect(JSON.parse((await run(config, ["validate"])).stdout)).toMatchObject({ ok: true });
});

describe("the command line wins", () => {
  const config = "play: { paths: tests, row: [1, 2], dry-run: true, report: tap=a.tap, quiet: false }";

  test("with its paths, and a flag that repeats is replaced whole", async () => {
    const typed = await run(config, ["other", "--row", "3", "--report", "tap=b.tap"]);
    expect([played(typed), existsSync(join(typed.cwd, "a.tap"))]).toEqual([[3], false]);
    expect(read(typed, "b.tap")).not.toContain("tests/a.rondo.yaml");
    expect(typed.stderr).toBe(`note: ${CONFIG} gives --dry-run\n`);
  });

  test("with --no-FLAG, for a switch or a value", async () => {
    const typed = await run(config, ["--no-row", "--no-dry-run"]);
    expect(played(typed)).toEqual([1, 2, 3]);
    expect(typed.stdout).toContain("PASS  3 passed");
  });

  test("with --vars, over extra-vars", async () => {
    const typed = await run("play: { extra-vars: tail=9 }", ["tests", "--vars", "v.yaml"], { "v.yaml": "tail: s" });
    expect(typed).toMatchObject({ code: 0, stderr: "" });
  });

  test("with --no-config, even over a broken file", async () => {
    expect(await run("play: [", ["tests", "--no-config"])).toMatchObject({ code: 0, stderr: "" });
  });

  test.each([
    ["snapshot", "--no-snapshot", 0],
    ["no-snapshot", "--snapshot", 1],
  ])("over %s with %s", async (key, flag, code) => {
    expect(await run(`play: { ${key}: true }`, ["tests", flag])).toMatchObject({ code });
  });
});

test("a default may wait for the flag that it needs", async () => {
  expect((await run("play: { watch-path: tests, manifest: m.json }", ["tests"])).code).toBe(0);
});

test("a rerun command plays the same row, whatever becomes of the file", async () => {
  const first = await run("play: { paths: tests, extra-vars: tail=9, row: 2, coverage: false }");
  const words = /rerun +refrain (.*)/.exec(first.stdout)[1].split(" ");
  writeFileSync(join(first.cwd, CONFIG), "play: { where: 'false', dry-run: true }");
  for (const where of [{ cwd: first.cwd }, { files: SUITE }]) {
    const again = await refrain(words, where);
    expect([again.code, played(again)]).toEqual([1, [2]]);
  }
});

test("the command that accepts a lock's changes does not check again", async () => {
  const checked = await run("lock: { check: true }", ["lock", "tests"]);
  const words = /write it with: refrain (.*)/.exec(checked.stderr)[1].split(" ");
  expect((await refrain(words, { cwd: checked.cwd })).code).toBe(0);
  expect((await refrain(["lock", "tests"], { cwd: checked.cwd })).code).toBe(0);
});

test.each([
  ["pley: {}", ":1:1", 'did you mean "play"?'],
  ["strict: true", ":1:1", "put it under a command"],
  ["play: { skip_tags: a }", ":1:9", 'did you mean "skip-tags"?'],
  ["play: { vus: 2 }", ":1:9", "it belongs to load"],
  ["play: { strict: yes }", ":1:17", "write it as strict: true"],
  ["play: { jobs: [1, 2] }", ":1:15", "write it as jobs: N"],
  ["play: { jobs: 1, jobs: 2 }", ":1:18", "jobs"],
  ["hum: { paths: a }", ":1:8", "the keys are"],
  ["play: { update: true }", ":1:17", "type --update when you mean it"],
  ["play: { prune: true }", ":1:16", "rewrites tests"],
  ["play: { record-apis: true }", ":1:22", "rewrites tests"],
  ["record: { force: true }", ":1:18", "rewrites tests"],
  ["play: { jobs: 0 }", ":1:9", "drop it with --no-jobs"],
  ["play: { output: xml }", ":1:9", "drop it with --no-output"],
  ["play: { extra-vars: a }", ":1:9", "drop it with --no-extra-vars"],
  ["play: { coverage: true, dry-run: true }", ":1:9", "drop it with --no-coverage"],
])("%s is refused at its place", async (config, place, hint) => {
  const { code, stderr } = await run(config, ["tests"]);
  expect(code).toBe(2);
  expect(stderr).toContain(`--> ${CONFIG}${place}`);
  expect(stderr).toContain(hint);
});

test("a file with a mistake still replaces the report that it asks for", async () => {
  const broken = await run("play: { stric: true, report: tap=a.tap }", ["tests"], { "a.tap": "" });
  expect(read(broken, "a.tap")).toContain("Bail out!");
});

test("no message shows a credential of the file", async () => {
  const values = "header: ['X-Pin: hunter2hunter2'], extra-vars: [pin=hunter2hunter2]";
  for (const more of ["oops: 1", "jobs: 0", "a: ["]) {
    const { code, stdout, stderr } = await run(`play: { ${values}, ${more} }`, ["tests"]);
    expect([code, (stdout + stderr).includes("hunter2")]).toEqual([2, false]);
  }
});

test("a file that is named .yml is not passed over", async () => {
  const misnamed = await refrain(["tests"], { files: { ...SUITE, "refrain.config.yml": "play: { strict: true }" } });
  expect(misnamed).toMatchObject({ code: 2, stderr: expect.stringContaining(`rename it to ${CONFIG}`) });
});

test("no report is written over it", async () => {
  const refused = await run("# none\n", ["tests", "--report", `tap=${CONFIG}`]);
  expect([refused.code, read(refused, CONFIG)]).toEqual([2, "# none\n"]);
});
