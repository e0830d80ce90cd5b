import { crc32 } from "node:zlib";
import { type Entry, fromBufferPromise, type ZipFile } from "yauzl";
import { badInput, FatalError } from "../../model/fatal.ts";
import { formatBytes, LIMITS } from "../../model/limits.ts";
import { messageOf } from "../../model/problem.ts";
import type { TableSource } from "../source.ts";
import { damaged, isCompoundFile, otherFormat, XLS } from "./detect.ts";
import { XmlReader, type XmlVisitor } from "./xml.ts";

const PIECE_BYTES = 2 ** 20;

export function oversized(file: string, what: string, limit: number): FatalError {
  return badInput({
    message: `${what} is larger than the limit of ${formatBytes(limit)}`,
    place: { file },
    hint: "save the sheet as CSV, which has no limit",
  });
}

function encrypted(file: string): FatalError {
  return badInput({ message: "the workbook is encrypted", place: { file }, hint: "save a copy without a password" });
}

async function bytesOf(source: TableSource): Promise<Buffer> {
  const beyond = await source.read(LIMITS.workbookBytes, 1);
  if (beyond.length > 0) throw oversized(source.name, "the workbook", LIMITS.workbookBytes);
  const pieces: Uint8Array[] = [];
  do pieces.push(await source.read(pieces.length * PIECE_BYTES, PIECE_BYTES));
  while (pieces.at(-1)?.length === PIECE_BYTES);
  return Buffer.concat(pieces);
}

/** The ZIP archive that a workbook is. A workbook's parts are XML files, whose paths ignore letter case. */
export class Archive {
  private constructor(
    readonly file: string,
    private readonly zip: ZipFile,
    private readonly entries: ReadonlyMap<string, Entry>,
    private readonly signal?: AbortSignal,
  ) {}

  static async open(source: TableSource, signal?: AbortSignal): Promise<Archive> {
    const file = source.name;
    const bytes = await bytesOf(source);
    if (isCompoundFile(bytes))
      throw bytes.includes("EncryptedPackage", 0, "utf16le") ? encrypted(file) : otherFormat(file, XLS);
    try {
      const zip = await fromBufferPromise(bytes);
      const entries = new Map<string, Entry>();
      for await (const entry of zip.eachEntry()) entries.set(entry.fileName.toLowerCase(), entry);
      return new Archive(file, zip, entries, signal);
    } catch {
      throw damaged(file, "its list of parts cannot be read, as happens when a file is cut short");
    }
  }

  has(path: string): boolean {
    return this.entries.has(path.toLowerCase());
  }

  /** Unpacks one part through the visitor. yauzl holds the part to the size that it declares. */
  async visit(path: string, visitor: XmlVisitor, limit: number = LIMITS.workbookTextBytes): Promise<void> {
    const { file, signal } = this;
    const entry = this.entries.get(path.toLowerCase());
    if (!entry) throw damaged(file, `its part ${path} is missing`);
    if (entry.isEncrypted()) throw encrypted(file);
    if (entry.uncompressedSize > limit) throw oversized(file, `the workbook's part ${path}, unpacked,`, limit);
    const xml = new XmlReader(visitor, () => oversized(file, `a value in ${path}`, LIMITS.rowBytes));
    let checksum = 0;
    try {
      for await (const bytes of await this.zip.openReadStreamPromise(entry)) {
        signal?.throwIfAborted();
        checksum = crc32(bytes, checksum);
        xml.write(bytes);
      }
      xml.end();
    } catch (error) {
      signal?.throwIfAborted();
      throw error instanceof FatalError ? error : damaged(file, `${path} cannot be read (${messageOf(error)})`);
    }
    if (checksum !== entry.crc32) throw damaged(file, `${path} does not match its checksum`);
  }
}
