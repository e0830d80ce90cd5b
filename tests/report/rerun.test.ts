import { describe, expect, test } from "bun:test";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { folder } from "../support/folder.ts";
import { play, prove } from "../support/reports.ts";
import { MIRROR, SCRIPTED, SCRIPTED_WORDS } from "../support/rondos.ts";

const STEP = "  - { tool: say, args: { text: <<c>> } }\n";
const rondoOf = (steps = STEP, top = "") => `${SCRIPTED}${top}\nrondo:\n${steps}`;
const BASE = { "server.mjs": MIRROR, "t.rondo.yaml": rondoOf(), "t.csv": "c\na\nb\n" };
const WORDS = ["t.rondo.yaml", "--data", "t.csv"];

/** Plays once, changes files, and plays again with --rerun. Gives the second run, with the `rows` that it played. */
async function rerun({ files, edits = {}, words = WORDS, first = [], second = [], envs = [] }) {
  const cwd = folder({ ...BASE, ...files });
  const { paths } = await play([...words, ...first], { cwd, env: envs[0] });
  for (const [name, text] of Object.entries(edits)) writeFileSync(join(cwd, name), text);
  const run = await play([...words, ...second, "--rerun", paths.tap], { cwd, env: envs[1] });
  return { ...run, rows: run.played.map(({ row_number }) => row_number) };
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
    expect((await play([...WORDS, "--rerun", paths.tap], { cwd })).played).toHaveLength(2);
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
    expect([run.code, run.played.length]).toEqual([code, count]);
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
    expect((await play([...JSON_WORDS, "--rerun", merged.paths.tap], { cwd })).played).toEqual([]);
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
    return readFileSync(paths.tap, "utf8").match(/"inputs":"\w+"/)[0];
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

describe("the reports of a rerun", () => {
  // The rows that BAD names fail, and the server's version is V.
  const server = `import { createInterface } from "node:readline";
const { BAD = "", V = "1" } = process.env;
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const text = params?.arguments?.text;
  const result = {
    initialize: { protocolVersion: "2025-11-25", capabilities: { tools: {} }, serverInfo: { name: "shop", version: V } },
    "tools/list": { tools: [{ name: "say", inputSchema: { type: "object" } }] },
    "tools/call": { content: [{ type: "text", text }], isError: BAD.includes(text) },
  }[method];
  const reply = result ? { result } : { error: { code: -32601, message: "no such method" } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...reply }));
}`;
  /** Gives a function that plays in one folder, on the day and the server's version `n`. */
  function player(files) {
    const cwd = folder({ ...BASE, "server.mjs": server, "t.csv": "c\na\nb\nc\nd\n", ...files });
    return (n, BAD, ...flags) =>
      play([...WORDS, ...flags], { cwd, env: { BAD, V: `${n}`, SOURCE_DATE_EPOCH: `${(n - 1) * 86_400}` } });
  }
  const from = (...runs) => runs.flatMap(({ paths }) => ["--rerun", paths.tap]);
  const origin = (n) => ({
    started_at: `1970-01-0${n}T00:00:00Z`,
    servers: [{ name: "shop", version: `${n}`, protocol: "2025-11-25" }],
  });
  const origins = ({ cases }) => cases.map((one) => one.carried_over);
  const statuses = ({ cases }) => cases.map(({ status }) => status).join();

  test("hold every row, each with the run that played it, however many reruns follow", async () => {
    const run = player();
    const first = await run(1, "bc");
    const second = await run(2, "c", ...from(first));
    const third = await run(3, "", ...from(second), "--report", "markdown=r.md", "--report", "otlp=r.otlp");
    const fourth = await run(4, "abcd", ...from(third));
    expect([first, second, third, fourth].map(({ code }) => code)).toEqual([1, 1, 0, 0]);
    expect(origins(third)).toEqual([origin(1), origin(2), undefined, origin(1)]);
    expect(origins(fourth)).toEqual([origin(1), origin(2), origin(3), origin(1)]);
    expect(third.json).toMatchObject({ ...origin(3), passed: 4, carried_over: 3 });
    expect(third.stdout).toMatch(/^PASS {2}4 passed \(3 carried over\) in /m);

    const { stdout, junit, csv, html, tap, paths, cwd } = third;
    const [markdown, otlp] = ["r.md", "r.otlp"].map((file) => readFileSync(join(cwd, file), "utf8"));
    for (const text of [stdout, junit.cases[1].output, csv.column("carried_over")[1], html.text, markdown, otlp])
      expect(text).toContain("1970-01-02T00:00:00Z on shop 2 (protocol 2025-11-25)");
    expect(tap.points[1].diag.carried_over).toEqual(origin(2));
    expect(prove(paths.tap)?.ok).not.toBe(false);
    expect(origins(await play(["report", paths.tap]))).toEqual(origins(third));
    expect(html.text, "the latency of one call").toMatch(/>say<\/th>\s*<td>1<\/td>/);
  });

  test("come from the TAP of every shard, and the rows of a missing one are played", async () => {
    const run = player();
    const shards = [await run(1, "c", "--shard", "1/2"), await run(2, "", "--shard", "2/2")];
    expect(origins(await run(3, "", ...from(...shards)))).toEqual([origin(1), origin(2), undefined, origin(2)]);
    expect(origins(await run(3, "", ...from(shards[1])))).toEqual([undefined, origin(2), undefined, origin(2)]);

    const again = await run(3, "", "--shard", "1/2", ...from(...shards));
    const merged = await play(["report", again.paths.tap, shards[1].paths.tap]);
    expect([merged.code, ...origins(merged)]).toEqual([0, origin(1), undefined, undefined, undefined]);
  });

  test("keep the table's order under --jobs, and the rows behind a failure under --bail", async () => {
    const run = player();
    const first = await run(1, "bc");
    expect(statuses(await run(2, "b", ...from(first), "--jobs", "3"))).toBe("passed,failed,passed,passed");
    const bailed = await run(2, "b", ...from(first), "--bail");
    expect(bailed.cases.map(({ row }) => row.c)).toEqual(["a", "b", "d"]);
  });

  test("hold a row of a scenario once, and not as passed if it fails on the way to a later one", async () => {
    const run = player({ "t.rondo.yaml": rondoOf(STEP, "scenario: <<s>>"), "t.csv": "s,c\nx,a\nx,b\ny,c\ny,d\n" });
    const first = await run(1, "b");
    expect(statuses(await run(2, "a", ...from(first)))).toBe("failed,skipped,passed,passed");
    const chosen = await run(2, "", "--row", "4");
    expect(origins(await run(3, "", "--row", "4", ...from(chosen)))).toEqual([origin(2), origin(2)]);
  });

  test("hold the steps of a rondo without a table", async () => {
    const cwd = folder({ ...BASE, "t.rondo.yaml": rondoOf(STEP.replace("<<c>>", "a").repeat(2)) });
    const first = await play(["t.rondo.yaml"], { cwd });
    const again = await play(["t.rondo.yaml", ...from(first)], { cwd });
    expect(again).toMatchObject({ code: 0, played: [], cases: first.cases.map(({ name }) => ({ name })) });
  });

  test("fail for a row that passed, and has since been marked as a known bug", async () => {
    const edits = { "t.rondo.yaml": rondoOf(STEP, "xfail: T-1") };
    expect(await rerun({ edits })).toMatchObject({ code: 1, rows: [1, 2] });
  });

  test("do not pass on rows that checked nothing", async () => {
    const step = `  - { tool: say, when: 'c == "a"', args: { text: <<c>> } }\n  - { tool: say, args: { text: <<c>> }, snapshot: false }\n`;
    const against = ["--against", SCRIPTED_WORDS.join(" ")];
    const run = await rerun({
      files: { "t.rondo.yaml": rondoOf(step) },
      edits: { "t.csv": "c\nb\n" },
      first: against,
      second: against,
    });
    expect(run).toMatchObject({ code: 2, rows: [1] });
  });

  test("fail on a strict warning that only the merge of the shards would show", async () => {
    const step = "  - { tool: say, args: { text: <<c>> }, mask: [/never/] }\n";
    const run = player({ "t.rondo.yaml": rondoOf(step, "strict: true") });
    await run(1, "", "--update");
    const gated = (...flags) => run(1, "", "--snapshot", ...flags);
    const shards = [await gated("--shard", "1/2"), await gated("--shard", "2/2")];
    expect([...shards, await gated(...from(...shards))].map(({ code }) => code)).toEqual([0, 0, 1]);
  });
});
