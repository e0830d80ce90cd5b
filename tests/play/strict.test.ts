import { describe, expect, test } from "bun:test";
import { folder } from "../support/folder.ts";
import { refrain } from "../support/refrain.ts";
import { play } from "../support/reports.ts";
import { MIRROR, playRondo, read, SCRIPTED, SCRIPTED_WORDS, script } from "../support/rondos.ts";

const server = script(() => ({
  link: { annotations: { readOnlyHint: true }, run: () => console.log("linking") ?? "ok" },
  plain: { run: () => "ok" },
}));
const WARNING = "the server wrote a line to stdout that is not an MCP message, during tools/call link";
const FAILURE = `warning: ${WARNING}`;
const RONDO = `${SCRIPTED}data: [{ n: 1 }, { n: 2 }, { n: 3 }]\nrondo: [{ tool: link, args: { n: <<n>> } }]\n`;
const files = { "server.mjs": server, "t.rondo.yaml": RONDO };

const failures = (run) => run.cases.filter(({ status }) => status === "failed").map(({ suite, name }) => [suite, name]);

test("a warning fails nothing, and is in every report", async () => {
  const run = await playRondo(RONDO, { server, env: { GITHUB_ACTIONS: "true" } });
  expect(run.code).toBe(0);
  expect(run.stderr).toContain(`\n::warning title=Refrain::${FAILURE}`);
  expect(run.json.notices).toMatchObject([{ level: "warning", message: WARNING }]);
  expect(run.tap.comments.join()).toContain(WARNING);
  expect(run.junit.suites[0].warnings).toStartWith(FAILURE);
  expect([run.csv.header, ...run.csv.rows].map((line) => line.at(-1))).toEqual(["warnings", WARNING, "", ""]);
  expect(run.html.text).toContain(WARNING);
  const replay = await play(["report", run.paths.tap]);
  expect(replay.junit.suites[0].warnings).toBe(run.junit.suites[0].warnings);
});

