import { crc32 } from "node:zlib";
import { decode, Parser } from "saxen";
import { type Entry, fromBufferPromise, type ZipFile } from "yauzl";
import { badInput, FatalError } from "../../base/fatal.ts";
import { formatBytes, LIMITS } from "../../base/limits.ts";
import { messageOf } from "../../base/problem.ts";
import type { TableSource } from "../source.ts";
import { damaged, isCompoundFile, otherFormat, XLS } from "./detect.ts";

export type XmlAttributes = Readonly<Record<string, string | undefined>>;

/** Elements are named without their namespace prefix. Attributes and text come as they are written. */
export interface XmlVisitor {
  open(name: string, attributes: () => XmlAttributes): void;
  close?(name: string): void;
  text?(written: string): void;
}

/** The text that `&amp;` and `&#x1F600;` stand for. saxen's own decoder cuts a character to 16 bits. */
export function unescaped(written = ""): string {
  if (!written.includes("&")) return written;
  return written.replace(/&(?:#(x?[\da-f]+)|\w+);/gi, (reference, code?: string) =>
    code ? String.fromCodePoint(Number(`0${code}`)) : decode(reference),
  );
}

export function isTrue(attribute: string | undefined): boolean {
  return attribute === "1" || attribute === "true";
}

const localName = (name: string): string => name.slice(name.indexOf(":") + 1);

/** Parses XML as its bytes arrive, and throws where it is broken. */
class XmlReader {
  readonly #parser = new Parser();
  readonly #decoder = new TextDecoder("utf-8", { fatal: true });
  #held = "";
  /** How much text has come since an element last ended. */
  #unclosed = 0;

  constructor(
    visitor: XmlVisitor,
    private readonly tooLong: () => Error,
  ) {
    this.#parser
      .on("openTag", (name, attributes) => visitor.open(localName(name), attributes))
      .on("text", (written) => visitor.text?.(written))
      .on("cdata", (text) => visitor.text?.(text.replaceAll("&", "&amp;")))
      .on("closeTag", (name) => {
        this.#unclosed = 0;
        visitor.close?.(localName(name));
      });
  }

  write(bytes: Uint8Array): void {
    const text = this.#decoder.decode(bytes, { stream: true });
    this.#unclosed += text.length;
    if (this.#unclosed > LIMITS.rowBytes) throw this.tooLong();
    // Cut before a tag, so that neither an attribute nor a CRLF is torn.
    const cut = text.lastIndexOf("<");
    if (cut >= 0) this.#parse(this.#held + text.slice(0, cut));
    this.#held = cut >= 0 ? text.slice(cut) : this.#held + text;
  }

  end(): void {
    this.#parse(this.#held + this.#decoder.decode());
    this.#parser.end();
  }

  /** XML reads every line end as a line feed. */
  #parse(xml: string): void {
    this.#parser.write(xml.replace(/\r\n?/g, "\n"));
  }
}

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
