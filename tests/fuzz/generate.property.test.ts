import { expect, test } from "bun:test";
import { Ajv2020 } from "ajv/dist/2020";
import addFormats from "ajv-formats";
import * as fc from "fast-check";
import { CallMaker } from "../../src/schema/generate/calls.ts";
import { leavesOf } from "../../src/schema/generate/paths.ts";
import { shrunk } from "../../src/schema/generate/shrink.ts";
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
const holds = (check, runs) => fc.assert(fc.property(inputSchemas, check), seeded(runs));

test("valid calls fit a random schema, and invalid ones do not", async () => {
  const phases = new Set();
  await holds((schema) => {
    const fits = stockValidator(schema);
    const calls = callsOf(schema);
    for (const { phase } of calls) phases.add(phase);
    expect(calls.length).toBeGreaterThan(0);
    expect(calls.filter(({ phase, args }) => fits(args) === (phase === "invalid"))).toEqual([]);
  }, 60);
  expect([...phases].sort()).toEqual(["boundary", "invalid", "pair", "random"]);
});

test("every argument is sent, and every required one is also left out", () =>
  holds((schema) => {
    const calls = callsOf(schema);
    const sent = calls.filter(({ violation }) => !violation).flatMap(({ args }) => Object.keys(args));
    const missed = calls
      .filter(({ violation }) => violation?.keyword === "required")
      .map(({ violation }) => violation.path.join());
    expect(sent).toEqual(expect.arrayContaining(Object.keys(schema.properties)));
    expect(missed).toEqual(expect.arrayContaining(schema.required));
  }, 40));

test("no text holds a payload, or names a host that could exist", () =>
  holds((schema) => {
    const texts = new Set(callsOf(schema).flatMap(({ args }) => [...leavesOf(args)].map(([, value]) => String(value))));
    const hosts = [...texts].flatMap((text) => URL.parse(text)?.hostname || []);
    expect([...texts].filter((text) => /[;|&`$'"<>]|\.\.|--/.test(text))).toEqual([]);
    expect(hosts.filter((host) => !/\.invalid$|^192\.0\.2\.|^\[2001:db8:/.test(host))).toEqual([]);
  }, 40));

test("a seed gives the same calls each time", () =>
  holds((schema) => {
    expect(callsOf(structuredClone(schema), 7)).toEqual(callsOf(schema, 7));
  }, 10));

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
    seeded(30),
  ));
