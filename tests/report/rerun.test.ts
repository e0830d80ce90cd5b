import { describe, expect, test } from "bun:test";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { folder } from "../support/folder.ts";
import { play } from "../support/reports.ts";
import { MIRROR, SCRIPTED, SCRIPTED_WORDS } from "../support/rondos.ts";

const STEP = "  - { tool: say, args: { text: <<c>> } }\n";
const rondoOf = (steps = STEP, top = "") => `${SCRIPTED}${top}\nrondo:\n${steps}`;
const BASE = { "server.mjs": MIRROR, "t.rondo.yaml": rondoOf(), "t.csv": "c\na\nb\n" };
const WORDS = ["t.rondo.yaml", "--data", "t.csv"];

/** Plays once, changes files, and plays again with --rerun. Gives the second run, with the numbers of its `rows`. */
async function rerun({ files, edits = {}, words = WORDS, first = [], second = [], envs = [] }) {
  const cwd = folder({ ...BASE, ...files });
  const { paths } = await play([...words, ...first], { cwd, env: envs[0] });
  for (const [name, text] of Object.entries(edits)) writeFileSync(join(cwd, name), text);
  const run = await play([...words, ...second, "--rerun", paths.tap], { cwd, env: envs[1] });
  return { ...run, rows: run.cases.map(({ row_number }) => row_number) };
}

const LONG = "x".repeat(17_000);
const SECRET = { "t.rondo.yaml": rondoOf(STEP, "secrets: [c]") };
const TAGGED = { "t.rondo.yaml": rondoOf(`  - { tool: say, tags: quick, args: { text: <<c>> } }\n${STEP}`) };
const JSON_WORDS = ["t.rondo.yaml", "--data", "t.json"];
const using = (text, top) => ({ "t.rondo.yaml": rondoOf(`  - { tool: say, args: { text: '<<c>> ${text}' } }\n`, top) });

describe("--rerun plays again", () => {
  test.each([
    [
      "a row that differs only in a secret",
      { files: { ...SECRET, "t.csv": "c\nfirst-secret\nsecond-secret\n" }, first: ["--row", "1"] },
      [2],
    ],
    [
      "every row with a secret, once the table has been written",
      { files: SECRET, edits: { "t.csv": "c\na\nz\n" } },
      [1, 2],
    ],
    ["a row whose secret stands in no file", { files: SECRET, words: ["t.rondo.yaml", "--matrix", "c=q1,q2"] }, [1, 2]],
    ["all, after --tags left a step out", { files: TAGGED, first: ["--tags", "quick"] }, [1, 2]],
    ["all, once a step is added", { edits: { "t.rondo.yaml": rondoOf(STEP + STEP) } }, [1, 2]],
    [
      "all, once a motif has changed",
      {
        files: { "t.rondo.yaml": rondoOf("  - { motif: m.yaml, with: { c: <<c>> } }\n"), "m.yaml": `rondo:\n${STEP}` },
        edits: { "m.yaml": `rondo:\n${STEP}${STEP}` },
      },
      [1, 2],
    ],
    [
      "a cell edited past what the report shows",
      { files: { "t.csv": `c\n${LONG}1\n${LONG}2\n` }, edits: { "t.csv": `c\n${LONG}1\n${LONG}3\n` } },
      [2],
    ],
    [
      'a cell edited from "1" to 1',
      { words: JSON_WORDS, files: { "t.json": '[{"c":"1"},{"c":2}]' }, edits: { "t.json": '[{"c":1},{"c":2}]' } },
      [1],
    ],
    [
      "a cell that was absent, and is blank",
      {
        words: JSON_WORDS,
        files: { "t.json": '[{"d":"1"},{"c":"2"}]' },
        edits: { "t.json": '[{"d":"1","c":""},{"c":"2"}]' },
      },
      [1],
    ],
    ["all, with another -e", { files: using("<<z>>"), first: ["-e", "z=1"], second: ["-e", "z=2"] }, [1, 2]],
    ["all, with another variable", { files: using("<<env.Z>>"), envs: [{ Z: "1" }, { Z: "2" }] }, [1, 2]],
    [
      "all, where the steps read a secret variable",
      { files: using("<<env.A_TOKEN>>"), envs: [{ A_TOKEN: "first-secret" }, { A_TOKEN: "other-secret" }] },
      [1, 2],
    ],
    [
      "all, once a secret in the rondo has changed",
      {
        files: using("<<k>>", "keys: { k: first }\nsecrets: k"),
        edits: using("<<k>>", "keys: { k: other }\nsecrets: k"),
      },
      [1, 2],
    ],
    [
      "all, once a file that is read has changed",
      { files: { ...using("<<k | file>>", "keys: { k: g }"), g: "1" }, edits: { g: "2" } },
      [1, 2],
    ],
    ["all, with --snapshot added", { second: ["--snapshot"] }, [1, 2]],
    ["all, after a dry run", { first: ["--dry-run"] }, [1, 2]],
  ])("%s", async (_, scenario, rows) => {
    expect((await rerun(scenario)).rows).toEqual(rows);
  });

  test("all, after validate", async () => {
    const { cwd, paths } = await play(["validate", ...WORDS], { files: BASE });
    expect((await play([...WORDS, "--rerun", paths.tap], { cwd })).cases).toHaveLength(2);
  });
});

