import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import iconv from "iconv-lite";
import { seeded } from "../support/property.ts";
import { refrain } from "../support/refrain.ts";
import { SCRIPTED, script } from "../support/rondos.ts";

// A table is printed twice by the same layout: as it is given, and as it must be afterwards. So the bytes are known
// without reading anything back.

const SERVER = script(() => ({ say: { run: ({ hex }) => Buffer.from(hex.slice(1), "hex").toString() } }));
const STEPS = "rondo: [{ tool: say, args: { hex: <<hex>> }, expect: { equals: <<says>> } }]\n";

const LETTERS = { "utf-8": "é😀語", "utf-16le": "é😀", "utf-16be": "é😀", "windows-1252": "é€", shift_jis: "語ｱ表" };
const PIECES = [
  ..."ab0 ,;|\t:\"'\\#{}[]",
  "\n",
  "\r\n",
  "\r",
  "007",
  "null",
  "<<hex>>",
  "{{x | y}}",
  "9007199254740993",
];
const isWritable = (text) => !/^\s*$|[\r\n]$|^[\t\r]/.test(text);
const textsIn = (encoding) =>
  fc.string({ unit: fc.constantFrom(...PIECES, ...LETTERS[encoding]), minLength: 1, maxLength: 6 }).filter(isWritable);

const rowsIn = (encoding) =>
  fc.array(
    fc.record({
      answer: textsIn(encoding),
      note: textsIn(encoding),
      state: fc.constantFrom("blank", "absent", "right", "stale"),
      isQuoted: fc.boolean(),
      hasGap: fc.boolean(),
      end: fc.nat(2),
    }),
    { minLength: 1, maxLength: 12, size: "max" },
  );

const ENDS = ["\n", "\r\n", "\r"];
const quoted = (text) => `"${text.replaceAll('"', '""')}"`;

