import { stepRoutes } from "../../apis/routes.ts";
import { asDuration } from "../../base/duration.ts";
import { tryParseJson } from "../../base/json.ts";
import { compiledAt } from "../../language/query/error.ts";
import { compileGrab } from "../../language/query/grab.ts";
import { compilePattern } from "../../language/query/pattern.ts";
import { Formula } from "../../language/template/formula.ts";
import type { Setting } from "../../language/template/setting.ts";
import type { ValueTemplate } from "../../language/template/value.ts";
import { mistake, type Node, placeOf } from "../../language/yaml/node.ts";
import {
  anything,
  choice,
  count,
  described,
  either,
  type Fields,
  type Filled,
  filledText,
  flag,
  listOf,
  mapOf,
  mapped,
  oneOrMany,
  placedName,
  type Reader,
  record,
  scalarOrNothing,
  type ValuesOf,
  valuesOf,
  wrongShape,
} from "../../language/yaml/readers.ts";
import { formula, jsonValue, keyValue, setting, template } from "../../language/yaml/template-readers.ts";
import { type Action, hasOutput } from "../../steps/actions/action.ts";
import { ACTIONS } from "../../steps/actions/actions.ts";
import { argumentMap } from "../../steps/actions/args.ts";
import type { Selector } from "../../steps/actions/choose-output.ts";
import type { CheckValue } from "../../steps/checks/check.ts";
import { CHECKS } from "../../steps/checks/checks.ts";
import type { Expectation } from "../../steps/checks/expectations.ts";
import type { AnswerPlan, Retry, SampleAnswer } from "../plan.ts";
import { MODIFIER_FIELDS } from "./read-modifiers.ts";

const wholeSample: Reader<SampleAnswer["sample"]> = {
  schema: { type: "object", required: ["content"] },
  read(node, key) {
    if (node.kind === "map" && node.entries.has("content")) return jsonValue.read(node, key);
    throw mistake(node, "a sample that is a map needs content", "or give just the model's text");
  },
};

const answerFields = {
  action: choice(["accept", "decline", "cancel"]),
  content: described("The values that the server asked for.", argumentMap),
  defaults: described("false sends content alone, without the form's other defaults.", flag),
  sample: described("The model's text, or the whole result, for sampling.", either("map", wholeSample, template)),
};

export const answer: Reader<AnswerPlan> = mapped(record("an answer", answerFields), ({ values, node, blame }) => {
  const { action, content, defaults = true, sample } = values;
  if (sample) {
    const idle = [...node.entries.keys()].find((key) => key !== "sample");
    if (idle) throw blame(idle, `${idle} has no effect beside sample`, "start a new answer with a dash");
    return { sample };
  }
  if (action) return { action, content, defaults };
  throw mistake(node, "an answer needs an action", "write action: accept, decline or cancel, or give a sample");
});

function fieldsOf(checks: typeof CHECKS): Fields {
  return Object.fromEntries(
    Object.entries(checks).flatMap(([key, { value, options }]) => [[key, value], ...Object.entries(options ?? {})]),
  );
}

export const EXPECT_KEYS: readonly string[] = Object.keys(fieldsOf(CHECKS));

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

const expectRecords = new Map<typeof CHECKS, Reader<Filled<Fields>>>();

function expectRecord(checks: typeof CHECKS): Reader<Filled<Fields>> {
  const misplaced = (key: string): string | undefined =>
    EXPECT_KEYS.includes(key) ? `${key} has no effect on this kind of step` : undefined;
  return expectRecords.getOrInsertComputed(checks, () => record("expect", fieldsOf(checks), { misplaced }));
}

/** `expect` is read once the step's action is known, which may have checks of its own. */
export function readExpectations(written: Node, { checks = CHECKS }: Action): Expectation[] {
  const filled = expectRecord(checks).read(written, "expect");
  const { values, node } = filled;
  if (node.entries.size === 0) throw mistake(node, "expect is empty, so it checks nothing");
  refuseLoneOptions(filled);
  const all = [...node.entries].flatMap(([key, entry]): Expectation[] => {
    const check = checks[key];
    if (!check) return [];
    const options = valuesOf(check.options, values);
    return [{ key, check, value: values[key] as CheckValue, options, place: placeOf(entry.value) }];
  });
  return all.sort((a, b) => rankOf(a) - rankOf(b));
}

const DEFAULT_RETRIES = 3;

/** Steps are read by the caller, which knows the file that motifs are relative to. */
export const stepNodes: Reader<Node[]> = listOf({ ...anything, schema: { $ref: "#/definitions/step" } });

const loop: Reader<ValueTemplate> = {
  schema: { type: ["array", "string"] },
  read(node, key) {
    if (node.kind === "list") return { kind: "list", items: listOf(keyValue).read(node, key) };
    const value = jsonValue.read(node, key);
    if (value.kind === "text" || (node.kind === "scalar" && Array.isArray(tryParseJson(node.text)))) return value;
    throw wrongShape(node, key, "a list, a JSON array as text, or a template that gives one");
  },
};

/** Rows that never retry or cancel need not fill in a time. */
const asDelay = (text: string): number | undefined => (text.trim() === "" ? undefined : asDuration(text));

const retry: Reader<Retry> = mapped(
  record("retry", {
    retries: described("Extra tries; 3 when only until is given.", count),
    delay: described("The wait between tries; 5s unless given, or as Retry-After asks.", setting(asDelay)),
    until: described("A CEL expression on the output before grab. Without it, errors are retried.", formula),
  }),
  ({ values: { retries, delay, until }, node }) => {
    if (retries === undefined && !until) throw mistake(node, "retry needs retries or until");
    return { retries: retries ?? DEFAULT_RETRIES, delay, until };
  },
);

