import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { parseJson } from "../../src/base/json.ts";
import { compileSchema } from "../../src/language/schema/compile.ts";
import { seeded } from "../support/property.ts";
import { messagesOf } from "./messages.ts";

const fits = (keyword, limit, value) =>
  messagesOf(compileSchema(parseJson(`{"items":{"${keyword}":${limit}}}`)), parseJson(`[${value}]`)).length === 0;

test.each([
  ["multipleOf", "0.01", "123176.93", true],
  ["multipleOf", "0.01", "-1.10", true],
  ["multipleOf", "0.01", "0", true],
  ["multipleOf", "0.01", '"text"', true],
  ["multipleOf", "0.01", "1.000000000001", false],
  ["multipleOf", "1e-8", "0.00000003", true],
  ["multipleOf", "2", "9007199254740993", false],
  ["multipleOf", "1024", "1e999999999", true],
  ["multipleOf", "3", "1e999999999", false],
  ["maximum", "9007199254740992", "9007199254740993", false],
  ["maximum", "1.10", "1.1", true],
  ["minimum", "0", "-1e-999", false],
  ["exclusiveMinimum", "9007199254740992", "9007199254740993", true],
  ["exclusiveMaximum", "1", "1.0", false],
  ["exclusiveMaximum", "1", "0.99999999999999999999", true],
])("%s: %s, given %s, is %p", (keyword, limit, value, expected) => {
  expect(fits(keyword, limit, value)).toBe(expected);
});

test("an amount is a multiple of 0.05 exactly when its cents are a multiple of 5", () => {
  fc.assert(
    fc.property(fc.bigInt({ min: 100n, max: 10n ** 20n }), (cents) => {
      expect(fits("multipleOf", "0.05", String(cents).replace(/\d\d$/, ".$&"))).toBe(cents % 5n === 0n);
    }),
    seeded(),
  );
});
