import { describe, expect, test } from "bun:test";
import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { zip } from "../../scripts/workbook.ts";
import { folder } from "../support/folder.ts";
import { refrain, start } from "../support/refrain.ts";
import { play } from "../support/reports.ts";
import { EVERYTHING, read } from "../support/rondos.ts";

const SUM = "rondo: [{ tool: get-sum, args: { a: <<a>>, b: <<b>> }, expect: { contains: is <<total>>. } }]";
const ECHO = "rondo: [{ tool: echo, args: { message: <<a>> } }]";
const rondo = (top, steps = SUM) => ({ "t.rondo.yaml": `${EVERYTHING}${top}\n${steps}` });
const TABLES = {
  "cases/a.csv": "a,b,total\n1,2,3\n2,2,4\n",
  "cases/b.csv": 'Total;B;A\n"3.5";1,5;2\n9;1;1\n',
  "cases/c.jsonl": '{"b": 5, "a": 1, "total": 6}\n',
};
const SOURCES = ["cases/a.csv:2", "cases/a.csv:3", "cases/b.csv:2", "cases/b.csv:3", "cases/c.jsonl:1"];
const sourcesOf = (run) => run.cases.map(({ source }) => source);
const dry = (args, files) => play(["t.rondo.yaml", "--dry-run", ...args], { files });
const rerunIn = (run) => /rerun +refrain (.*)/.exec(run.stdout)[1].replaceAll("'", "").split(" ");

/** A workbook of these sheets, each given as lines of cells between commas. A name that starts with a dot is hidden. */
function book(sheets) {
  const link = (id, kind, target) => `<Relationship Id="${id}" Type="/${kind}" Target="${target}"/>`;
  const cell = (text) => (text.startsWith("#") ? `<c t="e"><v>${text}</v></c>` : `<c t="str"><v>${text}</v></c>`);
  const row = (line) => `<row>${line.split(",").map(cell).join("")}</row>`;
  const names = Object.keys(sheets);
  const tab = (name, at) => `<sheet name="${name}" r:id="s${at}"${name.startsWith(".") ? ' state="hidden"' : ""}/>`;
  const parts = names.map((name, at) => [
    `${at}.xml`,
    `<worksheet><sheetData>${sheets[name].map(row).join("")}</sheetData></worksheet>`,
  ]);
  return zip({
    "_rels/.rels": `<Relationships>${link("main", "officeDocument", "book.xml")}</Relationships>`,
    "_rels/book.xml.rels": `<Relationships>${names.map((_, at) => link(`s${at}`, "worksheet", `${at}.xml`)).join("")}</Relationships>`,
    "book.xml": `<workbook><sheets>${names.map(tab).join("")}</sheets></workbook>`,
    ...Object.fromEntries(parts),
  });
}

