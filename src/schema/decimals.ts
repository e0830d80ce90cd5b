import { canonicalNumber, type ExactNumber, textOf } from "../model/json.ts";

type JsonNumber = number | ExactNumber;

/** `digits × 10^exponent`, where the digits do not end in a zero. */
interface Decimal {
  readonly digits: bigint;
  readonly exponent: number;
  /** How many digits there are. */
  readonly length: number;
}

function decimalOf(value: JsonNumber): Decimal {
  const [digits = "0", exponent] = canonicalNumber(value).split("e");
  return { digits: BigInt(digits), exponent: Number(exponent), length: digits.length };
}

/** Adds at most `most` zeros, so that an exponent of a billion costs nothing. */
function shifted({ digits }: Decimal, zeros: number, most: number): bigint {
  return digits * 10n ** BigInt(Math.min(Math.max(zeros, 0), most));
}

export function isMultipleOf(value: JsonNumber, step: JsonNumber): boolean {
  const [whole, part] = [decimalOf(value), decimalOf(step)];
  if (whole.digits === 0n) return true;
  if (whole.exponent < part.exponent) return false;
  // A number of n digits has fewer than 4n factors of two or five, so more zeros than that change nothing.
  return shifted(whole, whole.exponent - part.exponent, 4 * part.length) % part.digits === 0n;
}

/** Negative, zero or positive, as `left` is below, at or above `right`. */
export function compareNumbers(left: JsonNumber, right: JsonNumber): number {
  if (typeof left === "number" && typeof right === "number") return left - right;
  const rounded = Number(textOf(left)) - Number(textOf(right));
  if (rounded) return rounded;
  const [a, b] = [decimalOf(left), decimalOf(right)];
  return Number(shifted(a, a.exponent - b.exponent, b.length) - shifted(b, b.exponent - a.exponent, a.length));
}
