import type { Check } from "../../check/check.ts";
import { CHECKS } from "../../check/checks.ts";
import { asErrorCode, asTruth } from "../../check/errors.ts";
import type { Expectation, Expectations } from "../../check/expectations.ts";
import type { ValueTemplate } from "../../template/value.ts";
import { mistake, placeOf } from "../../yaml/node.ts";
import { described, mapped, oneOrMany, type Reader, record, wrongShape } from "../../yaml/readers.ts";
import { asValue, formula, jsonValue, setting, template } from "../../yaml/template-readers.ts";

const VALUE_READERS: Readonly<Record<Check["takes"], Reader<ValueTemplate>>> = {
  text: mapped(template, asValue),
  texts: mapped(oneOrMany(template), (templates, node, key) => {
    if (templates.length === 0) throw mistake(node, `${key} is an empty list, so it checks nothing`);
    return { kind: "list", items: templates.map(asValue) };
  }),
  json: mapped(jsonValue, (value, node, key) => {
    if (node.kind === "scalar" && node.absent) throw wrongShape(node, key, "a value");
    return value;
  }),
};

function checkReader(check: Check): Reader<Expectation> {
  return mapped(described(check.doc, VALUE_READERS[check.takes]), (value, node, key) => {
    check.verify?.(value);
    return { key, check, value, place: placeOf(node) };
  });
}

const checkFields = Object.fromEntries(Object.entries(CHECKS).map(([key, check]) => [key, checkReader(check)]));

const fields = {
  ...checkFields,
  is_error: described("The server answers with isError, or refuses the request.", setting(asTruth)),
  error_code: described("The server answers with this JSON-RPC error.", setting(asErrorCode)),
  rule: described("This CEL expression is true.", formula),
  message: described("What to say when the rule is false.", template),
};

export const EXPECT_KEYS: readonly string[] = Object.keys(fields);

export const expectations: Reader<Expectations> = mapped(record("expect", fields), ({ values, node, blame }) => {
  const { is_error: isError, error_code: errorCode, rule, message, ...checks } = values;
  if (node.entries.size === 0) throw mistake(node, "expect is empty, so it checks nothing");
  if (message && !rule) throw blame("message", "message has no effect without a rule");
  return { checks: Object.values<Expectation>(checks), isError, errorCode, rule, message };
});