describe("tables with the same columns", () => {
  test.each([
    ["repeated --data", "", Object.keys(TABLES).flatMap((file) => ["--data", file])],
    ["a glob for --data", "", ["--data", "cases/*"]],
    ["a list", `data: [${Object.keys(TABLES)}]`, []],
    ["a glob", "data: '**/*.{csv,jsonl}'", []],
    ["a list under file", "data: { file: [cases/*.csv, cases/c.jsonl], encoding: utf-8 }", []],
  ])("are appended by %s, each read in its own order and dialect", async (_, top, args) => {
    const run = await play(["t.rondo.yaml", ...args], { files: { ...TABLES, ...rondo(top) } });
    expect(sourcesOf(run)).toEqual(SOURCES);
    expect(run.cases.map(({ status }) => status)).toEqual(["passed", "passed", "passed", "failed", "passed"]);
    const again = await play(rerunIn(run), { cwd: run.cwd });
    expect(again.cases).toMatchObject([{ source: "cases/b.csv:3", row: { a: "1", b: "1", total: "9" } }]);
  });

  test("keep their own types", async () => {
    const files = {
      "a.jsonl": '{"a": "7"}',
      "b.csv": "a\n7\n",
      ...rondo("", ECHO.replace("echo", "get-sum").replace("message", "b: 1, a")),
    };
    const run = await play(["t.rondo.yaml", "--data", "a.jsonl", "--data", "b.csv"], { files });
    expect(run.cases.map(({ status }) => status === "passed")).toEqual([false, true]);
  });

  test("are one axis, beside a table that shares no column", async () => {
    const files = { "x.csv": "a\n1\n", "y.csv": "b,total\n1,1\n2,2\n", "z.csv": "a\n2\n" };
    const run = await dry([], { ...files, ...rondo("data: [x.csv, y.csv, z.csv]") });
    expect(sourcesOf(run)).toEqual(["x.csv:2, y.csv:2", "x.csv:2, y.csv:3", "z.csv:2, y.csv:2", "z.csv:2, y.csv:3"]);
  });

  test("are dealt to shards as one", async () => {
    const run = await dry(["--shard", "2/2"], { ...TABLES, ...rondo("data: cases/*") });
    expect(sourcesOf(run)).toEqual([SOURCES[1], SOURCES[3]]);
  });

  test("end a scenario at their seam", async () => {
    const files = { "x.csv": "flow,a\nf,1\nf,2\n", "y.csv": "flow,a\nf,3\nf,4\n" };
    const top = "data: [x.csv, y.csv]\nscenario: <<flow>>\nmatrix: { n: [1, 2] }";
    const run = await dry(["--row", "4"], { ...files, ...rondo(top, ECHO) });
    expect(run.cases.map(({ row }) => row.a + row.n)).toEqual(["31", "41"]);
  });

  test("read | file beside each, and a rerun does not take one's row for the other's", async () => {
    const steps = "rondo: [{ tool: echo, args: { message: hi }, expect: { equals: <<a | file>> } }]";
    const files = {
      "x/t.csv": "a\nsaid.txt\n",
      "x/said.txt": "Echo: hi",
      "y/t.csv": "a\nsaid.txt\n",
      "y/said.txt": "no",
    };
    const { cwd } = await refrain(["t.rondo.yaml", "--row", "1", "--report", "tap=first.tap"], {
      files: { ...files, ...rondo("data: '*/t.csv'", steps) },
    });
    const run = await refrain(["t.rondo.yaml", "--rerun", "first.tap"], { cwd });
    expect(run).toMatchObject({ code: 1, stdout: expect.stringMatching(/table +y\/t.csv:2/) });
  });

  test("give a mistake the file and the spelling of its own row", async () => {
    const files = { "x.csv": "a\n1s\n", "y.csv": "A\nsoon\n" };
    const steps = "rondo: [{ tool: echo, args: { message: hi }, timeout: <<a>> }]";
    const run = await refrain(["t.rondo.yaml"], { files: { ...files, ...rondo("data: [x.csv, y.csv]", steps) } });
    expect(run).toMatchObject({ code: 2, stderr: expect.stringMatching(/column "A": .*\n +--> y.csv:2/) });
  });
});

describe("a glob", () => {
  test("takes links, and each file once, but no folder, hidden file or lock of Excel's", async () => {
    const cwd = folder({
      ...{ "[v]/b.csv": "a\n2\n", "[v]/a.csv": "a\n1\n", "far.csv": "a\n3\n" },
      ...{ "[v]/.x.csv": "?", "[v]/~$a.csv": "?", "[v]/d.csv/x": "?" },
      "[v]/t.rondo.yaml": `${EVERYTHING}data: [b.csv, '*.csv', ./b.csv]\n${ECHO}`,
    });
    symlinkSync("../far.csv", join(cwd, "[v]/c.csv"));
    expect(sourcesOf(await play(["[v]", "--dry-run"], { cwd }))).toEqual(["[v]/b.csv:2", "[v]/a.csv:2", "[v]/c.csv:2"]);
  });

  test("is watched for new files", async () => {
    const watch = start(["t.rondo.yaml", "--watch"], {
      files: { "c/a.csv": "a\n1\n", ...rondo("data: c/*.csv", ECHO) },
    });
    try {
      await watch.stderr.until("watching");
      writeFileSync(join(watch.cwd, "c/b.csv"), "a\n2\n");
      await watch.stdout.until("2 passed");
      expect(watch.stderr.text).toContain("because c/b.csv changed");
    } finally {
      watch.child.kill("SIGINT");
      await watch.finished;
    }
  });
});

