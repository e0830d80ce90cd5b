import { isList, isObject, type Json, textOf } from "../../model/json.ts";
import { ProblemError } from "../../model/problem.ts";
import { parseData } from "../../query/data.ts";
import { ColumnIndex } from "../../template/columns.ts";
import { Keys } from "../../template/keys.ts";
import { type Binding, isBlankCell, pendingBinding, Scope } from "../../template/scope.ts";
import { bindValue, templatesIn, type ValueTemplate } from "../../template/value.ts";
import type { LeafStep, MotifStep, Plan, Step } from "../plan.ts";

export const NO_COLUMNS: ColumnIndex = new ColumnIndex("", []);

export function childrenOf(step: Step): readonly Step[] {
  if (step.kind === "block") return [...step.block, ...step.rescue, ...step.always];
  return step.kind === "motif" ? step.steps : [];
}

/** Every step once, however many motifs share it. */
export function allSteps(steps: readonly Step[]): Set<Step> {
  const found = new Set(steps);
  for (const step of found) for (const child of childrenOf(step)) found.add(child);
  return found;
}

export function stepsOf({ before, steps, after }: Plan): Step[] {
  return [...allSteps([...before, ...steps, ...after])];
}

/** A motif sees only its own `keys`, its `with` and the built-in keys. */
export function motifScope(step: MotifStep, caller: Scope, bind: typeof bindValue = bindValue): Scope {
  const overrides = new Map([...step.with].map(([name, value]) => [name, bind(value, caller)]));
  return new Scope(new Keys({ overrides, table: NO_COLUMNS, defaults: step.keys }, caller.source.builtins));
}

export function loopItems(loop: ValueTemplate, scope: Scope): Binding[] {
  if (loop.kind === "list") return loop.items.map((item) => bindValue(item, scope));
  const binding = bindValue(loop, scope);
  if (binding.pending) return [pendingBinding("item")];
  if (isBlankCell(binding)) return [];
  const items = typeof binding.value === "string" ? parseData(binding.value) : binding.value;
  // Like any key, an item is text, unless it comes from a JSON table or has fields to reach into.
  const item = (value: Json): Binding =>
    binding.cell && binding.exact
      ? { value, exact: true }
      : { value: isList(value) || isObject(value) ? value : textOf(value) };
  if (isList(items)) return items.map(item);
  throw new ProblemError({
    message: "loop needs a JSON array",
    actual: textOf(binding.value),
    place: templatesIn(loop)[0]?.place,
  });
}

export interface Visit<S extends Step = Step> {
  readonly step: S;
  /** What the step will see. Captures are pending, and `item` is not yet set. */
  readonly scope: Scope;
  /** The blocks and motifs around it, outermost first. */
  readonly within: readonly Visit[];
}

export function capturedBy(step: Step): readonly string[] {
  if (step.kind === "set") return step.values.map(([key]) => key);
  return step.kind === "call" && step.echo !== undefined ? [step.echo] : [];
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
    yield visit;
    const inner = step.kind === "motif" ? motifScope(step, scope, bindOrPend) : scope;
    if (step.kind === "motif" || step.kind === "block") yield* walk(childrenOf(step), inner, [...within, visit]);
    for (const key of capturedBy(step)) scope.capture(key, pendingBinding(key));
  }
}

export function isLeaf(step: Step): step is LeafStep {
  return step.kind !== "block" && step.kind !== "motif";
}
