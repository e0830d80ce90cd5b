// Makes suites from the tables of parts. A recipe is plain data that fast-check can shrink, and `build` turns it into
// files, flags and the verdicts that a plain run must give.

import * as fc from "fast-check";
import {
  API_STEPS,
  BREAKDOWNS,
  GATES,
  GROUPS,
  MODIFIERS,
  OPTIONS,
  SECRETS,
  SETTINGS,
  SPARE,
  STEPS,
  server,
  TABLES,
  TROUBLES,
} from "./parts.ts";
import { secretFor } from "./server.ts";

const oneOf = (table) => fc.noBias(fc.constantFrom(...Object.keys(table)));
const someOf = (table, maxLength) => fc.noBias(fc.subarray(Object.keys(table), { maxLength }));
/** Gives a value once in `times`, and otherwise `usual`, to which it also shrinks. */
export const onceIn = (times, arbitrary, usual) =>
  fc.noBias(
    fc.oneof({ withCrossShrink: true }, { weight: times - 1, arbitrary: fc.constant(usual) }, { weight: 1, arbitrary }),
  );
const listOf = (arbitrary, maxLength) => fc.noBias(fc.array(arbitrary, { minLength: 1, maxLength }));

const BAD_MOODS = ["wrong", "error", "malformed", "refused"];

function recipes({ isHealthy, secretsIn }) {
  const trouble = (times, arbitrary, usual) => (isHealthy ? fc.constant(usual) : onceIn(times, arbitrary, usual));
  const part = fc.record({
    steps: oneOf(STEPS),
    modifiers: onceIn(2, someOf(MODIFIERS, 2), []),
    group: onceIn(2, oneOf(GROUPS)),
    secret: secretsIn === 1 ? oneOf(SECRETS) : onceIn(secretsIn, oneOf(SECRETS)),
    isFrail: fc.boolean(),
  });
  const row = fc.record({ mood: trouble(2, fc.constantFrom(...BAD_MOODS, "idle"), "fine"), pick: fc.nat(11) });
  const rondo = fc.record({
    table: oneOf(TABLES),
    rows: listOf(row, 4),
    parts: listOf(part, 5),
    settings: someOf(SETTINGS, 4),
    troubles: trouble(2, someOf(TROUBLES, 3), []),
    breakdown: trouble(16, oneOf(BREAKDOWNS)),
  });
  return fc.record({
    rondos: listOf(rondo, 3),
    options: someOf(OPTIONS, 2),
    gates: trouble(2, someOf(GATES, 2), []),
  });
}

/** Recipes of suites that pass. One part in `secretsIn` has a secret. */
export const healthySuites = (secretsIn = 4) => recipes({ isHealthy: true, secretsIn });
/** Recipes of suites that pass, fail or end early. */
export const anySuites = (secretsIn = 4) =>
  fc.oneof({ weight: 1, arbitrary: healthySuites(secretsIn) }, { weight: 3, arbitrary: recipes({ secretsIn }) });

/** Recipes of suites whose API answers from a recording. Each rondo ends in a step that reaches it. */
export const recordedSuites = () =>
  fc.tuple(anySuites(), oneOf(API_STEPS)).map(([recipe, steps]) => {
    const last = { steps, modifiers: [], secret: "a request's header and query", isFrail: true };
    const rondos = recipe.rondos.map((rondo) => ({ ...rondo, parts: [...rondo.parts, last] }));
    return { ...recipe, rondos, isRecorded: true };
  });

/** Recipes of suites whose expected texts stand in columns, blank or stale. The first rondo has at least one. */
export const unfilledSuites = () =>
  anySuites(8).map(({ rondos: [first, ...others], ...recipe }) => {
    const table = TABLES[first.table].columns ? first.table : "csv";
    const parts = [...first.parts, { steps: "contains", modifiers: [], isFrail: true }];
    return { ...recipe, rondos: [{ ...first, table, parts }, ...others], isUnfilled: true };
  });

