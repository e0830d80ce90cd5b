import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { selectRondos } from "../../src/rondo/select.ts";
import { withRun } from "../../src/run/with-run.ts";
import { folder } from "../support/folder.ts";
import { refrain } from "../support/refrain.ts";
import { play } from "../support/reports.ts";
import { EVERYTHING, MIRROR, playRondo, read } from "../support/rondos.ts";
import { tuplesIn } from "./tuples.ts";

/** The rows that the engine would play of a rondo with these keys, which reads the key `a`. */
async function chosen(keys, options = {}, files = {}) {
  const rondo = `server: { command: x }\nrondo: [{ tool: t, args: { a: <<a>> } }]\n${keys}\n`;
  const paths = [join(folder({ "t.rondo.yaml": rondo, ...files }), "t.rondo.yaml")];
  const rows = [];
  const notices = [];
  const columns = [];
  const work = async (run) => {
    const [selection] = await selectRondos({ paths, ...options }, run);
    columns.push(...selection.rondo.suite.columns);
    for await (const batch of selection.rows()) rows.push(...batch.map(({ cells }) => cells));
  };
  const onEvent = (event) => event.type === "notice" && notices.push(event.problem.message);
  const { stopped } = await withRun(work, new AbortController().signal, { onEvent });
  return { rows, columns, notices, problem: stopped[0] };
}

describe("matrix", () => {
  test.each([
    ["[007, 1.10, true, '', null]", ["007", "1.10", "true", "", "null"]],
    ["[{ n: 1.10 }, [x, 2]]", ['{"n":1.10}', '["x",2]']],
    ["{ from: 0, to: 2 }", ["0", "1", "2"]],
    ["{ from: 1, to: 6, step: 2 }", ["1", "3", "5"]],
    ["{ from: 3, to: 3 }", ["3"]],
    ["{ from: 1, to: -1, step: -1 }", ["1", "0", "-1"]],
    ["{ from: -0.1, to: 0.35, step: .1 }", ["-0.1", "0.0", "0.1", "0.2", "0.3"]],
    ["{ from: 9007199254740992, to: 9007199254740993 }", ["9007199254740992", "9007199254740993"]],
  ])("%s", async (axis, cells) => {
    expect((await chosen(`matrix: { a: ${axis} }`)).rows.flat()).toEqual(cells);
  });

  test.each([
    ["{}", "matrix has no axes"],
    ["[a]", "matrix must be a map"],
    ["{ a: [] }", "a has no values"],
    ["{ a: 'x,y' }", 'a must be a list or a range, not "x,y"'],
    ["{ a: [1], A: [2] }", 'the axes "a" and "A" name the same key'],
    ["{ a: { from: 1 } }", "needs both from and to"],
    ["{ a: { from: 1, to: 2, by: 1 } }", 'a range has no key "by"'],
    ["{ a: { from: a, to: z } }", "from must be a number"],
    ["{ a: { from: 1, to: 2, step: 0 } }", "step cannot be 0"],
    ["{ a: { from: 2, to: 1 } }", "a step of 1 never leads from 2 to 1"],
    ["{ a: { from: 0, to: 100000000 } }", "more values than the limit"],
    ["\n  a:\n    - #fff", "# starts a comment"],
  ])("%j is refused at its line", async (axes, message) => {
    const { problem } = await chosen(`matrix: ${axes}`);
    expect(problem.message).toContain(message);
    expect(problem.place.line).toBeGreaterThanOrEqual(3);
  });

  test("comes after the tables, and a --matrix takes the place of the axis of its name", async () => {
    const keys = "matrix: { b: [1, 2], c: [3, 4] }\ndata: [{ a: x }]";
    const { columns, rows } = await chosen(keys, { matrix: ["d=5", "B=9"] });
    expect(columns).toEqual(["a", "B", "c", "d"]);
    expect(rows.map((row) => row.join(""))).toEqual(["x935", "x945"]);
  });

  test("merges with a base's by axis", async () => {
    const files = { "base.yaml": "matrix: { a: [1, 2], b: [3] }" };
    expect((await chosen("extends: base.yaml\nmatrix: { a: [7] }", {}, files)).rows).toEqual([["7", "3"]]);
  });

  test("has a failed row annotated at its line", async () => {
    const rondo = "matrix: { a: [x] }\nrondo: [{ tool: say, args: { text: <<a>> }, expect: { equals: y } }]";
    const run = await playRondo(rondo, { server: MIRROR, env: { GITHUB_ACTIONS: "true" } });
    expect(run.stdout + run.stderr).toContain(`::error file=${run.cwd}/t.rondo.yaml,line=2,`);
  });

  test("cannot share a column with a table", async () => {
    const { problem } = await chosen("matrix: { a: [1] }\ndata: [{ a: x }]");
    expect(problem.message).toMatch(/column "a" is in both .* and matrix\.a/);
  });
});

