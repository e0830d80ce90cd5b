import type { Notify } from "../../base/event.ts";
import { type Problem, problemOf } from "../../base/problem.ts";
import { failedWith, isFailure, NONE, type StepResult } from "../../base/result.ts";
import { MASK, type Secrets } from "../../base/secrets/secrets.ts";
import { counted, listed } from "../../base/words.ts";
import { isPlayed } from "../../rondo/analysis/iterations.ts";
import { capturedBy, childrenOf } from "../../rondo/analysis/walk.ts";
import type { ActionStep, Step } from "../../rondo/plan.ts";
import type { Rondo } from "../../rondo/rondo.ts";
import type { Scanner } from "../../rondo/scan.ts";
import type {
  EndedStep,
  HookedIteration,
  Hooks,
  PlayedAction,
  PlayedScenario,
  PlayedSteps,
  ScenarioContext,
  StepContext,
} from "../../run/hooks.ts";
import { stepResult } from "../../run/step/play-steps.ts";
import type { Resolved } from "../../run/step/resolve.ts";
import type { RowSessions } from "../../run/step/row-sessions.ts";
import type { CallOutput } from "../../steps/checks/call-output.ts";
import { type CheckResult, checkResult } from "../../steps/checks/expectations.ts";
import { expectsError } from "../../steps/checks/expected-error.ts";
import { CallArguments } from "./arguments.ts";
import { drift, sameOutput } from "./drift.ts";
import { applyMasks, isAllMasked, MaskUse, whyUnmasked } from "./masks.ts";
import { normalise, placeholderOf, unnamed, withLateSecretsNamed } from "./normalise.ts";
import { storedForm, storedOutput } from "./output.ts";
import { requestProblem } from "./request-baselines.ts";
import { storedRequests } from "./requests.ts";
import { actionPaths, type BaselineAddress, type StepKey, Store } from "./store.ts";
import { updateNotes } from "./update-notes.ts";

/** Compares the baselines that there are, demands one for every call, or writes them. */
type Mode = "stored" | "required" | "update";

const KEY = "baseline";
const LEFT_OUT = "its baseline was left out, since -e or --vars changed the call";
const MARKS_LEFT_OUT: Hooks = { afterStep: ({ result }) => ({ ...result, skippedBaseline: true }) };

function keyOf({ id }: Step, { row, path, item }: StepContext): StepKey {
  return { row, path: [...path, id], item };
}

function namesLaterCapture(baseline: string, step: Step, { plan, secretCaptures }: Rondo): boolean {
  const inOrder = (steps: readonly Step[]): Step[] => steps.flatMap((each) => [each, ...inOrder(childrenOf(each))]);
  const all = secretCaptures.size > 0 ? inOrder([...plan.before, ...plan.steps, ...plan.after]) : [];
  return all
    .slice(all.indexOf(step) + 1)
    .flatMap(capturedBy)
    .some((key) => secretCaptures.get(key)?.some((name) => baseline.includes(placeholderOf(name))));
}

/** Holds each output of one rondo to its baseline or, when updating, collects new baselines. */
export class Baselines implements Hooks {
  readonly maskUse = new MaskUse();
  readonly #store: Store;
  readonly #arguments: CallArguments;
  readonly #capturedSecrets: ReadonlySet<string>;
  /** For each row that is playing: the comparisons that wait for a secret which a later step captures. */
  readonly #deferred = new WeakMap<RowSessions, (() => StepResult[])[]>();

  /** Reads the `.snap` file, so that a damaged one stops the run before any call. */
  constructor(
    private readonly rondo: Rondo,
    private readonly mode: Mode,
    private readonly secrets: Secrets,
    table: string,
  ) {
    this.#store = new Store(rondo, secrets, table);
    this.#arguments = new CallArguments(rondo);
    this.#capturedSecrets = new Set([...rondo.secretCaptures.values()].flat());
  }

  get store(): Store {
    return this.#store;
  }

  scanner(): Scanner {
    return this.#store.scanner(this.mode !== "stored");
  }

