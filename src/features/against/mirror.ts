import { Exit, FatalError } from "../../base/fatal.ts";
import { lazy } from "../../base/lazy.ts";
import { type Problem, ProblemError, problemOf } from "../../base/problem.ts";
import { NONE, type StepResult, uncounted } from "../../base/result.ts";
import { counted } from "../../base/words.ts";
import { templatesIn } from "../../language/template/references.ts";
import type { Scope } from "../../language/template/scope.ts";
import { type Iteration, isPlayed, iterationsOf } from "../../rondo/analysis/iterations.ts";
import { capturedBy, keysReadBy, motifScope } from "../../rondo/analysis/walk.ts";
import type { ActionStep, Step } from "../../rondo/plan.ts";
import { FailedStart } from "../../run/environment/server.ts";
import type { EndedStep, HookedIteration, Hooks, PendingAction, PlayedAction, StepContext } from "../../run/hooks.ts";
import { capture, choose, type Performed } from "../../run/step/output.ts";
import { perform } from "../../run/step/perform.ts";
import { sentBy } from "../../run/step/resolve.ts";
import { hasOutput } from "../../steps/actions/action.ts";
import type { CallOutput } from "../../steps/checks/call-output.ts";
import { type CheckResult, checkResult } from "../../steps/checks/expectations.ts";
import { expectsError, toleratesError } from "../../steps/checks/expected-error.ts";
import { evidenceOf } from "../evidence/evidence.ts";
import { type Comparisons, contrast, type ServerReply } from "./contrast.ts";

/** How often the second copy repeats a read-only call, before a difference in numbers is believed. */
const MOST_SAMPLES = 10;
const KEY = "reference";

export function ofReference(problem: Problem): Problem {
  return { ...problem, message: `the reference: ${problem.message}` };
}

/** A failure to start, saying that it is the reference's. What has ended the run already stays as it is. */
export function blamedOnReference(error: unknown, runSignal: AbortSignal): unknown {
  if (!(error instanceof FatalError) || error.exitCode !== Exit.unavailable || error === runSignal.reason) return error;
  const Failure = error instanceof FailedStart ? FailedStart : FatalError;
  return new Failure(error.exitCode, error.problems.map(ofReference));
}

const uncheckedSteps = new WeakMap<ActionStep, ActionStep>();

/** The same step for a reference. What it expects of errors stays, since that decides what is sent and tried again. */
export function unchecked(step: ActionStep): ActionStep {
  return uncheckedSteps.getOrInsertComputed(step, () => ({
    ...step,
    expect: step.expect.filter(({ check }) => check.kind === "error"),
  }));
}

/** What the steps of one row share. */
interface MirroredRow {
  readonly references: readonly StepContext[];
  readonly comparisons: Comparisons;
  hasDiffered: boolean;
  /** The keys that were not captured, because both servers answered with an error. */
  readonly uncaptured: Set<string>;
}

/** Why a reference has no reply. A fault is a crash or a hang; otherwise the step could not be filled in for it. */
interface NoReply {
  readonly problem: Problem;
  readonly isFault: boolean;
  readonly scope: Scope;
}

const isReply = (reply: ServerReply | NoReply | undefined): reply is ServerReply =>
  reply !== undefined && "performed" in reply;
const isNoReply = (reply: ServerReply | NoReply): reply is NoReply => !isReply(reply);

/** Where outputs are compared, arguments that the schema rules out are sent too, since an error is an answer. */
async function ask(step: ActionStep, context: StepContext): Promise<ServerReply | NoReply> {
  const { scope, run } = context;
  try {
    const performed = await perform({ step: unchecked(step), context, sendsInvalid: step.snapshot.enabled });
    const kept = evidenceOf(performed, context);
    const evidence = kept && { ...kept, calls: kept.calls.map((record) => ({ ...record, isToReference: true })) };
    if (performed.fault) return { problem: { ...performed.fault, evidence }, isFault: true, scope };
    if (performed.output && capturedBy(step).length > 0)
      capture(performed, choose(performed, performed.output), context);
    return { performed, context, evidence };
  } catch (error) {
    return { problem: problemOf(blamedOnReference(error, run.signal)), isFault: false, scope };
  }
}

