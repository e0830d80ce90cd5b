import type { Calendar } from "./workbook.ts";

export type DateKind = "date" | "datetime" | "time" | "duration";

const DAY_MS = 86_400_000;
const HOUR_MS = 3_600_000;
const DAY_ZERO = Date.UTC(1899, 11, 30);
const DAY_ZERO_1904 = Date.UTC(1904, 0, 1);
const FALSE_LEAP_DAY = 60;
const FIRST_MS = Date.parse("0001-01-01T00:00:00Z");
const END_MS = Date.UTC(10_000, 0, 1);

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
  return kind === "date" && ms % DAY_MS === 0 ? isoText(ms).slice(0, 10) : isoText(ms);
}

/** ISO 8601 for a count of days. Undefined where there is no such day. */
export function dateText(days: number, kind: DateKind, calendar: Calendar): string | undefined {
  const ms = Math.round(days * DAY_MS);
  if (!Number.isSafeInteger(ms)) return undefined;
  // The clock alone would lose the whole days of a time that was summed past midnight.
  if (kind === "duration" || (kind === "time" && days < 366)) return durationText(ms);
  if (calendar === "1904") return momentText(DAY_ZERO_1904 + ms, kind);
  const day = Math.floor(ms / DAY_MS);
  if (calendar !== "1900" || day < 1 || day > FALSE_LEAP_DAY) return momentText(DAY_ZERO + ms, kind);
  return day === FALSE_LEAP_DAY ? undefined : momentText(DAY_ZERO + DAY_MS + ms, kind);
}

/** The text of a date that is saved as ISO 8601 already. A date with an offset stays as it is. */
export function savedDateText(saved: string, kind: DateKind = "date"): string | undefined {
  const [, day, clock] = /^(\d{4}-\d\d-\d\d)?(?:T?(\d\d:[\d:.]+)Z?)?$/.exec(saved) ?? [];
  if (!day && !clock) return saved;
  const text = momentText(Date.parse(`${day ?? "1970-01-01"}T${clock ?? "00:00"}Z`), day ? kind : "time");
  const isTimeOnly = !day || (kind === "time" && day <= "1904-01-01");
  return isTimeOnly ? text?.slice(11) : text;
}