  aroundScenario(
    scenario: ScenarioContext,
    play: (scenario: ScenarioContext) => Promise<PlayedScenario>,
  ): Promise<PlayedScenario> {
    for (const row of scenario.rows) this.#keepUntilPlayed(this.rondo.plan.steps, { row, path: [] });
    return play(scenario);
  }

  async aroundSteps(context: StepContext, play: (context: StepContext) => Promise<PlayedSteps>): Promise<PlayedSteps> {
    const { row, phase, sessions } = context;
    if (phase) this.#keepUntilPlayed(this.rondo.plan[phase], context);
    const played = await play(context);
    const late = this.#deferred
      .get(sessions)
      ?.splice(0)
      .flatMap((compare) => compare());
    // Without a table, each step or named block is a case of its own.
    for (const { blocks } of row || !this.#updates(context) ? [] : played.results.filter(isFailure))
      if (blocks?.[0]) this.#store.discard(blocks[0]);
    if ((row || phase) && this.#updates(context) && (played.interruptedBy || played.results.some(isFailure)))
      this.#store.discard(context);
    return late ? { ...played, results: [...played.results, ...late] } : played;
  }

  iterate(iterations: Iterable<HookedIteration>, step: Step, context: StepContext): Iterable<HookedIteration> {
    return step.kind === "action" && (step.loop || this.#updates(context))
      ? this.#watched(iterations, step, context)
      : iterations;
  }

  judge(played: PlayedAction, context: StepContext): readonly CheckResult[] {
    const { performed, chosen, checks } = played;
    const { resolved, isErrorAccepted } = performed;
    if (!resolved.step.snapshot.enabled || !chosen || chosen.unexpected || (chosen.problem && !isErrorAccepted))
      return checks;
    if (this.#updates(context) && (isErrorAccepted || checks.some(isFailed))) {
      // After an error that both servers of `--against` gave, a row's other outputs are no more to be trusted.
      this.#store.discard(
        isErrorAccepted && context.row ? { row: context.row, path: [] } : keyOf(resolved.step, context),
      );
      return checks;
    }
    const isNew = this.#updates(context) && !this.#hasOwn(resolved.step, keyOf(resolved.step, context));
    const own = this.#judge(played, context);
    const ofRequests = own?.status === "skipped" ? undefined : this.#judgeRequests(played, context, isNew);
    return own || ofRequests ? [...checks, ...(own ? [own] : []), ...(ofRequests ? [ofRequests] : [])] : checks;
  }

  afterStep({ step, result, played }: EndedStep, context: StepContext): StepResult | undefined {
    if (isFailure(result) && this.#updates(context)) this.#store.discard(keyOf(step, context));
    const isLeftOut = played?.checks.some(({ key, status }) => key === KEY && status === "skipped");
    return isLeftOut ? { ...result, skippedBaseline: true } : undefined;
  }

  /** Writes what `--update` has collected, also after a run that ended early. */
  async save({ isComplete, prunes }: { isComplete: boolean; prunes: boolean }, notify: Notify): Promise<void> {
    const store = this.#store;
    const unused = isComplete ? store.unused() : [];
    const files = await store.save(prunes ? unused : [], isComplete, notify);
    for (const note of updateNotes(store, files)) notify("note", note);
    if (unused.length === 0) return;
    const amount = counted(unused.length, "unused baseline");
    const others = store.otherTables.map((name) => name || "the rondo's own table");
    const hint = `--update --prune drops those${others.length > 0 ? `, though ${listed(others)} may need them` : ""}`;
    if (prunes) notify("note", { message: `dropped ${amount} from ${store.file}` });
    else notify("note", { message: `${store.file} has ${amount}`, hint });
  }

  /** The output of a known bug is wrong. It is compared with a baseline that it has, and never becomes one. */
  #updates({ excuse }: StepContext): boolean {
    return this.mode === "update" && excuse !== "known";
  }

  /** A step that one run does not come to may be played by the next, so its baselines are not unused. */
  #keepUntilPlayed(steps: readonly Step[], { row, path: around }: StepKey): void {
    if (this.mode === "update") for (const path of actionPaths(steps, around)) this.#store.keep({ row, path });
  }

  *#watched(iterations: Iterable<HookedIteration>, step: ActionStep, context: StepContext): Generator<HookedIteration> {
    const [key, updates] = [keyOf(step, context), this.#updates(context)];
    const items = new Set<string>();
    let isReached = true;
    for (const iteration of iterations) {
      const { item, isEmptyLoop } = iteration;
      if (item === undefined) isReached &&= isPlayed(iteration) || isEmptyLoop === true;
      else items.add(item);
      if (updates && item !== undefined && !isPlayed(iteration)) this.#store.keep({ ...key, item });
      yield iteration;
    }
    if (!isReached) return;
    const isOverridden = (): boolean => this.#arguments.isOverridden("ofLoop", step, key.path, key.row);
    if (updates && !isOverridden()) this.#store.release(key);
    const missing = updates || !step.snapshot.enabled ? [] : this.#store.missingItems(key, items);
    if (missing.length === 0) return;
    const { scope, hooks } = context;
    const message = `the loop lacks ${counted(missing.length, "item that has", "items that have")} a baseline`;
    const hint = "if the change is intended, run with --update --prune";
    yield this.mode === "stored" && isOverridden()
      ? { scope, skipped: LEFT_OUT, hooks: [...hooks, MARKS_LEFT_OUT] }
      : { scope, problem: { message, expected: missing.join("\n"), hint } };
  }

  /** Whether a baseline was written for this very call. */
  #hasOwn(step: ActionStep, key: StepKey): boolean {
    if (this.#store.get(this.#store.addressOf(key, step)) !== undefined) return true;
    return step.snapshot.baseline !== undefined && !this.#arguments.readsTable(step, key.path);
  }

  /** Undefined where the output is held to nothing. */
  #judge({ performed, chosen, checks }: PlayedAction, context: StepContext): CheckResult | undefined {
    const { step, modifiers, expected } = performed.resolved;
    const whole = performed.output as CallOutput;
    const [store, updates, key] = [this.#store, this.#updates(context), keyOf(step, context)];
    const address = store.addressOf(key, step);
    const stored = store.get(address);
    const hasOwn = stored !== undefined || this.#hasOwn(step, key);
    const doubt = this.mode === "update" ? undefined : this.#doubtOf(address, hasOwn, context);
    if (this.mode === "stored" && !hasOwn && !doubt) return undefined;
    if (this.mode === "stored" && this.#arguments.isOverridden("ofRequest", step, key.path, key.row))
      return { key: KEY, status: "skipped", problems: NONE, note: LEFT_OUT };
    if (doubt && hasOwn) return checkResult(KEY, [{ ...doubt, inexcusable: true }]);

    const unmasked = this.#normalised(storedForm(performed), context);
    if (this.mode !== "stored") this.maskUse.note(modifiers.masks, unmasked, whole.blocks);
    const output = applyMasks(unmasked, modifiers.masks);
    const passed = modifiers.masks.length > 0 && isAllMasked(output) ? undefined : checkResult(KEY, NONE, !updates);
    const { baseline, matches, isStale } = this.#compare(performed.resolved, stored, output, context);
    const isRepeat = updates && store.use(address);
    if (updates && !isRepeat && !(matches && hasOwn && !isStale))
      store.set(address, output, !hasOwn ? "added" : matches ? "restated" : "changed", context.row);
    if (matches || (updates && !isRepeat)) return passed;

    if (baseline === undefined || doubt) {
      // A refusal that `graceful` allows is one of several answers that would pass.
      const isOptional =
        context.excuse === "known" ||
        chosen?.problem ||
        (whole.isError && expected.graceful && !expectsError(expected));
      const problem = { message: "this call has no baseline", actual: output, hint: "run with --update to write it" };
      return isOptional ? undefined : checkResult(KEY, [{ ...problem, ...doubt, inexcusable: !checks.some(isFailed) }]);
    }
    const why = modifiers.masks.map((mask) => whyUnmasked(mask, unmasked, whole.blocks)).find(Boolean);
    const differs = (text: string): Problem => ({
      message: updates ? "the same call gave two different outputs" : "the output differs from its baseline",
      diff: drift(baseline, text, modifiers),
      hint: updates
        ? (why ?? "mask what changes, or set snapshot: false")
        : ["if the change is intended, run with --update", ...(why ? [why] : [])].join("; "),
    });
    if (updates || !namesLaterCapture(baseline, step, this.rondo)) return checkResult(KEY, [differs(output)]);
    this.#deferred.getOrInsert(context.sessions, []).push(() => {
      const named = withLateSecretsNamed(output, this.secrets);
      try {
        return sameOutput(baseline, named, modifiers) ? [] : [stepResult(step, context, failedWith(differs(named)))];
      } catch (error) {
        return [stepResult(step, context, failedWith(problemOf(error)))];
      }
    });
    return passed;
  }

