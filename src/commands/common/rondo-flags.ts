import { type CommandLine, commaList, type Flag, pairsOf, wrongValue } from "../../base/command-line.ts";
import type { RowRange } from "../../rondo/scan.ts";
import type { RondoOptions } from "../../rondo/select.ts";
import { HEADER, headersOf } from "./server-flags.ts";

export const DATA: Flag = {
  name: "data",
  value: "FILE",
  repeats: true,
  task: "rows",
  help: "A table or a glob; - is standard input. Tables with the same columns are appended, others crossed",
};
const MATRIX: Flag = { name: "matrix", value: "key=a,b", repeats: true, task: "rows", help: "One more axis to cross" };
export const PAIRWISE: Flag = {
  name: "pairwise",
  value: "N",
  implied: "2",
  task: "rows",
  help: "Only enough rows for every two values of different axes to meet, or every N",
};
const SHEET: Flag = {
  name: "sheet",
  value: "NAME",
  repeats: true,
  task: "rows",
  help: "A sheet of an .xlsx table (the first visible one)",
};
const ENCODING: Flag = {
  name: "encoding",
  value: "NAME",
  task: "rows",
  help: "For a table that is not UTF-8, such as windows-1252",
};
const DELIMITER: Flag = {
  name: "delimiter",
  value: "CHAR",
  task: "rows",
  help: "For a table whose separator is unusual",
};
export const EXTRA_VARS: Flag = {
  name: "extra-vars",
  value: "key=value",
  short: "e",
  repeats: true,
  task: "rows",
  help: "Overrides a key",
};
export const VARS: Flag = {
  name: "vars",
  value: "FILE",
  repeats: true,
  task: "rows",
  help: "Overrides keys, from a YAML or JSON map",
};
export const SERVER: Flag = {
  name: "server",
  value: "COMMAND",
  task: "server",
  help: "Replaces the default server's command or URL",
};
const ROW: Flag = { name: "row", value: "3,7-9", repeats: true, task: "choice", help: "Only these rows" };
export const WHERE: Flag = {
  name: "where",
  value: "CEL",
  task: "choice",
  help: "Only the rows for which this is true",
};
const GREP: Flag = { name: "grep", value: "PATTERN", task: "choice", help: "Only the cases whose names match" };
const TAGS: Flag = {
  name: "tags",
  value: "a,b",
  repeats: true,
  task: "choice",
  help: "Only the steps with one of these tags",
};
const SKIP_TAGS: Flag = {
  name: "skip-tags",
  value: "a,b",
  repeats: true,
  task: "choice",
  help: "Leaves out the steps with one of these tags",
};

/** Of every command that reads a rondo. */
export const RONDO_FLAGS: readonly Flag[] = [
  DATA,
  MATRIX,
  PAIRWISE,
  SHEET,
  ENCODING,
  DELIMITER,
  EXTRA_VARS,
  VARS,
  SERVER,
  HEADER,
];
export const ROW_FLAGS: readonly Flag[] = [ROW, WHERE, GREP];
export const TAG_FLAGS: readonly Flag[] = [TAGS, SKIP_TAGS];

function rangeOf(item: string): RowRange {
  const [, first, last = first] = /^([1-9]\d*)(?:-([1-9]\d*))?$/.exec(item) ?? [];
  if (first && Number(first) <= Number(last)) return [Number(first), Number(last)];
  throw wrongValue(ROW, item, "row numbers from 1 up, such as 3 or 7-9");
}

function strengthOf(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (/^[2-6]$/.test(text)) return Number(text);
  throw wrongValue(PAIRWISE, text, "a whole number from 2 to 6");
}

export function rondoOptionsOf(line: CommandLine): RondoOptions {
  return {
    paths: line.words,
    data: line.values(DATA),
    matrix: line.values(MATRIX),
    pairwise: strengthOf(line.value(PAIRWISE)),
    sheets: line.values(SHEET),
    encoding: line.value(ENCODING),
    delimiter: line.value(DELIMITER),
    overrides: pairsOf(line.values(EXTRA_VARS), "-e"),
    vars: line.values(VARS),
    server: line.value(SERVER),
    headers: headersOf(line),
    tags: commaList(line, TAGS),
    skipTags: commaList(line, SKIP_TAGS),
    rows: line.has(ROW) ? commaList(line, ROW).map(rangeOf) : undefined,
    where: line.value(WHERE),
    grep: line.value(GREP),
  };
}

export const OUT: Flag = { name: "out", value: "FILE", help: "The file to write" };
