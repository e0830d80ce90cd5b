import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { clip } from "../../src/base/words.ts";
import { Queries } from "../../src/report/html/browser/filter.ts";
import { cellsOf, runOf, titleOf } from "../../src/report/html/browser/run.ts";
import { termFor } from "../../src/report/html/browser/terms.ts";
import { fragmentOf, viewIn } from "../../src/report/html/browser/view.ts";
import { events, hostile, written } from "../report/runs.ts";
import { seeded } from "../support/property.ts";
import { green, prices, rowsOf } from "./sample-runs.ts";

/** The run as the page's script sees it, and `find`, which gives the cases that a filter keeps. */
async function searchable(cases) {
  const html = await written("html", events(cases));
  const data = (id) => JSON.parse(new RegExp(`id="${id}">(.*?)</script>`, "s").exec(html)[1]);
  const run = runOf(data("run"), data("cases"));
  const queries = new Queries(run);
  return { run, queries, find: (text) => run.cases.filter(queries.parse(text).matches) };
}

const { find, queries, run } = await searchable([...prices, ...green("sums")]);

test.each([
  ["a value is whole", "amount=1", 12],
  ["terms of two columns must both hold", "amount=1 locale=tr", 4],
  ["terms of one column are alternatives", "amount=1 amount=2", 24],
  ["capitals do not matter", "LOCALE=DE money=jpy", 20],
  ["a value with a space stands in quotes", 'land="New Zealand"', 80],
  ["a value with a space needs none", "land=New Zealand amount=1", 4],
  ["words may follow it", "land=new zealand reported", 80],
  ["commas join pairs", "locale=tr, money=EUR", 20],
  ["a comma needs no space", "locale=tr,money=EUR", 20],
  ["so does a suspect's and", "locale=tr, amount=1 and money=EUR", 1],
  [
    "a suspect's sentence stands for its values",
    "19 of 20 rows with locale=tr and money=EUR failed; no other row did",
    20,
  ],
  ["backticks may come along", "`locale=tr` and `money=EUR`", 20],
  ["so may the bar of values on several lines", "locale=tr      |  money=EUR", 20],
  ["spaces may stand around the sign", "locale = tr money =EUR amount= 1", 1],
  ["a comma within a number ends no value", "amount=1,000", 0],
  ["a value may be only begun", "land=New…", 80],
  ["a suspect's cause finds its rows", "prices › time is reported: the price is wrong", 76],
  ["a quote may still be open", 'land="New Zealand', 80],
  ["a suite without the column has no match", "a=1", 3],
  ["a word is found in a step's name", "reported", 246],
  ["a word is found in a failure's details", "DOTLESS", 76],
  ["words in quotes stay together", '"is price"', 0],
  ["words without quotes need not", "is price wrong", 76],
  ["what names no column is a word", "ount=1", 132],
  ["colours are not text", "[31m", 0],
])("in the filter, %s", (_, text, count) => {
  expect(find(text)).toHaveLength(count);
});

test.each([
  ["locale=tr land=Old Zealand, money=EUR", [/^No row has land=Old Zealand\. /]],
  ["locale=tr locale = xx", [/^No row has locale = xx\. /]],
  ["lcoale = tr", [/^No column is named lcoale, /]],
  ["land=New Zealand wrong", []],
])("the filter %s says what it could not read", (text, remarks) => {
  expect(queries.parse(text).remarks).toEqual(remarks.map((remark) => expect.stringMatching(remark)));
});

test("a case's title finds that case", () => {
  for (const one of run.cases) expect(find(titleOf(one, run))).toEqual([one]);
});

test("a cell is found as the page shows it: cut, empty, in quotes, or in a name", async () => {
  const long = (more) => "a long, long text ".repeat(20) + more;
  const cells = [long("a"), long("bc"), "", "a", '"a"', "a b"];
  const cases = rowsOf(
    "t",
    cells.map((cell) => ({ "the cell": cell })),
  );
  const { find } = await searchable(cases.with(3, { ...cases[3], name: "row 4: sets the cell=z" }));
  const numbers = (text) => find(text).map(({ id }) => id);
  expect(numbers(`the cell=${clip(cells[1], 80)}`)).toEqual([2]);
  expect(numbers("the cell=(empty)")).toEqual([3]);
  expect(numbers("the cell= reported")).toEqual([3]);
  expect(numbers("the cell = reported")).toEqual([]);
  expect(numbers('the cell="a"')).toEqual([5]);
  expect(numbers("the cell=a b")).toEqual([6]);
  expect(numbers("row 4: sets the cell=z")).toEqual([4]);
});

test("a row's values, as the page prints them, find that row", async () => {
  const pieces = fc.constantFrom("a", "B", " ", ",", ", ", "=", "1", ";", ")", "`", "and", '"', "é", "\n");
  const cell = fc
    .array(pieces, { maxLength: 4 })
    .map((drawn) => drawn.join(""))
    // In a table that has both, `"a b"` stands for the cell `a b`.
    .filter((text) => !/^".*"$/s.test(text.trim()));
  const table = fc.array(fc.record({ "first name": cell, y: cell }), { minLength: 1, maxLength: 5 });
  const property = fc.asyncProperty(table, async (rows) => {
    const { run, find } = await searchable(rowsOf("t", rows));
    for (const one of run.cases) expect(find(cellsOf(one).join(", "))).toContain(one);
  });
  await fc.assert(property, seeded(150));
});

test("values that differ only in capitals are told apart, and JSON can be pasted as it is shown", async () => {
  const { find } = await searchable(rowsOf("t", [{ v: "tr" }, { v: "TR" }, { v: "" }, { v: '{"a":"b"}' }]));
  const values = (text) => find(text).map(({ values }) => values[0]);
  expect(values("v=TR")).toEqual(["TR"]);
  expect(values("v=Tr")).toEqual(["tr", "TR"]);
  expect(values("v=")).toEqual([""]);
  expect(values('v={"a":"b"}')).toEqual(['{"a":"b"}']);
  expect(values('"a":"b"')).toEqual(['{"a":"b"}']);
});

test("the term for any cell, after a trip through the address, finds just the rows that hold it", async () => {
  const text = fc.array(fc.oneof(hostile, fc.constantFrom('"', "=", " ", "a", "A", "&", "+", "%")), { maxLength: 4 });
  const cell = text.map((pieces) => pieces.join(""));
  const property = fc.asyncProperty(cell, fc.array(cell, { minLength: 1, maxLength: 5 }), async (column, cells) => {
    const table = cells.map((value) => ({ [column]: value }));
    const { run, find } = await searchable(rowsOf("t", table));
    for (const { suite, values } of run.cases) {
      const { q } = viewIn(fragmentOf({ q: termFor(suite.columns[0], values[0]) }));
      expect(find(q)).toEqual(run.cases.filter((one) => one.values[0] === values[0]));
    }
  });
  await fc.assert(property, seeded(150));
});
