import { lazy } from "../../model/lazy.ts";
import { LIMITS } from "../../model/limits.ts";
import type { Place } from "../../model/problem.ts";
import { ANY_LINE_END } from "../../system/streams/lines.ts";
import { type Lines, linesFrom, linesOf } from "../lines.ts";
import { isOversized, oversizedRow } from "../reader.ts";
import type { TableText } from "../text.ts";
import { heightOf, isFilled, quoteError, type Separator, splitCells } from "./cells.ts";

export interface CsvRecord {
  readonly line: number;
  /** The record's first line. */
  readonly excerpt: string;
  readonly cells: string[];
}

/** The same lines without the first `count`. */
function skipLines({ first, texts, raw }: Lines, count: number): Lines {
  if (count <= 0) return { first, texts, raw };
  if (count >= texts.length) return { first: first + texts.length, texts: [], raw: "" };
  let offset = 0;
  for (const text of texts.slice(0, count)) {
    offset += text.length;
    offset += raw.startsWith("\r\n", offset) ? 2 : 1;
  }
  return { first: first + count, texts: texts.slice(count), raw: raw.slice(offset) };
}

/** Gives the line breaks in quoted cells the form that they have in the file. */
function withLineEnds(cells: readonly string[], ends: readonly string[]): string[] {
  let next = 0;
  return cells.map((cell) => cell.replaceAll("\n", () => ends[next++] as string));
}

/** The finished records in `lines`, and the lines of a last one whose quote is still open. */
function recordsIn(lines: Lines, separator: Separator, file: string): { records: CsvRecord[]; open: Lines } {
  const { first, texts, raw } = lines;
  if (texts.length === 0) return { records: [], open: lines };
  const split = splitCells(texts, separator);
  const ends = lazy((): string[] => raw.match(ANY_LINE_END) ?? []);
  const hasCr = raw.includes("\r");
  const records: CsvRecord[] = [];
  let at = 0;
  for (let cells of split.records) {
    const excerpt = texts[at] as string;
    const quoted = excerpt.includes('"');
    const height = quoted ? heightOf(cells) : 1;
    if (height > 1) {
      if (isOversized(texts.slice(at, at + height).join("\n"))) throw oversizedRow({ file, line: first + at, excerpt });
      if (hasCr) cells = withLineEnds(cells, ends().slice(at, at + height));
    }
    // Quotes are how a row says that it is empty on purpose.
    if (quoted || cells.some(isFilled)) records.push({ line: first + at, excerpt, cells });
    at += height;
  }
  const open = skipLines(lines, at);
  if (split.fault === "stray") throw quoteError("stray", startOf(open, file));
  return { records, open };
}

function startOf({ first, texts }: Lines, file: string): Place {
  return { file, line: first, excerpt: texts[0] };
}

/** The records from line `start` on, without the blank ones. */
export async function* recordsOf(text: TableText, separator: Separator, start: number): AsyncGenerator<CsvRecord[]> {
  const { file } = text;
  let open = linesFrom(start, "");
  let added = "";
  let mayClose = false;
  const resume = (lines: Lines = linesFrom(open.first, open.raw + added)): CsvRecord[] => {
    const found = recordsIn(lines, separator, file);
    [open, added, mayClose] = [found.open, "", false];
    return found.records;
  };
  const tooLong = (): boolean => open.raw.length + added.length > LIMITS.rowBytes;

  for await (const all of linesOf(text)) {
    const lines = skipLines(all, start - all.first);
    if (open.raw === "") {
      yield resume(lines);
      continue;
    }
    added += lines.raw;
    mayClose ||= lines.raw.replaceAll('""', "").includes('"');
    // An open record is tried again only once its text has doubled, which keeps a long row linear.
    if (mayClose && (added.length >= open.raw.length || tooLong())) yield resume();
    if (tooLong()) throw oversizedRow(startOf(open, file), "is a quote in this row never closed?");
  }
  if (mayClose) yield resume();
  if (open.raw !== "") throw quoteError("unclosed", startOf(open, file));
}
