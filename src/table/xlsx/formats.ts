import { format, getFormatFromId, getFormatInfo, isValidFormat, tokenize } from "numfmt";
import type { Archive } from "./archive.ts";
import type { DateKind } from "./dates.ts";
import { unescaped } from "./xml.ts";

/** What a cell's number format tells about its value. All else in a format is only looks. */
export interface NumberFormat {
  readonly date?: DateKind;
  readonly isBoolean?: boolean;
  readonly padding?: { readonly code: string; readonly width: number };
}

/** Higher ids mean nothing unless the workbook defines them. */
const LAST_BUILT_IN = 58;
/** LibreOffice saves TRUE and FALSE as 1 and 0 in this format, where a formula or a file gave it numbers. */
const BOOLEAN = '"TRUE";"TRUE";"FALSE"';

function numberFormat(code: string): NumberFormat {
  if (code === BOOLEAN) return { isBoolean: true };
  if (!isValidFormat(code)) return {};
  const { type, scale } = getFormatInfo(code);
  const tokens = tokenize(code).map((token) => token.type);
  if (tokens.includes("DURATION")) return { date: "duration" };
  if (type === "date" || type === "datetime" || type === "time") return { date: type };
  if (type !== "number" || scale !== 1) return {};
  const end = tokens.findIndex((token) => token === "POINT" || token === "BREAK");
  const width = tokens.slice(0, end < 0 ? undefined : end).filter((token) => token === "ZERO").length;
  return width > 1 ? { padding: { code, width } } : {};
}

/** The number format of each style, by the number that cells give. */
export async function readFormats(archive: Archive, path: string | undefined): Promise<NumberFormat[]> {
  if (path === undefined) return [];
  const codes = new Map<number, string>();
  const ids: number[] = [];
  // Both kinds of element also occur in other lists.
  let list = "";
  await archive.visit(path, {
    open(name, attributes) {
      if (name === "numFmts" || name === "cellXfs") list = name;
      const { numFmtId = 0, formatCode } = attributes();
      if (name === "numFmt" && list === "numFmts") codes.set(Number(numFmtId), unescaped(formatCode));
      if (name === "xf" && list === "cellXfs") ids.push(Number(numFmtId));
    },
    close(name) {
      if (name === list) list = "";
    },
  });
  const formats = new Map<number, NumberFormat>();
  const formatOf = (id: number): NumberFormat =>
    numberFormat(codes.get(id) ?? getFormatFromId(id <= LAST_BUILT_IN ? id : 0));
  return ids.map((id) => formats.getOrInsertComputed(id, formatOf));
}

/** A whole number is written as it is shown, as in `012-34-5678`. Any other only gains zeros, so nothing is rounded. */
export function padded(digits: string, { code, width }: NonNullable<NumberFormat["padding"]>): string {
  if (/^[1-9]\d{0,14}$/.test(digits)) return format(code, Number(digits)).trim();
  return digits.includes("e") ? digits : digits.replace(/\d+/, (whole) => whole.padStart(width, "0"));
}
