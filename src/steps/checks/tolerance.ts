import { absolute, asDouble, type Decimal, decimalOf, type JsonNumber, unitsOf } from "../../base/decimal.ts";
import { JSON_NUMBER, numberFrom, textOf } from "../../base/json.ts";
import { ProblemError } from "../../base/problem.ts";

/** How far a number may be from the expected one. */
export interface Tolerance {
  readonly amount: JsonNumber;
  /** The amount is a percentage of the expected number. */
  readonly isRelative: boolean;
}

/** Doubles decide, unless the distance is this close to the limit, relative to the numbers. */
const ROUNDING = 1e-12;
/** Exact arithmetic on numbers whose exponents are further apart than this would take too long. */
const WIDEST_SPAN = 2000;

/** Undefined for a blank or a zero, which allow no difference. */
export function asTolerance(text: string): Tolerance | undefined {
  if (text.trim() === "") return undefined;
  const [, written = "", percent] = /^\s*(.*?)\s*(%)?\s*$/s.exec(text) ?? [];
  // Only after a zero can a comma be nothing but a decimal mark.
  const digits = written.replace(/^0?[.,]/, "0.");
  if (JSON_NUMBER.test(digits) && !digits.startsWith("-") && Number.isFinite(Number(digits)))
    return Number(digits) === 0 ? undefined : { amount: numberFrom(digits), isRelative: percent !== undefined };
  throw new ProblemError({
    message: `tolerance must be a number or a percentage, such as 0.01 or 0.5%, not "${text}"`,
  });
}

export function formatTolerance({ amount, isRelative }: Tolerance): string {
  return `${textOf(amount)}${isRelative ? "%" : ""}`;
}

function limitFor(expected: number, { amount, isRelative }: Tolerance): number {
  return asDouble(amount) * (isRelative ? Math.abs(expected) / 100 : 1);
}

/** A distance from the expected number that no tolerated number exceeds, however it was rounded. */
export function reachOf(expected: number, tolerance: Tolerance): number {
  const limit = limitFor(expected, tolerance);
  return limit + (Math.abs(expected) + limit) * 4 * ROUNDING;
}

function isExactlyWithin(expected: JsonNumber, found: JsonNumber, { amount, isRelative }: Tolerance): boolean {
  const [wanted, actual, given] = [expected, found, amount].map(decimalOf) as [Decimal, Decimal, Decimal];
  const limit = isRelative
    ? { digits: given.digits * absolute(wanted.digits), exponent: given.exponent + wanted.exponent - 2 }
    : given;
  const exponents = [wanted.exponent, actual.exponent, limit.exponent];
  const lowest = Math.min(...exponents);
  if (Math.max(...exponents) - lowest > WIDEST_SPAN) return false;
  return absolute(unitsOf(wanted, lowest) - unitsOf(actual, lowest)) <= unitsOf(limit, lowest);
}

/** The limit itself is within: 0.31 is within 0.01 of 0.3, though in doubles it is not. */
export function isWithinTolerance(expected: JsonNumber, found: JsonNumber, tolerance: Tolerance): boolean {
  const [wanted, actual] = [asDouble(expected), asDouble(found)];
  const excess = Math.abs(wanted - actual) - limitFor(wanted, tolerance);
  const isClear = Math.abs(excess) > (Math.abs(wanted) + Math.abs(actual)) * ROUNDING;
  return isClear ? excess < 0 : isExactlyWithin(expected, found, tolerance);
}