/** A recipe written by hand, for a mix that every run must try. Each rondo needs only what it does not leave plain. */
export function recipeOf(rondos, more) {
  const whole = ({ moods = ["fine", "fine"], parts = [{}], ...rest }) => ({
    table: "inline",
    rows: moods.map((mood) => ({ mood, pick: 0 })),
    parts: parts.map((part) => ({ steps: "contains", modifiers: [], isFrail: true, ...part })),
    settings: [],
    troubles: [],
    ...rest,
  });
  return { rondos: rondos.map(whole), options: [], gates: [], ...more };
}

/** Moves a step's expected text into a column of its own. */
function leaveToFill({ id, rondo, suite, reads }, { expect = {} }) {
  const check = ["equals", "contains"].find((key) => key in expect);
  if (!check) return;
  const column = `${id}_says`;
  expect[check] = `<<${column}>>`;
  for (const [index, row] of rondo.rows.entries()) row.cells[column] = index % 3 === 1 ? "stale" : "";
  reads.push(column);
  suite.unfilled.push(column);
}

function buildPart({ steps, modifiers, group, secret, isFrail }, id, rondo, suite) {
  const head = `${id} <<word>>`;
  const part = { id, head, rondo, suite, isFrail, first: [], calm: (label) => `${head} ${label}` };
  const carried = SECRETS[secret]?.(part);
  part.reads = ["word", ...(carried && !carried.startsWith("env.") ? [carried.split(".")[0]] : [])];
  part.say = [head, "last", isFrail && "frail", carried && `<<${carried}>>`].filter(Boolean).join(" ");
  const own = STEPS[rondo.hasBlanks ? "contains" : steps](part);
  const last = own.at(-1);
  if (rondo.hasBlanks) {
    last.expect.contains = `<<shows>>`;
    part.reads.push("shows");
  }
  if (suite.unfilled && rondo.hasColumns) leaveToFill(part, last);
  for (const name of modifiers) Object.assign(last, MODIFIERS[name](part, last));
  for (const [index, step] of [...part.first, ...own].entries()) step.name = `${id}-${index}`;
  part.isBlind = !last.expect || rondo.hasBlanks;
  part.last = last;
  part.steps = [...part.first, ...(GROUPS[group]?.(own, part) ?? own)];
  return part;
}

function buildRondo(recipe, name, suite) {
  const table = TABLES[recipe.table];
  const rows = recipe.rows
    .slice(0, table.single ? 1 : undefined)
    .map((row, index) => ({ ...row, cells: { word: `${row.mood}-${name}${index}` } }));
  const rondo = { name, file: `${name}.rondo.yaml`, rows, table, top: { keys: {} }, server: server("--tested") };
  Object.assign(rondo, { hasTable: !table.single, hasColumns: table.columns, breaksDown: Boolean(recipe.breakdown) });
  for (const setting of recipe.settings) SETTINGS[setting](rondo, suite);
  for (const trouble of recipe.troubles) TROUBLES[trouble](rondo, suite);
  BREAKDOWNS[recipe.breakdown]?.(rondo, suite);
  rondo.parts = recipe.parts.map((part, index) => buildPart(part, `${name}${index}p`, rondo, suite));
  return rondo;
}

function writeRondo(rondo, suite) {
  const { name, base, other, api, stepsKey = "rondo" } = rondo;
  let servers = other ? { servers: { main: rondo.server, other } } : { server: rondo.server };
  if (api) {
    servers.apis = { shop: api };
    for (const each of [rondo.server, other ?? {}]) each.env = { ...each.env, LAWS_API: "<<apis.shop.url>>" };
  }
  for (const block of [rondo.top.coverage, rondo.top.fuzz]) if (block) block.servers = [other ? "main" : "default"];
  if (base) {
    suite.files[`${name}.base.yaml`] = base === "borrows" ? { ...servers, rondo: [{ tool: "say" }] } : servers;
    servers = { [base]: `${name}.base.yaml` };
  }
  const steps = rondo.parts.flatMap((part) => part.steps);
  suite.files[rondo.file] = { ...servers, ...rondo.top, ...rondo.table.keys(rondo, suite), [stepsKey]: steps };
}

