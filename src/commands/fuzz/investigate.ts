import { addNew } from "../../base/collections.ts";
import { type JsonObject, type JsonPath, sameJson, sortedJson } from "../../base/json.ts";
import type { Violation } from "../../language/schema/compile.ts";
import type { CallMaker, GeneratedCall } from "../../language/schema/generate/calls.ts";
import { overlap, restored } from "../../language/schema/generate/paths.ts";
import { shrunk } from "../../language/schema/generate/shrink.ts";
import { violationKey } from "../../language/schema/violations.ts";
import { differences } from "../../steps/checks/json-match.ts";
import type { Symptom } from "../../steps/checks/symptom.ts";
import type { Caller, Outcome } from "./caller.ts";
import { type Findings, isSameFault, type Suspicion, type ToolFinding } from "./findings.ts";

/** What shrinking one finding may use up. They are counts, so that its result does not depend on the machine's speed. */
const MOST = { calls: 400, crashes: 30, briefHangs: 15, wholeHangs: 3 };
const BRIEFEST_MS = 500;

/** How a call went wrong, counting a success for one that breaks the schema in this way. */
export function symptomIn({ symptom, isAccepted }: Outcome, violation: Violation | undefined): Symptom | undefined {
  if (!violation) return symptom;
  // A validator's words differ with each rule, but the fault is one: it lets the complaint out as its own failure.
  if (symptom?.isUnexplained) return { ...symptom, cause: "an invalid call", isVague: false };
  if (symptom || !isAccepted) return symptom;
  const problem = { message: `a call that breaks the schema succeeded: ${violation.message}` };
  return { kind: "accepts-invalid", problem, cause: violationKey(violation) };
}

/** Far longer than the tool has ever taken, and yet far cheaper than the timeout. */
export function briefTimeout({ slowestMs, limits }: Caller): number {
  return Math.min(limits.timeoutMs, Math.max(BRIEFEST_MS, 3 * slowestMs));
}

function isNear(path: JsonPath, others: readonly JsonPath[]): boolean {
  return others.some((other) => overlap(path, other));
}

interface SearchTools {
  readonly caller: Caller;
  readonly maker: CallMaker;
  readonly findings: Findings;
  /** Hears of a call that went wrong in another way. */
  onOther(suspicion: Suspicion): void;
}

/** Confirms one suspicion, and shrinks it. */
export class Investigation {
  /** The smallest call so far that shows the fault. */
  best: Suspicion;
  #timeoutMs: number;

  constructor(
    private first: Suspicion,
    private readonly tools: SearchTools,
  ) {
    this.best = first;
    this.#timeoutMs = tools.caller.limits.timeoutMs;
  }

  /** Undefined for a call that was only slow. `waitedMs` is the timeout under which it was first seen. */
  async finding(waitedMs: number): Promise<ToolFinding | undefined> {
    const { args, start, symptom } = this.first;
    const unrepeated = { ...this.first, repeats: false, culprits: differences(args, start) };
    if (symptom.kind !== "hang") return (await this.#repeats()) ? this.#shrunk(MOST.crashes) : unrepeated;
    // Each step of the shrinking would cost a whole timeout, so only its end is held to that.
    const whole = this.#timeoutMs;
    this.#timeoutMs = briefTimeout(this.tools.caller);
    const guess = await this.#shrunk(MOST.briefHangs);
    if (this.tools.findings.hasConfirmed(guess)) return guess;
    this.#timeoutMs = whole;
    if (await this.#shows(guess.args)) return { ...guess, symptom: this.best.symptom };
    if (!sameJson(guess.args, args) && (await this.#shows(args))) return this.#shrunk(MOST.wholeHangs);
    return waitedMs < whole ? undefined : unrepeated;
  }

  /** Sends the call again. For a crash the second stderr is kept, since the first may be about an earlier call. */
  async #repeats(): Promise<boolean> {
    const { args, symptom } = this.first;
    if (symptom.kind !== "crash") return this.#shows(args);
    const again = await this.#sent(args);
    if (again?.symptom.kind !== "crash") return false;
    this.best = this.first = { ...again, isLate: this.first.isLate };
    return true;
  }

  async #sent(args: JsonObject): Promise<Suspicion | undefined> {
    const { caller, maker } = this.tools;
    const { start, isLate } = this.first;
    const [violation] = maker.violations(args);
    const outcome = await caller.send(args, this.#timeoutMs);
    const symptom = (isLate ? await caller.lateCrash(args) : undefined) ?? symptomIn(outcome, violation);
    return symptom && { args, start, violation, symptom };
  }

  /** Sends a call, and gives it back if it shows this fault. */
  async #tried(args: JsonObject): Promise<Suspicion | undefined> {
    const seen = await this.#sent(args);
    if (seen && isSameFault(this.first.symptom, seen.symptom)) return { ...seen, isLate: this.first.isLate };
    if (seen) this.tools.onOther(seen);
    return undefined;
  }

  async #shows(args: JsonObject): Promise<boolean> {
    const shown = await this.#tried(args);
    if (shown) this.best = shown;
    return shown !== undefined;
  }

  /** Whether shrinking has reached another fault with the same vague symptom: one that shows without the culprits. */
  async #isOtherFault(args: JsonObject, culprits: readonly JsonPath[]): Promise<boolean> {
    const { start, symptom } = this.first;
    const changed = differences(args, this.best.args);
    if (!symptom.isVague || culprits.length === 0 || changed.every((path) => isNear(path, culprits))) return false;
    const control = restored(args, start, culprits);
    if (!this.tools.maker.isValid(control)) return false;
    const other = await this.#tried(control);
    if (other) this.tools.onOther(other);
    return other !== undefined;
  }

  async #shrunk(mostLosses: number): Promise<ToolFinding> {
    const { caller, maker, findings } = this.tools;
    const { start } = this.first;
    const allowed = maker.violations(this.first.args).map(violationKey);
    const [lastCall, lastLoss] = [caller.calls + MOST.calls, caller.losses + mostLosses];
    const tried = new Set<string>();
    let culprits: JsonPath[] = [];
    const holds = async (args: JsonObject): Promise<boolean> => {
      const broken = maker.violations(args).map(violationKey);
      const isAllowed = broken.length <= allowed.length && broken.every((key) => allowed.includes(key));
      const hasMeans = caller.calls < lastCall && caller.losses < lastLoss;
      if (!hasMeans || !isAllowed || !maker.maySend(args, start) || findings.isSpared(args)) return false;
      return addNew(tried, sortedJson(args)) && !(await this.#isOtherFault(args, culprits)) && this.#shows(args);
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
export async function lateCrashAmong(calls: readonly GeneratedCall[], caller: Caller): Promise<Suspicion | undefined> {
  const crashAfter = async (some: readonly GeneratedCall[]): Promise<Symptom | undefined> => {
    for (const { args } of some) {
      const { symptom } = await caller.send(args);
      if (symptom?.kind === "crash") return symptom;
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
