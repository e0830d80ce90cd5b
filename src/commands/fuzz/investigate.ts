import { addNew } from "../../base/collections.ts";
import { type JsonObject, type JsonPath, sameJson, sortedJson } from "../../base/json.ts";
import type { Violation } from "../../language/schema/compile.ts";
import type { CallMaker } from "../../language/schema/generate/calls.ts";
import { isSameAt, overlap, restored, valueAt } from "../../language/schema/generate/paths.ts";
import { shrunk } from "../../language/schema/generate/shrink.ts";
import { violationKey } from "../../language/schema/violations.ts";
import { ORACLES, ownChanges } from "../../steps/checks/conduct.ts";
import { differences } from "../../steps/checks/json-match.ts";
import type { Symptom } from "../../steps/checks/symptom.ts";
import type { Caller, Outcome } from "./caller.ts";
import { control } from "./control.ts";
import { type Findings, isSameFault, type MadeTrial, type Suspicion, type ToolFinding } from "./findings.ts";
import type { Player } from "./player.ts";
import { type Call, callsOf, feedsOf, fewer, pairIn, sequenceOf, type Trial } from "./trial.ts";

/** What shrinking one finding may use up. They are counts, so that its result does not depend on the machine's speed. */
const MOST = { calls: 400, crashes: 30, briefHangs: 15, wholeHangs: 3, drops: 30, earlierStarts: 15 };
const BRIEFEST_MS = 500;
/** A fault that needs what other calls left behind most often needs only the last few. */
const LAST_FEW = 5;

/** How a call went wrong, counting a success for one that breaks the schema in this way. */
export function symptomsIn({ symptoms, isAccepted }: Outcome, violation: Violation | undefined): readonly Symptom[] {
  if (!violation) return symptoms;
  const own = symptoms
    .filter(({ kind }) => kind !== "bad-request")
    // A validator's words differ with each rule, but the fault is one: it lets the complaint out as its own failure.
    .map((symptom) =>
      symptom.isUnexplained ? { ...symptom, cause: "an invalid call", echo: undefined, isVague: false } : symptom,
    );
  if (own.some(({ kind }) => !Object.hasOwn(ORACLES, kind)) || !isAccepted) return own;
  const problem = { message: `a call that breaks the schema succeeded: ${violation.message}` };
  return [...own, { kind: "accepts-invalid", problem, cause: violationKey(violation) }];
}

/** Plays a trial again, and gives all that goes wrong. */
export async function symptomsOf(
  trial: Omit<Suspicion, "symptom">,
  caller: Caller,
  options?: Parameters<Caller["play"]>[1],
): Promise<readonly Symptom[]> {
  const outcome = await caller.play(trial, options);
  const late = trial.isLate && (await caller.lateCrash(trial.args));
  return late ? [late] : symptomsIn(outcome, trial.violation);
}

/** Whether the fault depends on the server's data, which its first showing has changed. */
export function needsNewServer(suspicion: Suspicion): boolean {
  return suspicion.symptom.changes !== undefined || sequenceOf(suspicion).length > 0;
}

/** Far longer than the tool has ever taken, and yet far cheaper than the timeout. */
export function briefTimeout({ slowestMs, limits }: Caller): number {
  return Math.min(limits.timeoutMs, Math.max(BRIEFEST_MS, 3 * slowestMs));
}

function isNear(path: JsonPath, others: readonly JsonPath[]): boolean {
  return others.some((other) => overlap(path, other));
}

const sizeOf = ({ args }: Call): number => JSON.stringify(args).length;

/** A smaller id may name the same thing on one server, but only the feed does so on any. */
function isFedAlike(call: Call, args: JsonObject, first: readonly Call[]): boolean {
  const live = feedsOf(call).filter(({ from }) => first.some(({ id }) => id === from));
  return live.every(({ to }) => valueAt(args, to) === undefined || isSameAt(args, call.args, to));
}

interface SearchTools {
  readonly caller: Caller;
  readonly maker: CallMaker;
  readonly findings: Findings;
  /** The server's tools that may be called. */
  readonly players: readonly Player[];
  /** Hears of a call that went wrong in another way. */
  onOther(suspicion: Suspicion): void;
}

/** Confirms one suspicion, and shrinks it. */
export class Investigation {
  /** The smallest trial so far that shows the fault. */
  best: Suspicion;
  #timeoutMs: number;
  /** Whether each trial gets a new server. */
  #isAnew = false;

  constructor(
    private first: Suspicion,
    private readonly tools: SearchTools,
  ) {
    this.best = first;
    this.#timeoutMs = tools.caller.limits.timeoutMs;
  }

