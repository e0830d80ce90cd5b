// What each law is tried on: a suite's recipe, and the flags of its runs. Every flag stands under `flags`, where the
// test of the generator finds it.

import * as fc from "fast-check";
import { API_STEPS, SECRETS, STEPS, serverCommand } from "./parts.ts";
import { anySuites, healthySuites, onceIn, recipeOf, recordedSuites, unfilledSuites } from "./suites.ts";

const someOf = (choices, minLength = 0) =>
  fc.noBias(fc.subarray(choices, { minLength, maxLength: Math.min(3, choices.length) })).map((chosen) => chosen.flat());
const flags = (runs) =>
  fc.record(
    Object.fromEntries(Object.entries(runs).map(([name, run]) => [name, Array.isArray(run) ? fc.constant(run) : run])),
  );
const pick = fc.noBias(fc.nat(9999));

const FORMATS = ["text", "tap", "junit", "json", "csv", "html", "markdown", "otlp"];
const AGAINST = ["--against", serverCommand()];
const PACES = [["--jobs", "3"], ["--parallel", "2"], ["--reuse-server"]];
const REPEAT = ["--repeat", "2"];
const COVERAGE = ["--coverage", "--manifest", "out/manifest.json"];
const TAP = ["--report", "tap=out/first.tap"];
const JUNIT = ["--report", "junit=out/names.xml"];
const UPDATE = ["--update"];
const RECORD = ["--record-apis"];
/** Where a trial has these, its first run writes baselines, and the others compare with them in one of these ways. */
const baselines = onceIn(3, fc.constantFrom([], ["--snapshot"], ["--no-snapshot"]));

/** Whether the replies have changed since those baselines. */
const isStale = onceIn(3, fc.constant(true), false);
const EVIDENCE = ["--trace", "--verbose", "--artifacts", "out/artifacts"];
const RERUN = ["--rerun", "out/first.tap"];
const shardsOf = (count) =>
  Array.from({ length: count }, (_, index) => [
    "--shard",
    `${index + 1}/${count}`,
    "--report",
    `tap=out/${index + 1}.tap`,
  ]);
const RERUNS = {
  first: TAP,
  again: [...RERUN, "--report", "tap=out/again.tap"],
  third: ["--rerun", "out/again.tap"],
  shards: shardsOf(2),
  fromShards: ["--rerun", "out/1.tap", "--rerun", "out/2.tap"],
};
const reportsWith = (shown) => [
  "--output",
  shown,
  ...FORMATS.flatMap((format) => ["--report", `${format}=out/run.${format}`]),
];

export const TRIALS = {
  sameVerdicts: fc.record({
    recipe: anySuites(),
    isStale,
    flags: flags({
      baselines,
      all: onceIn(4, fc.constant(AGAINST), []),
      plain: TAP,
      paced: someOf([...PACES, REPEAT], 1),
      shards: fc.integer({ min: 2, max: 3 }).map(shardsOf),
      inShards: onceIn(2, someOf(PACES), []),
    }),
  }),
  rerun: fc.record({
    recipe: anySuites(),
    isStale,
    flags: flags({
      baselines,
      all: someOf([...PACES, ["--bail"], REPEAT, AGAINST, COVERAGE]),
      ...RERUNS,
    }),
  }),
  sameServer: fc.record({
    recipe: anySuites(),
    flags: flags({ against: someOf([...PACES, REPEAT, ["--ignore-noise"]]).map((more) => [...AGAINST, ...more]) }),
  }),
  changedReply: fc.record({
    recipe: healthySuites(2),
    picks: fc.tuple(pick, pick),
    flags: flags({ against: AGAINST, update: UPDATE, compare: fc.constantFrom([], ["--snapshot"]) }),
  }),
  keptBaselines: fc.record({
    recipe: anySuites(),
    outage: fc.option(fc.record({ pick, play: fc.constantFrom(undefined, 0, 1) }), { nil: undefined, freq: 4 }),
    narrows: onceIn(3, fc.constant(true), false),
    flags: flags({
      first: UPDATE,
      second: someOf([REPEAT, AGAINST, COVERAGE, PACES.flat(), ["--bail"]]).map((more) => [...UPDATE, ...more]),
      prune: onceIn(3, fc.constant([]), ["--prune"]),
    }),
  }),
  keptIdentity: fc.record({
    recipe: healthySuites(),
    flags: flags({ first: UPDATE, second: someOf(PACES).map((more) => [...UPDATE, ...more]), names: JUNIT }),
  }),
  secrets: fc.record({
    recipe: anySuites(1),
    flags: flags({
      reports: fc.constantFrom(...FORMATS).map(reportsWith),
      evidence: EVIDENCE,
      update: someOf([...PACES, COVERAGE]).map((more) => [...UPDATE, ...more]),
      compare: someOf([AGAINST, REPEAT, ["--snapshot"], ["--bail"]]),
      dry: ["--dry-run"],
    }),
  }),
  filled: fc.record({
    recipe: unfilledSuites(),
    flags: flags({ fill: fc.constantFrom(["--refill"], ["--fill"]), more: someOf([...PACES, REPEAT, ["--bail"]]) }),
  }),
  recordings: fc.record({
    recipe: recordedSuites(),
    flags: flags({
      record: someOf(PACES).map((more) => [...RECORD, ...more]),
      paced: someOf([...PACES, REPEAT], 1),
      shards: shardsOf(2),
    }),
  }),
};

