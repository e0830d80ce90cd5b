// Numbers spelled as Go spells them. JavaScript rounds a tie upwards, and takes to exponents on its own.

/** A number without its sign, as `digits` × 10^`exponent`. */
interface Decimal {
  readonly digits: bigint;
  readonly exponent: number;
}

/** Every digit of the value that the double really holds. */
function exactly(value: number): Decimal {
  let doubled = Math.abs(value);
  let doublings = 0;
  for (; !Number.isInteger(doubled); doublings++) doubled *= 2;
  return { digits: BigInt(doubled) * 5n ** BigInt(doublings), exponent: -doublings };
}

/** How many units of 10^`place` the number is nearest to. A tie goes to the even count. */
function roundedTo({ digits, exponent }: Decimal, place: number): bigint {
  if (exponent >= place) return digits * 10n ** BigInt(exponent - place);
  const unit = 10n ** BigInt(place - exponent);
  const [count, twiceRest] = [digits / unit, (digits % unit) * 2n];
  return twiceRest > unit || (twiceRest === unit && count % 2n === 1n) ? count + 1n : count;
}

function spelled(value: number, count: bigint, places: number): string {
  const sign = value < 0 || Object.is(value, -0) ? "-" : "";
  const digits = String(count).padStart(places + 1, "0");
  return sign + (places === 0 ? digits : `${digits.slice(0, -places)}.${digits.slice(-places)}`);
}

export function fixedPoint(value: number, places: number): string {
  return Number.isFinite(value) ? spelled(value, roundedTo(exactly(value), -places), places) : String(value);
}

export function scientific(value: number, places: number): string {
  if (!Number.isFinite(value)) return String(value);
  const decimal = exactly(value);
  let power = String(decimal.digits).length - 1 + decimal.exponent;
  // 9.99 may round up to 10.0, which has one digit too many before its point.
  if (String(roundedTo(decimal, power - places)).length > places + 1) power++;
  const suffix = `e${power < 0 ? "-" : "+"}${String(Math.abs(power)).padStart(2, "0")}`;
  return spelled(value, roundedTo(decimal, power - places), places) + suffix;
}

/** The fewest digits that tell the double from all others, without an exponent. */
export function plainDecimal(value: number): string {
  if (!Number.isFinite(value)) return String(value);
  const [mantissa = "", power] = Math.abs(value).toExponential().split("e");
  const digits = mantissa.replace(".", "");
  const exponent = Number(power) - digits.length + 1;
  const places = Math.max(0, -exponent);
  return spelled(value, roundedTo({ digits: BigInt(digits), exponent }, -places), places);
}