/** Noise with few values, such as `took 3ms`, can be the same in both copies. A further answer may show that it varies. */
async function askSecond(
  step: ActionStep,
  context: StepContext,
  first?: ServerReply | NoReply,
  own?: ServerReply,
): Promise<ServerReply | NoReply> {
  const second = await ask(step, context);
  if (!step.snapshot.enabled || !own || !isReply(first) || !isReply(second)) return second;
  if (!second.performed.resolved.request?.tool?.readOnly || !contrast(own, first, second).mayBeNoise) return second;
  for (let samples = 0; samples < MOST_SAMPLES; samples++) {
    const again = await ask(step, context);
    if (!isReply(again)) return again;
    const { difference, isCompared } = contrast(own, first, again);
    if (isCompared && !difference) return again;
  }
  return second;
}

/** Whether the step leaves it open, in this row, if the call succeeds. */
function takesAnyAnswer(step: ActionStep, { scope }: StepContext): boolean {
  return templatesIn(unchecked(step).expect).every((template) => template.renderOrSource(scope).trim() === "");
}

/** Every item of a step's loop, whatever `when` will say of it. */
function loopOf(step: ActionStep, scope: Scope): Iteration[] {
  return [...iterationsOf({ ...step, when: undefined }, scope)].filter(({ item }) => item !== undefined);
}

/** A reference's scope for each of the server's items: that of the same item, or else the next that is left, as for ids. */
function partnersOf(
  items: readonly Iteration[],
  theirs: readonly Iteration[],
): Map<string | undefined, Scope | undefined> {
  const byItem = new Map(theirs.map(({ item, scope }) => [item, scope]));
  const own = new Set(items.map(({ item }) => item));
  const rest = theirs.values().filter(({ item }) => !own.has(item));
  return new Map(items.map(({ item }) => [item, byItem.get(item) ?? rest.next().value?.scope]));
}

/** What a step's `when` says on a reference, with the scope inside the step. */
function entered(step: Step, scope: Scope): Iteration {
  const [iteration] = [...iterationsOf(step.kind === "action" ? { ...step, loop: undefined } : step, scope)] as [
    Iteration,
  ];
  try {
    return step.kind === "motif" && isPlayed(iteration) ? { scope: motifScope(step, scope) } : iteration;
  } catch (error) {
    return { scope, problem: problemOf(error) };
  }
}

const notCompared = (why: string): CheckResult => ({
  key: KEY,
  status: "skipped",
  problems: NONE,
  note: `not compared: ${why}`,
});

/**
 * Plays a row's steps on the references as the server comes to them. The server leads: its results alone end a `block`
 * and start a `rescue`. Each reference has its own captures, and so its own arguments, loop items and `when`.
 * Every iteration has a mirror of its own.
 */
export class Mirror implements Hooks {
  #replies: readonly (ServerReply | NoReply)[] = [];
  /** Whether it has shown how the two servers compare. A run under `--against` needs one such call to pass. */
  #counts = false;

  constructor(
    /** Empty inside a step that the references skip. */
    private readonly references: readonly StepContext[],
    private readonly row: MirroredRow,
  ) {}

  *iterate(iterations: Iterable<Iteration>, step: Step, context: StepContext): Generator<HookedIteration, unknown> {
    const { scope } = context;
    const lacking = this.#lacking(step, scope);
    if (lacking !== undefined) return yield { scope, skipped: `both servers gave an error in place of ${lacking}` };
    if (step.kind === "action" && step.loop) return yield* this.#loop(iterations, step, context);
    const scopes = this.references.map((reference) => reference.scope);
    for (const iteration of iterations) yield* this.#mirrored(iteration, step, context, scopes);
    return undefined;
  }

