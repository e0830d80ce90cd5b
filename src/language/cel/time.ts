import type { CelEnv, CelFunc, CelValue } from "@bufbuild/cel";
import { quoteValue } from "../../base/quote.ts";
import { recent } from "../query/recent.ts";
import { cel, DURATION, nanosecondsOf, TIMESTAMP, type Time, type TimeMessage } from "./library.ts";

const DAY_MS = 86_400_000;
/** The years 1 to 9999. */
const [FIRST_SECOND, LAST_SECOND] = [-62_135_596_800n, 253_402_300_799n];

const RFC_3339 = /^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d+))?(Z|[+-](?:[01]\d|2[0-3]):[0-5]\d)$/;
const OFFSET = /^([+-]?)(\d\d?):(\d\d?)(?::(\d\d))?$/;

/** Each reader gets a date whose UTC fields show the clock of the wanted zone. */
const CLOCK_FIELDS: Readonly<Record<string, (clock: Date) => number>> = {
  getFullYear: (clock) => clock.getUTCFullYear(),
  getMonth: (clock) => clock.getUTCMonth(),
  getDate: (clock) => clock.getUTCDate(),
  getDayOfMonth: (clock) => clock.getUTCDate() - 1,
  getDayOfWeek: (clock) => clock.getUTCDay(),
  getDayOfYear: (clock) => (clock.getTime() - new Date(clock).setUTCMonth(0, 1)) / DAY_MS,
  getHours: (clock) => clock.getUTCHours(),
  getMinutes: (clock) => clock.getUTCMinutes(),
  getSeconds: (clock) => clock.getUTCSeconds(),
  getMilliseconds: (clock) => clock.getUTCMilliseconds(),
};

/** Timestamps and durations as cel-go has them. The library goes by the machine's zone, and takes 30 February. */
export function timeFunctions(standard: CelEnv): CelFunc[] {
  const { celFunc, celMethod, objectType, CelScalar } = cel();
  const { DYN, INT, STRING } = CelScalar;
  const [timestamp, duration] = [objectType(TIMESTAMP), objectType(DURATION)];
  const timeIn = (value: unknown): Time => value as Time;
  const clockFields = Object.entries(CLOCK_FIELDS).flatMap(([name, field]) => {
    function read(this: unknown, zone = ""): bigint {
      return BigInt(field(clockOf(timeIn(this), zone)));
    }
    return [celMethod(name, timestamp, [], INT, read), celMethod(name, timestamp, [STRING], INT, read)];
  });
  return [
    ...clockFields,
    celFunc("timestamp", [STRING], DYN, parseTimestamp),
    celFunc("timestamp", [INT], DYN, (seconds) => timestampAt(seconds, 0)),
    celFunc("duration", [STRING], DYN, (text) => parseDuration(text, standard)),
    celFunc("string", [timestamp], STRING, (value) => spellTime(timeIn(value))),
    celFunc("string", [duration], STRING, (value) => spellTime(timeIn(value))),
    celFunc("int", [duration], INT, (value) => nanosecondsOf(timeIn(value))),
    celMethod("getMilliseconds", duration, [], INT, function () {
      return nanosecondsOf(timeIn(this)) / 1_000_000n;
    }),
  ];
}

export function timestampOf(date: Date): TimeMessage {
  return timestampAt(BigInt(Math.floor(date.getTime() / 1000)), date.getUTCMilliseconds() * 1_000_000);
}

function timestampAt(seconds: bigint, nanos: number): TimeMessage {
  if (seconds < FIRST_SECOND || seconds > LAST_SECOND) throw new Error("a timestamp must lie in the years 1 to 9999");
  return { $typeName: TIMESTAMP, seconds, nanos };
}

function parseTimestamp(text: string): TimeMessage {
  const [, clock, fraction = "", zone] = RFC_3339.exec(text) ?? [];
  if (clock === undefined) throw new Error(`${quoteValue(text)} is not a timestamp such as "2026-01-31T09:30:00Z"`);
  // Date carries a day or an hour too many over into the next, so such a time reads back as another.
  if (!new Date(`${clock}Z`).toJSON()?.startsWith(clock))
    throw new Error(`${quoteValue(text)} is a date or time that does not exist`);
  return timestampAt(BigInt(Date.parse(clock + zone) / 1000), Number(fraction.slice(0, 9).padEnd(9, "0")));
}

function parseDuration(text: string, standard: CelEnv): CelValue {
  // The library knows only one of the two letters for micro, and reads a text without digits as zero.
  const parsed = standard.funcs.find("duration")?.call(0, undefined, [text.replaceAll("\u03bc", "u")]);
  if (parsed !== undefined && !cel().isCelError(parsed) && /\d/.test(text)) return parsed;
  throw new Error(`${quoteValue(text)} is not a duration such as "1h30m", of at most 292 years`);
}

/** With no more decimals than it needs. A timestamp is given in UTC. */
export function spellTime({ message: { $typeName, seconds, nanos } }: Time): string {
  const fraction = `.${String(Math.abs(nanos)).padStart(9, "0")}`.replace(/\.?0*$/, "");
  if ($typeName === DURATION) return `${seconds === 0n && nanos < 0 ? "-" : ""}${seconds}${fraction}s`;
  return `${new Date(Number(seconds) * 1000).toISOString().slice(0, 19)}${fraction}Z`;
}

function clockOf({ message: { seconds, nanos } }: Time, zone: string): Date {
  const instant = Number(seconds) * 1000 + Math.floor(nanos / 1_000_000);
  if (zone === "") return new Date(instant);
  const offset = OFFSET.test(zone) ? zone : (zoneNamed(zone).format(instant).split("GMT")[1] ?? "");
  const [, sign, hours = 0, minutes = 0, rest = 0] = OFFSET.exec(offset) ?? [];
  const ahead = (Number(hours) * 3600 + Number(minutes) * 60 + Number(rest)) * 1000;
  return new Date(sign === "-" ? instant - ahead : instant + ahead);
}

const zoneNamed = recent((timeZone) => {
  try {
    return new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" });
  } catch {
    throw new Error(`${quoteValue(timeZone)} is not a time zone such as "Europe/Oslo" or "+01:00"`);
  }
});
