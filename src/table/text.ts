import { badInput } from "../model/fatal.ts";
import { checkByteOrderMark, decoderFor, ENCODING_HINT } from "./encoding.ts";
import type { TableSource } from "./source.ts";

const CHUNK_BYTES = 64 * 1024;

/** The text of a table, which is the same each time that it is read. */
export interface TableText {
  readonly file: string;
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

export function tableText(source: TableSource, encoding = "utf-8"): TableText {
  const file = source.name;
  // One hash for each chunk, so a change is caught before any row that was not checked is given out.
  const hashes: (number | bigint)[] = [];
  const chunk = async (index: number): Promise<Uint8Array> => {
    const bytes = await source.read(index * CHUNK_BYTES, CHUNK_BYTES);
    const hash = Bun.hash(bytes);
    hashes[index] ??= hash;
    if (hashes[index] === hash) return bytes;
    throw badInput({
      message: "the table changed while it was in use",
      place: { file },
      hint: "run again, and leave the file alone until the run ends",
    });
  };
  return {
    file,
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
