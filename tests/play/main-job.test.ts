import { describe, expect, test } from "bun:test";
import { readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { runnableExamples } from "../support/examples.ts";
import { folder } from "../support/folder.ts";
import { refrain, root } from "../support/refrain.ts";
import { play, prove, readJunit, readTap } from "../support/reports.ts";
import { EVERYTHING, MIRROR, playRondo, read, SCRIPTED, serverBlock } from "../support/rondos.ts";
import { filesystem } from "../support/servers.ts";

const SUM = `${EVERYTHING}rondo:
  - name: adds
    tool: get-sum
    args: { a: <<a>>, b: <<b>> }
    expect: { is_error: <<fails>>, contains: <<expected>> }
`;
const TABLE = "a,b,fails,expected\n1,2,,is 3.\n\n2,2,,is 5.\nx,2,true,expected number\n";
const SAY = "rondo:\n  - tool: say\n    args: { text: <<word>> }\n    expect: { equals: yes }\n";

describe("a rondo over a table, against server-everything", () => {
  test("JUnit on stdout carries each row's values", async () => {
    const run = await refrain(["data/sums.rondo.yaml", "--data", "data/sums.csv", "--output", "junit"], { cwd: root });
    expect(run.code).toBe(0);
    const { cases } = readJunit(run.stdout);
    expect(cases.map((one) => one.status)).toEqual(Array(6).fill("passed"));
    expect(cases[2].properties).toMatchObject({ source: "data/sums.csv:4", "row.a": "0.5", "row.b": "0.25" });
    expect(run.stderr).toContain("6 passed");
  });

  test("a failing row is traced to its line, and its command plays it again", async () => {
    const run = await playRondo(SUM, { table: TABLE, args: ["--output", "tap"] });
    expect(run.code).toBe(1);
    expect(run.statuses).toEqual(["passed", "failed", "passed"]);
    const { diag } = readTap(run.stdout).points[1];
    expect(diag).toMatchObject({
      source: "t.csv:4",
      row_number: 2,
      row: { a: "2", expected: "is 5." },
      step: "adds",
      at: "t.rondo.yaml:3",
    });
    expect(diag.rerun).toBe("refrain play t.rondo.yaml --data t.csv --row 2");
    expect(prove(run.paths.tap)?.output ?? "Failed test:  2").toContain("Failed test:  2");

    const again = await play(diag.rerun.split(" ").slice(1), { cwd: run.cwd });
    expect(again.cases.map((one) => [one.row_number, one.status])).toEqual([[2, "failed"]]);
  });

  test("the text report shows all that is needed to mend the row", async () => {
    const { stdout, json } = await playRondo(SUM, { table: TABLE });
    expect(stdout.replace(/[\d.]+m?s\b/g, "TIME")).toBe(`t  t.rondo.yaml
  ✓ row 1: a=1, b=2, fails=, expected=is 3.  TIME
  ✗ row 2: a=2, b=2, fails=, expected=is 5.  TIME
  ✓ row 3: a=x, b=2, fails=true, expected=expected number  TIME

✗ row 2: a=2, b=2, fails=, expected=is 5.
    adds  t.rondo.yaml:3
      the output does not contain the expected text
        expected  is 5.
        actual    The sum of 2 and 2 is 4.
      sent  get-sum {"a":2,"b":2}
    table   t.csv:4
    values  a=2, b=2, fails=, expected=is 5.
    rerun   refrain play t.rondo.yaml --data t.csv --row 2

Refrain ${json.refrain_version}, started ${json.started_at} on mcp-servers/everything 2.0.0 (protocol 2025-11-25)
FAIL  2 passed, 1 failed in TIME
`);
  });
});

test("server-filesystem reads the files that the rows name", async () => {
  const dir = folder({ "a.txt": "alpha" });
  const rondo = `${serverBlock(filesystem(dir))}rondo:
  - tool: read_text_file
    args: { path: "${dir}/<<file>>" }
    expect: { is_error: <<fails>>, matches: <<pattern>> }
`;
  const run = await playRondo(rondo, { table: "file,fails,pattern\na.txt,,^alpha$\nb.txt,yes,(?i)enoent\nb.txt,,.\n" });
  expect(run.statuses).toEqual(["passed", "passed", "failed"]);
  expect(run.cases[2].message).toStartWith("the tool returned an error: ENOENT");
});

test("every example in data/ passes", async () => {
  const { files, paths, options } = runnableExamples();
  const run = await play(paths, options);
  expect(run.code).toBe(0);
  expect([...new Set(run.cases.map((one) => one.rondo))]).toContainAllValues(files);
  expect(run.stderr).not.toContain("warning");
  expect((await play(["data/greetings.rondo.yaml", "--snapshot"], { cwd: root })).code).toBe(0);
});

describe("the demo", () => {
  test("passes in an empty folder, and leaves nothing there", async () => {
    const run = await play(["demo"]);
    expect([run.code, run.json.passed]).toEqual([0, 7]);
    expect(readdirSync(run.cwd)).toEqual([]);
  });

  test("with a folder leaves files to edit, and never overwrites them", async () => {
    const first = await refrain(["demo", "tour"]);
    writeFileSync(join(first.cwd, "tour/convert.csv"), `${read(first, "tour/convert.csv")}1,km,m,,999 m\n`);
    for (const args of [["tour"], ["demo", "tour"]]) {
      const run = await play(args, { cwd: first.cwd });
      expect([run.code, run.cases.at(-1).status, run.cases.at(-1).source]).toEqual([1, "failed", "tour/convert.csv:9"]);
    }
  });
});

describe("choosing what plays", () => {
  const words = { server: MIRROR, table: "word\nyes\nno\nyes\nno\nyes\n" };

  test("--row keeps the rows' numbers", async () => {
    const run = await playRondo(SAY, { ...words, args: ["--row", "1,4-5"] });
    expect(run.cases.map((one) => one.row_number)).toEqual([1, 4, 5]);
  });

  test("--where sees the row's cells", async () => {
    const run = await playRondo(SAY, { ...words, args: ["--where", 'word == "yes"'] });
    expect([run.code, run.cases.map((one) => one.row_number)]).toEqual([0, [1, 3, 5]]);
  });

  test("--bail starts no row after a failure", async () => {
    const run = await playRondo(SAY, { ...words, args: ["--bail"] });
    expect([run.code, run.statuses, run.calls.length]).toEqual([1, ["passed", "failed"], 2]);
    expect(run.stderr).toContain("3 rows unplayed");
  });

  test("--quiet leaves out the passes", async () => {
    const { stdout } = await playRondo(SAY, { ...words, args: ["--quiet"] });
    expect(stdout).not.toContain("✓");
    expect(stdout).toContain("✗ row 2");
  });

  test("--dry-run shows the steps filled in, and starts nothing", async () => {
    const rondo =
      "rondo:\n  - { tool: say, args: { text: <<word>> }, echo: said }\n  - { tool: say, args: { text: again <<said>> } }\n";
    const run = await playRondo(rondo, { ...words, args: ["--dry-run", "--row", "2"] });
    expect([run.code, run.starts]).toEqual([0, []]);
    expect(run.stdout).toContain('{"text":"no"}');
    expect(run.stdout).toContain('{"text":"again <<said>>"}');
  });

  test("a folder stands for its rondos, and warns of one that is named otherwise", async () => {
    const rondo = (tool) => `${SCRIPTED}rondo:\n  - tool: ${tool}\n`;
    const files = {
      "server.mjs": MIRROR,
      "t/b.rondo.yaml": rondo("mirror"),
      "t/a/a.rondo.yaml": rondo("say"),
      "t/c.yaml": rondo("say"),
      "t/ci.yaml": "a: 1",
    };
    const run = await play(["t", "t/b.rondo.yaml"], { files });
    expect(run.cases.map((one) => one.rondo)).toEqual(["t/a/a.rondo.yaml", "t/b.rondo.yaml"]);
    expect(run.json.notices.map((notice) => notice.message)).toEqual([
      "t/c.yaml looks like a rondo, but is not played",
    ]);
  });

  test("links to folders are followed, once", async () => {
    const cwd = folder({
      "server.mjs": MIRROR,
      "t/a.rondo.yaml": `${SCRIPTED}rondo: [{ tool: say }]`,
      "u/b.rondo.yaml": `${SCRIPTED}rondo: [{ tool: say }]`,
    });
    symlinkSync("../u", join(cwd, "t/linked"));
    symlinkSync("../t", join(cwd, "u/back"));
    expect((await play(["t"], { cwd })).cases.map((one) => one.rondo)).toEqual([
      "t/a.rondo.yaml",
      "t/linked/b.rondo.yaml",
    ]);
  });

  test("--server supplies a server to a plain list of steps, and replaces one that is there", async () => {
    const args = ["--server", `'${process.execPath}' server.mjs "two words"`];
    for (const rondo of ["- tool: mirror\n", "server: { command: missing }\nrondo: [{ tool: mirror }]\n"]) {
      const run = await playRondo(rondo, { files: { "server.mjs": MIRROR }, args });
      expect([run.code, run.starts[0].argv]).toEqual([0, ["two words"]]);
    }
  });
});

describe("a run that checked nothing never exits 0", () => {
  test.each([
    ["every step is skipped", "rondo: [{ tool: mirror, when: 'false' }]", [], "nothing was checked"],
    ["no step makes a call", "rondo: [{ sleep: 1ms }]", [], "nothing was checked"],
    ["only a hook made a call", "before: [{ tool: mirror }]\nrondo: [{ sleep: 1ms }]", [], "nothing was checked"],
    [
      "the only failure is ignored, and had no answer",
      "rondo: [{ tool: gone, ignore_errors: true }]",
      [],
      "nothing was checked",
    ],
    ["the tags select no step", "rondo: [{ tool: mirror }]", ["--tags", "x"], "leave no step"],
    ["--row is past the end", SAY, ["--matrix", "word=a,b", "--row", "2-3"], "only 2 rows"],
    ["--where matches no row", SAY, ["--matrix", "word=a,b", "--where", "word == 'c'"], "no row matches"],
  ])("%s", async (_, rondo, args, message) => {
    const run = await playRondo(rondo, { server: MIRROR, args });
    expect(run.code).toBe(2);
    expect(run.stderr).toContain(message);
  });
});
