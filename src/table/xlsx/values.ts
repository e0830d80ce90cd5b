import { format, getFormatFromId, getFormatInfo, isValidFormat, tokenize } from "numfmt";
import { type Archive, unescaped } from "./archive.ts";
import type { Calendar, Workbook } from "./workbook.ts";

type DateKind = "date" | "datetime" | "time" | "date or time" | "duration";

const DAY_MS = 86_400_000;
const HOUR_MS = 3_600_000;
const DAY_ZERO = Date.UTC(1899, 11, 30);
const DAY_ZERO_1904 = Date.UTC(1904, 0, 1);
const FALSE_LEAP_DAY = 60;
const FIRST_MS = Date.parse("0001-01-01T00:00:00Z");
const END_MS = Date.UTC(10_000, 0, 1);

const mayBeTime = (kind: DateKind): boolean => kind === "time" || kind === "date or time";

/** A workbook has no zones. UTC stands in for none, so that the machine's zone shifts nothing. */
function isoText(ms: number): string {
  return new Date(ms).toISOString().replace(/(\.000)?Z$/, "");
}

function durationText(ms: number): string {
  const length = Math.abs(ms);
  const hours = String(Math.floor(length / HOUR_MS)).padStart(2, "0");
  return `${ms < 0 ? "-" : ""}${hours}${isoText(length % HOUR_MS).slice(13)}`;
}

/** A time of day that a date's format hides is kept. Undefined outside the years 1 to 9999. */
function momentText(ms: number, kind: DateKind): string | undefined {
  if (!(ms >= FIRST_MS && ms < END_MS)) return undefined;
  return (kind === "date" || kind === "date or time") && ms % DAY_MS === 0 ? isoText(ms).slice(0, 10) : isoText(ms);
}

/** ISO 8601 for a count of days. Undefined where there is no such day. */
function dateText(days: number, kind: DateKind, calendar: Calendar): string | undefined {
  const ms = Math.round(days * DAY_MS);
  if (!Number.isSafeInteger(ms)) return undefined;
  // The clock alone would lose the whole days of a time that was summed past midnight.
  if (kind === "duration" || (mayBeTime(kind) && days < 366)) return durationText(ms);
  if (calendar === "1904") return momentText(DAY_ZERO_1904 + ms, kind);
  const day = Math.floor(ms / DAY_MS);
  if (calendar !== "1900" || day < 1 || day > FALSE_LEAP_DAY) return momentText(DAY_ZERO + ms, kind);
  return day === FALSE_LEAP_DAY ? undefined : momentText(DAY_ZERO + DAY_MS + ms, kind);
}

/** The text of a date that is saved as ISO 8601 already. A date with an offset stays as it is. */
function savedDateText(saved: string, kind: DateKind = "date"): string | undefined {
  const [, day, clock] = /^(\d{4}-\d\d-\d\d)?(?:T?(\d\d:[\d:.]+)Z?)?$/.exec(saved) ?? [];
  if (!day && !clock) return saved;
  const text = momentText(Date.parse(`${day ?? "1970-01-01"}T${clock ?? "00:00"}Z`), day ? kind : "time");
  const isTimeOnly = !day || (mayBeTime(kind) && day <= "1904-01-01");
  return isTimeOnly ? text?.slice(11) : text;
}

/** What a cell's number format tells about its value. All else in a format is only looks. */
interface NumberFormat {
  readonly date?: DateKind;
  readonly isBoolean?: boolean;
  readonly padding?: { readonly code: string; readonly width: number };
}

/** The library agrees with ECMA-376 (part 1, 18.8.30) up to this id. Those above it are the Thai formats. */
const LAST_IN_LIBRARY = 58;
/** For the Thai dates and times, ids 71 to 81, the id of the same kind of format in Latin letters. */
const THAI_DATES = { first: 71, likeIds: [14, 15, 16, 17, 20, 21, 22, 45, 46, 47, 14] } as const;
/** These are times in Chinese, but dates in Japanese or Korean, and a workbook does not say which it means. */
const DATES_OR_TIMES: readonly number[] = [34, 35, 52, 53, 55, 56];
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

