import { expect, test } from "bun:test";
import { Ajv2020 } from "ajv/dist/2020";
import addFormats from "ajv-formats";
import * as fc from "fast-check";
import { CallMaker } from "../../src/language/schema/generate/calls.ts";
import { leavesOf } from "../../src/language/schema/generate/paths.ts";
import { shrunk } from "../../src/language/schema/generate/shrink.ts";
import { seeded } from "../support/property.ts";
import { inputSchemas } from "./random-schemas.ts";

/** A stock Ajv, with none of Refrain's keywords or rewriting. It divides doubles, so that one rule is done in cents. */
function stockValidator(schema) {
  const ajv = addFormats(new Ajv2020({ strict: false, ownProperties: true }));
  const validate = (step, value) => (step === 0.01 ? !/\.\d{3}|e-/.test(String(value)) : BigInt(value) % 3n === 0n);
  ajv.removeKeyword("multipleOf").addKeyword({
    keyword: "multipleOf",
    type: "number",
    validate: (step, value) => (step === 0.01 || Number.isInteger(value)) && validate(step, value),
  });
  return ajv.compile(schema);
}

const callsOf = (schema, seed = 1) => [...new CallMaker(schema).calls(20, seed)];

function expectValidAsMeant(schema, calls) {
  const fits = stockValidator(schema);
  expect(calls.length).toBeGreaterThan(0);
  expect(calls.filter(({ phase, args }) => fits(args) === (phase === "invalid"))).toEqual([]);
}

function expectEveryArgument(schema, calls) {
  const sent = calls.filter(({ violation }) => !violation).flatMap(({ args }) => Object.keys(args));
  const missed = calls
    .filter(({ violation }) => violation?.keyword === "required")
    .map(({ violation }) => violation.path.join());
  expect(sent).toEqual(expect.arrayContaining(Object.keys(schema.properties)));
  expect(missed).toEqual(expect.arrayContaining(schema.required));
}

function expectHarmless(calls) {
  const texts = new Set(calls.flatMap(({ args }) => [...leavesOf(args)].map(([, value]) => String(value))));
  const hosts = [...texts].flatMap((text) => URL.parse(text)?.hostname || []);
  expect([...texts].filter((text) => /[;|&`$'"<>]|\.\.|--/.test(text))).toEqual([]);
  expect(hosts.filter((host) => !/\.invalid$|^192\.0\.2\.|^\[2001:db8:/.test(host))).toEqual([]);
}

test("for a random schema, valid calls fit, invalid ones do not, every argument is tried and no text is harmful", async () => {
  const phases = new Set();
  const check = (schema) => {
    const calls = callsOf(schema);
    for (const { phase } of calls) phases.add(phase);
    expectValidAsMeant(schema, calls);
    expectEveryArgument(schema, calls);
    expectHarmless(calls);
  };
  await fc.assert(fc.property(inputSchemas, check), seeded(15));
  expect([...phases].sort()).toEqual(["boundary", "invalid", "pair", "random"]);
});

test("a seed gives the same calls each time, and another gives others", () => {
  const schema = () => ({ type: "object", properties: { a: { type: "string" }, b: { type: "number" } } });
  expect(callsOf(schema(), 7)).toEqual(callsOf(schema(), 7));
  expect(callsOf(schema(), 8)).not.toEqual(callsOf(schema(), 7));
});

test("a description's examples are sent only where they are harmless", () => {
  const description = "Such as 'km', '../up', 'a;b' or 'https://example.com/a'";
  const calls = callsOf({ type: "object", properties: { a: { type: "string", description } } });
  expect(calls.map(({ args }) => args.a)).toContain("km");
  expectHarmless(calls);
});

test("shrinking keeps a call valid, and leaves no argument that could go", () =>
  fc.assert(
    fc.asyncProperty(inputSchemas, async (schema) => {
      const maker = new CallMaker(schema);
      const { args } = [...maker.calls(5, 1)].findLast(({ violation }) => !violation);
      const least = await shrunk(maker.root, args, {
        holds: async (each) => maker.isValid(each),
        isGiven: maker.isGiven,
      });
      expect(stockValidator(schema)(least)).toBe(true);
      expect(Object.keys(least).sort()).toEqual(schema.required.toSorted());
    }),
    seeded(5),
  ));