describe("--where under --pairwise", () => {
  const FOUR = "matrix: { a: [0, 1, 2], b: [0, 1, 2], c: ['', 1, 2], d: [0, 1] }";

  test.each([
    ["a != b", ""],
    ["a == b && b == c", ""],
    ['c != "" && int(c) > int(a)', ""],
    ['int(c) > 1 && (d == "0" && c != "")', ""],
    ['a == "0" || b == "0" || d == "1"', ""],
    ['row["A"] != row.d && true', ""],
    ['row.exists(key, row[key] == "2")', ""],
    ['!(both in ["01", "22"])', "keys: { both: <<a>><<b>> }"],
  ])("%s leaves the pairs that it leaves in a crossed run", async (where, keys) => {
    const whole = await chosen(`${FOUR}\n${keys}`, { where });
    const { rows } = await chosen(`${FOUR}\n${keys}`, { where, pairwise: 2 });
    expect(rows.length).toBeGreaterThan(0);
    expect(whole.rows).toEqual(expect.arrayContaining(rows));
    expect(tuplesIn(rows, 2)).toEqual(tuplesIn(whole.rows, 2));
  });

  test.each([
    ["int(c) > 0", "--where could not be evaluated"],
    ["a == b && b != a", "no row matches --where"],
    ["false", "no row matches --where"],
    ['e == "1"', 'no key named "e"'],
  ])("%s is refused as in a crossed run", async (where, message) => {
    expect((await chosen(FOUR, { where, pairwise: 2 })).problem.message).toContain(message);
  });

  test("crosses only the axes that each condition names", async () => {
    const names = [..."abcdefghijklmnopqrst"];
    const keys = `matrix: { ${names.map((name) => `${name}: { from: 1, to: 4 }`)} }`;
    const where = names.slice(1).map((name, at) => `${name} != ${names[at]}`);
    const { rows } = await chosen(keys, { where: where.join(" && "), pairwise: 2 });
    expect(tuplesIn(rows, 2).size).toBe(190 * 16 - 19 * 4);
    const { problem } = await chosen(keys, { where: where.join(" || "), pairwise: 2 });
    expect(problem.message).toContain("cross to more than the limit of 5 million rows");
  });

  test("shows no secret in its error", async () => {
    const keys = "matrix: { a: [hunter2, swordfish], b: [1, 2] }\nsecrets: a";
    const { problem } = await chosen(keys, { where: "int(a) > 1", pairwise: 2 });
    expect(JSON.stringify(problem)).toContain("***");
    expect(JSON.stringify(problem)).not.toMatch(/hunter2|swordfish/);
  });
});

