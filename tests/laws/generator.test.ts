import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { FLAGS, KEYS, keysIn } from "./interface.ts";
import { build } from "./suites.ts";
import { TRIALS } from "./trials.ts";

/** What the generator cannot use, and why. A key stands for those below it too. */
const LEFT_OUT = {
  "server.auth": "It needs a login provider. tests/auth starts one, and looks for its secrets in the reports.",
  "server.tls": "It needs certificates. tests/auth makes them.",
  "apis.*.origin": "It changes only how a request reaches its API. tests/apis tries that with each kind of client.",
  "server.ignore_hosts": "It needs an origin.",
  "data.sheet": "A suite is text, so that a failure can print it. A workbook gives rows as any table does.",
  "step.result": "Only --update writes it, as it does in every law on baselines.",
  "--sheet": "As for data.sheet.",
  "--watch": "The run never ends, so it has no exit code to compare.",
  "--watch-path": "It needs --watch.",
  "--help": "It plays nothing.",
};

const samples = Object.values(TRIALS).map((arbitrary) => fc.sample(arbitrary, { seed: 1, numRuns: 150 }));
const trials = (await Promise.all(samples)).flat();
const used = new Set(
  trials.flatMap(({ recipe, flags }) => {
    const suite = build(recipe);
    return [...Object.values(suite.files).flatMap(keysIn), ...suite.flags, ...Object.values(flags).flat(2)];
  }),
);
const isLeftOut = (name) => Object.keys(LEFT_OUT).some((key) => name === key || name.startsWith(`${key}.`));
const offered = [...KEYS, ...Object.keys(FLAGS)];

test("every key and every flag of play has joined the generator, or is left out for a reason", () => {
  expect(offered).toContainValues(["server.command", "step.expect.json", "--jobs", "--extra-vars"]);
  expect(
    offered.filter((name) => !used.has(name) && !isLeftOut(name)),
    "to add to parts.ts or trials.ts",
  ).toEqual([]);
});

test("what is left out exists, and is not generated", () => {
  expect(Object.keys(LEFT_OUT).filter((name) => used.has(name) || !offered.includes(name))).toEqual([]);
});
