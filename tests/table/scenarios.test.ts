import { beforeAll, describe, expect, test } from "bun:test";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { LIMITS } from "../../src/base/limits.ts";
import { byScenario, scenarioTable } from "../../src/table/cross.ts";
import { matrixAxis } from "../../src/table/list.ts";
import { seeded } from "../support/property.ts";
import { start } from "../support/refrain.ts";
import { allReports, play } from "../support/reports.ts";
import { playRondo, read, SCRIPTED, script, serverBlock, why } from "../support/rondos.ts";
import { filesystem } from "../support/servers.ts";
import { problemOf, rowsOf } from "./read.ts";

/** Keeps notes under ids that it makes up. */
const server = script(() => {
  const notes = new Map();
  const refused = { isError: true, content: [{ type: "text", text: "no such note" }] };
  return {
    add: { run: ({ text }) => [...notes.set(`note-${notes.size + 1}`, text).keys()].at(-1) },
    get: { run: ({ id }) => notes.get(id) ?? refused },
    count: { run: () => `${notes.size}` },
    quit: { run: () => setImmediate(() => process.exit(1)) && "bye" },
    hang: { run: () => new Promise(() => {}) },
  };
});
const NOTES = `scenario: <<flow>>
rondo:
  - { when: op == 'get', tool: get, args: { id: <<id>> }, expect: { equals: <<text>> } }
  - { when: op == 'add', tool: add, args: { text: <<text>> }, echo: id }
  - { when: op == 'count' || op == 'hang', tool: <<op>> }
`;
const table = (...rows) => `flow,op,text\n${rows.join("\n")}\n`;
const TWO = table("a,add,one", "a,get,one", "a,count,", "b,add,two", "b,get,other", "b,count,", ",count,");
const again = ({ cwd }, ...args) => play(["t.rondo.yaml", "--data", "t.csv", ...args], { cwd });
const numbers = ({ played }) => played.map(({ row_number }) => row_number);

test("isolated scenarios tell the same story at once on a real server", async () => {
  const rondo = `${serverBlock(filesystem("<<workspace>>"))}workspace: { files: { a.txt: seed } }
scenario: <<flow>>
isolate: scenario
rondo:
  - { tool: read_text_file, args: { path: <<workspace>>/a.txt }, expect: { equals: <<was>> } }
  - { tool: write_file, args: { path: <<workspace>>/a.txt, content: <<now>> } }`;
  const rows = "flow,was,now\na,seed,a1\na,a1,a2\na,a2,a3\nb,seed,b1\nb,b1,b2\n";
  const run = await playRondo(rondo, { table: rows, args: ["--jobs", "4"] });
  expect(run).toMatchObject({ code: 0, statuses: Array(5).fill("passed") });
});

describe("two scenarios, of which one fails", () => {
  let run = {};
  beforeAll(async () => {
    run = await playRondo(NOTES, { server, table: TWO, args: ["--jobs", "4"] });
  });

  test("carry captures on, share a server, and skip only the rest of the one that failed", () => {
    expect(run.statuses).toEqual(["passed", "passed", "passed", "passed", "failed", "skipped", "passed"]);
    expect(run.cases[4].steps[0].actual).toBe("two");
    expect(run.tap.points[5].skip).toBe('not played, since row 5 of the scenario "b" failed');
    expect(run.starts).toHaveLength(1);
    expect(run.stderr).toContain("isolate: scenario");
  });

  test("the rerun command meets the same failure", async () => {
    const alone = await play(run.cases[4].rerun.split(" ").slice(1), { cwd: run.cwd });
    expect(numbers(alone)).toEqual([4, 5]);
    expect(why(alone.cases[1])).toBe(why(run.cases[4]));
  });

  test.each([
    [
      ["--row", "2,7"],
      [1, 2, 7],
    ],
    [
      ["--where", "op == 'get'"],
      [1, 2, 4, 5],
    ],
    [
      ["--row", "2,5", "--shard", "2/2"],
      [4, 5],
    ],
    [["--bail"], [1, 2, 3, 4, 5, 6]],
  ])("%j plays the rows %j", async (flags, rows) => {
    expect(numbers(await again(run, ...flags))).toEqual(rows);
  });

  test("shards take whole scenarios, and merge into the whole run", async () => {
    const shards = await Promise.all(["1/2", "2/2"].map((shard) => again(run, "--shard", shard)));
    expect(shards.map(numbers)).toEqual([
      [1, 2, 3, 7],
      [4, 5, 6],
    ]);
    const merged = await play(["report", ...shards.map(({ paths }) => paths.tap)]);
    expect(merged.cases.map(({ status }) => status)).toEqual(run.statuses);
  });

  test("a dry run and validate take earlier captures as pending", async () => {
    const [dry, valid] = await Promise.all([
      again(run, "--dry-run"),
      play(["validate", "t.rondo.yaml", "--data", "t.csv"], { cwd: run.cwd }),
    ]);
    expect([dry.code, valid.code]).toEqual([0, 0]);
    expect(dry.cases[1].steps[0].sent).toBe('{"id":"<<id>>"}');
  });

  test("--rerun replays the failed one from its start, and the rows behind an edited row", async () => {
    expect(numbers(await again(run, "--rerun", run.paths.tap))).toEqual([4, 5, 6]);
    writeFileSync(join(run.cwd, "t.csv"), TWO.replace("a,add,one", "a,add,edited"));
    const edited = await again(run, "--rerun", run.paths.tap);
    expect(numbers(edited)).toEqual([1, 2, 3, 4, 5, 6]);
    expect(edited.cases[1].status).toBe("failed");
  });
});

