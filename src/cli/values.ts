import type { Shard } from "../model/event.ts";
import { badInput, type FatalError } from "../model/fatal.ts";
import { problemOf } from "../model/problem.ts";
import type { Filters, RowRange } from "../run/selection.ts";
import { Formula } from "../template/formula.ts";
import { asTimeout } from "../template/setting.ts";
import type { Arguments } from "./arguments.ts";
import type { FlagName } from "./flags.ts";

const DEFAULT_TIMEOUT_MS = 60_000;

function wrongValue(flag: FlagName, value: string, wanted: string): FatalError {
  return badInput({ message: `--${flag} must be ${wanted}, not "${value}"` });
}

export function countOf(args: Arguments, flag: FlagName): number | undefined {
  const value = args.value(flag);
  if (value === undefined) return undefined;
  if (/^[1-9]\d{0,11}$/.test(value)) return Number(value);
  throw wrongValue(flag, value, "a whole number from 1 up");
}

export function durationOf(args: Arguments, flag: FlagName): number | undefined {
  const value = args.value(flag);
  try {
    return value === undefined ? undefined : asTimeout(value);
  } catch (error) {
    const { message, hint } = problemOf(error);
    throw badInput({ message: `--${flag}: ${message}`, hint });
  }
}

export function timeoutOf(args: Arguments): number {
  return durationOf(args, "timeout") ?? DEFAULT_TIMEOUT_MS;
}

export function commaList(args: Arguments, flag: FlagName): string[] {
  const items = args.values(flag).flatMap((value) => value.split(",").map((item) => item.trim()));
  if (items.includes("")) throw badInput({ message: `--${flag} has an empty item` });
  return items;
}

/** Splits `key=value` at its first `=`. */
export function pairOf(text: string): [key: string, value: string] | undefined {
  const at = text.indexOf("=");
  return at > 0 ? [text.slice(0, at), text.slice(at + 1)] : undefined;
}

export function overridesOf(args: Arguments): Map<string, string> {
  return new Map(
    args.values("extra-vars").map((text) => {
      const pair = pairOf(text);
      if (pair) return pair;
      throw badInput({ message: `-e must be key=value, not "${text}"` });
    }),
  );
}

function rangeOf(item: string): RowRange {
  const [, first, last = first] = /^([1-9]\d*)(?:-([1-9]\d*))?$/.exec(item) ?? [];
  if (first && Number(first) <= Number(last)) return [Number(first), Number(last)];
  throw wrongValue("row", item, "row numbers from 1 up, such as 3 or 7-9");
}

function shardOf(text: string): Shard {
  const [, index, count] = (/^([1-9]\d{0,8})\/([1-9]\d{0,8})$/.exec(text) ?? []).map(Number);
  if (index && count && index <= count) return { index, count };
  throw wrongValue("shard", text, "I/N with I from 1 to N, such as 2/4");
}

export function filtersOf(args: Arguments): Filters {
  const where = args.value("where");
  const shard = args.value("shard");
  return {
    ranges: args.has("row") ? commaList(args, "row").map(rangeOf) : undefined,
    where: where === undefined ? undefined : new Formula("--where", where, { file: "--where" }),
    shard: shard === undefined ? undefined : shardOf(shard),
  };
}

export function refuseTogether(args: Arguments, flag: FlagName, others: readonly FlagName[], why: string): void {
  const other = args.has(flag) ? others.find((name) => args.has(name)) : undefined;
  if (other) throw badInput({ message: `--${flag} cannot be used with --${other}`, hint: why });
}

export function requireWith(args: Arguments, flag: FlagName, needed: FlagName): void {
  if (args.has(flag) && !args.has(needed)) throw badInput({ message: `--${flag} has no effect without --${needed}` });
}
