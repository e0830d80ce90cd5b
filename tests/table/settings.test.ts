import { describe, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { refrain } from "../support/refrain.ts";
import { play } from "../support/reports.ts";
import { EVERYTHING } from "../support/rondos.ts";

const saved = (name) => readFileSync(join(import.meta.dir, "workbooks", name));
const book = { "cases.xlsx": saved("libreoffice.xlsx") };
const echo = (data, key = "city") =>
  `${EVERYTHING}data: ${data}\nrondo: [{ tool: echo, args: { message: <<${key}>> }, expect: { contains: Echo } }]`;
const valuesOf = (run, key) => run.cases.map(({ row }) => row[key]);

test("workbooks of three writers make the same calls as their CSV", async () => {
  const rondo = (data) => `${EVERYTHING}data: ${data}
rondo:
  - { tool: echo, args: { message: <<city>> } }
  - { tool: get-sum, args: { a: <<a>>, b: <<b>> }, expect: { contains: is <<total>>. } }`;
  const files = {
    "a.csv": 'city,a,b,total\nMalmö,1,2,3\n"São Paulo, SP",0.125,-4,-3.875\nOslo,100000,0,100000\n',
    "b.xlsx": saved("libreoffice.xlsx"),
    "c.xlsx": saved("openpyxl.xlsx"),
    "d.xlsx": saved("xlsxwriter.xlsx"),
  };
  for (const table of Object.keys(files)) files[`${table}.rondo.yaml`] = rondo(table);
  const run = await play([".", "--trace"], { files });
  expect(run.code).toBe(0);
  const calls = run.stderr.match(/"name":"(?:echo|get-sum)","arguments":\{.*?\}/g);
  expect(calls).toHaveLength(24);
  expect(calls).toEqual(Array(4).fill(calls.slice(0, 6)).flat());
  expect(run.cases.slice(3, 6).map(({ source }) => source)).toEqual(["b.xlsx:6", "b.xlsx:7", "b.xlsx:10"]);
});

test("--sheet replaces the rondo's, is in the rerun command, and no zone shifts a date", async () => {
  const rondo = echo("{ file: cases.xlsx, sheet: Errors }", "value").replace("contains: Echo", "equals: other");
  const run = await play(["t.rondo.yaml", "--sheet", "Values", "--where", "name == 'clock change'"], {
    files: { ...book, "t.rondo.yaml": rondo },
    env: { TZ: "Europe/Stockholm" },
  });
  expect(valuesOf(run, "value")).toEqual(["2024-03-31T02:30:00"]);
  expect(run.stdout).toContain("--sheet Values --row 14");
});

test("a workbook can be piped in", async () => {
  const files = { "t.rondo.yaml": echo("none.csv") };
  const run = await play(["t.rondo.yaml", "--data", "-", "--dry-run"], { files, stdin: book["cases.xlsx"] });
  expect(valuesOf(run, "city")).toEqual(["Malmö", "São Paulo, SP", "Oslo"]);
});

test("each rondo of a folder reads its table as its data says, and as the flags say otherwise", async () => {
  const files = {
    "a.rondo.yaml": echo("{ file: a.csv, encoding: windows-1252, delimiter: ':' }"),
    "a.csv": Buffer.from("city:n\nMalmö:1\n", "latin1"),
    "b.rondo.yaml": echo("b.csv"),
    "b.csv": Buffer.from("\ufeffcity\nMalmö\n", "utf16le"),
    "c.rondo.yaml": echo("{ file: cases.xlsx, sheet: Lists }", "hidden"),
    ...book,
  };
  const run = await play([".", "--dry-run", "--encoding", "utf-16le"], { files });
  expect(run.cases.map(({ row }) => row.city ?? row.hidden)).toEqual(["Malmö", "Malmö", "yes"]);
});

describe("is refused", () => {
  test.each([
    ["{ sheet: Cases }", [], "data names no file"],
    ["{ file: t.csv, encodng: utf-8 }", [], 'did you mean "encoding"?'],
    [
      "{ file: t.csv, encoding: klingon }",
      [],
      'error: encoding "klingon" is not a known encoding\n  --> t.rondo.yaml:2:',
    ],
    ["{ file: t.csv, delimiter: x }", [], 'error: delimiter "x" cannot separate cells\n  --> t.rondo.yaml:2:'],
    ["{ file: t.csv, sheet: Cases }", [], "sheet has no effect, since t.csv is a text table"],
    ["{ file: cases.xlsx, encoding: utf-8 }", [], "encoding has no effect, since cases.xlsx is a workbook"],
    ["t.csv", ["--sheet", "Cases"], "--sheet has no effect, since no table is an .xlsx workbook"],
  ])("data: %s %j", async (data, args, message) => {
    const files = { ...book, "t.csv": "city\nOslo\n", "t.rondo.yaml": echo(data) };
    const run = await refrain(["t.rondo.yaml", ...args], { files });
    expect(run).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  });
});
