import type { JsonObject } from "../../base/json.ts";
import { LIMITS } from "../../base/limits.ts";
import { looseName } from "../../base/words.ts";
import { jsonOf, mistake, type Node, placeOf } from "../../language/yaml/node.ts";
import {
  described,
  either,
  filledText,
  listOf,
  mapOf,
  mapped,
  oneOrMany,
  type Reader,
  record,
  text,
  wrongShape,
} from "../../language/yaml/readers.ts";
import { jsonValue } from "../../language/yaml/template-readers.ts";
import { delimiterOf } from "../../table/csv/cells.ts";
import type { NumberRange } from "../../table/list.ts";
import { decoderFor } from "../../table/source.ts";
import type { AxisPlan, DataFile, DataPlan } from "../plan.ts";

// Read as a value first, which refuses a cell that a comment has emptied.
const row = mapped(mapOf(jsonValue), (_, node) => ({ place: placeOf(node), values: jsonOf(node) as JsonObject }));

const rows = mapped(listOf(row), (items, node) => {
  if (items.length === 0) throw mistake(node, "data has no rows");
  return { rows: items };
});

/** Text that `check` throws for if it is wrong, so that the mistake is shown where it was written. */
function checked(reader: Reader<string>, check: (value: string, key: string) => unknown): Reader<string> {
  return mapped(reader, (value, _, key) => {
    check(value, key);
    return value;
  });
}

const names = mapped(oneOrMany(filledText), (items, node, key) => {
  if (items.length === 0) throw mistake(node, `${key} is an empty list`);
  return items;
});

const fields = record(
  "data",
  {
    file: described("The table's path from the rondo's folder, a glob, or a list of those.", names),
    sheet: described("A workbook's sheet, or a list; the first visible one unless given. --sheet replaces it.", names),
    encoding: described("A text table's encoding, such as windows-1252.", checked(filledText, decoderFor)),
    delimiter: described("What separates the cells of a CSV table.", checked(text, delimiterOf)),
  },
  { misplaced: (key) => (key === "rows" ? "list the rows directly under data" : undefined) },
);

const fileWithSettings: Reader<DataFile> = mapped(
  { ...fields, schema: { ...fields.schema, required: ["file"] } },
  ({ values: { file, sheet, ...settings }, node }) => {
    if (file === undefined) throw mistake(node, "data names no file", "add file: and the table's path");
    return { ...settings, files: file, sheets: sheet, place: placeOf(node) };
  },
);

const paths = mapped(names, (files, node) => ({ files, place: placeOf(node) }));

export const data: Reader<DataPlan> = {
  schema: { anyOf: [rows.schema, fileWithSettings.schema, paths.schema] },
  read(node, key) {
    // A map in a list is a row, even where it has the key `file`.
    const hasRows = node.kind === "list" && node.items[0]?.kind !== "scalar";
    return (hasRows ? rows : node.kind === "map" ? fileWithSettings : paths).read(node, key);
  },
};

const DECIMAL = /^[+-]?(?:\d+(?:\.\d+)?|\.\d+)$/;

const decimal: Reader<string> = {
  schema: { type: "number" },
  read(node, key) {
    if (node.kind === "scalar" && DECIMAL.test(node.text)) return node.text;
    throw wrongShape(node, key, "a number such as 4 or -0.5");
  },
};

const decimalsOf = (number: string): number => number.split(".")[1]?.length ?? 0;

function unitsOf(number: string, decimals: number): bigint {
  return BigInt(number.replace(".", "") + "0".repeat(decimals - decimalsOf(number)));
}

const rangeFields = record("a range", {
  from: described("The first number.", decimal),
  to: described("The last number, if a step lands on it.", decimal),
  step: described("How far apart the numbers are (1).", decimal),
});

const range = mapped(rangeFields, ({ values: { from, to, step = "1" }, blame }, node, key): NumberRange => {
  if (from === undefined || to === undefined)
    throw mistake(node, `the range of ${key} needs both from and to`, "write it as in { from: 0, to: 4 }");
  const finest = Math.max(...[from, to, step].map(decimalsOf));
  const [span, stride] = [unitsOf(to, finest) - unitsOf(from, finest), unitsOf(step, finest)];
  if (stride === 0n) throw blame("step", "step cannot be 0");
  if (span * stride < 0n)
    throw blame("step", `a step of ${step} never leads from ${from} to ${to}`, "to count down, give a negative step");
  const count = span / stride + 1n;
  if (count > LIMITS.matrixRows)
    throw mistake(node, `${key} has more values than the limit of ${LIMITS.matrixRows / 1e6} million`);
  const decimals = Math.max(decimalsOf(from), decimalsOf(step));
  return { from: unitsOf(from, decimals), step: unitsOf(step, decimals), count: Number(count), decimals };
});

/** A value is a cell of text, as `--matrix` gives it. A list or a map becomes its JSON. */
const cell: Reader<string> = {
  schema: {},
  read(node, key) {
    if (node.kind === "scalar") return text.read(node, key);
    // Read as a value first, which refuses a part that a comment has emptied.
    jsonValue.read(node, key);
    return JSON.stringify(jsonOf(node));
  },
};

const cells = listOf(mapped(cell, (value, node) => ({ value, place: placeOf(node) })));

const values: Reader<ReturnType<typeof cells.read>> = {
  schema: cells.schema,
  read(node, key) {
    if (node.kind !== "list") throw wrongShape(node, key, "a list or a range", "write [a, b] or { from: 0, to: 4 }");
    if (node.items.length === 0) throw mistake(node, `${key} has no values`);
    return cells.read(node, key);
  },
};

const axis = either(
  "map",
  mapped(range, (range, node) => ({ range, place: placeOf(node) })),
  mapped(values, (values) => ({ values })),
);

function checkNames(node: Node): void {
  const names = new Map<string, string>();
  for (const [name, { key }] of node.kind === "map" ? node.entries : []) {
    if (name.trim() === "") throw mistake(key, "an axis needs a name");
    const first = names.getOrInsert(looseName(name), name);
    if (first !== name) throw mistake(key, `the axes "${first}" and "${name}" name the same key`, "rename one");
  }
  if (names.size === 0) throw mistake(node, "matrix has no axes");
}

export const matrix: Reader<AxisPlan[]> = mapped(mapOf(axis), (axes, node) => {
  checkNames(node);
  return [...axes].map(([key, axis]) => ({ key, ...axis }));
});
