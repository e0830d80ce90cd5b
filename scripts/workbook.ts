// Writes small .xlsx files from the XML of their parts, for tests and the benchmark.
import { crc32, deflateRawSync } from "node:zlib";

const RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";

/** Little-endian fields, each given as its size in bytes and its value. */
function fields(...pairs: (readonly [size: number, value: number])[]): Buffer {
  return Buffer.concat(pairs.map(([size, value]) => Buffer.from(new Uint32Array([value, 0, 0]).buffer, 0, size)));
}

export function zip(files: Record<string, string | Buffer>): Buffer {
  const entries: Buffer[] = [];
  const directory: Buffer[] = [];
  for (const [path, content] of Object.entries(files)) {
    const [name, bytes] = [Buffer.from(path), Buffer.from(content)];
    const packed = deflateRawSync(bytes);
    const sizes = fields([4, crc32(bytes)], [4, packed.length], [4, bytes.length], [4, name.length]);
    const common = Buffer.concat([fields([4, 20], [6, 8]), sizes]);
    const offset = Buffer.concat(entries).length;
    directory.push(fields([4, 0x02014b50], [2, 20]), common, fields([10, 0], [4, offset]), name);
    entries.push(fields([4, 0x04034b50]), common, name, packed);
  }
  const [body, list, count] = [Buffer.concat(entries), Buffer.concat(directory), Object.keys(files).length];
  return Buffer.concat([
    body,
    list,
    fields([8, 0x06054b50], [2, count], [2, count], [4, list.length], [6, body.length]),
  ]);
}

function relationships(targets: Record<string, string>): string {
  const items = Object.entries(targets).map(
    ([kind, target]) => `<Relationship Id="${kind}" Type="${RELATIONSHIPS}/${kind}" Target="${target}"/>`,
  );
  return `<Relationships>${items.join("")}</Relationships>`;
}

export interface WorkbookContent {
  /** The `row` elements. */
  readonly rows: string;
  /** Ranges such as `A1:B2`. */
  readonly merges?: readonly string[];
  /** The content of each `si` element. */
  readonly strings?: readonly string[];
  /** The number format of styles 1 and up: a code, or a built-in one's id. */
  readonly formats?: readonly (string | number)[];
  /** Further elements of the workbook. */
  readonly settings?: string;
}

/** The parts of a workbook with the one sheet `Cases`. */
export function workbookParts(content: WorkbookContent): Record<string, string> {
  const { rows, merges = [], strings = [], formats = [], settings = "" } = content;
  const ids = formats.map((code, index) => (typeof code === "number" ? code : 164 + index));
  const codes = formats.map((code, index) =>
    typeof code === "number" ? "" : `<numFmt numFmtId="${ids[index]}" formatCode="${Bun.escapeHTML(code)}"/>`,
  );
  const styles = [0, ...ids].map((id) => `<xf numFmtId="${id}"/>`);
  const ranges = merges.map((range) => `<mergeCell ref="${range}"/>`);
  return {
    "_rels/.rels": relationships({ officeDocument: "xl/workbook.xml" }),
    "xl/_rels/workbook.xml.rels": relationships({ worksheet: "a.xml", sharedStrings: "b.xml", styles: "/xl/c.xml" }),
    "xl/workbook.xml": `<workbook>${settings}<sheets><sheet name="Cases" r:id="worksheet"/></sheets></workbook>`,
    "xl/a.xml": `<worksheet><sheetData>${rows}</sheetData><mergeCells>${ranges.join("")}</mergeCells></worksheet>`,
    "xl/b.xml": `<sst>${strings.map((string) => `<si>${string}</si>`).join("")}</sst>`,
    "xl/c.xml": `<styleSheet><numFmts>${codes.join("")}</numFmts><cellXfs>${styles.join("")}</cellXfs></styleSheet>`,
  };
}

export function workbook(content: WorkbookContent): Buffer {
  return zip(workbookParts(content));
}
