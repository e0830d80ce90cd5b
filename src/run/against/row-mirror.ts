import { problemOf } from "../../model/problem.ts";
import { counted } from "../../model/words.ts";
import { type Iteration, isPlayed, iterationsOf } from "../../rondo/analysis/iterations.ts";
import { keysReadBy } from "../../rondo/analysis/keys-read.ts";
import { capturedBy, isLeaf, motifScope } from "../../rondo/analysis/walk.ts";
import type { CallStep, LeafStep, LocalStep, Step } from "../../rondo/plan.ts";
import type { Scope } from "../../template/scope.ts";
import type { Mirror, MirroredIteration, StepContext } from "../step/context.ts";
import type { StepOutcome } from "../step/outcome.ts";
import { playLocal } from "../step/play-steps.ts";
import { ofReference } from "./label.ts";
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

/** What a step's `when` says on a reference, with the scope inside the step. */
function entered(step: Step, scope: Scope): Iteration {
  const [iteration] = [...iterationsOf(isLeaf(step) ? { ...step, loop: undefined } : step, scope)] as [Iteration];
  try {
    return step.kind === "motif" && isPlayed(iteration) ? { scope: motifScope(step, scope) } : iteration;
  } catch (error) {
    return { scope, problem: problemOf(error) };
  }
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
    const scopes = this.references.map((context) => context.scope);
    for (const iteration of iterationsOf(step, scope)) yield* this.#mirrored(step, iteration, scopes);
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
      const scopes = partners.map((byItem) => byItem.get(iteration.item));
      yield* this.#mirrored(step, iteration, scopes);
    }
    const [first, second = first] = theirs.map(({ length }) => length);
    const isCompared = step.kind === "call" && step.snapshot.enabled && !isGuarded && !this.row.hasDiffered;
    if (!isCompared || first === undefined || first !== second || first === items.length) return;
    const message = `the loop has ${counted(items.length, "item")}, but ${first} on the reference`;
    yield { scope, problem: { message, isDifference: true } };
  }

  /** One iteration with its mirror. Either all references play it, or none does. */
  *#mirrored(step: Step, iteration: Iteration, scopes: readonly (Scope | undefined)[]): Generator<MirroredIteration> {
    const theirs = scopes.map((scope) => scope && entered(step, scope));
    const references = this.references.flatMap((context, index) => {
      const own = theirs[index];
      return own && isPlayed(own) ? [{ ...context, scope: own.scope }] : [];
    });
    const problem = theirs.find((own) => own?.problem)?.problem;
    // After a difference, the reference may well lack what the server has captured.
    if (problem && !iteration.problem && !this.row.hasDiffered) {
      this.row.hasDiffered = true;
      yield { ...iteration, skipped: undefined, problem: { ...ofReference(problem), isDifference: true } };
      if (!isPlayed(iteration)) return;
    }
    const mirror = new RowMirror(references.length === this.references.length ? references : [], this.row);
    yield { ...iteration, mirror };
  }
}
