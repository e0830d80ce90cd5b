import { describe, expect, test } from "bun:test";
import * as fc from "fast-check";
import { CHECKS } from "../../src/steps/checks/checks.ts";
import { seeded } from "../support/property.ts";
import { blocks, playSteps, replying, structured } from "./replies.ts";

const word = fc.stringMatching(/^[a-z][a-zé<>& ]{2,8}[a-z]$/);
const integer = fc.integer({ min: -1000, max: 1000 });
const scalar = fc.oneof(word, integer, integer.map(String), fc.boolean(), fc.constant(null));
const value = fc.oneof(scalar, fc.array(scalar, { maxLength: 3 }), fc.record({ inner: scalar }));

/** A value of another type that is easily mistaken for this one. */
function retyped(checked) {
  if (checked === null) return "";
  if (typeof checked !== "string") return JSON.stringify(checked);
  return /^-?\d+$/.test(checked) ? Number(checked) : [checked];
}

function changed(checked) {
  if (typeof checked === "string") return `Z${checked.slice(1)}`;
  if (typeof checked === "number") return checked + 1;
  if (Array.isArray(checked)) return [...checked, 0];
  return typeof checked === "boolean" ? !checked : { inner: [checked] };
}

/** Go writes these characters as escapes. */
const asGoWrites = (data) =>
  JSON.stringify(data).replace(/[<>&]/g, (mark) => `\\u00${mark.charCodeAt(0).toString(16)}`);

/** The ways in which servers send data, each with the keys that a step needs to read it. */
const WRAPPINGS = [
  { wrap: (data) => blocks(JSON.stringify(data)) },
  { wrap: (data) => blocks(JSON.stringify(data, null, 2)) },
  { wrap: (data) => blocks(asGoWrites(data)) },
  { wrap: (data) => structured(data) },
  { wrap: (data) => structured(data, "done") },
  { wrap: (data) => blocks(`Here it is:\n${JSON.stringify(data)}\nBye.`), keys: { parse: "embedded" } },
];

/** A reply that holds `checked` under `n`, among other fields. */
const replyOf = (checked) =>
  fc
    .record({
      checked,
      others: fc.dictionary(fc.constantFrom("A", "B"), fc.boolean()),
      way: fc.constantFrom(...WRAPPINGS),
    })
    .map(({ checked, others, way }) => ({ checked, keys: way.keys, holding: (n) => way.wrap({ ...others, n }) }));

/** `check` gives a step's keys for a value, and each of `mutations` another value, on which they must not hold. */
const onValue = (checked, check, mutations) =>
  fc.tuple(replyOf(checked), fc.constantFrom(...mutations)).map(([{ checked, keys, holding }, mutate]) => ({
    keys: { ...keys, ...check(checked) },
    good: holding(checked),
    bad: holding(mutate(checked)),
  }));

const typeOf = (checked) => (checked === null ? "null" : Array.isArray(checked) ? "array" : typeof checked);
const refusal = (code) => ({ error: { code, message: "refused" } });
const BOTH = [changed, retyped];

const TRIALS = {
  contains: onValue(word, (text) => ({ expect: { contains: text } }), [changed]),
  not_contains: onValue(word, (text) => ({ expect: { not_contains: changed(text) } }), [changed]),
  matches: onValue(word, (text) => ({ expect: { matches: `"${text}"` } }), [changed]),
  equals: onValue(word, (text) => ({ grab: "n", expect: { equals: text } }), BOTH),
  json: fc.oneof(
    onValue(value, (n) => ({ expect: { json: { n } } }), BOTH),
    onValue(value, (n) => ({ unordered: true, tolerance: 0.5, expect: { json: { n } } }), BOTH),
    onValue(fc.oneof(word, integer, fc.boolean()), (n) => ({ grab: "n", expect: { json: n } }), BOTH),
  ),
  schema: fc.oneof(
    onValue(value, (n) => ({ grab: "n", expect: { schema: { type: typeOf(n) } } }), [retyped]),
    onValue(value, (n) => ({ expect: { schema: { properties: { n: { const: n } } } } }), BOTH),
    onValue(integer, (n) => ({ grab: "n", expect: { schema: { maximum: n } } }), BOTH),
  ),
  rule: fc.oneof(
    onValue(value, (n) => ({ expect: { rule: `output.n == ${JSON.stringify(n)}` } }), BOTH),
    onValue(value, (n) => ({ grab: "n", expect: { rule: `value == ${JSON.stringify(n)}` } }), BOTH),
  ),
  is_error: fc.tuple(fc.boolean(), word).map(([isError, text]) => ({
    keys: { expect: { is_error: isError } },
    good: { ...blocks(text), isError },
    bad: { ...blocks(text), isError: !isError },
  })),
  graceful: word.map((text) => ({
    keys: { expect: { graceful: true } },
    good: { error: { code: -32_602, message: text } },
    bad: { error: { code: -32_603, message: text } },
  })),
  error_code: fc.integer({ min: -32_099, max: -32_000 }).map((code) => ({
    keys: { expect: { error_code: code } },
    good: refusal(code),
    bad: refusal(code + 1),
  })),
};

/** These judge a call's time, its traffic or its side effects, and no value of its reply. */
const NOT_OF_THE_REPLY = ["max_duration", "http_status", "notifications", "requests", "changes", "stderr", "free_of"];

test("every check on a reply is tried", () => {
  expect(Object.keys(TRIALS)).toContainAllValues(Object.keys(CHECKS).filter((key) => !NOT_OF_THE_REPLY.includes(key)));
});

describe.each(Object.keys(TRIALS))("%s", async (key) => {
  const trials = await fc.sample(TRIALS[key], seeded(120));
  const statusesOn = async (side) => {
    const steps = trials.map((trial) => replying(trial[side], JSON.stringify(trial.keys).slice(1, -1)));
    const { statuses, json } = await playSteps(steps);
    expect(json.errors).toEqual([]);
    return statuses;
  };
  const thoseNot = (wanted, statuses) => trials.filter((_, index) => statuses[index] !== wanted);

  test("holds on a random reply", async () => {
    expect(thoseNot("passed", await statusesOn("good"))).toEqual([]);
  });

  test("fails once the value or its type has changed", async () => {
    expect(thoseNot("failed", await statusesOn("bad"))).toEqual([]);
  });
});
