import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { Queries, runOf, termFor } from "../../src/report/html/browser/run.ts";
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

const { find, queries } = await searchable([...prices, ...green("sums")]);

test.each([
  ["a value is whole", "amount=1", 12],
  ["terms of two columns must both hold", "amount=1 locale=tr", 4],
  ["terms of one column are alternatives", "amount=1 amount=2", 24],
  ["capitals do not matter", "LOCALE=DE money=jpy", 20],
  ["a value with a space stands in quotes", 'land="New Zealand"', 80],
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

test("a value that no row has is named", () => {
  expect(queries.parse("locale=tr land=New Zealand").absent).toEqual(["land=New"]);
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