describe("strict", () => {
  test.each([
    ["--strict", RONDO, ["--strict"]],
    ["strict: true", `strict: true\n${RONDO}`, []],
  ])("%s makes the warning one failed case", async (_name, rondo, args) => {
    const run = await playRondo(rondo, { server, args });
    expect(run.code).toBe(1);
    expect(run.statuses).toEqual(["passed", "passed", "passed", "failed"]);
    expect(run.cases[3]).toMatchObject({ name: FAILURE, rerun: ["refrain play t.rondo.yaml", ...args].join(" ") });
    expect(run.json.notices).toEqual([]);
  });

  test("in one rondo of a folder leaves the others' warnings alone", async () => {
    const idle = (extra) =>
      `${extra}${SCRIPTED}data: [{ n: 1, m: "" }]\nrondo: [{ tool: link, args: { n: <<n>> }, expect: { max_duration: <<m>> } }]`;
    const run = await play(["."], {
      files: { "server.mjs": server, "a.rondo.yaml": idle(""), "b.rondo.yaml": idle("strict: true\n") },
    });
    expect(failures(run)).toEqual([
      ["b", "row 1: n=1, m="],
      ["b", expect.stringContaining("max_duration is blank")],
      ["b", FAILURE],
    ]);
    expect(run.json.notices.map(({ message }) => message)).toEqual([
      expect.stringContaining("max_duration is blank"),
      WARNING,
    ]);
  });

  test("fails on a warning about the whole run", async () => {
    const run = await playRondo("strict: true\nrondo: [{ tool: plain }]", { server, args: ["--skip-tags", "slwo"] });
    expect(failures(run)).toEqual([["t", 'warning: no step has the tag "slwo"']]);
  });

  test("still shows a warning of a run that never starts", async () => {
    const run = await play(["t.rondo.yaml", "--strict", "--skip-tags", "slwo", "--row", "9"], { files });
    expect(run.code).toBe(2);
    expect(run.junit.suites[0].warnings).toContain("slwo");
  });

  test("lets --bail stop at a warning", async () => {
    const slow = `${SCRIPTED}data: [{ n: 1 }, { n: 2 }]\nrondo: [{ tool: link, args: { n: <<n>> } }, { tool: plain }]`;
    expect((await playRondo(slow, { server, args: ["--strict", "--bail"] })).statuses).toEqual(["passed", "failed"]);
  });

  test("masks secrets in the case", async () => {
    const run = await playRondo(`secrets: [word]\nkeys: { word: link }\n${RONDO}`, { server, args: ["--strict"] });
    expect(run.cases[3].name).toContain("tools/call ***");
  });

  test("gives merged shards the cases of a whole run", async () => {
    const cwd = folder(files);
    for (const index of [1, 2])
      await refrain(["t.rondo.yaml", "--strict", "--shard", `${index}/2`, "--report", `tap=${index}.tap`], { cwd });
    const merged = await play(["report", "1.tap", "2.tap"], { cwd });
    expect(merged.cases.map(({ name }) => name)).toEqual(["row 1: n=1", "row 2: n=2", "row 3: n=3", FAILURE]);
  });

  test.each([
    ["passed only without it", []],
    ["passed beside a warning", ["--strict"]],
  ])("--rerun spares no row that %s", async (_name, first) => {
    const cwd = folder(files);
    await refrain(["t.rondo.yaml", ...first, "--report", "tap=first.tap"], { cwd });
    const run = await play(["t.rondo.yaml", "--strict", "--rerun", "first.tap"], { cwd });
    expect(run.played.map(({ name }) => name)).toEqual(["row 1: n=1", "row 2: n=2", "row 3: n=3", FAILURE]);
  });

  test("is written by init, whose rondo then fails on the server's flaw alone", async () => {
    const made = await refrain(["init", "new.rondo.yaml", "--", ...SCRIPTED_WORDS], { files });
    expect(read(made, "new.rondo.yaml")).toContain("\nstrict: true\n");
    expect(failures(await play(["new.rondo.yaml", "--fill", "expected"], { cwd: made.cwd }))).toEqual([
      ["new", FAILURE],
    ]);
  });
});

describe("shards and reruns keep a strict warning", () => {
  const rondo = (top, more) => `${SCRIPTED}${top}rondo: [{ tool: say, args: { text: <<t>> }, ${more} }]`;
  const ROWS = "data: [{ t: a }, { t: b }]\n";

  async function codes(rondos, flags) {
    const { cwd } = await play([".", "--update"], { files: { "server.mjs": MIRROR, ...rondos } });
    const run = (...more) => play([".", "--strict", ...flags, ...more], { cwd });
    const [whole, ...shards] = await Promise.all([run(), run("--shard", "1/2"), run("--shard", "2/2")]);
    const merged = await play(["report", ...shards.map(({ paths }) => paths.tap)]);
    expect(failures(merged)).toEqual(failures(whole));
    return { whole, codes: [whole.code, merged.code, (await run("--rerun", whole.paths.tap)).code] };
  }

  test("of a rondo that the tags leave no step", async () => {
    const rondos = { "a.rondo.yaml": rondo(ROWS, "tags: a"), "b.rondo.yaml": rondo(ROWS, "tags: b") };
    expect((await codes(rondos, ["--tags", "b,slwo"])).codes).toEqual([1, 1, 1]);
  });

  test("of a mask that never matches, in its own rondo", async () => {
    const rondos = { "a.rondo.yaml": rondo(ROWS, "mask: [/z/]"), "b.rondo.yaml": rondo(ROWS, "tags: b") };
    const run = await codes(rondos, ["--snapshot"]);
    expect([run.codes, failures(run.whole)]).toEqual([[1, 1, 1], [["a", "warning: the mask /z/ never matched"]]]);
  });

  test("but give none for a mask that matches in one shard", async () => {
    expect((await codes({ "a.rondo.yaml": rondo(ROWS, "mask: [/a/]") }, ["--snapshot"])).codes).toEqual([0, 0, 0]);
  });
});