const EVERY_STEP = Object.keys(STEPS).map((steps) => ({ steps }));
const EVERY_SECRET = Object.keys(SECRETS).map((secret) => ({ secret }));
const EVERY_API_STEP = Object.keys(API_STEPS).map((steps) => ({ steps }));
const FAILING = recipeOf([
  { parts: EVERY_STEP, moods: ["fine", "wrong"] },
  { parts: EVERY_STEP, moods: ["wrong"], table: "none" },
  { moods: ["fine", "fine", "refused", "error"], troubles: ["blank cells"] },
]);
const WARNING = recipeOf([{ troubles: ["a flawed handshake"] }, { troubles: ["a flawed handshake"] }], {
  gates: ["strict"],
});
const PASSING = recipeOf([{ parts: [{}, { secret: "a listed column" }] }, { table: "none" }]);

/** A row ends at its first failure, so each of these steps has a rondo of its own. */
const MISHEARD = recipeOf(
  EVERY_API_STEP.map((part) => ({ parts: [part], moods: ["wrong", "fine"], settings: ["extends"] })),
);

const paced = (recipe) => ({
  recipe,
  flags: { all: [], plain: TAP, paced: [...PACES.flat(), ...REPEAT], shards: shardsOf(2), inShards: [] },
});
const rerun = (recipe, all = []) => ({ recipe, flags: { all, ...RERUNS } });
const changed = (recipe, picks = [0, 0]) => ({
  recipe,
  picks,
  flags: { against: AGAINST, update: UPDATE, compare: [] },
});
const filled = (rondos) => ({
  recipe: recipeOf(rondos, { isUnfilled: true }),
  flags: { fill: ["--refill"], more: [...PACES.flat(), ...REPEAT] },
});
const updated = (rondo, second, more) => ({
  recipe: recipeOf([rondo]),
  flags: { first: UPDATE, second: [...UPDATE, ...second], prune: ["--prune"] },
  ...more,
});

/** The trials that every run makes, however short: all the parts at once, and the mixes that are hardest to get right. */
export const EXAMPLES = {
  sameVerdicts: [FAILING, WARNING, PASSING, MISHEARD].map(paced),
  rerun: [
    rerun(PASSING),
    rerun(FAILING),
    rerun(WARNING, ["--reuse-server"]),
    rerun(recipeOf([{ breakdown: "a failing teardown" }])),
  ],
  sameServer: [
    { recipe: recipeOf([{ parts: EVERY_STEP }]), flags: { against: AGAINST } },
    { recipe: recipeOf([{ moods: ["fine", "wrong"] }]), flags: { against: AGAINST } },
  ],
  changedReply: [
    changed(PASSING),
    // The fourth call is the second row's with a secret, which the server swaps for the first row's.
    changed(PASSING, [3, 0]),
    // The first thing that can change in this call is its request.
    changed(recipeOf([{ parts: [{ steps: "requests" }] }])),
    changed(recipeOf([{ table: "none", parts: [{}, { secret: "a capture whose grab misses" }] }])),
    changed(recipeOf([{ settings: ["scenario"], parts: [{ secret: "a capture that an earlier step shows" }] }])),
  ],
  keptBaselines: [
    updated({ parts: [{}, {}] }, [], { outage: { pick: 0 } }),
    updated({}, REPEAT, { outage: { pick: 0, play: 0 } }),
    updated({ parts: [{ steps: "no check" }] }, AGAINST, { outage: { pick: 0 } }),
    updated({ parts: [{ group: "rescue" }] }, [], { outage: { pick: 0 } }),
    updated({ table: "matrix" }, [], { narrows: true }),
    updated({ parts: [{ steps: "requests" }] }, [], { outage: { pick: 0 } }),
    updated({}, COVERAGE),
    updated({}, []),
  ],
  secrets: [
    {
      recipe: recipeOf(
        [
          { parts: EVERY_SECRET, moods: ["fine", "wrong"] },
          { parts: EVERY_SECRET, table: "none" },
        ],
        { options: ["http"] },
      ),
      flags: { reports: reportsWith("text"), evidence: EVIDENCE, update: UPDATE, compare: [], dry: ["--dry-run"] },
    },
  ],
  filled: [
    filled([
      { parts: EVERY_STEP.filter(({ steps }) => !steps.includes("loop")) },
      { table: "csv" },
      { table: "jsonl" },
    ]),
    filled([{ parts: EVERY_SECRET, table: "csv" }]),
  ],
  recordings: [
    {
      recipe: recipeOf([{ parts: EVERY_API_STEP }, { parts: EVERY_API_STEP, table: "none" }], { isRecorded: true }),
      flags: { record: RECORD, paced: PACES.flat(), shards: shardsOf(2) },
    },
  ],
};
