import { badInput } from "../../base/fatal.ts";
import { LIMITS } from "../../base/limits.ts";
import { Spool } from "../../base/system/streams/sink.ts";
import { grouped } from "../../base/words.ts";
import { isOversized, oversizedRow } from "../reader.ts";
import { type Archive, oversized, type XmlAttributes, type XmlVisitor } from "./archive.ts";
import {
  type CellContext,
  cellOf,
  hasContent,
  RichText,
  readFormats,
  readSharedStrings,
  type SavedCell,
  type SheetCell,
} from "./values.ts";
import type { Sheet, Workbook } from "./workbook.ts";

const ADDRESS = /^([A-Z]{1,3})([1-9]\d{0,6})$/;

/** `AB` for the column of index 27. */
export function columnLetters(index: number): string {
  return (index < 26 ? "" : columnLetters(Math.floor(index / 26) - 1)) + String.fromCharCode(65 + (index % 26));
}

/** Rows count from 1, as people see them, and columns from 0. */
function parseAddress(address: string): { line: number; column: number } {
  const match = ADDRESS.exec(address);
  if (!match) throw new RangeError("a cell has no valid address");
  const letters = match[1] as string;
  let column = 0;
  for (let at = 0; at < letters.length; at++) column = column * 26 + letters.charCodeAt(at) - 64;
  return { line: Number(match[2]), column: column - 1 };
}

/** A range of cells that shows as one. */
interface Merge {
  readonly top: number;
  readonly bottom: number;
  readonly left: number;
  readonly right: number;
}

export interface SheetRow {
  readonly line: number;
  /** From column A up to its last value. */
  readonly cells: readonly SheetCell[];
  /** The merges that show a value in this row. */
  readonly merges: readonly Merge[];
}

/**
 * Makes a function that takes each row in turn, and gives it as people see it: a merged cell's value is in each row
 * that it covers, in its first column. A row that shows nothing of its own gives undefined.
 */
function mergeFiller(merges: readonly Merge[]): (line: number, cells: SheetCell[]) => SheetRow | undefined {
  const ahead = merges.toSorted((a, b) => b.top - a.top);
  let open: (Merge & { readonly value: SheetCell })[] = [];
  return (line, cells) => {
    for (let next = ahead.at(-1); next && next.top <= line; next = ahead.at(-1)) {
      open.push({ ...next, value: (next.top === line && cells[next.left]) || "" });
      ahead.pop();
    }
    open = open.filter(({ bottom }) => bottom >= line);
    // LibreOffice can keep the values that a merge hides.
    for (const { top, left, right } of open) cells.fill("", top === line ? left + 1 : left, right + 1);
    if (!cells.some(hasContent)) return undefined;
    const shown = open.filter(({ value }) => hasContent(value));
    for (const { left, value } of shown) {
      while (cells.length < left) cells.push("");
      cells[left] = value;
    }
    return { line, cells, merges: shown };
  };
}

/** A sheet goes up to column XFD. */
const MOST_COLUMNS = 16_384;

/** Makes rows of a sheet's XML. Rows and cells that give no address follow the one before. */
class SheetVisitor implements XmlVisitor {
  readonly #inline = new RichText();
  #line = 0;
  #column = 0;
  #cells: SheetCell[] = [];
  #cell?: SavedCell;
  #inValue = false;

  constructor(
    private readonly context: CellContext,
    private readonly onRow: (line: number, cells: SheetCell[]) => void,
    private readonly onMerge: (merge: Merge) => void,
  ) {}

  open(name: string, attributes: () => XmlAttributes): void {
    const cell = this.#cell;
    if (!cell) {
      if (name === "c") this.#startCell(attributes());
      else if (name === "row") this.#startRow(attributes());
      else if (name === "mergeCell") this.#addMerge(attributes());
    } else if (name === "v") {
      cell.value = "";
      this.#inValue = true;
    } else if (name === "f") cell.hasFormula = true;
    else this.#inline.open(name);
  }

