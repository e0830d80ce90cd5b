import { ProblemError } from "../../base/problem.ts";
import { ColumnIndex, Keys } from "../../language/template/keys.ts";
import { referencesIn } from "../../language/template/references.ts";
import { type Binding, pendingBinding, Scope } from "../../language/template/scope.ts";
import { Template } from "../../language/template/template.ts";
import { bindValue } from "../../language/template/value.ts";
import { group } from "../../steps/actions/group.ts";
import type { ActionStep, MotifStep, Plan, Step } from "../plan.ts";

export const NO_COLUMNS: ColumnIndex = new ColumnIndex("", []);

export function childrenOf(step: Step): readonly Step[] {
  switch (step.kind) {
    case "block":
      return [...step.block, ...(step.together ? [step.together] : []), ...step.rescue, ...step.always];
    case "motif":
      return step.steps;
    case "action":
      return [];
  }
}

export function isNamedBlock(step: Step): boolean {
  return step.kind === "block" && step.isNamed;
}

/** Whether it stands for a `together` that has no routes or checks, and so says nothing unless it fails. */
export function isIdleGroup({ action, expect, routes }: ActionStep): boolean {
  return action === group && expect.length === 0 && !routes;
}

/** Every step once, however many motifs share it. */
export function allSteps(steps: readonly Step[]): Set<Step> {
  const found = new Set(steps);
  for (const step of found) for (const child of childrenOf(step)) found.add(child);
  return found;
}

export function leafCount(steps: readonly Step[]): number {
  return steps.reduce((count, step) => count + (step.kind === "action" ? 1 : leafCount(childrenOf(step))), 0);
}

export function stepsOf({ before, steps, after }: Plan): Step[] {
  return [...allSteps([...before, ...steps, ...after])];
}

/** A motif sees only its own `keys`, its `with` and the built-in keys. */
export function motifScope(step: MotifStep, caller: Scope, bind: typeof bindValue = bindValue): Scope {
  const overrides = new Map([...step.with].map(([name, value]) => [name, bind(value, caller)]));
  return new Scope(new Keys({ overrides, table: NO_COLUMNS, defaults: step.keys }, caller.source.builtins));
}

export interface Visit<S extends Step = Step> {
  readonly step: S;
  /** What the step will see. Captures are pending, and `item` is not yet set. */
  readonly scope: Scope;
  /** The blocks and motifs around it, outermost first. */
  readonly within: readonly Visit[];
}

export function capturedBy(step: Step): readonly string[] {
  if (step.kind !== "action") return [];
  const set = Array.from(step.action.captures?.(step.value) ?? [], ([key]) => key);
  return [...set, step.echo, step.collect].filter((key) => key !== undefined);
}

/** The keys that a step's checks will see, before its output has come. */
export function scopeAfter({ echo }: ActionStep, scope: Scope): Scope {
  return echo === undefined ? scope : scope.with(echo, pendingBinding(echo));
}

/** What earlier rows of a scenario may have captured, as far as that can be told before a run. */
export function carriedCaptures({ steps, scenario }: Plan): [name: string, binding: Binding][] {
  // A motif keeps its captures to itself.
  const keysOf = (step: Step): readonly string[] =>
    step.kind === "block" ? childrenOf(step).flatMap(keysOf) : capturedBy(step);
  return scenario ? steps.flatMap(keysOf).map((name) => [name, pendingBinding(name)]) : [];
}

/** What cannot be bound yet is reported where it is written, and stands as pending inside the motif. */
const bindOrPend: typeof bindValue = (value, scope) => {
  try {
    return bindValue(value, scope);
  } catch (error) {
    if (error instanceof ProblemError) return pendingBinding("with");
    throw error;
  }
};

/** Visits every step in playing order without playing any: the one walk behind all that is known before a run. */
export function* walk(steps: readonly Step[], scope: Scope, within: readonly Visit[] = []): Generator<Visit> {
  for (const step of steps) {
    const visit = { step, scope, within };
    // A later turn of its loop may read what the step has collected.
    if (step.kind === "action" && step.loop && step.collect) scope.capture(step.collect, pendingBinding(step.collect));
    yield visit;
    const inner = step.kind === "motif" ? motifScope(step, scope, bindOrPend) : scope;
    if (step.kind === "block" && step.together)
      yield* walkTogether(step.block, step.together, scope, [...within, visit]);
    else if (step.kind !== "action") yield* walk(childrenOf(step), inner, [...within, visit]);
    for (const key of capturedBy(step)) scope.capture(key, pendingBinding(key));
  }
}

/** No member sees what another captures, but the group's own checks do. */
function* walkTogether(members: readonly Step[], own: Step, scope: Scope, within: readonly Visit[]): Generator<Visit> {
  const forks = members.map(() => scope.fork());
  for (const [index, member] of members.entries()) yield* walk([member], forks[index] as Scope, within);
  for (const { captures } of forks) for (const [key, binding] of captures) scope.capture(key, binding);
  yield* walk([own], scope, within);
}

/** The keys that a step reads itself, as against the steps in it. */
export function keysReadBy(step: Step): string[] {
  const pieces = step.kind === "action" ? step : [step.when, step.kind === "motif" && step.with];
  return referencesIn(pieces)
    .flatMap((read) =>
      read instanceof Template ? read.placeholders.map(({ name }) => name) : read.expression.variables,
    )
    .map(rootOf);
}

export const rootOf = (name: string): string => name.split(".")[0] as string;

/** The keys that a piece of a rondo reads, and the columns that it reads through `row`. */
export function namesReadIn(piece: unknown): string[] {
  return referencesIn(piece).flatMap((read) =>
    read instanceof Template
      ? read.placeholders.map(({ name }) => name)
      : [...read.expression.variables, ...read.expression.columns],
  );
}