test.each([
  ["data: gone/*.csv", [], "no table matches gone/*.csv\n  --> t.rondo.yaml:2:7"],
  ["data: [cases/a.csv, '*.tsv']", [], "no table matches *.tsv"],
  ["data: [cases/a.csv, more.csv]", [], 'only more.csv has "note"'],
  ["data: '*.csv'", [], "*.csv matches both more.csv and other.csv, which share no column"],
  ["data: [cases/a.csv, { a: 1 }]", [], "an item of data must be text"],
  ["data: { file: [] }", [], "file is an empty list"],
  ["data: cases/*", ["--report", "csv=cases/b.csv"], "--report would overwrite cases/b.csv"],
  ["data: cases/*", ["--update", "--prune", "--data", "cases/a.csv"], "where --data changes the cases"],
])("%s %j is refused", async (top, args, message) => {
  const files = { ...TABLES, "more.csv": "a,b,total,note\n1,1,2,x\n", "other.csv": "c\n1\n", ...rondo(top) };
  const run = await refrain(["t.rondo.yaml", ...args], { files });
  expect(run).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  expect(read(run, "cases/b.csv")).toBe(TABLES["cases/b.csv"]);
});

describe("sheets", () => {
  const One = ["a,b,total", "1,2,3"];
  const sheets = { One, "Two,more": ["Title", "total,b,a", "9,1,1"], Lists: ["a", "1"], ".Old": One };
  const files = { "t.xlsx": book(sheets), ...rondo("data: t.xlsx") };

  test("are appended, and each row names its own", async () => {
    const args = ["t.rondo.yaml", "--sheet", "one", "--sheet", "Two,more", "--sheet", "One"];
    const run = await play(args, { files, env: { GITHUB_ACTIONS: "true" } });
    expect(sourcesOf(run)).toEqual(["t.xlsx[One]:2", "t.xlsx[Two,more]:3"]);
    expect(run.stderr).toContain("--> t.xlsx[Two,more]:1");
    expect(run.stderr + run.stdout).toMatch(/::error file=\S*t\.xlsx,line=3,/);
    expect(sourcesOf(await play(rerunIn(run), { cwd: run.cwd }))).toEqual(["t.xlsx[Two,more]:3"]);
  });

  test("can be listed in the rondo, beside a text table", async () => {
    const run = await dry([], {
      ...files,
      ...TABLES,
      ...rondo("data: { file: [cases/c.jsonl, t.xlsx], sheet: [.Old, One] }"),
    });
    expect(sourcesOf(run)).toEqual(["cases/c.jsonl:1", "t.xlsx[.Old]:2", "t.xlsx[One]:2"]);
  });

  test("are named in a mistake", async () => {
    const broken = { "t.xlsx": book({ One, Two: ["a,b,total", "1,#N/A,3"] }) };
    const run = await refrain(["t.rondo.yaml", "--sheet", "One", "--sheet", "Two"], { files: { ...files, ...broken } });
    expect(run).toMatchObject({ code: 2, stderr: expect.stringContaining("--> t.xlsx[Two]:2") });
  });

  test.each([
    ["has the rondo's columns", sheets, "", "--sheet One --sheet Two,more,"],
    ["lacks only a key with a default", { One, Two: ["a,total", "1,3"] }, "keys: { b: 2 }", "--sheet One --sheet Two,"],
    ["has them, and the first has none", { Notes: ["hello", "there"], One }, "", "play: --sheet One,"],
  ])("must be named where a second visible one %s", async (_, all, keys, hint) => {
    const run = await refrain(["t.rondo.yaml"], { files: { "t.xlsx": book(all), ...rondo(`data: t.xlsx\n${keys}`) } });
    expect(run).toMatchObject({ code: 2, stderr: expect.stringContaining(hint) });
  });

  test("need no name where the others are hidden, empty or hold something else", async () => {
    const other = { "t.xlsx": book({ One, Lists: sheets.Lists, Empty: [], ".Old": One }) };
    expect(sourcesOf(await dry([], { ...files, ...other }))).toEqual(["t.xlsx:2"]);
  });

  test("leave the choice to whoever names one", async () => {
    expect(sourcesOf(await dry(["--sheet", "One"], files))).toEqual(["t.xlsx:2"]);
  });
});