  /** Why the call may have lost its baseline, or have another's. */
  #doubtOf(address: BaselineAddress, hasOwn: boolean, { phase, excuse }: StepContext): Problem | undefined {
    if (phase || excuse === "known") return undefined;
    const doubt = this.#store.doubtOf(address);
    if (doubt) return hasOwn && this.#store.get(address) === undefined ? undefined : doubt;
    const step = hasOwn || this.rondo.lacksSteps ? undefined : this.#store.lostStepOf(address);
    if (step === undefined) return undefined;
    return {
      message: `this call has no baseline, while one is stored for a step "${step}" that the rondo lacks`,
      hint: "if the step was renamed on purpose, run --update --prune and review the diff of the .snap file",
    };
  }

  /** A call whose output has a baseline is held to its requests too. */
  #judgeRequests({ performed }: PlayedAction, context: StepContext, isNew: boolean): CheckResult | undefined {
    if (!performed.traffic) return undefined;
    const { step } = performed.resolved;
    const [store, updates, key] = [this.#store, this.#updates(context), keyOf(step, context)];
    const ofOutput = store.addressOf(key, step);
    const isInline =
      step.snapshot.baseline !== undefined && (this.mode !== "stored" || !this.#arguments.readsTable(step, key.path));
    if (!updates && store.get(ofOutput) === undefined && !isInline) return undefined;
    const sent = storedRequests(performed, context, (text) => this.#normalised(text, context));
    const problem = requestProblem(store, ofOutput, sent, updates ? { isNew, row: context.row } : undefined);
    return problem && checkResult(KEY, [problem]);
  }

  #normalised(text: string, context: StepContext): string {
    // Where the row has captured a secret under this name, one that another row captured must not pass for it.
    const ofOther = (name: string | undefined): string | undefined =>
      name !== undefined && this.#capturedSecrets.has(name) && context.scope.find(name) ? `another ${name}` : name;
    return normalise(text, context, (spelling, name) => this.#store.keys.secretNames.get(spelling) ?? ofOther(name));
  }

  /** A baseline that matches `isStale` where it shows a secret, or does not name one. */
  #compare(
    { step, modifiers }: Resolved,
    stored: string | undefined,
    output: string,
    context: StepContext,
  ): { baseline?: string; matches: boolean; isStale?: boolean } {
    const blocks = stored === undefined ? step.snapshot.baseline : [stored];
    const text = blocks && storedOutput(blocks, output, modifiers.parse);
    if (text === undefined) return { matches: false };
    const showsSecret = this.mode === "update" && this.secrets.mask(text) !== text;
    if (sameOutput(text, output, {})) return { baseline: text, matches: true, isStale: showsSecret };
    // A recording, or a baseline from before a mask was added, has not been normalised yet.
    const baseline = applyMasks(this.#normalised(text, context), modifiers.masks);
    const lacksNames = text.includes(MASK) && unnamed(text) === text && unnamed(output) !== output;
    const [wanted, found] = lacksNames ? [unnamed(baseline), unnamed(output)] : [baseline, output];
    // Comparing a large output is slow, so it is not done twice in the same way.
    const mayMatchNow = wanted !== text || found !== output || Boolean(modifiers.unordered ?? modifiers.tolerance);
    return {
      baseline,
      matches: mayMatchNow && sameOutput(wanted, found, modifiers),
      isStale: showsSecret || lacksNames,
    };
  }
}

const isFailed = ({ status }: CheckResult): boolean => status === "failed";