  /** The server is called between the two copies, so a clock that moves on for it has moved between them too. */
  async aroundPerform(
    { step, context }: PendingAction,
    performOwn: (own: PendingAction) => Promise<Performed>,
  ): Promise<Performed> {
    const references = this.references.map((reference) => ({ ...reference, signal: context.signal }));
    if (context.playMembers) return this.#aroundMembers(step, references, () => performOwn({ step, context }));
    if (!hasOutput(step.action)) {
      // One that fails leaves a key missing, which the next call reports.
      if (step.action.captures) for (const reference of references) await ask(step, reference);
      return performOwn({ step, context });
    }
    const [first, second] = references;
    const replies = first ? [await ask(step, first)] : [];
    this.#replies = replies;
    const sendsInvalid = step.snapshot.enabled && first !== undefined;
    const performed = await performOwn({ step, context, sendsInvalid }).catch(async (error) => {
      if (second && error instanceof ProblemError) replies.push(await ask(step, second));
      throw error;
    });
    const own = performed.output && { performed, context };
    if (second) replies.push(await askSecond(step, second, replies[0], own));
    // An error that starts a `rescue`, or is a known bug, stays a failure where both servers give it.
    const mayShare =
      own &&
      performed.call &&
      step.snapshot.enabled &&
      performed.output?.isError &&
      !context.excuse &&
      takesAnyAnswer(step, context);
    const errors = replies.filter(isReply).filter((reply) => reply.performed.output?.isError);
    const isShared =
      mayShare && errors[0] && errors.length === replies.length && !contrast(own, errors[0], errors[1]).difference;
    return isShared ? { ...performed, isErrorAccepted: true } : performed;
  }

  /** The outputs are compared only now, after the step's capture, which may be a secret that they hold. */
  judge(played: PlayedAction, context: StepContext): readonly CheckResult[] {
    const { performed, checks } = played;
    const { step } = performed.resolved;
    const missing = this.#replies.find(isNoReply);
    if (!step.snapshot.enabled || !performed.output || this.#fault) return checks;
    const [first, second] = this.#replies.filter(isReply);
    if (!missing)
      return first
        ? this.#compare(played, context, first, second)
        : [...checks, notCompared("the reference does not play this step")];
    const problem = { ...ofReference(missing.problem), isDifference: true };
    // After a difference, the reference may well lack what the server has captured.
    const lacksCapture = keysReadBy(step).some((key) => context.scope.find(key) && !missing.scope.find(key));
    if (this.row.hasDiffered && lacksCapture) return [...checks, notCompared(problem.message)];
    this.row.hasDiffered = true;
    return [checkResult(KEY, [problem]), ...checks];
  }

  afterStep({ result, played }: EndedStep): StepResult {
    const fault = this.#fault;
    if (!fault) return this.#counts ? result : uncounted(result);
    this.row.hasDiffered = true;
    // A known bug may be a crash that both servers have, but not one of the reference alone.
    const problem = { ...ofReference(fault), isDifference: true, inexcusable: result.basis !== "fault" };
    const sent = played && sentBy(played.performed.resolved);
    return { ...uncounted(result), status: "errored", sent, problems: [problem, ...result.problems] };
  }

  /** The references' groups stay open around the server's, whose members are each mirrored as they play. */
  async #aroundMembers(
    step: ActionStep,
    references: readonly StepContext[],
    performOwn: () => Promise<Performed>,
  ): Promise<Performed> {
    const replies: (ServerReply | NoReply)[] = [];
    const own = lazy(performOwn);
    const open = async (index: number): Promise<unknown> => {
      const reference = references[index];
      if (!reference) return Promise.allSettled([own()]);
      replies[index] = await ask(step, { ...reference, playMembers: () => open(index + 1) });
      return undefined;
    };
    await open(0);
    this.#replies = replies;
    return own();
  }

