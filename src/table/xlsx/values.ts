import { dateText, savedDateText } from "./dates.ts";
import { type NumberFormat, padded } from "./formats.ts";
import { cellText } from "./strings.ts";
import type { Workbook } from "./workbook.ts";

/** Why a cell cannot be test input. That matters only if the cell turns out to be in the table. */
export interface Unusable {
  /** Follows the cell's address in a message. */
  readonly cause: string;
  readonly hint: string;
}

export type SheetCell = string | Unusable;

/** A cell as its XML has it. */
export interface SavedCell {
  type: string;
  style: number;
  value?: string;
  inlineText?: string;
  hasFormula: boolean;
}

/** What is needed to read the cells of any sheet. */
export interface CellContext extends Pick<Workbook, "calendar" | "awaitsCalculation"> {
  readonly strings: readonly string[];
  readonly formats: readonly NumberFormat[];
}

const UNCALCULATED: Unusable = {
  cause: "has a formula with no saved value",
  hint: "have a spreadsheet program calculate the workbook and save it, or write the value in place of the formula",
};
const NO_SUCH_DAY: Unusable = {
  cause: "is formatted as a date, but its value is no day of the years 1 to 9999",
  hint: "correct the date, or format the cell as a number or as text",
};
const DAMAGED: Unusable = { cause: "is damaged", hint: "type its value again, and save the workbook" };

function numberCell(saved: string, { date, isBoolean, padding }: NumberFormat, context: CellContext): SheetCell {
  const number = Number(saved);
  if (!Number.isFinite(number)) return DAMAGED;
  if (date) return dateText(number, date, context.calendar) ?? NO_SUCH_DAY;
  if (isBoolean) return number === 0 ? "FALSE" : "TRUE";
  // Excel saves 1.1 as 1.1000000000000001, which is the same double. Other writers save more digits than one holds.
  const digits = /^-?[1-9]\d*$/.test(saved) ? saved : String(number);
  return padding ? padded(digits, padding) : digits;
}

/** Writers that cannot calculate leave a formula's value out, or put 0 there and ask for a calculation. */
function isUncalculated({ type, value, inlineText }: SavedCell, { awaitsCalculation }: CellContext): boolean {
  if (value === undefined) return inlineText === undefined;
  return type !== "str" && (value === "" || (awaitsCalculation && type === "n" && value === "0"));
}

/** The text that a cell stands for in a table. */
export function cellOf(cell: SavedCell, context: CellContext): SheetCell {
  if (cell.hasFormula && isUncalculated(cell, context)) return UNCALCULATED;
  const { type, value = "", inlineText } = cell;
  if (type === "str" || type === "inlineStr") return inlineText ?? cellText(value);
  const saved = value.trim();
  if (saved === "") return "";
  const format = context.formats[cell.style] ?? {};
  switch (type) {
    case "s":
      return context.strings[Number(saved)] ?? DAMAGED;
    case "n":
      return numberCell(saved, format, context);
    case "b":
      return saved === "0" || saved === "false" ? "FALSE" : "TRUE";
    case "d":
      return savedDateText(saved, format.date) ?? NO_SUCH_DAY;
    case "e":
      return { cause: `holds the error ${saved}`, hint: `mend the cell; to mean that text, type '${saved}` };
    default:
      return DAMAGED;
  }
}

export function hasContent(cell: SheetCell | undefined): boolean {
  return typeof cell === "string" ? cell.trim() !== "" : cell !== undefined;
}