test("a capture reaches no other scenario, though that has the same name", async () => {
  const run = await playRondo(NOTES, { server, table: table("a,add,x", "b,count,", "a,get,x", ",add,x", ",get,x") });
  expect(run.cases.map(why)).toEqual(["", "", 'no key named "id"', "", 'no key named "id"']);
});

test("a filled cell wins over a capture of its name, and a cell can expand one", async () => {
  const rondo = NOTES.replace("equals: <<text>>", "equals: <<text | expand>>");
  const rows = "flow,op,text,id\na,add,x,\na,add,note-2,\na,get,x,note-1\na,get,<<id>>,\n";
  const run = await playRondo(rondo, { server, table: rows });
  expect([run.code, ...run.calls.slice(2).map(({ args }) => args.id)]).toEqual([0, "note-1", "note-2"]);
});

test("each combination of a matrix plays the whole scenario", async () => {
  const rondo = NOTES.replaceAll("<<text>>", "<<text>> <<locale>>");
  const args = ["--matrix", "locale=en,de"];
  const run = await playRondo(rondo, { server, table: table("a,add,x", "a,get,x"), args });
  expect(run.code).toBe(0);
  expect(run.cases.map(({ name }) => name.split(", ").slice(1).join())).toEqual([
    "op=add,text=x,locale=en",
    "op=get,text=x,locale=en",
    "op=add,text=x,locale=de",
    "op=get,text=x,locale=de",
  ]);
  expect(run.cases[3].source).toBe("t.csv:3, --matrix locale");
});

test("isolate: scenario plays the hooks for each, and a failed after names its last row", async () => {
  const hooks = "isolate: scenario\nbefore: [{ tool: count }]\nafter: [{ tool: count, expect: { equals: '0' } }]\n";
  const run = await playRondo(hooks + NOTES, { server, table: table("a,add,x", "a,get,x", "b,count,") });
  expect(run.starts).toHaveLength(2);
  expect(run.calls.map(({ tool }) => tool).join(" ")).toBe("count add get count count count count");
  expect(run.cases[2]).toMatchObject({ name: "after", rerun: expect.stringMatching(/--row 2$/) });
});

test("a scenario whose server will not start errors once, and the others play", async () => {
  const rondo = `server: { command: <<text>>, args: [server.mjs] }\n${NOTES}`;
  const rows = table("a,count,no-such-program", "a,count,no-such-program", `b,count,${process.execPath}`);
  const run = await playRondo(rondo, { server, table: rows });
  expect(run).toMatchObject({ code: 3, statuses: ["errored", "skipped", "passed"] });
});

test("a server that dies between two rows is not replaced under the scenario", async () => {
  const rondo = "scenario: <<flow>>\nrondo: [{ tool: <<op>> }, { when: op == 'quit', sleep: 100ms }]";
  const run = await playRondo(rondo, { server, table: table("a,quit,", "a,count,", "b,count,") });
  expect(run.statuses).toEqual(["passed", "errored", "passed"]);
});

