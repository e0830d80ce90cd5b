import type { CelFunc, CelValue } from "@bufbuild/cel";
import { compareNumbers } from "./comparisons.ts";
import { cel, numberIn, typeNameOf } from "./library.ts";

type Numeric = number | bigint;
type Operation = (left: number, right: number) => number;

const OPERATIONS: Record<string, Operation> = {
  "_+_": (left, right) => left + right,
  "_-_": (left, right) => left - right,
  "_*_": (left, right) => left * right,
  "_%_": (left, right) => left % right,
  "_/_": (left, right) => left / right,
};

/** Arithmetic that mixes ints and doubles, since JSON does not tell them apart. */
export function arithmetic(): CelFunc[] {
  const { celFunc, celUint, CelScalar } = cel();
  const { INT, UINT, DOUBLE, DYN } = CelScalar;
  const mixed = Object.entries(OPERATIONS).flatMap(([name, operation]) => {
    const apply = (left: Numeric, right: Numeric): Numeric => calculate(name, operation, left, right);
    return [
      celFunc(name, [INT, DOUBLE], DYN, apply),
      celFunc(name, [DOUBLE, INT], DYN, apply),
      celFunc(name, [DOUBLE, DOUBLE], DYN, apply),
    ];
  });
  // The library holds the quotient of two uints to the range of an int.
  const uintDivision = celFunc("_/_", [UINT, UINT], UINT, (left, right) => {
    if (right.value === 0n) throw new Error("cannot divide by zero");
    return celUint(left.value / right.value);
  });
  return [...mixed, uintDivision];
}

/** Ints add up to an int, with every digit. */
export function add(left: Numeric, right: Numeric): Numeric {
  if (typeof left === "bigint" && typeof right === "bigint") return left + right;
  return calculate("_+_", OPERATIONS["_+_"] as Operation, left, right);
}

function calculate(name: string, operation: Operation, left: Numeric, right: Numeric): Numeric {
  // Infinity or NaN would make the comparison around it quietly true or false.
  if (Number(right) === 0 && (name === "_/_" || name === "_%_")) throw new Error("cannot divide by zero");
  const result = operation(Number(left), Number(right));
  if (name === "_/_" || !isWhole(left) || !isWhole(right)) return result;
  if ([left, right, result].every((number) => Number.isSafeInteger(Number(number)))) return result;
  // The operators mean the same for bigints, which keep every digit.
  return (operation as unknown as (left: bigint, right: bigint) => bigint)(BigInt(left), BigInt(right));
}

function isWhole(number: Numeric): boolean {
  return typeof number === "bigint" || Number.isSafeInteger(number);
}

const BITS = 64;

const ROUNDINGS: Readonly<Record<string, (value: number) => number>> = {
  ceil: Math.ceil,
  floor: Math.floor,
  trunc: Math.trunc,
  // A half goes away from zero, where JavaScript rounds it up.
  round: (value) => Math.sign(value) * Math.round(Math.abs(value)),
};

const TESTS: Readonly<Record<string, (value: number) => boolean>> = {
  isNaN: Number.isNaN,
  isFinite: Number.isFinite,
  isInf: (value) => Math.abs(value) === Number.POSITIVE_INFINITY,
};

type BitOperation = (left: bigint, right: bigint) => bigint;

const BITWISE: Readonly<Record<string, BitOperation>> = {
  bitAnd: (left, right) => left & right,
  bitOr: (left, right) => left | right,
  bitXor: (left, right) => left ^ right,
};

const SHIFTS: Readonly<Record<string, BitOperation>> = {
  bitShiftLeft: (value, by) => value << shiftOf(by),
  // Zeros come in from the left, also for a negative int.
  bitShiftRight: (value, by) => BigInt.asUintN(BITS, value) >> shiftOf(by),
};

/** cel-go's math extension. */
export function mathFunctions(): CelFunc[] {
  const { celFunc, celUint, CelScalar } = cel();
  const { BOOL, DOUBLE, DYN, INT, UINT } = CelScalar;
  return [
    celFunc("math.greatest", [DYN], DYN, (numbers) => extreme("math.greatest", numbers, 1)),
    celFunc("math.least", [DYN], DYN, (numbers) => extreme("math.least", numbers, -1)),
    ...Object.entries(ROUNDINGS).map(([name, round]) => celFunc(`math.${name}`, [DOUBLE], DOUBLE, round)),
    ...Object.entries(TESTS).map(([name, test]) => celFunc(`math.${name}`, [DOUBLE], BOOL, test)),
    ...[DOUBLE, INT, UINT].map((type) =>
      celFunc("math.sqrt", [type], DOUBLE, (value) => Math.sqrt(Number(numberIn(value)))),
    ),
    celFunc("math.abs", [DOUBLE], DOUBLE, Math.abs),
    celFunc("math.abs", [INT], INT, absoluteInt),
    celFunc("math.abs", [UINT], UINT, (value) => value),
    celFunc("math.sign", [DOUBLE], DOUBLE, (value) => (value === 0 ? 0 : Math.sign(value))),
    celFunc("math.sign", [INT], INT, (value) => BigInt(compareNumbers(value, 0))),
    celFunc("math.sign", [UINT], UINT, ({ value }) => celUint(BigInt(compareNumbers(value, 0)))),
    ...bitFunctions(),
  ];
}

function bitFunctions(): CelFunc[] {
  const { celFunc, celUint, CelScalar } = cel();
  const { INT, UINT } = CelScalar;
  const int = (bits: bigint): bigint => BigInt.asIntN(BITS, bits);
  const uint = (bits: bigint): ReturnType<typeof celUint> => celUint(BigInt.asUintN(BITS, bits));
  return [
    celFunc("math.bitNot", [INT], INT, (value) => ~value),
    celFunc("math.bitNot", [UINT], UINT, ({ value }) => uint(~value)),
    ...Object.entries(BITWISE).flatMap(([name, combine]) => [
      celFunc(`math.${name}`, [INT, INT], INT, combine),
      celFunc(`math.${name}`, [UINT, UINT], UINT, (left, right) => uint(combine(left.value, right.value))),
    ]),
    ...Object.entries(SHIFTS).flatMap(([name, shift]) => [
      celFunc(`math.${name}`, [INT, INT], INT, (value, by) => int(shift(value, by))),
      celFunc(`math.${name}`, [UINT, INT], UINT, ({ value }, by) => uint(shift(value, by))),
    ]),
  ];
}

function shiftOf(by: bigint): bigint {
  if (by < 0) throw new Error(`cannot shift by ${by} bits`);
  return by > BITS ? BigInt(BITS) : by;
}

function absoluteInt(value: bigint): bigint {
  if (value === -(2n ** 63n)) throw new Error("int overflow during math.abs");
  return value < 0 ? -value : value;
}

/** Of equal numbers, the first. It keeps its type. */
function extreme(name: string, given: CelValue, direction: 1 | -1): CelValue {
  const items = cel().isCelList(given) ? [...given] : [given];
  const numberOf = (item: CelValue): number | bigint => {
    const number = numberIn(item);
    if (number === undefined) throw new Error(`${name} takes numbers, not a value of type ${typeNameOf(item)}`);
    return number;
  };
  const [first] = items;
  if (first === undefined) throw new Error(`${name} needs at least one number`);
  return items.reduce(
    (best, item) => (compareNumbers(numberOf(item), numberOf(best)) === direction ? item : best),
    first,
  );
}
