import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { FatalError } from "../../src/base/fatal.ts";
import { isObject, member, tryParseJson } from "../../src/base/json.ts";
import { csvReader } from "../../src/table/csv/read.ts";
import { arrayItems, jsonReader, lineItems } from "../../src/table/json.ts";
import { seeded } from "../support/property.ts";
import { rowsOf } from "./read.ts";

const textFrom = (units, maxLength) => fc.string({ unit: fc.constantFrom(...units), maxLength, size: "max" });
const cell = textFrom([...'ab,;|\t "\r\n\\{}[]:ö😀\ufeff\u2028', "\r\n"], 6);
const lineEnd = fc.constantFrom("\n", "\r\n", "\r");
const chunkSizes = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1 });
const nextLine = (text) => text.split(/\r\n?|\n/).length;

const READERS = {
  csv: (text, wanted) => csvReader(text, { wanted, notify() {} }),
  lines: (text) => jsonReader(text, lineItems),
  array: (text) => jsonReader(text, arrayItems),
};

/** Checks and then reads `content`, which arrives in pieces of these sizes. */
async function readInChunks(format, content, sizes, wanted = ["a", "b"]) {
  const chars = [...content];
  const reader = await READERS[format](
    {
      file: "t",
      async *pieces() {
        for (let at = 0, turn = 0; at < chars.length; turn++) {
          const size = sizes[turn % sizes.length];
          yield chars.slice(at, at + size).join("");
          at += size;
        }
      },
    },
    wanted,
  );
  await rowsOf(reader);
  const rows = await rowsOf(reader);
  return { names: reader.names(), rows: rows.map(({ cells, origins }) => ({ cells, line: origins[0].line })) };
}

/** What was read, or undefined if the table was refused as bad input. */
function outcomeOf(format, content, sizes) {
  return readInChunks(format, content, sizes).catch((error) => {
    if (!(error instanceof FatalError)) throw error;
    expect(error.problems[0].place.line ?? 1).toBeWithin(1, nextLine(content) + 1);
  });
}

const csvTable = fc.integer({ min: 1, max: 4 }).chain((width) =>
  fc.record({
    names: fc.constant(["a", "b", "__proto__", 'c,;|\t"\nd'].slice(0, width)),
    mark: fc.constantFrom(",", ";", "\t", "|"),
    space: fc.constantFrom("", " "),
    rows: fc.array(
      fc.record({
        cells: fc.array(cell, { minLength: width, maxLength: width }),
        quoted: fc.boolean(),
        before: fc.array(lineEnd, { minLength: 1, maxLength: 3 }),
      }),
      { minLength: 1 },
    ),
    last: fc.constantFrom("", "\n", "\r\n", "\r"),
  }),
);

test("CSV that is written is read back, with its lines", () =>
  fc.assert(
    fc.asyncProperty(csvTable, chunkSizes, async ({ names, mark, space, rows, last }, sizes) => {
      const needsQuotes = (text) => /^"|[\r\n]/.test(text) || (names.length > 1 && text.includes(mark));
      const written = (cells, quoted) =>
        cells
          .map((text) => (quoted || needsQuotes(text) ? `"${text.replaceAll('"', '""')}"` : text))
          .join(mark + space);
      let content = written(names, false);
      const expected = rows.map(({ cells, quoted, before }) => {
        content += before.join("");
        const line = nextLine(content);
        content += written(cells, quoted || cells.join("").trim() === "");
        return { cells, line };
      });
      expect(await readInChunks("csv", content + last, sizes, names)).toEqual({ names, rows: expected });
    }),
    seeded(),
  ));

const jsonRow = fc.record({
  values: fc.dictionary(
    fc.oneof(fc.constantFrom("a", "__proto__"), cell),
    fc.oneof(cell, fc.jsonValue({ maxDepth: 2 })),
  ),
  before: fc.array(lineEnd, { minLength: 1, maxLength: 3 }),
  indent: fc.constantFrom(0, 2),
});

test.each(["lines", "array"])("JSON (%s) that is written is read back, with its lines", (format) =>
  fc.assert(
    fc.asyncProperty(fc.array(jsonRow, { minLength: 1 }), chunkSizes, async (rows, sizes) => {
      const isArray = format === "array";
      const names = [...new Set(rows.flatMap(({ values }) => Object.keys(values)))];
      let content = "";
      const expected = rows.map(({ values, before, indent }, index) => {
        content += (isArray ? (index ? "," : "[") : "") + before.join("");
        const line = nextLine(content);
        content += JSON.stringify(values, null, isArray ? indent : 0);
        return { cells: names.map((name) => member(values, name)), line };
      });
      const found = await readInChunks(format, isArray ? `${content}]` : content, sizes);
      expect(JSON.stringify(found)).toBe(JSON.stringify({ names, rows: expected }));
    }),
    seeded(100),
  ),
);

const jsonNoise = textFrom([...'[]{},:"\\ \n\r1', '{"a":1}', '{"a":1}', '{"b":"]"},', '"a":', "{}", "\n"], 6);
const NOISE = {
  csv: fc.tuple(
    fc.constantFrom("", "a\n", "a,b\n", "a, b\n", "a;b;\r\n"),
    textFrom([...'ab,,;\t ""\n\n\r\ufeff\0', "sep=", "x,y\n"], 16),
  ),
  lines: fc.tuple(fc.constantFrom("", "{}\n"), jsonNoise),
  array: fc.tuple(fc.constantFrom("", "[", "[{},"), jsonNoise, fc.constantFrom("", "]", "{}]")),
};

test.each(Object.keys(NOISE))("any text (%s) is read or refused, however it is cut", (format) =>
  fc.assert(
    fc.asyncProperty(NOISE[format], chunkSizes, async (parts, sizes) => {
      const content = parts.join("");
      const whole = await outcomeOf(format, content, [content.length]);
      expect(await outcomeOf(format, content, sizes)).toEqual(whole);
      for (const { cells } of whole?.rows ?? []) expect(cells).toHaveLength(whole.names.length);
    }),
    seeded(),
  ),
);

test("an array is accepted exactly when it is JSON that holds only objects", () =>
  fc.assert(
    fc.asyncProperty(NOISE.array, chunkSizes, async (parts, sizes) => {
      const parsed = tryParseJson(parts.join(""));
      const isTable = Array.isArray(parsed) && parsed.length > 0 && parsed.every(isObject);
      const found = await outcomeOf("array", parts.join(""), sizes);
      expect(found?.rows.length).toBe(isTable ? parsed.length : undefined);
    }),
    seeded(),
  ));
