import { hasContent, type SheetCell } from "./values.ts";

/** A range of cells that shows as one. */
export interface Merge {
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
export function mergeFiller(merges: readonly Merge[]): (line: number, cells: SheetCell[]) => SheetRow | undefined {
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