/** Gives `{ files, flags, env, secrets, rondos }`. A file that is not text is a YAML document. */
export function build(recipe) {
  const secrets = new Set(Object.values(SPARE));
  const secret = (label) => secrets.add(secretFor(label)) && secretFor(label);
  const suite = { files: {}, flags: [], env: { ...SPARE }, secrets, secret, isAlone: recipe.rondos.length === 1 };
  suite.isRecorded = recipe.isRecorded;
  if (recipe.isUnfilled) suite.unfilled = [];
  suite.rondos = recipe.rondos.map((rondo, index) => buildRondo(rondo, "abc"[index], suite));
  for (const option of recipe.options) OPTIONS[option](suite);
  for (const gate of recipe.gates) GATES[gate](suite);
  for (const rondo of suite.rondos) writeRondo(rondo, suite);
  suite.isForeseen = recipe.gates.every((gate) => gate === "strict");
  return suite;
}

const plays = (part, row) => !(part.idles && row.mood === "idle");
const makesCalls = (rondo, row) => rondo.parts.some((part) => part.first.length > 0 || plays(part, row));

function fails(part, { mood }) {
  if (!part.isFrail || part.excused || !BAD_MOODS.includes(mood)) return false;
  return !(mood === "wrong" && part.isBlind);
}

/** Gives each row's verdict, with `failed` for an error too. */
function verdictsOf(rondo, isStrict) {
  let stopped = "";
  return rondo.rows.map((row) => {
    if (stopped === row.cells.flow) return "skipped";
    const hasFailed = rondo.parts.some((part) => fails(part, row));
    if (hasFailed || (row.isMarked && makesCalls(rondo, row))) stopped = row.cells.flow ?? "";
    if (!makesCalls(rondo, row)) return "skipped";
    if (row.isMarked) return hasFailed ? "skipped" : "failed";
    if (hasFailed) return "failed";
    if (row.cells.shows === "") return isStrict ? "failed" : "skipped";
    return "passed";
  });
}

/** The manual does not say what a row with nothing expected is beside these. The other laws still hold it to itself. */
const hasUnclearBlanks = ({ hasBlanks, top, parts }) =>
  hasBlanks && (top.xfail || top.scenario || parts.some((part) => part.excused || part.idles));

/**
 * What a plain run must give: its exit code, and for each rondo the verdicts of its rows or its parts that fail. It is
 * undefined where the generator cannot tell.
 */
export function foresee(suite) {
  if (!suite.isForeseen || suite.rondos.some(hasUnclearBlanks)) return undefined;
  const isStarted = (rondo) => rondo.rows.some((row) => makesCalls(rondo, row));
  if (!suite.rondos.every(isStarted)) return undefined;
  if (suite.rondos.some((rondo) => rondo.breaksDown)) return { code: 3 };
  const rondos = suite.rondos.map((rondo) => {
    const isStrict = Boolean(rondo.top.strict || suite.flags.includes("--strict"));
    const verdicts = verdictsOf(rondo, isStrict);
    const warns = rondo.warns || rondo.parts.some((part) => part.warns && rondo.rows.some((row) => plays(part, row)));
    return {
      rows: rondo.hasTable ? verdicts : [],
      parts: rondo.hasTable ? [] : rondo.parts.filter((part) => fails(part, rondo.rows[0])).map((part) => part.id),
      warning: isStrict && warns,
      after: Boolean(rondo.failsAfter),
    };
  });
  const isFailing = ({ rows, parts, warning, after }) =>
    rows.includes("failed") || parts.length > 0 || warning || after;
  return { code: rondos.some(isFailing) ? 1 : 0, rondos };
}