const grabPath = setting((path): Selector | undefined =>
  path.trim() === "" ? undefined : { path: compiledAt(undefined, compileGrab, path) },
);

const grabPattern = setting((source): Selector | undefined =>
  source.trim() === "" ? undefined : { pattern: compiledAt(undefined, compilePattern, source) },
);

const grab: Reader<Setting<Selector | undefined>> = either(
  "map",
  mapped(
    record("grab", { pattern: described("An RE2 pattern, whose first group is taken.", grabPattern) }),
    ({ values, node }) => {
      if (!values.pattern) throw mistake(node, "grab needs a path or a pattern");
      return values.pattern;
    },
  ),
  grabPath,
);

const resultBlock = record("a result block", { type: filledText, text: scalarOrNothing });

/** The keys that belong to no one action: those of groups, and the modifiers. */
const COMMON_FIELDS = {
  motif: described("Plays the steps of this file.", filledText),
  block: described("Plays these steps up to their first failure.", stepNodes),
  together: described("Has these steps, and the items of their loops, in flight at once.", stepNodes),

  name: described("The step's name in reports.", template),
  tags: described("For --tags and --skip-tags. Nested steps inherit them.", oneOrMany(filledText)),
  when: described("A CEL expression. Where it is false, the step is skipped.", formula),
  with: described("The keys that the motif sees.", mapOf(keyValue)),
  rescue: described("Played if the block fails. If they pass, so does the block.", stepNodes),
  always: described("Played after the block, whatever happened.", stepNodes),
  server: described("Which of servers to call.", placedName),
  loop: described("Plays the step once for each item.", loop),
  grab: described("A path into the output, or a pattern. Checks and echo then see that value.", grab),
  echo: described("Stores the output under this key, for the rest of the row.", filledText),
  register: described("The same as echo.", filledText),
  collect: described("Adds the output to a list under this key, for the rest of the row.", filledText),
  retry: described("Tries the call again.", retry),
  cancel_after: described(
    "Cancels the call after this long. The server must answer a later request.",
    setting(asDelay),
  ),
  ignore_errors: described("A failure is noted, and the step passes.", flag),
  answers: described("Answers, in order, to the server's requests for input or sampling.", listOf(answer)),
  routes: described("Answers of the fake APIs, for this step only. Each must be used.", stepRoutes),
  expect: described("What must hold of the response.", { ...anything, schema: expectRecord(CHECKS).schema }),
  result: described(
    "The baseline that its output is held to.",
    mapped(listOf(resultBlock), (blocks) => blocks.map(({ values }) => values.text?.text ?? "")),
  ),
  snapshot: described("false leaves the step out of snapshots.", flag),
  ...MODIFIER_FIELDS,
};

/** Each action's own key, and then its options. */
function actionFields(): Fields {
  const fields: Record<string, Reader<unknown>> = {};
  for (const [key, { value }] of Object.entries(ACTIONS)) fields[key] = value;
  for (const [key, reader] of Object.values(ACTIONS).flatMap(({ options }) => Object.entries(options ?? {}))) {
    if (key in COMMON_FIELDS || (fields[key] ?? reader) !== reader)
      throw new Error(`the step key ${key} has two readers`);
    fields[key] = reader;
  }
  return fields;
}

export const STEP_FIELDS: Fields & typeof COMMON_FIELDS = { ...actionFields(), ...COMMON_FIELDS };

export type StepValues = ValuesOf<typeof COMMON_FIELDS> & Readonly<Record<string, unknown>>;

type Modifier = keyof typeof COMMON_FIELDS;

const OF_EVERY_STEP: readonly Modifier[] = ["name", "tags", "when"];

const OF_EVERY_ACTION: readonly Modifier[] = [...OF_EVERY_STEP, "loop", "ignore_errors"];
const OF_CALLS: readonly Modifier[] = [
  ...OF_EVERY_STEP,
  ...(["server", "loop", "grab", "echo", "register", "collect", "retry", "ignore_errors"] as const),
  ...(["expect", "result", "snapshot", "answers", "routes", "cancel_after"] as const),
  ...(Object.keys(MODIFIER_FIELDS) as Modifier[]),
];
const ONLY_OF_CALLS: readonly Modifier[] = ["server", "answers", "meta", "cancel_after"];
const OF_OUTPUTS = OF_CALLS.filter((key) => !ONLY_OF_CALLS.includes(key));

function keysBeside(action: Action): string[] {
  const { kind, options = {}, without = [] } = action;
  const modifiers = kind === "call" ? OF_CALLS : hasOutput(action) ? OF_OUTPUTS : OF_EVERY_ACTION;
  const own = [...(action.kind === "local" && action.servers === "own" ? ["server"] : []), ...Object.keys(options)];
  return [...modifiers.filter((key) => !without.includes(key)), ...own];
}

/** Each key that says what a step does, with the other keys that have an effect beside it. */
export const STEP_KINDS: Readonly<Record<string, readonly string[]>> = {
  ...Object.fromEntries(Object.entries(ACTIONS).map(([key, action]) => [key, keysBeside(action)])),
  motif: [...OF_EVERY_STEP, "with"],
  block: [...OF_EVERY_STEP, "rescue", "always"],
  together: [...OF_EVERY_STEP, "routes", "expect", "timeout", "result", "snapshot"],
};
