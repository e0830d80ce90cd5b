import type { Place } from "../../base/problem.ts";
import { looseName } from "../../base/words.ts";
import {
  emptyTable,
  skipTitle,
  suppliedBy,
  suppliesMore,
  type TableOptions,
  TOP_LINES,
  type TopLine,
} from "../reader.ts";
import { linesOf, type TableText } from "../source.ts";
import {
  declaredDelimiter,
  heightOf,
  isFilled,
  quoteError,
  type Separator,
  separatorIn,
  splitCells,
  USUAL_DELIMITERS,
} from "./cells.ts";

export interface Header {
  readonly place: Place & { readonly line: number };
  readonly cells: readonly string[];
  readonly separator: Separator;
}

/** The top of a table, from its first line that is not blank. */
interface Top {
  readonly file: string;
  readonly first: number;
  readonly lines: readonly string[];
}

/** A line read as a header. */
interface Reading extends Header {
  /** The wanted keys that the line has columns for. */
  readonly supplies: readonly string[];
}

const TOP_LENGTH = 2 ** 20;

function isBlank(line: string): boolean {
  return !/[^\s,;|]/.test(line);
}

async function topOf(text: TableText): Promise<Top> {
  const lines: string[] = [];
  let first = 1;
  let length = 0;
  for await (const { texts } of linesOf(text)) {
    for (const line of texts) {
      if (lines.length === 0 && isBlank(line)) first++;
      else if (lines.push(line) === TOP_LINES) return { file: text.file, first, lines };
      length += lines.length > 0 ? line.length : 0;
      if (length > TOP_LENGTH) return { file: text.file, first, lines };
    }
  }
  return { file: text.file, first, lines };
}

function placeIn({ file, first, lines }: Top, index: number): Header["place"] {
  return { file, line: first + index, excerpt: lines[index] };
}

/** How many cells were cut inside quotes, as happens when the separator is the wrong one. */
function tornCells({ cells }: Reading): number {
  return cells.filter((cell) => cell.split('"').length % 2 === 0).length;
}

function byFit(a: Reading, b: Reading): number {
  return b.supplies.length - a.supplies.length || tornCells(a) - tornCells(b) || b.cells.length - a.cells.length;
}

/** Reads a line with the separator that fits it best. Undefined if the line's quotes are broken. */
function readingAt(
  top: Top,
  index: number,
  delimiters: readonly string[],
  wanted: readonly string[],
): Reading | undefined {
  const line = top.lines[index] as string;
  const lines = line.includes('"') ? top.lines.slice(index) : [line];
  const present = delimiters.filter((delimiter) => lines.some((text) => text.includes(delimiter)));
  const read = (separator: Separator): Reading | undefined => {
    const [cells] = splitCells(lines, separator, 1).records;
    return cells && { place: placeIn(top, index), cells, separator, supplies: suppliedBy(cells, wanted) };
  };
  const split = present.map((delimiter) => read(separatorIn(line, delimiter)));
  const [best] = [read({}), ...split].filter((reading) => reading !== undefined).sort(byFit);
  // A header with a broken quote must not pass for the name of a single column.
  return best?.cells.length === 1 && best.supplies.length === 0 && split.includes(undefined) ? undefined : best;
}

/** The first line, unless one below it has all of its wanted columns and more. */
function bestReading(top: Top, delimiters: readonly string[], wanted: readonly string[]): Reading | undefined {
  let best = readingAt(top, 0, delimiters, wanted);
  for (let index = best ? heightOf(best.cells) : 1; index < top.lines.length; index++) {
    const supplied = best?.supplies ?? [];
    const line = looseName(top.lines[index] as string);
    const mayBeNamed = (key: string): boolean => line.includes('"') || line.includes(key.split(".")[0] as string);
    if (!new Set(wanted).difference(new Set(supplied)).values().some(mayBeNamed)) continue;
    const reading = readingAt(top, index, delimiters, wanted);
    if (!reading) continue;
    if (suppliesMore(reading.supplies, supplied)) best = reading;
    index += heightOf(reading.cells) - 1;
  }
  return best;
}

function linesAbove(top: Top, { place, separator }: Header): TopLine[] {
  return top.lines.slice(0, place.line - top.first).map((text, index) => ({
    place: placeIn(top, index),
    width: (splitCells([text], separator).records[0] ?? [text]).filter(isFilled).length,
  }));
}

function withoutFirstLine({ file, first, lines }: Top): Top {
  const next = lines.findIndex((line, index) => index > 0 && !isBlank(line));
  return { file, first: first + next, lines: next < 0 ? [] : lines.slice(next) };
}

/** Finds the header line and the separator. `delimiter` is also set for one column, if it was asked for or declared. */
export async function findHeader(text: TableText, options: TableOptions): Promise<Header & { delimiter?: string }> {
  const whole = await topOf(text);
  const declared = declaredDelimiter(whole.lines[0] ?? "");
  const top = declared ? withoutFirstLine(whole) : whole;
  if (top.lines.length === 0) throw emptyTable(text.file);
  const delimiter = options.delimiter ?? declared;
  const header = bestReading(top, delimiter ? [delimiter] : USUAL_DELIMITERS, [
    ...new Set(options.wanted.map(looseName)),
  ]);
  if (!header) throw quoteError("stray", placeIn(top, 0));
  const width = header.cells.filter(isFilled).length;
  skipTitle(linesAbove(top, header), { place: header.place, width }, "line", options.notify);
  return { ...header, delimiter: header.separator.delimiter ?? delimiter };
}
