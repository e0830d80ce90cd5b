import { isMultipleOf } from "../../model/decimal.ts";
import { type Form, numbersUnder } from "./forms.ts";

const { MAX_SAFE_INTEGER: SAFE } = Number;
const WHOLE = [0, 1, -1, 2, 10, 100, 1000, 2 ** 31, -(2 ** 31) - 1, SAFE, -SAFE];
const OTHER = [0.5, -0.5, 0.1, 1.005, 1e-7, 1e21, 1e308, -1e308];

/** The tightest bounds, whether or not they are exclusive. */
export function boundsOf({ node }: Form): [least: number, most: number] {
  return [
    Math.max(...numbersUnder(node, "minimum", "exclusiveMinimum")),
    Math.min(...numbersUnder(node, "maximum", "exclusiveMaximum")),
  ];
}

function stepOf({ node, type }: Form): number | undefined {
  return numbersUnder(node, "multipleOf")[0] ?? (type === "integer" ? 1 : undefined);
}

/** Without the noise that sums of doubles have. */
function tidy(value: number): number {
  return Number.isInteger(value) ? value + 0 : Number(value.toPrecision(15));
}

/** The nearest number that the form's step allows. */
export function snapped(value: number, form: Form): number {
  const step = stepOf(form);
  return step === undefined ? value : tidy(Math.round(value / step) * step);
}

export function fitsNumber(value: number, form: Form): boolean {
  const { node, type } = form;
  const [least, most] = boundsOf(form);
  return (
    Number.isFinite(value) &&
    value >= least &&
    value <= most &&
    (type === "number" || Number.isInteger(value)) &&
    !numbersUnder(node, "exclusiveMinimum", "exclusiveMaximum").includes(value) &&
    numbersUnder(node, "multipleOf").every((step) => isMultipleOf(value, step))
  );
}

/** Numbers at, and just past, the edges of what a schema allows. Those beside a bound come first. */
export function edgeNumbers(form: Form, current?: number): number[] {
  const [least, most] = boundsOf(form);
  const step = stepOf(form);
  const around = (value: number): number[] =>
    [0, ...(step === undefined ? [1, 0.001] : [step])].flatMap((by) =>
      [by, -by].map((change) => tidy(snapped(value, form) + change)),
    );
  const usual = form.type === "integer" ? WHOLE : [...WHOLE, ...OTHER];
  const numbers = [
    ...[least, most].filter(Number.isFinite).flatMap(around),
    ...[...usual, (least + most) / 2].map((value) => snapped(value, form)),
    ...(current === undefined ? [] : [...around(current), tidy(-current), tidy(current + (step ?? 1) / 2)]),
  ];
  return [...new Set(numbers.filter(Number.isFinite))];
}

/** Numbers that fit, from 1 outward. */
export function ordinaryNumbers(form: Form): number[] {
  const apart = (value: number): number => Math.abs(value - 1) + (Number.isInteger(value) ? 0 : 2);
  return edgeNumbers(form)
    .filter((value) => fitsNumber(value, form))
    .sort((a, b) => apart(a) - apart(b));
}
