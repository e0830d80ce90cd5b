// Arithmetic on numbers as they are written. In doubles, 0.3 is no multiple of 0.1, and 2^53 + 1 equals 2^53.
import { canonicalNumber, type ExactNumber } from "./json.ts";

export type JsonNumber = number | ExactNumber;

/** `digits × 10^exponent`. */
export interface Decimal {
  readonly digits: bigint;
  readonly exponent: number;
}

export function asDouble(value: JsonNumber): number {
  return typeof value === "number" ? value : Number(value.rawJSON);
}

/** A finite number as JSON spells it. The digits do not end in a zero. */
export function decimalOf(value: JsonNumber): Decimal {
  const [digits = "0", exponent] = canonicalNumber(value).split("e");
  return { digits: BigInt(digits), exponent: Number(exponent) };
}

export function isWholeNumber(value: JsonNumber): boolean {
  return typeof value === "number" ? Number.isInteger(value) : !canonicalNumber(value).includes("e-");
}

export function absolute(value: bigint): bigint {
  return value < 0n ? -value : value;
}

/** How many units of 10^`place` the number is nearest to. A tie goes to the even count. */
export function unitsOf({ digits, exponent }: Decimal, place: number): bigint {
  if (exponent >= place) return digits * 10n ** BigInt(exponent - place);
  const unit = 10n ** BigInt(place - exponent);
  const [count, twiceRest] = [digits / unit, absolute(digits % unit) * 2n];
  const roundsAway = twiceRest > unit || (twiceRest === unit && count % 2n !== 0n);
  return roundsAway ? count + (digits < 0n ? -1n : 1n) : count;
}

/**
 * The digits of `value`, with the zeros that line them up with those of `other`. More zeros than `other` has bits change
 * neither an order nor a remainder, and are left out, so that an exponent of a billion costs nothing.
 */
function linedUp(value: Decimal, other: Decimal): bigint {
  const zeros = Math.min(Math.max(value.exponent - other.exponent, 0), other.digits.toString(2).length);
  return value.digits * 10n ** BigInt(zeros);
}

export function isMultipleOf(value: JsonNumber, step: JsonNumber): boolean {
  const [whole, part] = [decimalOf(value), decimalOf(step)];
  return whole.digits === 0n || (whole.exponent >= part.exponent && linedUp(whole, part) % part.digits === 0n);
}

/** Negative, zero or positive, as `left` is below, at or above `right`. */
export function compareNumbers(left: JsonNumber, right: JsonNumber): number {
  if (typeof left === "number" && typeof right === "number") return left - right;
  const rounded = asDouble(left) - asDouble(right);
  if (rounded) return rounded;
  const [a, b] = [decimalOf(left), decimalOf(right)];
  return Number(linedUp(a, b) - linedUp(b, a));
}