/** Each prints rows of `{ cells, isNew }`. A cell that is undefined is absent. */
const FORMATS = {
  csv(rows, { names, delimiter, spaced, top, trails, endOf }) {
    const line = (cells) =>
      [...cells, ...(trails ? [""] : [])].join(spaced && delimiter !== "\t" ? `${delimiter} ` : delimiter);
    const cell = (text, isQuoted) =>
      isQuoted || /["\r\n]|^\s|\s$/.test(text) || text.includes(delimiter) ? quoted(text) : text;
    const lines = rows.map((row) => {
      const cells = names.map((name) => cell(row.cells[name] ?? "", row.isQuoted));
      return (row.hasGap ? `${delimiter.repeat(2)}${endOf(row)}` : "") + line(cells) + endOf(row);
    });
    const end = endOf(rows[0]);
    const above = ["", `sep=${delimiter}${end}`, `Monthly cases${end}${end}`, end][top];
    return above + line(names.map((name) => (top === 1 ? name.toUpperCase() : name))) + end + lines.join("");
  },
  jsonl: (rows, layout) =>
    rows
      .map((row) => `${row.hasGap ? ` ${layout.endOf(row)} ` : ""}${object(row, layout)}${layout.endOf(row)}`)
      .join(""),
  json(rows, layout) {
    const end = layout.top > 1 ? layout.endOf(rows[0]) : "";
    return `[${end}${rows.map((row) => object(row, layout, layout.top === 3 ? `${end}\t` : "")).join(`,${end}`)}${end}]\n`;
  },
  inline(rows, { names, endOf }) {
    const lines = rows.map((row) => {
      const pairs = keysOf(row, names).map(
        (name) => `${name}: ${name === "says" && row.isNew ? "…" : `!literal ${JSON.stringify(row.cells[name])}`}`,
      );
      return row.isQuoted
        ? `  - { ${pairs.join(", ")} } # flow\n`
        : `  - ${pairs.join("\n    ")}\n${row.hasGap ? "    # note\n\n" : ""}`;
    });
    return `${SCRIPTED}data:\n${lines.join("")}${STEPS}`.replaceAll("\n", endOf(rows[0]) === "\r\n" ? "\r\n" : "\n");
  },
};

/** A key that a row lacked comes last. */
function keysOf({ cells, state }, names) {
  const keys = state === "absent" ? [...names.filter((name) => name !== "says"), "says"] : names;
  return keys.filter((name) => cells[name] !== undefined);
}

function object(row, { names, spaced }, lead = "") {
  const pairs = keysOf(row, names).map((name) => `"${name}":${spaced ? " " : ""}${JSON.stringify(row.cells[name])}`);
  return `{${lead}${pairs.join(`,${lead || (spaced ? " " : "")}`)}${lead}}`;
}

const tablesIn = (format) =>
  fc.constantFrom(...(format === "inline" ? ["utf-8"] : Object.keys(LETTERS))).chain((encoding) =>
    fc.record({
      encoding: fc.constant(encoding),
      rows: rowsIn(encoding),
      flag: fc.constantFrom("--refill", "--fill"),
      names: fc.shuffledSubarray(["hex", "says", "note"], { minLength: 3 }),
      delimiter: fc.constantFrom(",", ";", "\t", "|"),
      spaced: fc.boolean(),
      trails: fc.boolean(),
      top: fc.nat(3),
      ends: fc.nat(3),
      hasMark: fc.boolean(),
      isCut: fc.boolean(),
      // So many that the file is read in several pieces.
      copies: fc.constantFrom(1, 1, 1, 1, format === "inline" ? 1 : 300),
    }),
  );

function printed(format, table, isFilled) {
  const { encoding, flag, ends, hasMark, isCut, copies } = table;
  const rows = table.rows.map((row) => {
    const state = row.state === "stale" && flag === "--fill" ? "right" : row.state;
    const says = isFilled
      ? row.answer
      : { blank: "", right: row.answer, stale: `stale${row.isQuoted ? "\n" : " "}one` }[state];
    const cells = { hex: `x${Buffer.from(row.answer).toHex()}`, says, note: row.note };
    return { ...row, state, cells, isNew: isFilled && state !== "right" };
  });
  const text = FORMATS[format](Array(copies).fill(rows).flat(), {
    ...table,
    endOf: (row) => ENDS[ends] ?? ENDS[row.end],
  });
  const mark = hasMark && encoding.startsWith("utf") ? "\ufeff" : "";
  return iconv.encode(mark + (isCut ? text.replace(/\r?\n$|\r$/, "") : text), encoding);
}

test.each(Object.keys(FORMATS))(
  "filling any %s table changes only those cells, and then it passes",
  async (format) => {
    const file = format === "inline" ? "t.rondo.yaml" : `t.${format}`;
    const property = fc.asyncProperty(fc.noBias(tablesIn(format)), async (table) => {
      const files = { "server.mjs": SERVER, "t.rondo.yaml": SCRIPTED + STEPS, [file]: printed(format, table, false) };
      const args = [
        "t.rondo.yaml",
        "--quiet",
        ...(format === "inline" ? [] : ["--data", file, "--encoding", table.encoding]),
      ];
      const { code, stdout, stderr, cwd } = await refrain([...args, table.flag, "says"], { files });
      expect(code, stdout + stderr).toBe(0);
      const [found, wanted] = [readFileSync(join(cwd, file)), printed(format, table, true)].map((bytes) =>
        bytes.toString("latin1"),
      );
      // YAML has several ways to write a text, and the plain run tells whether this one is right.
      if (format === "inline")
        expect(found).toMatch(new RegExp(`^${wanted.split("\xe2\x80\xa6").map(RegExp.escape).join("[^\\r\\n]+")}$`));
      else expect(found).toBe(wanted);
      const plain = await refrain(args, { cwd });
      expect([plain.code, plain.stdout.replaceAll(",", "")]).toEqual([
        0,
        expect.stringContaining(`PASS  ${table.rows.length * table.copies} passed in`),
      ]);
    });
    await fc.assert(property, { ...seeded(format === "csv" ? 20 : 10), endOnFailure: true });
  },
  600_000,
);
