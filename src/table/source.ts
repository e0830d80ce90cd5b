import { closeSync, openSync, readSync, statSync } from "node:fs";
import { badInput, type FatalError } from "../base/fatal.ts";
import { LIMITS } from "../base/limits.ts";
import { ProblemError } from "../base/problem.ts";
import { LineBuffer, splitLines } from "../base/system/streams/lines.ts";
import { oversizedRow, unreadable } from "./reader.ts";

/** The bytes of a table, which can be read any number of times. */
export interface TableSource {
  readonly name: string;
  readonly isPipe?: boolean;
  /** Gives fewer than `length` bytes only at the end. */
  read(position: number, length: number): Promise<Uint8Array>;
}

// The file is opened for each read, so a reader that is dropped halfway holds nothing.
function readAt(path: string, position: number, length: number): Uint8Array {
  const bytes = new Uint8Array(length);
  const file = openSync(path, "r");
  try {
    let filled = 0;
    while (filled < length) {
      const count = readSync(file, bytes, filled, length - filled, position + filled);
      if (count === 0) break;
      filled += count;
    }
    return bytes.subarray(0, filled);
  } finally {
    closeSync(file);
  }
}

function isPipe(path: string): boolean {
  try {
    const stats = statSync(path);
    return !stats.isFile() && !stats.isDirectory();
  } catch (error) {
    throw unreadable(path, error);
  }
}

export async function openSource(path: string, signal?: AbortSignal): Promise<TableSource> {
  const name = path === "-" ? "standard input" : path;
  const copy = path === "-" || isPipe(path) ? (await import("./pipe-copy.ts")).pipeCopyOf(path, name) : undefined;
  return {
    name,
    isPipe: copy !== undefined,
    async read(position: number, length: number): Promise<Uint8Array> {
      // Reads are synchronous, so a long pass must give signal handlers a turn.
      if (position > 0) await new Promise(setImmediate);
      signal?.throwIfAborted();
      await copy?.fill(position + length, signal);
      try {
        return readAt(copy?.path ?? path, position, length);
      } catch (error) {
        throw unreadable(name, error);
      }
    },
  };
}

/** The first mark that fits counts, since the mark of UTF-32LE starts with that of UTF-16LE. */
const BYTE_ORDER_MARKS = Object.entries({
  "utf-32le": "fffe0000",
  "utf-32be": "0000feff",
  "utf-16le": "fffe",
  "utf-16be": "feff",
  "utf-8": "efbbbf",
});

export const ENCODING_HINT: string =
  "save it as UTF-8 text, or name its encoding, as in --encoding windows-1252 or data: {file: …, encoding: utf-16le}";

/** `setting` is the flag or key that named the encoding. */
export function decoderFor(encoding: string, setting: string): TextDecoder {
  try {
    return new TextDecoder(encoding as Bun.Encoding, { fatal: true });
  } catch {
    throw new ProblemError({
      message: `${setting} "${encoding}" is not a known encoding`,
      hint: "common ones are utf-8, windows-1252, utf-16le and shift_jis",
    });
  }
}

/** Windows-1252 takes any bytes, so without this a UTF-8 table would be misread in silence. */
function checkByteOrderMark(start: Uint8Array, { encoding }: TextDecoder, file: string): void {
  const hex = start.subarray(0, 4).toHex();
  const [marked = encoding] = BYTE_ORDER_MARKS.find(([, mark]) => hex.startsWith(mark)) ?? [];
  if (marked === encoding) return;
  throw badInput({
    message: `the table is read as ${encoding}, but its byte-order mark says that it is ${marked}`,
    place: { file },
    hint: marked.startsWith("utf-32")
      ? "save it as UTF-8 text"
      : `give --encoding ${marked}, or write data: {file: …, encoding: ${marked}} in the rondo`,
  });
}

const CHUNK_BYTES = 64 * 1024;

/** The text of a table, which is the same each time that it is read. */
export interface TableText {
  readonly file: string;
  readonly source: TableSource;
  readonly encoding: string;
  /** The text from its start, in pieces that may end anywhere. */
  pieces(): AsyncIterable<string>;
  /** A hash of the bytes read so far. */
  digest(): string;
}

function decode(decoder: TextDecoder, bytes: Uint8Array, more: boolean, file: string): string {
  try {
    return decoder.decode(bytes, { stream: more });
  } catch {
    throw badInput({ message: `the table is not valid ${decoder.encoding}`, place: { file }, hint: ENCODING_HINT });
  }
}

export function tableChanged(file: string): FatalError {
  return badInput({
    message: "the table changed while it was in use",
    place: { file },
    hint: "run again, and leave the file alone until the run ends",
  });
}

export function tableText(source: TableSource, encoding = "utf-8"): TableText {
  const file = source.name;
  // One hash for each chunk, so a change is caught before any row that was not checked is given out.
  const hashes: (number | bigint)[] = [];
  const chunk = async (index: number): Promise<Uint8Array> => {
    const bytes = await source.read(index * CHUNK_BYTES, CHUNK_BYTES);
    const hash = Bun.hash(bytes);
    hashes[index] ??= hash;
    if (hashes[index] === hash) return bytes;
    throw tableChanged(file);
  };
  return {
    file,
    source,
    encoding,
    digest: (): string => Bun.hash(hashes.join()).toString(16),
    async *pieces(): AsyncGenerator<string> {
      const decoder = decoderFor(encoding, "--encoding");
      for (let index = 0, more = true; more; index++) {
        const bytes = await chunk(index);
        if (index === 0) checkByteOrderMark(bytes, decoder, file);
        more = bytes.length === CHUNK_BYTES;
        yield decode(decoder, bytes, more, file);
      }
    },
  };
}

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
