import type { JsonObject } from "../../base/json.ts";
import { TimeSlice } from "../../base/system/wait.ts";
import { CallMaker, type GeneratedCall } from "../../language/schema/generate/calls.ts";
import type { Caller } from "./caller.ts";
import { Findings, type Suspicion } from "./findings.ts";
import { briefTimeout, Investigation, lateCrashAmong, symptomIn } from "./investigate.ts";
import type { FuzzOptions } from "./options.ts";
import type { Scene, Target } from "./targets.ts";

/** A tool that is this broken needs mending more than searching. */
const MOST = { findings: 20, losses: 40 };
/** How far back a late crash is traced. */
const MOST_RECENT = 1000;

/** Sends one tool its calls, and looks into each that goes wrong. What it has found outlives an interruption. */
export class Search {
  readonly findings = new Findings();
  /** Whether a valid call got past the tool's refusals. */
  isExplored = false;
  /** What the server said to the first valid call that it refused. */
  refusal?: string;
  /** How many of the planned calls were left unsent at a limit. */
  unsent = 0;
  /** How many were left out, since they looked like a known crash or hang. */
  spared = 0;
  /** The phases whose calls were not all made up, for their size or number. */
  cutShort: readonly string[] = [];
  /** From 0 to 1. */
  progress = 0;
  readonly #pending: Suspicion[] = [];
  /** The calls that the present server has answered. */
  #recent: GeneratedCall[] = [];
  #losses = 0;
  #firstAccepted?: JsonObject;

  constructor(
    readonly target: Target,
    readonly scene: Scene,
    readonly caller: Caller,
    private readonly options: Pick<FuzzOptions, "runs" | "seed">,
  ) {}

  /** Throws a QueryError where the tool's schema cannot be used. */
  async run(): Promise<void> {
    const known = this.scene.starts.map(({ args }) => args);
    let working = await this.#working(known);
    if (working.length === 0 && known.length > 0 && (await this.caller.setSceneAgain()))
      working = await this.#working(known);
    const maker = this.#makerFor(working.length > 0 ? working : known);
    // Around a start that does not work, most calls fail for its reason. The first that works gets further.
    const better = (): JsonObject | undefined =>
      working.length > 0 || maker.starts.includes(this.#firstAccepted as JsonObject) ? undefined : this.#firstAccepted;
    await this.#explore(maker, () => this.#losses > 0 && better() !== undefined);
    const start = this.unsent === 0 && better();
    if (start) await this.#explore(this.#makerFor([start]));
  }

  #makerFor(starts: readonly JsonObject[]): CallMaker {
    return new CallMaker(this.target.tool.inputSchema ?? { type: "object" }, starts, this.target.kept);
  }

  /** The starts that are still accepted. A later step of the rondo may have removed what the others name. */
  async #working(starts: readonly JsonObject[]): Promise<JsonObject[]> {
    const working = [];
    for (const args of this.scene.earlier.length > 0 ? starts : [])
      if ((await this.caller.send(args)).isAccepted) working.push(args);
    this.isExplored ||= working.length > 0;
    return working;
  }

  async #explore(maker: CallMaker, isDone = (): boolean => false): Promise<void> {
    const calls: GeneratedCall[] = [];
    const timeSlice = new TimeSlice(this.caller.limits.signal);
    for (const call of maker.calls(this.options.runs, this.options.seed)) {
      calls.push(call);
      if (timeSlice.isDue) await timeSlice.yieldTurn();
    }
    this.cutShort = [...maker.cutShort];
    for (const [index, call] of calls.entries()) {
      const failures = this.findings.all.filter(({ symptom }) => symptom.kind !== "accepts-invalid");
      if (failures.length >= MOST.findings || this.#losses >= MOST.losses) {
        this.unsent = calls.length - index;
        return;
      }
      if (isDone()) break;
      this.progress = Math.max(this.progress, index / calls.length);
      if (this.findings.isSpared(call.args, call.start)) this.spared++;
      else await this.#try(call, maker);
    }
    const last = this.#recent.at(-1);
    const symptom = last && (await this.caller.lateCrash(last.args));
    if (symptom) await this.#follow({ ...last, symptom }, maker, 0);
  }

  async #try(call: GeneratedCall, maker: CallMaker): Promise<void> {
    const { caller, findings } = this;
    const hasHung = findings.all.some(({ symptom, repeats }) => symptom.kind === "hang" && repeats);
    const timeoutMs = hasHung ? briefTimeout(caller) : caller.limits.timeoutMs;
    let outcome = await caller.send(call.args, timeoutMs);
    // A busy machine can miss a brief timeout, but hardly twice.
    if (hasHung && outcome.symptom?.kind === "hang" && !findings.explains(outcome.symptom, call.args))
      outcome = await caller.send(call.args, timeoutMs);
    if (!call.violation) {
      this.isExplored ||= outcome.isAccepted;
      if (!outcome.symptom) this.refusal ??= outcome.refusal;
      if (outcome.isAccepted) this.#firstAccepted ??= call.args;
    }
    const symptom = symptomIn(outcome, call.violation);
    if (symptom) return this.#follow({ ...call, symptom }, maker, timeoutMs);
    // A refusal says nothing of a trigger, since another argument may have been the reason for it.
    if (outcome.isAccepted) findings.noteSound(call.args);
    this.#recent.push(call);
  }

  /** Looks into a suspicion, and into those that come up meanwhile. */
  async #follow(first: Suspicion, maker: CallMaker, waitedMs: number): Promise<void> {
    const isLoss = first.symptom.kind === "crash" || first.symptom.kind === "hang";
    const recent = isLoss ? this.#recent.splice(0).slice(-MOST_RECENT) : [];
    if (isLoss) this.#losses++;
    await this.#investigate(first, maker, waitedMs, recent);
    for (let left = MOST.findings; left > 0 && this.#pending.length > 0; left--)
      await this.#investigate(this.#pending.shift() as Suspicion, maker, 0, []);
  }

  async #investigate(
    suspicion: Suspicion,
    maker: CallMaker,
    waitedMs: number,
    recent: readonly GeneratedCall[],
  ): Promise<void> {
    const { caller, findings } = this;
    if (findings.absorb(suspicion)) return;
    const onOther = (other: Suspicion): void => void this.#pending.push(other);
    const investigation = new Investigation(suspicion, { caller, maker, findings, onOther });
    const finding = await investigation.finding(waitedMs).catch((error) => {
      // The server may never start again, and this finding is then the only record of why.
      const { best } = investigation;
      if (best.symptom.kind !== "hang" || waitedMs === caller.limits.timeoutMs)
        findings.add({
          ...best,
          symptom: best.symptom.kind === "hang" ? suspicion.symptom : best.symptom,
          repeats: best !== suspicion,
          culprits: [],
        });
      throw error;
    });
    const mayBeLate = finding?.repeats === false && finding.symptom.kind === "crash";
    const late = mayBeLate ? await lateCrashAmong(recent, caller) : undefined;
    if (late) await this.#investigate(late, maker, 0, []);
    else if (finding) findings.add(finding);
  }
}
