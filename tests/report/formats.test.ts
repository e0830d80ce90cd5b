import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { badInput } from "../../src/base/fatal.ts";
import { seeded } from "../support/property.ts";
import { agreeing, readCsv } from "../support/reports.ts";
import { events, hostile, hostileCases, row, rowless, written, zones } from "./runs.ts";

async function reports(run) {
  const texts = {};
  for (const format of ["tap", "junit", "json", "csv", "html"]) texts[format] = await written(format, run);
  for (const text of Object.values(texts)) expect(text).not.toMatch(/[^\P{Cc}\r\n\t]/u);
  return agreeing(texts, run.at(-1).summary.exitCode);
}

test("all formats agree whatever the text, and JSON gives back every row", async () => {
  const property = fc.asyncProperty(hostileCases, fc.option(hostile, { freq: 2 }), async (cases, message) => {
    const { json } = await reports(events(cases, { stop: message === null ? undefined : badInput({ message }) }));
    const values = json.cases.map((one, index) => cases[index].suite.columns.map((column) => one.row[column]));
    expect(values).toEqual(cases.map((one) => one.row?.values ?? []));
  });
  await fc.assert(property, seeded(100));
});

test("a run that stops before any suite fails in every format", async () => {
  const { json, csv, html } = await reports(events([], { stop: badInput({ message: "no such rondo" }) }));
  expect(json.errors).toEqual([{ message: "no such rondo" }]);
  expect(csv.rows[0]).toContain("no such rondo");
  expect(html.text).toContain("error: no such rondo");
});

test("an exit code that no case explains still fails every format", async () => {
  const run = events([row(1, ["UTC"])]);
  run.at(-1).summary.exitCode = 1;
  expect((await reports(run)).tap.bailout).toBe("the run ended with exit code 1");
});

test("JSON has each step's failure, and each panel's data", async () => {
  const panel = { key: "coverage", title: "Coverage", head: [], rows: [], data: { total_tools: 1 } };
  const failed = row(1, ["Mars"], "failed", { message: "not equal", expected: "a", actual: "b", diff: "-a\n+b" });
  const { json } = await reports(events([failed], { extra: [{ type: "panel", panel }] }));
  expect(json).toMatchObject({ ok: false, total: 1, failed: 1, duration_ms: 12.5, coverage: { total_tools: 1 } });
  expect(json.cases[0]).toMatchObject({
    name: "row 1: tz=Mars",
    rondo: "zones.rondo.yaml",
    row_number: 1,
    source: "zones.csv:2",
    row: { tz: "Mars" },
    steps: [{ name: "time is reported", status: "failed", message: "not equal", expected: "a", diff: "-a\n+b" }],
  });
});

test("CSV has the columns of every table, and then the results", async () => {
  const suite = { name: "more", file: "more.rondo.yaml", columns: ["status", "tz"] };
  const cases = [
    row(1, ["UTC"]),
    rowless("after", "failed", { message: "no" }),
    row(1, ["on", "CET"], "passed", { suite }),
  ];
  expect(await written("csv", events(cases))).toBe(
    `tz,status,result_status,step,message,duration_ms,case,rondo,row_number,source,expected,actual,diff,refrain_version,started_at,servers
UTC,,passed,,,1.2,row 1: tz=UTC,zones.rondo.yaml,1,zones.csv:2,,,,,,
,,failed,after,no,1.2,after,zones.rondo.yaml,,,,,,,,
CET,on,passed,,,1.2,"row 1: status=on, tz=CET",more.rondo.yaml,1,zones.csv:2,,,,,,
`,
  );
});

test("CSV gives a spreadsheet no formula, and changes nothing else", async () => {
  const formulas = ["=1+1", "+cmd|x", "-1-1", "@SUM(A1)", " =1", "\t1", "=1\n2"];
  const harmless = ["-5", "+1.5e3", "a=b", 'say "hi"', "two\r\nlines", " x ", "007", "a;=1"];
  const suite = { ...zones, columns: ["=name"] };
  const cases = [...formulas, ...harmless].map((value, index) => row(index + 1, [value], "passed", { suite }));
  const { header, rows } = readCsv(await written("csv", events(cases)));
  expect(header[0]).toBe("'=name");
  expect(rows.map(([cell]) => cell)).toEqual([...formulas.map((formula) => `'${formula}`), ...harmless]);
});

test("a large report waits for a slow reader", async () => {
  const { createReporter } = await import("../../src/report/csv.ts");
  let [text, unread, mostUnread] = ["", 0, 0];
  const reporter = createReporter({
    write(piece) {
      text += piece;
      unread += piece.length;
      mostUnread = Math.max(mostUnread, unread);
    },
    async backlog() {
      await new Promise(setImmediate);
      unread = 0;
    },
  });
  const values = Array.from({ length: 10_000 }, (_, index) => `é${index}`);
  for (const event of events(values.map((tz, index) => row(index + 1, [tz])))) await reporter(event);
  expect(readCsv(text).rows.map(([tz]) => tz)).toEqual(values);
  expect(mostUnread).toBeLessThan(text.length / 10);
});

test("CSV has a line for each wrong field of a row", async () => {
  const failed = row(1, ["Mars"], "failed");
  failed.steps[0].problems = [
    { message: "total differs", expected: "3", actual: "4" },
    { message: "tax is missing", expected: "1" },
    { message: "unit differs", expected: "EUR", actual: "USD" },
  ];
  const { column } = readCsv(await written("csv", events([failed])));
  expect(["message", "expected", "actual", "diff"].flatMap(column)).toEqual([
    "total differs\ntax is missing\nunit differs",
    "3\n1\nEUR",
    "4\n\nUSD",
    "",
  ]);
});

test("text details three failures of one cause, and all of them under --verbose", async () => {
  const cases = Array.from({ length: 400 }, (_, index) => row(index + 1, [`z${index}`], "failed"));
  const detailed = async (run) => (await written("text/text", events(cases, { run }))).match(/^✗ row /gm).length;
  expect([await detailed({}), await detailed({ verbose: true })]).toEqual([3, 400]);
});
