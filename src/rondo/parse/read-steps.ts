import { basename } from "node:path";
import type { Place } from "../../model/problem.ts";
import { compareTexts, listed, uniqueNames } from "../../model/words.ts";
import { Template } from "../../template/template.ts";
import { type Entry, mistake, type Node, placeOf } from "../../yaml/node.ts";
import { type Filled, oneSpelling, record, type ValuesOf } from "../../yaml/readers.ts";
import type { Action, MotifStep, Step } from "../plan.ts";
import { EXPECT_KEYS } from "./read-expect.ts";
import { ACTIONS, type ActionKey, STEP_FIELDS, type StepKey } from "./step-fields.ts";

export type LoadMotif = (path: string, place: Place) => Pick<MotifStep, "keys" | "steps">;

type FilledStep = Filled<typeof STEP_FIELDS>;

export const stepRecord = record("a step", STEP_FIELDS, {
  misplaced: (key) => (EXPECT_KEYS.includes(key) ? "it belongs under expect" : undefined),
});

function actionKeyOf({ node, blame }: FilledStep): ActionKey {
  const keys = [...node.entries.keys()] as StepKey[];
  const [action, second] = keys.filter((key): key is ActionKey => key in ACTIONS);
  if (!action) throw mistake(node, "this step has no action", `give it ${listed(Object.keys(ACTIONS), "or")}`);
  if (second) throw blame(second, `this step has two actions, ${action} and ${second}`, "start a new step with a dash");
  const allowed: readonly StepKey[] = ACTIONS[action];
  const idle = keys.find((key) => key !== action && !allowed.includes(key));
  if (idle) throw blame(idle, `${idle} has no effect on a ${action} step`, `it takes ${listed(allowed)}`);
  return action;
}

function actionOf({ tool, prompt, resource, args }: ValuesOf<typeof STEP_FIELDS>): Action {
  if (tool) return { kind: "tool", name: tool, args };
  if (prompt) return { kind: "prompt", name: prompt, args };
  return resource ? { kind: "resource", uri: resource } : { kind: "list_resources" };
}

function nameOf({ values }: FilledStep, action: ActionKey): Template {
  const { name, tool, resource, prompt, set, sleep, motif } = values;
  const detail = set ? [...set.keys()].join(", ") : (sleep?.template.source ?? basename(motif ?? ""));
  return name ?? tool ?? resource ?? prompt ?? Template.literal(`${action} ${detail}`.trim());
}

function readStep(filled: FilledStep, uniqueId: (name: string) => string, loadMotif: LoadMotif): Step {
  const { values, node, blame } = filled;
  const action = actionKeyOf(filled);
  const name = nameOf(filled, action);
  const base = { name, id: uniqueId(name.source), at: placeOf(node), tags: values.tags ?? [], when: values.when };
  if (values.motif !== undefined) {
    const motif = loadMotif(values.motif, placeOf((node.entries.get("motif") as Entry).value));
    return { kind: "motif", ...base, ...motif, with: values.with ?? new Map() };
  }
  if (values.block) {
    if (values.block.length === 0) throw blame("block", "the block has no steps");
    const ids = uniqueNames();
    const nested = (nodes: Node[] = []): Step[] => readSteps(nodes, loadMotif, ids);
    return {
      kind: "block",
      ...base,
      block: nested(values.block),
      rescue: nested(values.rescue),
      always: nested(values.always),
    };
  }
  const leaf = { ...base, loop: values.loop, ignoreErrors: values.ignore_errors ?? false };
  if (values.sleep) return { kind: "sleep", ...leaf, duration: values.sleep };
  if (values.set) {
    if (values.set.size === 0) throw blame("set", "set has no keys");
    return { kind: "set", ...leaf, values: [...values.set].sort(([a], [b]) => compareTexts(a, b)) };
  }
  const { server, grab, retry, timeout, answers } = values;
  return {
    kind: "call",
    ...leaf,
    server,
    grab,
    retry,
    timeout,
    answers,
    action: actionOf(values),
    echo: oneSpelling(filled, ["echo", "register"]),
    allowDestructive: values.allow_destructive ?? false,
    allowUnlisted: values.allow_unlisted ?? false,
    expect: values.expect ?? { checks: [] },
    snapshot: {
      enabled: values.snapshot ?? true,
      masks: values.mask ?? [],
      baseline: values.result,
      offset: node.start,
    },
  };
}

export function readSteps(nodes: readonly Node[], loadMotif: LoadMotif, uniqueId = uniqueNames()): Step[] {
  return nodes.map((node) => readStep(stepRecord.read(node, "a step"), uniqueId, loadMotif));
}
