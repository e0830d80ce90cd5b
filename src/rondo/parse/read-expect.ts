import type { CheckValue } from "../../check/check.ts";
import { CHECKS } from "../../check/checks.ts";
import type { Expectation } from "../../check/expectations.ts";
import { Formula } from "../../template/formula.ts";
import { mistake, placeOf } from "../../yaml/node.ts";
import { type Fields, type Filled, mapped, type Reader, record, valuesOf } from "../../yaml/readers.ts";

const fields: Fields = Object.fromEntries(
  Object.entries(CHECKS).flatMap(([key, { value, options }]) => [[key, value], ...Object.entries(options ?? {})]),
);

export const EXPECT_KEYS: readonly string[] = Object.keys(fields);

function refuseLoneOptions({ node: { entries }, blame }: Filled<Fields>): void {
  for (const [key, { options = {} }] of Object.entries(CHECKS)) {
    const lone = entries.has(key) ? undefined : Object.keys(options).find((option) => entries.has(option));
    if (lone) throw blame(lone, `${lone} has no effect without a ${key}`);
  }
}

/** The first failure heads a report, and a plain comparison says more there than an expression does. */
function rankOf({ check, value }: Expectation): number {
  if (value instanceof Formula) return 2;
  return check.kind === "error" ? 1 : 0;
}

export const expectations: Reader<Expectation[]> = mapped(record("expect", fields), (filled) => {
  const { values, node } = filled;
  if (node.entries.size === 0) throw mistake(node, "expect is empty, so it checks nothing");
  refuseLoneOptions(filled);
  const written = [...node.entries].flatMap(([key, entry]): Expectation[] => {
    const check = CHECKS[key];
    if (!check) return [];
    const options = valuesOf(check.options, values);
    return [{ key, check, value: values[key] as CheckValue, options, place: placeOf(entry.value) }];
  });
  return written.sort((a, b) => rankOf(a) - rankOf(b));
});
