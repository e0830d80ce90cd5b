import { problemsIn } from "../../model/problem.ts";
import { counted } from "../../model/words.ts";
import { isPlayed, iterationsOf } from "../../rondo/analysis/iterations.ts";
import { keysReadBy } from "../../rondo/analysis/keys-read.ts";
import { capturedBy, isLeaf, motifScope } from "../../rondo/analysis/walk.ts";
import type { CallStep, LeafStep, LocalStep, Step } from "../../rondo/plan.ts";
import type { Scope } from "../../template/scope.ts";
import type { Mirror, MirroredIteration, StepContext } from "../step/context.ts";
import type { StepOutcome } from "../step/outcome.ts";
import { playLocal } from "../step/play-steps.ts";
import { MirroredCall, type MirroredRow } from "./mirrored-call.ts";

/** Every item of a step's loop, whatever `when` will say of it. */
function loopOf(step: LeafStep, scope: Scope): { readonly scope: Scope; readonly item?: string }[] {
  return [...iterationsOf({ ...step, when: undefined }, scope)].filter(({ item }) => item !== undefined);
}

/** A reference's scope for each of the server's items: that of the same item, or else the next that is left, as for ids. */
function partnersOf(
  items: readonly (string | undefined)[],
  theirs: ReturnType<typeof loopOf>,
): Map<string | undefined, Scope | undefined> {
  const byItem = new Map(theirs.map(({ item, scope }) => [item, scope]));
  const own = new Set(items);
  const rest = theirs.values().filter(({ item }) => !own.has(item));
  return new Map(items.map((item) => [item, byItem.get(item) ?? rest.next().value?.scope]));
}

/**
 * Plays a row's steps on the references as the server comes to them. The server leads: its results alone end a `block`
 * and start a `rescue`. Each reference has its own captures, and so its own arguments, loop items and `when`.
 */
export class RowMirror implements Mirror {
  constructor(
    /** Empty inside a step that the references skip. */
    private readonly references: readonly StepContext[],
    private readonly row: MirroredRow,
  ) {}

  *iterationsOf(step: Step, scope: Scope): Generator<MirroredIteration, unknown> {
    const lacking = this.#lacking(step, scope);
    if (lacking !== undefined) return yield { scope, skipped: `both servers gave an error in place of ${lacking}` };
    if (isLeaf(step) && step.loop) return yield* this.#loop(step, scope);
    for (const iteration of iterationsOf(step, scope))
      yield {
        ...iteration,
        mirror: this.#inside(
          step,
          this.references.map((context) => context.scope),
        ),
      };
    return undefined;
  }

  playCall(step: CallStep, context: StepContext): Promise<StepOutcome> {
    const references = this.references.map((reference) => ({ ...reference, signal: context.signal }));
    return new MirroredCall(step, context, this.row).play(references);
  }

  /** Only for the sake of its captures. One that fails leaves a key missing, which the next call reports. */
  async playLocal(step: LocalStep): Promise<void> {
    if (step.action.captures) await Promise.allSettled(this.references.map((context) => playLocal(step, context)));
  }

  /** A key that the step needs, and that an error on both servers has kept from being captured. */
  #lacking(step: Step, scope: Scope): string | undefined {
    const { uncaptured } = this.row;
    if (uncaptured.size === 0) return undefined;
    const own = capturedBy(step);
    const key = keysReadBy(step).find((name) => uncaptured.has(name) && !own.includes(name) && !scope.find(name));
    if (key !== undefined) for (const name of own) uncaptured.add(name);
    return key;
  }

  *#loop(step: LeafStep, scope: Scope): Generator<MirroredIteration> {
    const items = loopOf(step, scope).map(({ item }) => item);
    const theirs = this.references.map((context) => loopOf(step, context.scope));
    const partners = theirs.map((loop) => partnersOf(items, loop));
    let isGuarded = false;
    for (const iteration of iterationsOf(step, scope)) {
      isGuarded = iteration.item === undefined && (items.length > 0 || iteration.problem !== undefined);
      yield {
        ...iteration,
        mirror: this.#inside(
          step,
          partners.map((scopes) => scopes.get(iteration.item)),
        ),
      };
    }
    const [first, second = first] = theirs.map(({ length }) => length);
    const isCompared = step.kind === "call" && step.snapshot.enabled && !isGuarded && !this.row.hasDiffered;
    if (!isCompared || first === undefined || first !== second || first === items.length) return;
    const message = `the loop has ${counted(items.length, "item")}, but ${first} on the reference`;
    yield { scope, problem: { message, isDifference: true } };
  }

  /** The mirror for one iteration. Either all references play it, or none does. */
  #inside(step: Step, scopes: readonly (Scope | undefined)[]): Mirror {
    const once = isLeaf(step) ? { ...step, loop: undefined } : step;
    const references = this.references.flatMap((context, index) => {
      let scope = scopes[index];
      if (!scope || ![...iterationsOf(once, scope)].every(isPlayed)) return [];
      const problems = problemsIn(() => {
        if (step.kind === "motif") scope = motifScope(step, scope as Scope);
      });
      return problems.length > 0 ? [] : [{ ...context, scope }];
    });
    return new RowMirror(references.length === this.references.length ? references : [], this.row);
  }
}