  get #fault(): Problem | undefined {
    return this.#replies.filter(isNoReply).find(({ isFault }) => isFault)?.problem;
  }

  #compare(
    { performed, chosen, checks }: PlayedAction,
    context: StepContext,
    first: ServerReply,
    second?: ServerReply,
  ): CheckResult[] {
    const { row } = this;
    const { resolved, isErrorAccepted } = performed;
    const { step, request, expected } = resolved;
    const output = performed.output as CallOutput;
    const result = contrast({ performed, context }, first, second);
    const { difference, isCompared, isMasked } = result;
    row.comparisons.add(step, result);
    row.hasDiffered ||= difference !== undefined;
    const isSharedSurprise = output.isError && !toleratesError(expected) && !difference;
    if (isSharedSurprise) row.comparisons.addSharedError();
    // Until the reference has started, the calls have gone only to the rondo's other servers.
    const hasReference = row.references.every(
      ({ environment, rondo }) => environment.stack.server(rondo.defaultServer).hasStarted,
    );
    this.#counts = isCompared && !isSharedSurprise && hasReference;
    for (const key of isErrorAccepted ? capturedBy(step) : []) if (!context.scope.find(key)) row.uncaptured.add(key);

    // A call that the schema rules out fails as it does in any run, unless both servers refuse it alike.
    const objections = isErrorAccepted || expectsError(expected) ? [] : (request?.objections ?? []);
    const problems = difference ? [difference, ...objections] : objections;
    if (!isCompared)
      return [{ ...notCompared(`its whole output is ${isMasked ? "masked" : "noise"}`), problems }, ...checks];
    const note = isErrorAccepted ? `both servers gave the error: ${output.text}` : undefined;
    // The diff shows an unexpected error already.
    const shown = problems.length > 0 && !expectsError(expected) ? chosen?.unexpected : undefined;
    return [
      { ...checkResult(KEY, problems, true), note },
      ...checks.filter((check) => !shown || !check.problems.includes(shown)),
    ];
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

  *#loop(iterations: Iterable<Iteration>, step: ActionStep, context: StepContext): Generator<HookedIteration> {
    const items = loopOf(step, context.scope);
    const theirs = this.references.map((reference) => loopOf(step, reference.scope));
    const partners = theirs.map((loop) => partnersOf(items, loop));
    let isGuarded = false;
    for (const iteration of iterations) {
      isGuarded = iteration.item === undefined && (items.length > 0 || iteration.problem !== undefined);
      yield* this.#mirrored(
        iteration,
        step,
        context,
        partners.map((byItem) => byItem.get(iteration.item)),
      );
    }
    const [first, second = first] = theirs.map(({ length }) => length);
    const isCompared = step.snapshot.enabled && !isGuarded && !this.row.hasDiffered;
    if (!isCompared || first === undefined || first !== second || first === items.length) return;
    const message = `the loop has ${counted(items.length, "item")}, but ${first} on the reference`;
    yield { scope: context.scope, problem: { message, isDifference: true } };
  }

  /** One iteration with its mirror. Either all references play it, or none does. */
  *#mirrored(
    iteration: Iteration,
    step: Step,
    { hooks, fork }: StepContext,
    scopes: readonly (Scope | undefined)[],
  ): Generator<HookedIteration> {
    const theirs = scopes.map((scope) => scope && entered(step, scope));
    const references = this.references.flatMap((reference, index) => {
      const own = theirs[index];
      return own && isPlayed(own) ? [{ ...reference, scope: fork?.(step, own.scope) ?? own.scope }] : [];
    });
    const problem = theirs.find((own) => own?.problem)?.problem;
    // After a difference, the reference may well lack what the server has captured.
    if (problem && !iteration.problem && !this.row.hasDiffered) {
      this.row.hasDiffered = true;
      yield { ...iteration, skipped: undefined, problem: { ...ofReference(problem), isDifference: true } };
      if (!isPlayed(iteration)) return;
    }
    const mirror = new Mirror(references.length === this.references.length ? references : [], this.row);
    yield { ...iteration, hooks: hooks.map((own) => (own === this ? mirror : own)) };
  }
}
