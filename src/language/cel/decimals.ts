// Numbers spelled as Go spells them. JavaScript rounds a tie upwards, and takes to exponents on its own.
import { type Decimal, decimalOf, unitsOf } from "../../base/decimal.ts";

/** Every digit of the value that the double really holds, without its sign. */
function exactly(value: number): Decimal {
  let doubled = Math.abs(value);
  let doublings = 0;
  for (; !Number.isInteger(doubled); doublings++) doubled *= 2;
  return { digits: BigInt(doubled) * 5n ** BigInt(doublings), exponent: -doublings };
}

function spelled(value: number, count: bigint, places: number): string {
  const sign = value < 0 || Object.is(value, -0) ? "-" : "";
  const digits = String(count).padStart(places + 1, "0");
  return sign + (places === 0 ? digits : `${digits.slice(0, -places)}.${digits.slice(-places)}`);
}

export function fixedPoint(value: number, places: number): string {
  return Number.isFinite(value) ? spelled(value, unitsOf(exactly(value), -places), places) : String(value);
}

export function scientific(value: number, places: number): string {
  if (!Number.isFinite(value)) return String(value);
  const decimal = exactly(value);
  let power = String(decimal.digits).length - 1 + decimal.exponent;
  // 9.99 may round up to 10.0, which has one digit too many before its point.
  if (String(unitsOf(decimal, power - places)).length > places + 1) power++;
  const suffix = `e${power < 0 ? "-" : "+"}${String(Math.abs(power)).padStart(2, "0")}`;
  return spelled(value, unitsOf(decimal, power - places), places) + suffix;
}

/** The fewest digits that tell the double from all others, without an exponent. */
export function plainDecimal(value: number): string {
  if (!Number.isFinite(value)) return String(value);
  const decimal = decimalOf(Math.abs(value));
  const places = Math.max(0, -decimal.exponent);
  return spelled(value, unitsOf(decimal, -places), places);
}