  /** Undefined for a call that was only slow. `waitedMs` is the timeout under which it was first seen. */
  async finding(waitedMs: number): Promise<ToolFinding | undefined> {
    const { args, symptom } = this.first;
    const unrepeated = this.#unrepeated();
    if (symptom.kind !== "hang") return (await this.#repeats()) ? this.#shrunk(MOST.crashes) : unrepeated;
    // Each step of the shrinking would cost a whole timeout, so only its end is held to that.
    const whole = this.#timeoutMs;
    this.#timeoutMs = briefTimeout(this.tools.caller);
    const guess = await this.#shrunk(MOST.briefHangs);
    if (this.tools.findings.hasConfirmed(guess)) return guess;
    this.#timeoutMs = whole;
    if (await this.#shows(guess)) return { ...guess, symptom: this.best.symptom };
    if (!sameJson(guess.args, args) && (await this.#shows(this.first))) return this.#shrunk(MOST.wholeHangs);
    return waitedMs < whole ? undefined : unrepeated;
  }

  /**
   * Confirms and shrinks it on new servers, behind the calls of `history` if it needs those. Undefined where a control
   * shows the same, and for a change of the workspace that does not come again.
   */
  async findingAnew(waitedMs: number, history: readonly Call[]): Promise<ToolFinding | undefined> {
    const { caller, players } = this.tools;
    const { symptom, first, tool } = this.first;
    const whole = caller.limits.timeoutMs;
    const warmUp = symptom.changes
      ? await control(
          caller,
          players.filter(({ target }) => target.tool.name !== tool),
        )
      : [];
    if (symptom.changes && ownChanges(symptom.changes, caller.mayChange).length === 0) return undefined;
    this.#isAnew = true;
    this.#timeoutMs = symptom.kind === "hang" ? briefTimeout(caller) : whole;
    let isShown = false;
    const longer = pairIn(callsOf(this.first)).length > 0 ? [] : [history.slice(-LAST_FEW), history];
    for (const lead of [first, ...longer].filter((lead, at, all) =>
      all.slice(0, at).every(({ length }) => length < lead.length),
    ))
      isShown ||= await this.#shows({ ...this.first, first: [...warmUp, ...lead] });
    if (isShown) await this.#dropCalls();
    if (symptom.kind === "crash" && (await this.#diesAfter(isShown ? this.best.first : history.slice(-LAST_FEW))))
      return undefined;
    if (!isShown)
      return symptom.changes || (symptom.kind === "hang" && waitedMs < whole) ? undefined : this.#unrepeated();
    const { culprits } = await this.#shrunk(MOST.crashes);
    await this.#shrinkEarlier();
    this.#timeoutMs = whole;
    if (symptom.kind === "hang" && !(await this.#shows(this.best))) return undefined;
    return { ...this.best, repeats: true, culprits };
  }

  #unrepeated(): ToolFinding {
    return { ...this.first, repeats: false, culprits: differences(this.first.args, this.first.start) };
  }

  async #dropCalls(): Promise<void> {
    const { first } = this.best;
    const apart = <T extends Call>(call: T): T => ({ ...call, isTogether: false });
    if (pairIn(callsOf(this.best)).length > 0) await this.#shows({ ...apart(this.best), first: first.map(apart) });
    const fixed = first.filter(({ isFixed }) => isFixed);
    await fewer(sequenceOf(this.best), MOST.drops, (rest) => this.#shows({ ...this.best, first: [...fixed, ...rest] }));
  }

  /** Whether these calls alone end the server, which is then for the search of their own tool to find. */
  async #diesAfter(calls: readonly Call[]): Promise<boolean> {
    const { caller } = this.tools;
    const last = calls.at(-1);
    if (!last) return false;
    await caller.renew();
    const { losses } = caller;
    await symptomsOf({ ...last, first: calls.slice(0, -1), start: last.args, isLate: true }, caller);
    return caller.losses > losses;
  }

  async #shrinkEarlier(): Promise<void> {
    const { caller, players } = this.tools;
    const lastLoss = caller.losses + MOST.earlierStarts;
    // The largest have most to gain.
    for (const [at, call] of [...this.best.first.entries()].sort(([, a], [, b]) => sizeOf(b) - sizeOf(a))) {
      const player = players.find(({ target }) => target.tool.name === call.tool);
      if (call.isFixed || !player) continue;
      const tried = new Set<string>();
      const holds = async (args: JsonObject): Promise<boolean> =>
        caller.losses < lastLoss &&
        player.maySend(args) &&
        isFedAlike(call, args, this.best.first) &&
        addNew(tried, sortedJson(args)) &&
        this.#shows({ ...this.best, first: this.best.first.with(at, { ...call, args }) });
      await shrunk(player.maker().root, call.args, { holds, isGiven: player.maker().isGiven });
    }
  }

  /** Plays it again. For a crash the second stderr is kept, since the first may be about an earlier call. */
  async #repeats(): Promise<boolean> {
    if (this.first.symptom.kind !== "crash") return this.#shows(this.first);
    const again = (await this.#played(this.first)).find(({ symptom }) => symptom.kind === "crash");
    if (again) this.best = this.first = again;
    return again !== undefined;
  }

  async #played(given: Trial): Promise<Suspicion[]> {
    const { caller, maker } = this.tools;
    const { start, isLate, symptom } = this.first;
    const trial = { ...given, start, isLate, violation: maker.violations(given.args)[0] };
    if (this.#isAnew) await caller.renew();
    const symptoms = await symptomsOf(trial, caller, {
      timeoutMs: this.#timeoutMs,
      lingers: symptom.changes !== undefined,
    });
    return symptoms.map((seen) => ({ ...trial, symptom: seen }));
  }

  /** Plays a trial, and gives it back if it shows this fault. */
  async #tried(trial: Trial): Promise<Suspicion | undefined> {
    const seen = await this.#played(trial);
    const same = seen.find(({ symptom }) => isSameFault(this.first.symptom, symptom));
    for (const other of same ? [] : seen) this.tools.onOther({ ...other, isLate: undefined });
    return same;
  }

  async #shows(trial: Trial): Promise<boolean> {
    const shown = await this.#tried(trial);
    if (shown) this.best = shown;
    return shown !== undefined;
  }

  /** Whether shrinking has reached another fault with the same vague symptom: one that shows without the culprits. */
  async #isOtherFault(args: JsonObject, culprits: readonly JsonPath[]): Promise<boolean> {
    const { start, symptom } = this.first;
    const changed = differences(args, this.best.args);
    if (!symptom.isVague || culprits.length === 0 || changed.every((path) => isNear(path, culprits))) return false;
    const without = restored(args, start, culprits);
    if (!this.tools.maker.isValid(without)) return false;
    const other = await this.#tried({ ...this.best, args: without });
    if (other) this.tools.onOther(other);
    return other !== undefined;
  }

  async #shrunk(mostLosses: number): Promise<ToolFinding> {
    const { caller, maker, findings } = this.tools;
    const { start, outage } = this.first;
    // What is replayed in an outage is an ordinary call, and each try may wait for the server's retries.
    if (outage) return { ...this.best, repeats: true, culprits: [] };
    const allowed = maker.violations(this.first.args).map(violationKey);
    const [lastCall, lastLoss] = [caller.calls + MOST.calls, caller.losses + mostLosses];
    const tried = new Set<string>();
    let culprits: JsonPath[] = [];
    const holds = async (args: JsonObject): Promise<boolean> => {
      const broken = maker.violations(args).map(violationKey);
      const isAllowed = broken.length <= allowed.length && broken.every((key) => allowed.includes(key));
      const hasMeans = caller.calls < lastCall && caller.losses < lastLoss;
      if (!hasMeans || !isAllowed || !maker.maySend(args, start) || findings.isSpared(args)) return false;
      if (!isFedAlike(this.best, args, this.best.first) || !addNew(tried, sortedJson(args))) return false;
      return !(await this.#isOtherFault(args, culprits)) && this.#shows({ ...this.best, args });
    };
    // What can go back to its starting value has no part in the fault.
    const paths = differences(this.best.args, start);
    for (const path of paths.length > 1 ? paths : []) await holds(restored(this.best.args, start, [path]));
    culprits = differences(this.best.args, start);
    const isolated = { ...this.best, repeats: true, culprits };
    if (findings.hasConfirmed(isolated)) return isolated;
    await shrunk(maker.root, this.best.args, { holds, isGiven: maker.isGiven });
    const left = differences(this.best.args, start).filter((path) => isNear(path, culprits));
    return { ...this.best, repeats: true, culprits: left };
  }
}

/** Among calls that were all answered, finds one after which the server dies. */
export async function lateCrashAmong(calls: readonly MadeTrial[], caller: Caller): Promise<Suspicion | undefined> {
  const crashAfter = async (some: readonly MadeTrial[]): Promise<Symptom | undefined> => {
    for (const trial of some) {
      const crash = (await caller.play(trial)).symptoms.find(({ kind }) => kind === "crash");
      if (crash) return crash;
    }
    return caller.lateCrash(some.at(-1)?.args ?? {});
  };
  let suspects = calls;
  if (suspects.length > 1 && !(await crashAfter(suspects))) return undefined;
  while (suspects.length > 1) {
    const half = suspects.slice(0, suspects.length >> 1);
    suspects = (await crashAfter(half)) ? half : suspects.slice(half.length);
  }
  const [only] = suspects;
  const symptom = only && (await crashAfter(suspects));
  return symptom && { ...only, symptom, isLate: true };
}
