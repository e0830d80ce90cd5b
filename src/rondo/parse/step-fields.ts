import { tryParseJson } from "../../model/json.ts";
import { compiledAt } from "../../query/compiled-at.ts";
import { compileGrab } from "../../query/grab.ts";
import { compilePattern } from "../../query/pattern.ts";
import { asDuration, asTimeout } from "../../template/setting.ts";
import type { ValueTemplate } from "../../template/value.ts";
import { mistake, type Node, placeOf } from "../../yaml/node.ts";
import {
  anything,
  choice,
  count,
  described,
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
  wrongShape,
} from "../../yaml/readers.ts";
import { formula, jsonValue, keyValue, setting, template } from "../../yaml/template-readers.ts";
import type { AnswerPlan, Retry, SnapshotSettings } from "../plan.ts";
import { expectations } from "./read-expect.ts";

const DEFAULT_RETRIES = 3;

/** Steps are read by the caller, which knows the file that motifs are relative to. */
export const stepNodes: Reader<Node[]> = listOf({ ...anything, schema: { $ref: "#/definitions/step" } });

const args: Reader<ValueTemplate | undefined> = {
  schema: { type: ["object", "string", "null"] },
  read(node, key) {
    if (node.kind === "scalar" && node.value === null && node.absent !== "comment") return undefined;
    const value = jsonValue.read(node, key);
    if (node.kind === "map" || value.kind === "text") return value;
    throw wrongShape(node, key, "a map of arguments, or a template that gives one");
  },
};

const loop: Reader<ValueTemplate> = {
  schema: { type: ["array", "string"] },
  read(node, key) {
    if (node.kind === "list") return { kind: "list", items: listOf(keyValue).read(node, key) };
    const value = jsonValue.read(node, key);
    if (value.kind === "text" || (node.kind === "scalar" && Array.isArray(tryParseJson(node.text)))) return value;
    throw wrongShape(node, key, "a list, a JSON array as text, or a template that gives one");
  },
};

const retry: Reader<Retry> = mapped(
  record("retry", {
    retries: described("Extra tries; 3 when only until is given.", count),
    delay: described("The wait between tries; 5s unless given.", setting(asDuration)),
    until: described("A CEL expression on the output before grab. Without it, errors are retried.", formula),
  }),
  ({ values: { retries, delay, until }, node }) => {
    if (retries === undefined && !until) throw mistake(node, "retry needs retries or until");
    return { retries: retries ?? DEFAULT_RETRIES, delay, until };
  },
);

const answer: Reader<AnswerPlan> = mapped(
  record("an answer", {
    action: choice(["accept", "decline", "cancel"]),
    content: described("The values that the server asked for.", args),
  }),
  ({ values: { action, content }, node }) => {
    if (!action) throw mistake(node, "an answer needs an action", "write action: accept, decline or cancel");
    return { action, content };
  },
);

const mask: Reader<SnapshotSettings["masks"][number]> = mapped(filledText, (text, node) =>
  /^\/.+\/$/s.test(text)
    ? { pattern: compiledAt(placeOf(node), compilePattern, text.slice(1, -1)) }
    : { grab: compiledAt(placeOf(node), compileGrab, text) },
);

const resultBlock = record("a result block", { type: filledText, text: scalarOrNothing });

export const STEP_FIELDS = {
  tool: described("Calls this tool.", template),
  resource: described("Reads this URI.", template),
  list_resources: described("Lists every resource's URI, as a JSON array. Its value does not matter.", anything),
  prompt: described("Gets this prompt.", template),
  set: described("Sets keys to the values of CEL expressions, in the keys' alphabetical order.", mapOf(formula)),
  sleep: described("Waits this long, such as 250ms.", setting(asDuration)),
  motif: described("Plays the steps of this file.", filledText),
  block: described("Plays these steps up to their first failure.", stepNodes),

  name: described("The step's name in reports.", template),
  tags: described("For --tags and --skip-tags. Nested steps inherit them.", oneOrMany(filledText)),
  when: described("A CEL expression. Where it is false, the step is skipped.", formula),
  args: described("The arguments of the tool or prompt.", args),
  with: described("The keys that the motif sees.", mapOf(keyValue)),
  rescue: described("Played if the block fails. If they pass, so does the block.", stepNodes),
  always: described("Played after the block, whatever happened.", stepNodes),
  server: described("Which of servers to call.", placedName),
  loop: described("Plays the step once for each item.", loop),
  grab: described(
    "A path into the output. Checks and echo then see that value.",
    setting((path) => (path.trim() === "" ? undefined : compiledAt(undefined, compileGrab, path))),
  ),
  echo: described("Stores the output under this key, for the rest of the row.", filledText),
  register: described("The same as echo.", filledText),
  retry: described("Tries the call again.", retry),
  timeout: described("A deadline for the step, retries included.", setting(asTimeout)),
  ignore_errors: described("A failure is noted, and the step passes.", flag),
  allow_destructive: described("Calls the tool under --safe even if it is not read-only.", flag),
  allow_unlisted: described("Calls the tool even if the server does not list it.", flag),
  answers: described("Replies, in order, to the server's requests for input.", listOf(answer)),
  expect: described("What must hold of the answer.", expectations),
  result: described(
    "The baseline for --snapshot.",
    mapped(listOf(resultBlock), (blocks) => blocks.map(({ values }) => values.text?.text ?? "").join("\n")),
  ),
  mask: described("Paths or /patterns/ whose values snapshots ignore.", oneOrMany(mask)),
  snapshot: described("false leaves the step out of snapshots.", flag),
};

export type StepKey = keyof typeof STEP_FIELDS;

const GROUP: readonly StepKey[] = ["name", "tags", "when"];
const CALL: readonly StepKey[] = [
  ...GROUP,
  "server",
  "loop",
  "grab",
  "echo",
  "register",
  "retry",
  "timeout",
  "ignore_errors",
  "expect",
  "result",
  "mask",
  "snapshot",
];

/** Each action, with the other keys that have an effect beside it. */
export const ACTIONS = {
  tool: [...CALL, "args", "answers", "allow_destructive", "allow_unlisted"],
  resource: [...CALL, "answers"],
  list_resources: CALL,
  prompt: [...CALL, "args", "answers"],
  set: [...GROUP, "loop", "ignore_errors"],
  sleep: [...GROUP, "loop"],
  motif: [...GROUP, "with"],
  block: [...GROUP, "rescue", "always"],
} satisfies Partial<Record<StepKey, readonly StepKey[]>>;

export type ActionKey = keyof typeof ACTIONS;
