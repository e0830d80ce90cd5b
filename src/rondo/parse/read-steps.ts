import { basename } from "node:path";
import { listed, uniqueNames, withArticle } from "../../base/words.ts";
import { Template } from "../../language/template/template.ts";
import { type Entry, mistake, type Node, placeOf } from "../../language/yaml/node.ts";
import { type Filled, oneSpelling, record, valuesOf } from "../../language/yaml/readers.ts";
import { type Action, hasOutput } from "../../steps/actions/action.ts";
import { ACTIONS } from "../../steps/actions/actions.ts";
import { group } from "../../steps/actions/group.ts";
import { FREE_OF } from "../../steps/checks/free-of.ts";
import { sideUsesOf } from "../analysis/client-uses.ts";
import type { ActionStep, MotifStep, Step, StepBase } from "../plan.ts";
import { MODIFIER_FIELDS } from "./read-modifiers.ts";
import { EXPECT_KEYS, readExpectations, STEP_FIELDS, STEP_KINDS, type StepValues } from "./step-fields.ts";

type LoadMotif = (path: string, namedBy: Node) => Pick<MotifStep, "keys" | "steps">;

type FilledStep = Filled<typeof STEP_FIELDS>;

const misplaced = (key: string): string | undefined =>
  EXPECT_KEYS.includes(key) ? "it belongs under expect" : undefined;

export const stepRecord = record("a step", STEP_FIELDS, { misplaced });

/** The one key that says what the step does. */
function kindOf({ node, blame }: FilledStep): string {
  const keys = [...node.entries.keys()];
  const [kind, second] = keys.filter((key) => Object.hasOwn(STEP_KINDS, key));
  if (!kind) throw mistake(node, "this step has no action", `give it ${listed(Object.keys(STEP_KINDS), "or")}`);
  if (second) throw blame(second, `this step has two actions, ${kind} and ${second}`, "start a new step with a dash");
  const allowed = STEP_KINDS[kind] ?? [];
  const idle = keys.find((key) => key !== kind && !allowed.includes(key));
  if (!idle) return kind;
  const hint = (allowed.includes("expect") && misplaced(idle)) || `it takes ${listed(allowed)}`;
  throw blame(idle, `${idle} has no effect on ${withArticle(kind)} step`, hint);
}

function nameOf(values: StepValues, kind: string): Template {
  const value = values[kind];
  if (values.name) return values.name;
  if (value instanceof Template) return value;
  const label = ACTIONS[kind]?.label?.(value) ?? basename(values.motif ?? "");
  return Template.literal(`${kind} ${label}`.trim());
}

function readAction(filled: FilledStep, kind: string, action: Action, base: StepBase): ActionStep {
  const values = filled.values as StepValues;
  const { server, grab, retry, answers } = values;
  const expect = values.expect ? readExpectations(values.expect, action) : [];
  const [first, second] = (action.excludes ?? []).filter((key) => filled.node.entries.has(key));
  if (second) throw filled.blame(second, `a step has ${first} or ${second}, and not both`);
  const modifiers = valuesOf(MODIFIER_FIELDS, values);
  return {
    kind: "action",
    action,
    ...base,
    value: action === group ? undefined : values[kind],
    options: valuesOf(action.options, values),
    loop: values.loop,
    ignoreErrors: values.ignore_errors ?? false,
    server,
    grab,
    retry,
    modifiers: Object.keys(modifiers).length > 0 ? modifiers : undefined,
    answers,
    routes: values.routes,
    cancelAfter: values.cancel_after,
    ...sideUsesOf({ expect, retry }),
    watchesConduct: expect.some(({ key }) => key === FREE_OF) || undefined,
    expect,
    echo: oneSpelling(filled, ["echo", "register"]) as string | undefined,
    collect: values.collect,
    snapshot: {
      enabled: values.snapshot ?? hasOutput(action),
      baseline: values.result,
      offset: filled.node.start,
    },
  };
}

function readStep(filled: FilledStep, uniqueId: (name: string) => string, loadMotif: LoadMotif): Step {
  const { node, blame } = filled;
  const values = filled.values as StepValues;
  const kind = kindOf(filled);
  const name = nameOf(values, kind);
  const base = { name, id: uniqueId(name.source), at: placeOf(node), tags: values.tags ?? [], when: values.when };
  const action = ACTIONS[kind];
  if (action) return readAction(filled, kind, action, base);
  if (values.motif !== undefined) {
    const motif = loadMotif(values.motif, (node.entries.get("motif") as Entry).value);
    return { kind: "motif", ...base, ...motif, with: values.with ?? new Map() };
  }
  const members = values.block ?? values.together;
  if (!members?.length) throw blame(kind, `${values.block ? "the block" : kind} has no steps`);
  const ids = uniqueNames();
  const nested = (nodes: Node[] = []): Step[] => readSteps(nodes, loadMotif, ids);
  return {
    kind: "block",
    ...base,
    isNamed: values.name !== undefined,
    block: nested(members),
    together:
      values.together &&
      readAction(filled, kind, group, { name: Template.literal(kind), id: ids(kind), at: base.at, tags: [] }),
    rescue: nested(values.rescue),
    always: nested(values.always),
  };
}

export function readSteps(nodes: readonly Node[], loadMotif: LoadMotif, uniqueId = uniqueNames()): Step[] {
  return nodes.map((node) => readStep(stepRecord.read(node, "a step"), uniqueId, loadMotif));
}
