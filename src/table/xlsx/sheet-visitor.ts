import { parseAddress } from "./address.ts";
import type { Merge } from "./merges.ts";
import { RichText } from "./strings.ts";
import { type CellContext, cellOf, type SavedCell, type SheetCell } from "./values.ts";
import type { XmlAttributes, XmlVisitor } from "./xml.ts";

/** A sheet goes up to column XFD. */
const MOST_COLUMNS = 16_384;

/** Makes rows of a sheet's XML. Rows and cells that give no address follow the one before. */
export class SheetVisitor implements XmlVisitor {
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