function builtInFormat(id: number): NumberFormat {
  if (DATES_OR_TIMES.includes(id)) return { date: "date or time" };
  return numberFormat(getFormatFromId(id <= LAST_IN_LIBRARY ? id : (THAI_DATES.likeIds[id - THAI_DATES.first] ?? 0)));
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
  const formatOf = (id: number): NumberFormat => {
    const code = codes.get(id);
    return code === undefined ? builtInFormat(id) : numberFormat(code);
  };
  return ids.map((id) => formats.getOrInsertComputed(id, formatOf));
}

/** A whole number is written as it is shown, as in `012-34-5678`. Any other only gains zeros, so nothing is rounded. */
export function padded(digits: string, { code, width }: NonNullable<NumberFormat["padding"]>): string {
  if (/^[1-9]\d{0,14}$/.test(digits)) return format(code, Number(digits)).trim();
  return digits.includes("e") ? digits : digits.replace(/\d+/, (whole) => whole.padStart(width, "0"));
}

/** A cell's text. Excel writes what XML cannot hold as `_x000D_`. */
function cellText(written: string): string {
  const text = unescaped(written);
  if (!text.includes("_x")) return text;
  return text.replace(/_x([\dA-Fa-f]{4})_/g, (_, code: string) => String.fromCharCode(Number.parseInt(code, 16)));
}

/** Gathers a string from its runs, each of which may have a font of its own. */
export class RichText {
  #text = "";
  #inRun = false;
  /** In the reading aid above Japanese text, which is not part of it. */
  #inPhonetics = false;

  open(name: string): void {
    if (name === "t") this.#inRun = !this.#inPhonetics;
    else if (name === "rPh") this.#inPhonetics = true;
  }

  close(name: string): void {
    if (name === "t") this.#inRun = false;
    else if (name === "rPh") this.#inPhonetics = false;
  }

  text(written: string): void {
    if (this.#inRun) this.#text += cellText(written);
  }

  /** The string so far. The next one starts empty. */
  take(): string {
    const text = this.#text;
    this.#text = "";
    return text;
  }
}

/** The texts that cells refer to by number. */
export async function readSharedStrings(archive: Archive, path: string | undefined): Promise<string[]> {
  const strings: string[] = [];
  // Some writers name the part whether or not they write it.
  if (path === undefined || !archive.has(path)) return strings;
  const rich = new RichText();
  await archive.visit(path, {
    open: (name) => rich.open(name),
    text: (written) => rich.text(written),
    close: (name) => (name === "si" ? strings.push(rich.take()) : rich.close(name)),
  });
  return strings;
}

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

/** How many significant digits a spreadsheet shows. Those behind them are the noise of binary arithmetic. */
const SHOWN_DIGITS = 15;

/** Some writers save a whole number with more digits than a double holds. */
function numberText(saved: string, number: number): string {
  const whole = /^(-?[1-9]\d*)(?:\.0*)?$/.exec(saved)?.[1];
  if (whole !== undefined) return whole;
  // A fraction with more whole digits than are shown loses only its fraction.
  const shown = Math.abs(number) >= 10 ** SHOWN_DIGITS ? Math.round(number) : number.toPrecision(SHOWN_DIGITS);
  return String(Number(shown));
}

function numberCell(saved: string, { date, isBoolean, padding }: NumberFormat, context: CellContext): SheetCell {
  const number = Number(saved);
  if (!Number.isFinite(number)) return DAMAGED;
  if (date) return dateText(number, date, context.calendar) ?? NO_SUCH_DAY;
  if (isBoolean) return number === 0 ? "FALSE" : "TRUE";
  const digits = numberText(saved, number);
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
