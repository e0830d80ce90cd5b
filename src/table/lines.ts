import { LIMITS } from "../model/limits.ts";
import { LineBuffer, splitLines } from "../system/streams/lines.ts";
import { oversizedRow } from "./reader.ts";
import type { TableText } from "./text.ts";

/** Whole lines that follow each other. */
export interface Lines {
  /** The number of the first line. */
  readonly first: number;
  readonly texts: readonly string[];
  /** The lines as they were written, with their line ends. */
  readonly raw: string;
}

export function linesFrom(first: number, raw: string): Lines {
  return { first, texts: splitLines(raw, "any"), raw };
}

/** A table's lines with their numbers, a batch at a time. */
export async function* linesOf(text: TableText): AsyncGenerator<Lines> {
  const batches: Lines[] = [];
  let next = 1;
  const onLines = (raw: string): void => {
    const lines = linesFrom(next, raw);
    next += lines.texts.length;
    batches.push(lines);
  };
  const onOverflow = (): never => {
    throw oversizedRow({ file: text.file, line: next });
  };
  const buffer = new LineBuffer({ ends: "any", onLines, limit: { bytes: LIMITS.rowBytes, onOverflow } });
  for await (const piece of text.pieces()) {
    buffer.push(piece);
    yield* batches.splice(0);
  }
  if (buffer.unfinished !== "") yield linesFrom(next, buffer.unfinished);
}
