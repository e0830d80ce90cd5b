import { badInput, type FatalError } from "../../base/fatal.ts";
import type { TableSource } from "../source.ts";

const ZIP = "504b0304";
/** The container of .xls files, in which Office also wraps an .xlsx file that it has encrypted. */
const COMPOUND_FILE = "d0cf11e0";

export function otherFormat(file: string, format: string): FatalError {
  return badInput({
    message: `the table is ${format}, which Refrain does not read`,
    place: { file },
    hint: "save it as .xlsx or CSV",
  });
}

export const XLS = "an Excel 97-2003 workbook (.xls)";
export const ODS = "an OpenDocument spreadsheet (.ods)";
export const XLSB = "a binary Excel workbook (.xlsb)";

export function damaged(file: string, cause: string): FatalError {
  return badInput({
    message: `the workbook is damaged: ${cause}`,
    place: { file },
    hint: "fetch it again, or open it in a spreadsheet program and save it",
  });
}

export function isCompoundFile(start: Uint8Array): boolean {
  return start.subarray(0, 4).toHex() === COMPOUND_FILE;
}

/** Goes by content first, since a pipe has no name. A name that promises a workbook is never read as text. */
export async function isWorkbook(source: TableSource): Promise<boolean> {
  const file = source.name;
  const start = await source.read(0, 4);
  if (start.toHex() === ZIP || isCompoundFile(start)) return true;
  if (/\.xls$/i.test(file)) throw otherFormat(file, XLS);
  if (/\.f?ods$/i.test(file)) throw otherFormat(file, ODS);
  if (!/\.xls[xm]$/i.test(file)) return false;
  if (start.length === 0) throw damaged(file, "the file is empty");
  throw badInput({
    message: "the file is not an .xlsx workbook, or is damaged: it is no ZIP archive",
    place: { file },
    hint: "if it is a text table, name it .csv; if it is a Git LFS pointer, run git lfs pull",
  });
}
