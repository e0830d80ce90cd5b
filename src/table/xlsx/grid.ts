import { badInput } from "../../model/fatal.ts";
import { LIMITS } from "../../model/limits.ts";
import { grouped } from "../../model/words.ts";
import { Spool } from "../../system/streams/spool.ts";
import { isOversized, oversizedRow } from "../reader.ts";
import { type Archive, oversized } from "./archive.ts";
import { readFormats } from "./formats.ts";
import { type Merge, mergeFiller, type SheetRow } from "./merges.ts";
import { SheetVisitor } from "./sheet-visitor.ts";
import { readSharedStrings } from "./strings.ts";
import type { SheetCell } from "./values.ts";
import type { Sheet, Workbook } from "./workbook.ts";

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
