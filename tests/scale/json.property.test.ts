import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { isList, isObject, numberFrom, parseJson, sortedJson } from "../../src/base/json.ts";
import { jsonExtent } from "../../src/base/json-scanner.ts";
import { drift, sameOutput } from "../../src/features/snapshots/drift.ts";
import { asData } from "../../src/features/snapshots/output.ts";
import { asTolerance } from "../../src/steps/checks/tolerance.ts";
import { seeded } from "../support/property.ts";
import { containerTokens, edit, jsonTokens } from "./json-texts.ts";

function outcomeOf(parse, text) {
  try {
    return JSON.stringify(parse(text));
  } catch (error) {
    return error.name;
  }
}

const withReviver = (text) =>
  JSON.parse(text, (_, value, { source }) => (typeof value === "number" ? numberFrom(source) : value));

const editedText = fc
  .tuple(jsonTokens, edit, fc.constantFrom("", " ", "\r\n\t"))
  .map(([tokens, change, space]) => change(tokens).join(space));

test("parseJson reads and refuses what a reviver would", () =>
  fc.assert(
    fc.property(editedText, (text) => {
      expect(outcomeOf(parseJson, text)).toBe(outcomeOf(withReviver, text));
    }),
    seeded(2000),
  ));

test("jsonExtent takes for JSON what JSON.parse does", () =>
  fc.assert(
    fc.property(
      fc.oneof(
        editedText,
        fc.string({ unit: "binary-ascii" }).map((text) => `"${text}"`),
      ),
      (text) => {
        const { isValid, end } = jsonExtent(text, 0);
        expect(isValid && end === text.length).toBe(outcomeOf(JSON.parse, text) !== "SyntaxError");
      },
    ),
    seeded(1000),
  ));

function plainlySorted(value) {
  if (isList(value)) return `[${value.map(plainlySorted)}]`;
  if (!isObject(value)) return JSON.stringify(value);
  const keys = Object.keys(value).sort();
  return `{${keys.map((key) => `${JSON.stringify(key)}:${plainlySorted(value[key])}`)}}`;
}

test("sortedJson writes a value of any length as plain recursion would", () =>
  fc.assert(
    fc.property(jsonTokens, fc.constantFrom(1, 3000), (tokens, copies) => {
      const value = Array(copies).fill(parseJson(tokens.join("")));
      expect(sortedJson(value)).toBe(plainlySorted(value));
    }),
    seeded(40),
  ));

test("the layout and the length of JSON change neither the verdict nor the diff", async () => {
  const BULK = " ".repeat(70_000);
  const lines = (diff) => diff.split("\n").sort();
  const seen = { same: 0, different: 0 };
  await fc.assert(
    fc.property(containerTokens, edit, fc.nat(), (tokens, change, place) => {
      const [baseline, output] = [tokens.join(" "), change(tokens).join("")];
      // Space makes every container around it long, and changes no value.
      const long = tokens.toSpliced(1 + (place % (tokens.length - 1)), 0, BULK).join("\n");
      const isSame = sameOutput(baseline, output, {});
      expect(sameOutput(long, output, {})).toBe(isSame);
      if (!asData(baseline) || !asData(output)) return;
      seen[isSame ? "same" : "different"]++;
      expect(lines(drift(long, output, {}))).toEqual(lines(drift(baseline, output, {})));
    }),
    seeded(600),
  );
  expect(Math.min(seen.same, seen.different)).toBeGreaterThan(20);
});

test("a long output keeps its tolerance, its unordered lists and the count of its lines", () => {
  const prices = Array.from({ length: 10_000 }, (_, index) => ({ price: index }));
  const baseline = JSON.stringify({ prices }, null, 2);
  const raised = JSON.stringify({ prices: prices.map(({ price }) => ({ price: price + 0.25 })) });
  const reversed = JSON.stringify({ prices: prices.toReversed() });
  const within = (text) => ({ tolerance: asTolerance(text) });
  expect(sameOutput(baseline, raised, within("0.5"))).toBe(true);
  expect(sameOutput(baseline, raised, within("0.1"))).toBe(false);
  expect(sameOutput(baseline, reversed, { unordered: true })).toBe(true);
  expect(sameOutput(baseline, reversed, {})).toBe(false);
  const diff = drift(baseline, raised, {});
  expect(diff).toStartWith("- prices[0].price: 0\n+ prices[0].price: 0.25\n");
  expect(diff).toEndWith("\n  … 19,940 more lines");
});