describe("--pairwise", () => {
  const AXES = "matrix: { locale: [en, de, tr], currency: [EUR, USD, JPY], digits: { from: 0, to: 2 } }\n";
  const SAY = "rondo: [{ tool: say, args: { text: <<locale>><<currency>><<digits>> } }]";

  test("takes a table as one axis, and says what the rows stand for", async () => {
    const steps = "rondo: [{ tool: get-sum, args: { a: <<a>>, b: <<digits>> }, expect: { contains: of <<a>> } }]";
    const run = await playRondo(EVERYTHING + AXES + steps, { table: "a,b\n1,x\n2,y\n3,z\n", args: ["--pairwise"] });
    const rows = run.cases.map(({ row }) => [row.a + row.b, row.locale, row.currency, row.digits]);
    expect(run.code).toBe(0);
    expect(tuplesIn(rows, 2).size).toBe(6 * 9);
    expect(run.cases[0].source).toBe("t.csv:2, t.rondo.yaml:2:20, t.rondo.yaml:2:54, t.rondo.yaml:2:68");
    expect(run.stdout).toContain("9 rows cover all pairs of 81\n");
    expect(run.html.text).toContain("9 rows cover all pairs of 81");
    expect(run.json.pairwise).toEqual([{ rondo: "t.rondo.yaml", strength: 2, rows: 9, crossed_rows: "81" }]);
  });

  test("gives the same rows to a failure's command, to shards and to --rerun", async () => {
    const rondo = `${AXES}rondo: [{ tool: say, args: { text: <<locale>><<digits>> }, expect: { not_contains: tr1 } }]`;
    const flags = ["t.rondo.yaml", "--pairwise", "--where", 'locale != "en" || currency != "EUR"'];
    const whole = await playRondo(rondo, { server: MIRROR, args: flags.slice(1) });
    const { cwd } = whole;
    const failed = whole.cases.filter(({ status }) => status === "failed");
    const names = ({ cases }) => cases.map(({ name }) => name);
    expect(failed[0].rerun).toBe(
      `refrain play t.rondo.yaml --pairwise=2 --where '${flags[3]}' --row ${failed[0].row_number}`,
    );
    expect(names(await play([...flags, "--row", `${failed[0].row_number}`], { cwd }))).toEqual([failed[0].name]);
    const rerun = await play([...flags, "--rerun", whole.paths.tap], { cwd });
    expect([names(rerun), names({ cases: rerun.played })]).toEqual([names(whole), names({ cases: failed })]);

    const shard = async (...more) => (await play([...flags, ...more], { cwd })).paths.tap;
    const [first, second] = await Promise.all([shard("--shard", "1/2"), shard("--shard", "2/2")]);
    const merged = await play(["report", first, second], { cwd });
    expect(names(merged)).toEqual(names(whole));
    expect(merged.stdout.match(/rows cover all pairs of 27 that --where allows/g)).toHaveLength(1);
    const crossed = await play([flags[0], ...flags.slice(2), "--shard", "2/2"], { cwd });
    expect((await refrain(["report", first, crossed.paths.tap], { cwd })).code).toBe(2);
  });

  test("uses the baselines of a crossed run, and never prunes them", async () => {
    const run = await playRondo(AXES + SAY, { server: MIRROR, args: ["--update"] });
    const baselines = read(run, "t.rondo.yaml.snap");
    const again = (...flags) => refrain(["t.rondo.yaml", "--pairwise", ...flags], { cwd: run.cwd });
    expect(await again("--snapshot", "--strict")).toMatchObject({ code: 0, stderr: "" });
    expect((await again("--update", "--prune")).stderr).toContain("--prune cannot be used with --pairwise");
    expect(read(run, "t.rondo.yaml.snap")).toBe(baselines);
  });

  test.each([
    [["--pairwise", "t.rondo.yaml"], 0, "9 rows cover all pairs of 27"],
    [["t.rondo.yaml", "--pairwise=3"], 0, "27 rows cover all triples of 27"],
    [["--pairwise", "6", "t.rondo.yaml"], 0, "27 rows cover all 6-way combinations of 27"],
    [["t.rondo.yaml", "--pairwise=7"], 2, '--pairwise must be a whole number from 2 to 6, not "7"'],
  ])("reads %j", async (words, code, said) => {
    const files = { "t.rondo.yaml": `server: { command: x }\n${AXES}${SAY}` };
    const run = await refrain([...words, "--dry-run"], { files });
    expect(run.stdout + run.stderr).toContain(said);
    expect(run.code).toBe(code);
  });

  test("warns where there is only one axis", async () => {
    const { rows, notices } = await chosen("data: [{ a: 1, b: 1 }, { a: 2, b: 2 }]", { pairwise: 2 });
    expect(rows).toHaveLength(2);
    expect(notices).toEqual(["--pairwise has no effect with fewer than two axes"]);
  });
});