  text(written: string): void {
    if (this.#cell && this.#inValue) this.#cell.value += written;
    else this.#inline.text(written);
  }

  close(name: string): void {
    const cell = this.#cell;
    if (!cell) {
      if (name === "row" && this.#cells.length > 0) this.onRow(this.#line, this.#cells.splice(0));
    } else if (name === "v") this.#inValue = false;
    else if (name === "c") this.#endCell(cell);
    else if (name === "is") cell.inlineText = this.#inline.take();
    else this.#inline.close(name);
  }

  #startRow({ r }: XmlAttributes): void {
    const line = r === undefined ? this.#line + 1 : Number(r);
    if (!Number.isInteger(line) || line <= this.#line) throw new RangeError("the rows are out of order");
    this.#line = line;
    this.#column = -1;
  }

  #startCell({ r, s = "0", t = "n" }: XmlAttributes): void {
    this.#column = r === undefined ? this.#column + 1 : parseAddress(r).column;
    if (this.#column >= MOST_COLUMNS) throw new RangeError("a row has more columns than a sheet can hold");
    this.#cell = { type: t, style: Number(s), value: undefined, inlineText: undefined, hasFormula: false };
  }

  #endCell(saved: SavedCell): void {
    this.#cell = undefined;
    const cell = cellOf(saved, this.context);
    if (cell === "") return;
    while (this.#cells.length < this.#column) this.#cells.push("");
    this.#cells[this.#column] = cell;
  }

  #addMerge({ ref = "" }: XmlAttributes): void {
    const [from = "", to = from] = ref.split(":");
    const [first, last] = [parseAddress(from), parseAddress(to)];
    this.onMerge({ top: first.line, left: first.column, bottom: last.line, right: last.column });
  }
}

/** The cells of one sheet, as text. */
export interface Grid {
  readonly file: string;
  readonly sheet: string;
  /** A hash of the cells, which saving the workbook again does not change. */
  readonly digest: string;
  /** The rows that are not empty, in batches. */
  rows(): AsyncIterable<SheetRow[]>;
}

/** A table has no end of its own, and a process that plays again and again must not pile up files. */
const unused = new FinalizationRegistry((spool: Spool) => spool.discard());

function spooledGrid(about: Omit<Grid, "rows">, spool: Spool, merges: readonly Merge[], signal?: AbortSignal): Grid {
  const grid = {
    ...about,
    async *rows(): AsyncGenerator<SheetRow[]> {
      const fill = mergeFiller(merges);
      // The spool is looked up through the grid, so that it outlasts every reader.
      for (const text of grid.spool.texts()) {
        const saved = Bun.JSONL.parse(text) as [line: number, cells: SheetCell[]][];
        yield saved.flatMap(([line, cells]) => fill(line, cells) ?? []);
        // Reads are synchronous, so a long pass must give signal handlers a turn.
        await new Promise(setImmediate);
        signal?.throwIfAborted();
      }
    },
    spool,
  };
  unused.register(grid, spool);
  return grid;
}

/** A run reads its table several times, and XML is slow, so the sheet is parsed once and its rows are spooled. */
export async function readGrid(archive: Archive, book: Workbook, sheet: Sheet, signal?: AbortSignal): Promise<Grid> {
  const { file } = archive;
  const strings = await readSharedStrings(archive, book.stringsPath);
  const formats = await readFormats(archive, book.stylesPath);
  const spool = new Spool({ content: "a sheet's rows" });
  const hash = new Bun.CryptoHasher("sha256");
  let size = 0;
  const onRow = (line: number, cells: SheetCell[]): void => {
    // The cells are measured first, since one shared string can fill any number of cells.
    const length = cells.reduce((sum: number, cell) => sum + (typeof cell === "string" ? cell.length : 0), 0);
    const text = length > LIMITS.rowBytes ? undefined : `${JSON.stringify([line, cells])}\n`;
    if (text === undefined || isOversized(text)) throw oversizedRow({ file, line });
    size += text.length;
    if (size > LIMITS.sheetBytes) throw oversized(file, `the text of the sheet "${sheet.name}"`, LIMITS.sheetBytes);
    hash.update(text);
    spool.write(text);
  };
  // Merges stand after the rows, so they are applied as the spool is read.
  const merges: Merge[] = [];
  const onMerge = (merge: Merge): void => {
    if (merges.push(merge) <= LIMITS.sheetMerges) return;
    const message = `the sheet "${sheet.name}" has more merged cells than the limit of ${grouped(LIMITS.sheetMerges)}`;
    throw badInput({ message, place: { file } });
  };
  const visitor = new SheetVisitor({ ...book, strings, formats }, onRow, onMerge);
  try {
    await archive.visit(sheet.path, visitor, LIMITS.sheetBytes);
  } catch (error) {
    spool.discard();
    throw error;
  }
  const digest = hash.update(JSON.stringify(merges)).digest("hex");
  return spooledGrid({ file, sheet: sheet.name, digest }, spool, merges, signal);
}
