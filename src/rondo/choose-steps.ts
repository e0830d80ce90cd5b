// Leaves a rondo only some of its steps: those with certain tags, or the cases with certain names.

import { formatPlace, type Place } from "../base/problem.ts";
import { uniqueNames } from "../base/words.ts";
import type { Pattern } from "../language/query/pattern.ts";
import { iterationsOf, stepName } from "./analysis/iterations.ts";
import { capturedBy, isNamedBlock, keysReadBy, type Visit, walk } from "./analysis/walk.ts";
import type { Plan, Step } from "./plan.ts";
import { type Rondo, scopeOf } from "./rondo.ts";
import { serversCalledBy } from "./servers.ts";

interface StepFilter {
  /** Gives what is to play of a step that is chosen. Without this, all are chosen. */
  readonly take?: (step: Step, path: readonly string[]) => Step | undefined;
  readonly skips?: (step: Step) => boolean;
}

/** The steps that the filter leaves. A block that plays at all keeps its `rescue` and `always`, unless skipped. */
function filtered(
  steps: readonly Step[],
  { take, skips }: StepFilter,
  around: readonly string[] = [],
): readonly Step[] {
  if (!take && !skips) return steps;
  return steps.flatMap((step): Step[] => {
    if (skips?.(step)) return [];
    const path = [...around, step.id];
    const taken = take ? take(step, path) : step;
    if (step.kind === "action") return taken ? [taken] : [];
    const inside = { take: taken ? undefined : take, skips };
    if (step.kind === "motif") {
      const kept = filtered(step.steps, inside, path);
      return kept.length > 0 ? [{ ...step, steps: kept }] : [];
    }
    const block = filtered(step.block, inside, path);
    const behind = block.length > 0 ? { skips } : inside;
    const always = filtered(step.always, behind, path);
    return block.length + always.length > 0
      ? [{ ...step, block, rescue: filtered(step.rescue, behind, path), always }]
      : [];
  });
}

export interface TagFilter {
  readonly only: readonly string[];
  readonly skip: readonly string[];
}

export function tagged(plan: Plan, { only, skip }: TagFilter): Plan {
  const has = ({ tags }: Step, wanted: readonly string[]): boolean => tags.some((tag) => wanted.includes(tag));
  const skips = skip.length > 0 ? (step: Step) => has(step, skip) : undefined;
  const take = only.length > 0 ? (step: Step) => (has(step, only) ? step : undefined) : undefined;
  // Hooks set the scene for whichever steps are chosen.
  const [before, after] = [filtered(plan.before, { skips }), filtered(plan.after, { skips })];
  return { ...plan, before, steps: filtered(plan.steps, { take, skips }), after };
}

/** The least that can be chosen of a rondo without a table, but for a loop's items: a step, or a group that stays whole. */
interface Unit {
  readonly visit: Visit;
  /** The units that capture what it reads. */
  readonly needs: Set<Unit>;
  readonly cases: { readonly name: string; readonly written: string; readonly at: Place; readonly item?: string }[];
}

const staysWhole = ({ step }: Visit): boolean => step.kind === "block" && (step.isNamed || step.together !== undefined);

function unitsOf(rondo: Rondo): Unit[] {
  const units = new Map<Visit, Unit>();
  const captors = new Map<Visit | undefined, Map<string, readonly Unit[]>>();
  // A motif keeps its captures to itself.
  const captorsIn = ({ within }: Visit): Map<string, readonly Unit[]> =>
    captors.getOrInsertComputed(
      within.findLast(({ step }) => step.kind === "motif"),
      () => new Map(),
    );
  const unique = uniqueNames();
  const root = scopeOf(rondo);
  Array.from(walk(rondo.plan.before, root));
  for (const visit of walk(rondo.plan.steps, root)) {
    const { step, scope, within } = visit;
    const chain = [...within, visit];
    const whole = chain.find(staysWhole) ?? (step.kind === "action" ? visit : undefined);
    if (!whole) continue;
    const unit = units.getOrInsertComputed(whole, () => ({ visit: whole, needs: new Set(), cases: [] }));
    const isCase = (step.kind === "action" || isNamedBlock(step)) && !within.some((outer) => isNamedBlock(outer.step));
    for (const iteration of isCase ? iterationsOf(step, scope) : []) {
      const written = stepName(step, iteration);
      unit.cases.push({ name: unique(written), written, at: step.at, item: iteration.item });
    }
    const collected = step.kind === "action" && step.collect ? [step.collect] : [];
    for (const reader of whole === visit ? chain : [visit])
      for (const key of [...keysReadBy(reader.step), ...collected])
        for (const captor of captorsIn(reader).get(key) ?? []) if (captor !== unit) unit.needs.add(captor);
    // Where this step may be skipped, an earlier capture may be the one that is read.
    const isSure = chain.every((each) => !each.step.when);
    for (const key of capturedBy(step))
      captorsIn(visit).set(key, [...(isSure ? [] : (captorsIn(visit).get(key) ?? [])), unit]);
  }
  return [...units.values()];
}

/** A rondo without a table, with the cases whose names match, and the earlier ones whose captures they need. */
export function withCasesMatching(rondo: Rondo, pattern: Pattern): Rondo {
  const units = unitsOf(rondo);
  const matchesOf = ({ cases }: Unit): Unit["cases"] => cases.filter(({ name }) => pattern.test(name));
  const matching = units.filter((unit) => matchesOf(unit).length > 0);
  const needed = new Set(matching.flatMap(({ needs }) => [...needs]));
  for (const { needs } of needed) for (const unit of needs) needed.add(unit);
  const pathOf = ({ step, within }: Visit): string[] => [...within.map((outer) => outer.step.id), step.id];
  const chosen = new Map([...matching, ...needed].map((unit) => [JSON.stringify(pathOf(unit.visit)), unit]));
  const isAll = units.every((unit) => needed.has(unit) || matchesOf(unit).length === unit.cases.length);
  const take = (step: Step, path: readonly string[]): Step | undefined => {
    const unit = chosen.get(JSON.stringify(path));
    if (!unit || step.kind !== "action" || needed.has(unit)) return unit && step;
    const matches = matchesOf(unit);
    const isWhole = matches.length === unit.cases.length || step.collect !== undefined;
    return isWhole ? step : { ...step, items: new Set(matches.map(({ item }) => item)) };
  };
  return isAll
    ? rondo
    : {
        ...rondo,
        plan: { ...rondo.plan, steps: filtered(rondo.plan.steps, { take }) },
        lacksSteps: true,
        beforeGrep: rondo,
      };
}

/** Gives the name by which `--grep` plays a case alone. None does where it needs another case, or calls no server. */
export function aloneByName(rondo: Rondo): (name: string, at: Place) => string | undefined {
  const names = new Map<string, string | undefined>();
  const keyOf = (name: string, at: Place): string => `${formatPlace(at)} ${name}`;
  const units = unitsOf(rondo.beforeGrep ?? rondo);
  for (const { visit, needs, cases } of units.length > 1 || units[0]?.cases[1] ? units : []) {
    // The steps of a block rest on those before them.
    const isInBlock = visit.within.some(({ step }) => step.kind === "block") && !isNamedBlock(visit.step);
    const isAlone = needs.size === 0 && !isInBlock && serversCalledBy([visit.step], rondo).size > 0;
    for (const { name, written, at } of cases)
      names.set(keyOf(written, at), isAlone && !names.has(keyOf(written, at)) ? name : undefined);
  }
  return (name, at) => names.get(keyOf(name, at));
}