test("the same row twice has two baselines, which a known bug before them does not cost", async () => {
  const rows = "flow,op,text,ticket\na,count,,\na,add,x,\na,get,x,\na,count,,\n";
  const first = await playRondo(`xfail: <<ticket>>\ncase: <<op>>\n${NOTES}`, {
    server,
    table: rows,
    args: ["--update"],
  });
  const baselines = read(first, "t.rondo.yaml.snap");
  expect([first.code, baselines]).toEqual([0, expect.stringContaining("count (2)")]);
  expect((await again(first, "--snapshot", "--row", "4")).code).toBe(0);
  writeFileSync(join(first.cwd, "t.csv"), rows.replace("get,x,", "get,y,T-1"));
  const marked = await again(first, "--update", "--prune");
  expect([marked.code, marked.cases[3].status]).toEqual([0, "skipped"]);
  expect(read(first, "t.rondo.yaml.snap")).toBe(baselines);
});

test("an interruption keeps the rows that had ended", async () => {
  const reports = allReports();
  const files = {
    "t.rondo.yaml": SCRIPTED + NOTES,
    "server.mjs": server,
    "t.csv": table("a,add,x", "a,hang,", "a,get,x"),
  };
  const run = start(["t.rondo.yaml", "--data", "t.csv", "--trace", ...reports.flags], { files });
  await run.stderr.until('"name":"hang","arguments"');
  run.child.kill("SIGINT");
  const { code } = await run.finished;
  expect([code, ...reports.read(code).cases.map(({ status }) => status)]).toEqual([130, "passed"]);
});

test("a load test plays whole scenarios", async () => {
  const args = ["--iterations", "3"];
  const run = await playRondo(NOTES, { command: "load", server, table: table("a,add,x", "a,get,x"), args });
  expect([run.code, ...run.calls.map(({ tool }) => tool)]).toEqual([0, "add", "get", "add", "get"]);
});

test.each([
  ["isolate: row", `isolate: row\n${NOTES}`, [], "write isolate: scenario"],
  ["isolation without it", NOTES.replace("scenario: <<flow>>", "isolate: scenario"), [], "needs the key scenario"],
  ["a misspelt column", NOTES.replace("<<flow>>", "<<flw>>"), [], 't.csv has a column "flow"'],
  ["a key that nothing captures", NOTES.replace("echo: id", "echo: key"), [], 'no key named "id"'],
  ["--pairwise", NOTES, ["--matrix", "n=1,2", "--pairwise"], "would tear the scenarios apart"],
  [
    "a workspace that changes",
    `workspace: { files: { a: <<op>> } }\n${NOTES}`,
    [],
    'column "op" changes in the scenario "a"',
  ],
])("scenario with %s is refused before any call", async (_, rondo, args, message) => {
  const run = await playRondo(rondo, { server, table: TWO, args });
  expect(run).toMatchObject({ code: 2, starts: [], stderr: expect.stringContaining(message) });
});

describe("rows in scenarios", () => {
  const axis = (key, values) => matrixAxis(`${key}=${values.map((value) => `"${value}"`).join()}`);
  const range = (length) => Array.from({ length }, (_, index) => index);

  test("are every combination once, and no batch or combination ends inside a scenario", async () => {
    const flows = fc.array(fc.constantFrom("a", "a", "b", ""), { minLength: 1, maxLength: 30 });
    const size = fc.integer({ min: 1, max: 12 });
    const property = fc.asyncProperty(flows, size, size, async (names, left, right) => {
      const axes = [axis("l", range(left)), axis("at", range(names.length)), axis("r", range(right))];
      const batches = await Array.fromAsync(scenarioTable(axes, 1, ({ cells }) => names[cells[1]]).rows());
      const starts = range(names.length).filter((at) => names[at] === "" || names[at] !== names[at - 1]);
      const stories = starts.map((from, index) => range(names.length).slice(from, starts[index + 1]));
      const expected = range(left).flatMap((l) =>
        range(right).flatMap((r) => stories.map((story) => story.map((at) => `${l},${at},${r}`))),
      );
      expect(batches.flatMap(byScenario).map((rows) => rows.map(({ cells }) => cells.join()))).toEqual(expected);
    });
    await fc.assert(property, seeded(40));
  });

  test("are refused past the limit", async () => {
    const long = scenarioTable([axis("n", range(LIMITS.scenarioRows + 1))], 0, () => "all");
    expect((await problemOf(() => rowsOf(long))).message).toContain("limit of 10,000 rows");
  });
});
