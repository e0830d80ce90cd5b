import { describe, expect, test } from "bun:test";
import { readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { workbook, workbookParts, zip } from "../../scripts/workbook.ts";
import { LIMITS } from "../../src/base/limits.ts";
import { openTable } from "../../src/table/open.ts";
import { folder } from "../support/folder.ts";
import { seeded } from "../support/property.ts";
import { open, problemOf, read, refusal, rowsOf } from "./read.ts";

const saved = (name) => readFileSync(join(import.meta.dir, "workbooks", name));
const XLSX = { name: "t.xlsx" };
const WRITERS = ["libreoffice.xlsx", "openpyxl.xlsx", "xlsxwriter.xlsx"];

const text = (value) => (value === "" ? "<c/>" : `<c t="inlineStr"><is><t>${Bun.escapeHTML(value)}</t></is></c>`);
const asCell = (cell) => (cell.startsWith("<c") ? cell : text(cell));
const rowsXml = (rows) => rows.map((cells) => `<row>${cells.map(asCell).join("")}</row>`).join("");
/** Each cell is text, or its own XML. */
const sheet = (rows, more) => workbook({ rows: rowsXml(rows), ...more });
const oneCell = (xml, more) =>
  sheet(
    [
      ["city", "amount"],
      ["x", xml],
    ],
    more,
  );
const textIn = async (xml, more) => (await read(oneCell(xml, more), XLSX)).cells[0][1];

describe.each(WRITERS)("%s", (name) => {
  const wanted = ["name", "value"];

  test("is read from its first visible sheet, under a title and merged headings", async () => {
    const { names, lines, notices } = await read(saved(name), { name, wanted: ["city", "a", "b", "total"] });
    expect({ names, lines }).toEqual({ names: ["city", "a", "b", "total"], lines: [6, 7, 10] });
    expect(notices.map(({ message }) => message)).toEqual([
      expect.stringContaining('only the sheet "Cases" is read, and not "Values"'),
      "skipped 2 rows of title above the header on row 5",
    ]);
  });

  test("gives values, and not their looks", async () => {
    const { cells } = await read(saved(name), { name, wanted, sheet: "Values" });
    expect(Object.fromEntries(cells)).toEqual({
      spaces: "  two  spaces ",
      lines: "one\ntwo",
      unicode: "Malmö 日本語 🎵",
      markup: '<a href="x">&amp;</a>',
      "digits as text": "007",
      percent: "0.125",
      rounded: "1234.5678",
      money: "-19.9",
      tenth: "1.1",
      id: "123456789012345",
      zip: "00420",
      ssn: "012-34-5678",
      date: "2024-02-29",
      "clock change": "2024-03-31T02:30:00",
      midnight: "2024-01-01T00:00:00",
      // LibreOffice shows Excel's day 1 as this day, and so does its CSV.
      "first day": name === "libreoffice.xlsx" ? "1899-12-31" : "1900-01-01",
      "last day": "9999-12-31",
      time: "14:05:09",
      hours: "36:00:00",
      true: "TRUE",
      false: "FALSE",
    });
  });

  test("gives a hidden sheet that is named, in any letter case", async () => {
    expect((await read(saved(name), { name, sheet: "lists" })).cells).toEqual([["yes"]]);
  });

  test("suggests the sheet that was meant", async () => {
    expect(await refusal(saved(name), { name, sheet: "Valeus" })).toMatchObject({
      message: 'the workbook has no sheet "Valeus"',
      hint: 'did you mean "Values"?',
    });
  });
});

describe("formulas", () => {
  const options = { ...XLSX, wanted: ["name", "value"], sheet: "Formulas" };

  test("give their saved values", async () => {
    const { cells } = await read(saved("libreoffice.xlsx"), options);
    expect(Object.fromEntries(cells)).toEqual({
      sum: "3",
      joined: "ab",
      nothing: "",
      compared: "TRUE",
      day: "2024-05-06",
    });
  });

  test.each(["openpyxl.xlsx", "xlsxwriter.xlsx"])("that %s left uncalculated are refused", async (name) => {
    expect(await refusal(saved(name), options)).toMatchObject({
      message: 'cell B2 of the sheet "Formulas" has a formula with no saved value',
      place: { line: 2 },
    });
  });

  test("that came to an error are refused", async () => {
    const { message } = await refusal(saved("libreoffice.xlsx"), { ...options, sheet: "Errors" });
    expect(message).toBe('cell B3 of the sheet "Errors" holds the error #DIV/0!');
  });

  test("may come to 0 in a workbook that was calculated", async () => {
    expect(await textIn("<c><f>1-1</f><v>0</v></c>")).toBe("0");
  });

  test("matter in the header, but not in a title", async () => {
    const broken = '<c t="e"><v>#REF!</v></c>';
    expect((await read(sheet([[broken], ["city", "amount"], ["a", "1"]]), XLSX)).cells).toEqual([["a", "1"]]);
    expect(
      (
        await refusal(
          sheet([
            ["city", broken],
            ["a", "1"],
          ]),
          XLSX,
        )
      ).message,
    ).toStartWith("cell B1 ");
  });
});

describe("a number", () => {
  test.each([
    ["1.1000000000000001", 0, "1.1"],
    ["0.30000000000000004", 2, "0.3"],
    ["1998.9999999999998", 0, "1999"],
    ["-1998.9999999999998", "00000", "-01999"],
    ["0.33333333333333331", 0, "0.333333333333333"],
    ["1.0000000000000001E-7", 0, "1e-7"],
    ["1234567890123456.2", 0, "1234567890123456"],
    ["1.234567890123456E+15", 0, "1234567890123456"],
    ["9007199254740993.0", 0, "9007199254740993"],
    ["1.23456789012345E+14", 11, "123456789012345"],
    ["9007199254740993", 0, "9007199254740993"],
    ["1234", "#,##0", "1234"],
    ["0.05", "00%", "0.05"],
    ["5", '0 "kg"', "5"],
    ["7", "not a format", "7"],
    ["0", "00000", "00000"],
    ["-42", "00000", "-00042"],
    ["420.55", "00000", "00420.55"],
    ["123456", "000", "123456"],
    ["42", '"ID-"0000', "ID-0042"],
    ["420", "[<=99999]00000;00000-0000", "00420"],
    ["1", '"TRUE";"TRUE";"FALSE"', "TRUE"],
    ["45352", 14, "2024-03-01"],
    ["45352", 31, "2024-03-01"],
    ["45352.75", 14, "2024-03-01T18:00:00"],
    ["45352.604166666664", 22, "2024-03-01T14:30:00"],
    ["45352.000001423614", "yyyy-mm-dd hh:mm:ss.000", "2024-03-01T00:00:00.123"],
    ["45352.5", "hh:mm", "2024-03-01T12:00:00"],
    ["59", 14, "1900-02-28"],
    ["61", 14, "1900-03-01"],
    ["-10957", 14, "1869-12-30"],
    ["0", 20, "00:00:00"],
    ["1", 20, "24:00:00"],
    ["-0.0625", 46, "-01:30:00"],
  ])("saved as %s in the format %j is %s", async (value, format, expected) => {
    expect(await textIn(`<c s="1"><v>${value}</v></c>`, { formats: [format] })).toBe(expected);
  });

  const range = (first, last) => Array.from({ length: last - first + 1 }, (_, at) => first + at);
  const eitherWay = [34, 35, 52, 53, 55, 56];

  test.each([
    [[...range(14, 17), ...range(27, 31), 36, 50, 51, 54, 57, 58, ...range(71, 74), 81], "45352", "2024-03-01"],
    [[22, 77], "45352", "2024-03-01T00:00:00"],
    [[...range(18, 21), 32, 33, 45, 47, 75, 76, 78, 80], "0.5", "12:00:00"],
    [[46, 79], "400", "9600:00:00"],
    [eitherWay, "45352", "2024-03-01"],
    [eitherWay, "0.5", "12:00:00"],
    [[...range(0, 13), ...range(23, 26), ...range(37, 44), 48, 49, ...range(59, 70), ...range(82, 163)], "7", "7"],
  ])("in the built-in formats %j, %s is %s", async (formats, value, expected) => {
    const rows = formats.map((id, at) => [`id ${id}`, `<c s="${at + 1}"><v>${value}</v></c>`]);
    const { cells } = await read(sheet([["city", "amount"], ...rows], { formats }), XLSX);
    expect(cells).toEqual(formats.map((id) => [`id ${id}`, expected]));
  });

  test("counts from 1904 where the workbook says so", async () => {
    const settings = '<workbookPr date1904="1"/>';
    expect(await textIn('<c s="1"><v>43890</v></c>', { formats: [14], settings })).toBe("2024-03-01");
  });

  test.each(["60", "2958466", "1e300"])("%s is refused as a date", async (value) => {
    const { message } = await refusal(oneCell(`<c s="1"><v>${value}</v></c>`, { formats: [14] }), XLSX);
    expect(message).toStartWith('cell B2 of the sheet "Cases" is formatted as a date');
  });
});

test.each([
  ["2024-03-01T00:00:00.000Z", 14, "2024-03-01"],
  ["2024-03-01T14:30:00", 22, "2024-03-01T14:30:00"],
  ["2024-03-01T14:30:00+02:00", 22, "2024-03-01T14:30:00+02:00"],
  ["14:30:00", 20, "14:30:00"],
])("a date saved as %s in format %d is %s", async (value, format, expected) => {
  expect(await textIn(`<c t="d" s="1"><v>${value}</v></c>`, { formats: [format] })).toBe(expected);
});

describe("text", () => {
  test.each([
    ["in several fonts", "<r><rPr><b/></rPr><t>bo</t></r>\n<r><t>ld </t></r>", "bold "],
    ["with a reading aid", "<t>東京</t><rPh><t>トウキョウ</t></rPh>", "東京"],
    ["with Excel's escapes", "<t>a_x000D_\r\nb _x005F_x0041_</t>", "a\r\nb _x0041_"],
    ["with references", "<t>&#127925;&#x1F3B5;&amp;lt;</t>", "🎵🎵&lt;"],
    ["in CDATA", "<t><![CDATA[<&amp;>]]></t>", "<&amp;>"],
    ["with a namespace prefix", "<x:t>a</x:t>", "a"],
  ])("%s is whole", async (_, xml, expected) => {
    expect(await textIn('<c t="s"><v>0</v></c>', { strings: [xml] })).toBe(expected);
  });

  test("comes back as it was written", async () => {
    const cell = fc.string({ unit: "grapheme" }).filter((value) => !/^<c|_x/.test(value));
    const property = fc.asyncProperty(fc.array(cell, { minLength: 1 }), async (values) => {
      const rows = values.map((value) => ["x", value]);
      expect((await read(sheet([["city", "amount"], ...rows]), XLSX)).cells).toEqual(rows);
    });
    await fc.assert(property, seeded(60));
  });
});

describe("merged cells", () => {
  const header = ["city", "amount"];

  test("give their value to each row that they cover, in place of what they hide", async () => {
    const rows = [header, ["Oslo", "1"], ["hidden", "2"], ["", "3"], ["", "4"]];
    const { cells, notices } = await read(sheet(rows, { merges: ["A2:A4"] }), XLSX);
    expect(cells.map(([city]) => city)).toEqual(["Oslo", "Oslo", "Oslo", ""]);
    expect(notices).toMatchObject([{ message: expect.stringContaining("2 rows take a value"), place: { line: 3 } }]);
  });

  test("that make rows taller add no rows", async () => {
    const merges = ["A1:A2", "B1:B2", "A3:A4", "B3:B4"];
    expect((await read(sheet([header, [], ["Oslo", "1"], []], { merges }), XLSX)).cells).toEqual([["Oslo", "1"]]);
  });

  test("across the whole table head a section, and are skipped with a note", async () => {
    const rows = [header, ["Norway"], ["Oslo", "1"], ["Sweden"], ["Malmö", "2"]];
    const { lines, notices } = await read(sheet(rows, { merges: ["A2:B2", "A4:C4"] }), XLSX);
    expect(lines).toEqual([3, 5]);
    expect(notices).toMatchObject([{ message: expect.stringContaining("skipped 2 rows merged"), place: { line: 2 } }]);
  });

  test("make a header of two rows, also where the upper has every wanted column", async () => {
    const rows = [
      ["city", "Notes"],
      ["", "owner", "ticket"],
      ["Oslo", "QA", "T-1"],
    ];
    const table = await read(sheet(rows, { merges: ["A1:A2", "B1:C1"] }), { ...XLSX, wanted: ["city"] });
    expect(table).toMatchObject({ names: ["city", "owner", "ticket"], cells: [["Oslo", "QA", "T-1"]] });
  });
});

test.each([
  ["no cells", [], 'the sheet "Cases" is empty'],
  ["only a header", [["city", "amount"], [" "]], "the table has a header but no rows"],
  [
    "a column twice",
    [
      ["city", "city "],
      ["a", "b"],
    ],
    'duplicate column "city"',
  ],
  [
    "a stray value",
    [
      ["city", "amount"],
      ["a", "1", "", "?"],
    ],
    "cell D2 holds a value, but column D has no name",
  ],
  [
    "a wide title",
    [
      ["a", "b"],
      ["city", "amount"],
      ["a", "1"],
    ],
    "row 1 above it is too wide to be a title",
  ],
  ["a text that is not there", [["city"], ['<c t="s"><v>9</v></c>']], 'cell A2 of the sheet "Cases" is damaged'],
])("a sheet with %s is refused", async (_, rows, message) => {
  expect((await refusal(sheet(rows), XLSX)).message).toContain(message);
});

describe("a file", () => {
  const parts = workbookParts({ rows: rowsXml([["city"], ["Oslo"]]) });
  const { "xl/a.xml": cells, ...withoutSheet } = parts;
  /** Changes a field of the sheet's entry in the archive's directory. */
  const withField = (offset, value) => {
    const bytes = zip(parts);
    bytes.writeUInt32LE(value, bytes.lastIndexOf("xl/a.xml") - 46 + offset);
    return bytes;
  };
  const long = (more) => zip({ ...parts, ...workbookParts(more) });

  test.each([
    ["is encrypted", "t.xlsx", () => saved("encrypted.xlsx"), "the workbook is encrypted"],
    ["is an .xls", "t.xls", () => saved("libreoffice.xls"), "(.xls)"],
    ["is an .xls by another name", "t.xlsx", () => saved("libreoffice.xls"), "(.xls)"],
    ["is a web page named .xls", "t.xls", () => "<table></table>", "(.xls)"],
    ["is an .ods", "t.ods", () => saved("libreoffice.ods"), "(.ods)"],
    ["is an .ods by another name", "t.csv", () => saved("libreoffice.ods"), "(.ods)"],
    ["is another archive", "t.zip", () => zip({ "t.csv": "city\nOslo" }), "a ZIP archive with no workbook"],
    ["is text", "t.xlsx", () => "city\nOslo\n", "not an .xlsx workbook"],
    ["is empty", "t.xlsx", () => "", "damaged: the file is empty"],
    ["is cut short", "t.xlsx", () => saved("libreoffice.xlsx").subarray(0, 6000), "cut short"],
    ["lacks its sheet", "t.xlsx", () => zip(withoutSheet), "damaged: its part xl/a.xml is missing"],
    ["has half a sheet", "t.xlsx", () => zip({ ...parts, "xl/a.xml": cells.split("</sheetData>")[0] }), "damaged"],
    ["has rows out of order", "t.xlsx", () => long({ rows: '<row r="2"/><row r="1"/>' }), "out of order"],
    ["has too many columns", "t.xlsx", () => long({ rows: `<row>${"<c/>".repeat(16_385)}</row>` }), "more columns"],
    ["has too many merges", "t.xlsx", () => sheet([], { merges: Array(500_001).fill("A1:B1") }), "limit of 500,000"],
    ["has a changed byte", "t.xlsx", () => withField(16, 1), "does not match its checksum"],
    ["unpacks to more than it says", "t.xlsx", () => withField(24, 10), "damaged"],
    ["unpacks to too much", "t.xlsx", () => withField(24, LIMITS.sheetBytes + 1), "limit of 1024 MiB"],
    ["has too long a text", "t.xlsx", () => long({ rows: "", strings: ["x".repeat(17 * 2 ** 20)] }), "16 MiB"],
    [
      "repeats a text into too long a row",
      "t.xlsx",
      () => sheet([Array(9000).fill('<c t="s"><v>0</v></c>')], { strings: [`<t>${"x".repeat(2 ** 20)}</t>`] }),
      "the row is larger than the limit of 16 MiB",
    ],
  ])("that %s is refused", async (_, name, content, message) => {
    expect((await refusal(content(), { name })).message).toContain(message);
  });

  test("that is too large is refused unread", async () => {
    const path = join(folder({ "t.xlsx": zip(parts) }), "t.xlsx");
    truncateSync(path, LIMITS.workbookBytes + 1);
    const { message } = await problemOf(() => openTable(path, { wanted: [], notify() {} }));
    expect(message).toBe("the workbook is larger than the limit of 128 MiB");
  });

  test("with any byte changed is refused, or gives the same rows", async () => {
    const whole = zip(parts);
    const change = [fc.nat(whole.length - 1), fc.integer({ min: 1, max: 255 })];
    const property = fc.asyncProperty(...change, async (at, mask) => {
      const outcome = await read(whole.with(at, whole[at] ^ mask), XLSX).catch((error) => error);
      expect(outcome).toMatchObject(outcome instanceof Error ? { exitCode: 2 } : { cells: [["Oslo"]] });
    });
    await fc.assert(property, seeded(60));
  });
});

test("a long sheet comes in batches, to several readers at once, even once its file is saved again", async () => {
  const rows = Array.from({ length: 12_000 }, (_, index) => [`Malmö 🎵 and twenty other cities`, `${index}`]);
  const { table, path } = await open(sheet([["city", "amount"], ...rows]), XLSX);
  writeFileSync(path, "");
  Bun.gc(true);
  const [batches, again] = await Promise.all([Array.fromAsync(table.rows()), rowsOf(table)]);
  expect(batches.length).toBeGreaterThan(1);
  expect(batches.flat()).toEqual(again);
  expect(again.map(({ cells }) => cells)).toEqual(rows);
});

test("the digest follows the sheet's cells, and not the writer", async () => {
  const digest = async (name, sheet) => (await open(saved(name), { name, sheet, wanted: ["name"] })).table.digest;
  expect(await digest("openpyxl.xlsx", "Values")).toBe(await digest("xlsxwriter.xlsx", "Values"));
  expect(await digest("openpyxl.xlsx", "Values")).not.toBe(await digest("openpyxl.xlsx", "Lists"));
});
