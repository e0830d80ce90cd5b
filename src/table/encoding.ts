import { badInput } from "../model/fatal.ts";
import { ProblemError } from "../model/problem.ts";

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
export function checkByteOrderMark(start: Uint8Array, { encoding }: TextDecoder, file: string): void {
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