describe("--rerun exits as the first run did", () => {
  const against = ["--against", SCRIPTED_WORDS.join(" ")];
  test.each([
    ["where nothing was compared", rondoOf("  - { tool: say, args: { text: <<c>> }, snapshot: false }\n"), against, 2],
    ["where the teardown fails", rondoOf(STEP, "workspace: { teardown: [['false']] }"), [], 3],
    [
      "under --coverage",
      rondoOf(STEP.replace("} }", "}, expect: { equals: <<c>> } }"), "coverage: { skip: { mirror: unused } }"),
      ["--coverage"],
      0,
    ],
  ])("%s", async (_, rondo, flags, code) => {
    const run = await rerun({ files: { "t.rondo.yaml": rondo }, first: flags, second: flags });
    expect([run.code, run.rows.slice(0, 2)]).toEqual([code, [1, 2]]);
  });

  test.each([
    ["its after", "after: [{ tool: absent }]", 1, 3],
    ["any strict warning", "strict: true", 0, 2],
    ["nothing", "", 0, 0],
  ])("where it was killed behind the last row, with %s to come", async (_, top, code, count) => {
    const { cwd, tap } = await play(WORDS, { files: { ...BASE, "t.rondo.yaml": rondoOf(STEP, top) } });
    writeFileSync(join(cwd, "cut.tap"), `${tap.text.split("  ...\n").slice(0, 2).join("  ...\n")}  ...\n`);
    const run = await play([...WORDS, "--rerun", "cut.tap"], { cwd });
    expect([run.code, run.cases.length]).toEqual([code, count]);
  });
});

describe("--rerun spares what passed", () => {
  const withToken = { "t.rondo.yaml": rondoOf().replace('"args"', '"env":{"T":"<<env.A_TOKEN>>"},"args"') };
  test.each([
    ["with a secret, in a table that is untouched", { files: SECRET }],
    ["after a comment and a label are added", { edits: { "t.rondo.yaml": `# note\n${rondoOf(STEP, "case: <<c>>")}` } }],
    [
      "with a new token that only the server reads",
      { files: withToken, envs: [{ A_TOKEN: "first-secret" }, { A_TOKEN: "other-secret" }] },
    ],
    ["with --jobs added", { second: ["--jobs", "2"] }],
  ])("%s", async (_, scenario) => {
    expect(await rerun(scenario)).toMatchObject({ code: 0, rows: [] });
  });

  test("in shards that were merged", async () => {
    const cwd = folder({ ...BASE, "t.json": '[{"c":1},{"c":2}]' });
    const shards = await Promise.all(["1/2", "2/2"].map((shard) => play([...JSON_WORDS, "--shard", shard], { cwd })));
    const merged = await play(["report", ...shards.map(({ paths }) => paths.tap)], { cwd });
    expect((await play([...JSON_WORDS, "--rerun", merged.paths.tap], { cwd })).cases).toEqual([]);
  });
});

test.each([
  ["a column", (secret) => [{ ...SECRET, "t.csv": `c\n${secret}\n` }, []]],
  ["a key", (secret) => [using("<<k>>", `keys: { k: ${secret} }\nsecrets: k`), []]],
  ["-e", (secret) => [using("<<k>>", "secrets: k"), ["-e", `k=${secret}`]]],
  ["--matrix", (secret) => [using("<<k>>", "secrets: k"), ["--matrix", `k=${secret}`]]],
])("the hash of a run's inputs does not depend on a secret in %s", async (_, setup) => {
  const startOf = async (secret) => {
    const [files, flags] = setup(secret);
    const { paths } = await play([...WORDS, ...flags], { files: { ...BASE, ...files } });
    return readFileSync(paths.tap, "utf8").split("\n")[1];
  };
  expect(await startOf("pin1234")).toBe(await startOf("pin5678"));
});

describe("rows that are all skipped by when", () => {
  const files = { ...BASE, "t.rondo.yaml": rondoOf(`  - { tool: say, when: 'c == "a"', args: { text: <<c>> } }\n`) };
  const shard = (index, given) => play([...WORDS, "--shard", `${index}/2`], { files: { ...files, ...given } });

  test("pass as a shard", async () => {
    expect(await shard(2)).toMatchObject({ code: 0, cases: [{ status: "skipped" }] });
  });

  test("pass when that shard is merged with the other", async () => {
    const shards = [await shard(1), await shard(2)];
    expect((await play(["report", ...shards.map(({ paths }) => paths.tap)])).code).toBe(0);
  });

  test("do not pass as a shard if no row at all would call", async () => {
    expect((await shard(2, { "t.csv": "c\nb\nb\n" })).code).toBe(2);
  });

  test("pass as a rerun", async () => {
    expect(await rerun({ files })).toMatchObject({ code: 0, rows: [2] });
  });

  test("do not pass as a rerun of a run that checked nothing", async () => {
    expect((await rerun({ files: { ...files, "t.csv": "c\nb\n" } })).code).toBe(2);
  });
});

test.each([
  ["--server", ["--server", `${SCRIPTED_WORDS.join(" ")} old`], []],
  ["--against", ["--against", `${SCRIPTED_WORDS.join(" ")} old`], ["--against", SCRIPTED_WORDS.join(" ")]],
])("shards with another %s do not merge", async (_, ...flags) => {
  const shards = flags.map((own, index) => play([...WORDS, "--shard", `${index + 1}/2`, ...own], { files: BASE }));
  const merged = await play(["report", ...(await Promise.all(shards)).map(({ paths }) => paths.tap)]);
  expect([merged.code, merged.json.errors[0].message]).toEqual([2, expect.stringContaining("different runs")]);
});
