import { NO_ANSWER, withholdCredentials } from "../../apis/traffic.ts";
import { type JsonObject, textsIn } from "../../base/json.ts";
import { TimeSlice } from "../../base/system/wait.ts";
import type { CallMaker } from "../../language/schema/generate/calls.ts";
import type { ApiRequest } from "../../steps/checks/api-request.ts";
import { isIdempotent, UNENCODED } from "../../steps/checks/conduct.ts";
import type { Symptom } from "../../steps/checks/symptom.ts";
import { hasMadeUpMark, outagesOf, probesOf } from "./api-trials.ts";
import type { Caller, Outcome } from "./caller.ts";
import { Findings, type MadeTrial, type Suspicion } from "./findings.ts";
import { briefTimeout, Investigation, lateCrashAmong, needsNewServer, symptomsIn } from "./investigate.ts";
import type { FuzzOptions } from "./options.ts";
import type { Player } from "./player.ts";
import { Sequencer } from "./sequences.ts";
import type { Scene, Target } from "./targets.ts";
import { type Call, sequenceOf, type Trial } from "./trial.ts";

/** A tool that is this broken needs mending more than searching. */
const MOST = { findings: 20, losses: 40, lossesInSequences: 8 };
/** How far back a late crash is traced, and a fault that needs what other calls have left behind. */
const MOST_RECENT = 1000;

/** What the server had been sent before a suspicion came up. */
interface Past {
  /** The timeout under which it was seen. */
  readonly waitedMs: number;
  readonly recent?: readonly MadeTrial[];
  readonly history?: readonly Call[];
}

/** A valid call that has reached an API. */
interface ApiCall {
  readonly trial: MadeTrial;
  readonly outcome: Outcome;
}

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
  /** The first request of a valid call that no route has answered. */
  unanswered?: ApiRequest;
  readonly target: Target;
  readonly scene: Scene;
  readonly #pending: Suspicion[] = [];
  /** The trials that the present server has answered. */
  #recent: MadeTrial[] = [];
  #losses = 0;
  #firstAccepted?: JsonObject;
  /** The first that was accepted, or else the first of all. */
  #apiCall?: ApiCall;

  /** `players` are the tools of its server that may be called. */
  constructor(
    readonly player: Player,
    private readonly players: readonly Player[],
    readonly caller: Caller,
    private readonly options: Pick<FuzzOptions, "runs" | "seed" | "allTools">,
  ) {
    [this.target, this.scene] = [player.target, player.scene()];
  }

  /** Throws a QueryError where the tool's schema cannot be used. */
  async run(): Promise<void> {
    const { player, caller, options } = this;
    const known = this.scene.starts.map(({ args }) => args);
    let working = await this.#working(known);
    if (working.length === 0 && known.length > 0 && (await caller.setSceneAgain()))
      working = await this.#working(known);
    const maker = player.makerFor(working.length > 0 ? working : known);
    const startWorks = (): boolean => working.length > 0 || maker.starts.includes(this.#firstAccepted as JsonObject);
    // Around a start that does not work, most calls fail for its reason. The first that works gets further.
    const better = (): JsonObject | undefined => (startWorks() ? undefined : this.#firstAccepted);
    await this.#explore(maker, {}, () => this.#losses > 0 && better() !== undefined);
    const start = this.unsent === 0 && better();
    if (start) await this.#explore(player.makerFor([start]));
    await this.#tryApi();
    // A tool whose plainest call hangs would only hang again at the end of each sequence.
    const isStuck = this.findings.all.some(
      ({ symptom, args }) =>
        symptom.kind === "hang" &&
        maker.starts.some((each) => this.findings.explains({ ...player.call(each), first: [], start: args, symptom })),
    );
    if (options.allTools && this.unsent === 0 && !isStuck) await this.#trySequences(working.length > 0, startWorks());
  }

  /** The starts that are still accepted. A later step of the rondo may have removed what the others name. */
  async #working(starts: readonly JsonObject[]): Promise<JsonObject[]> {
    const working = [];
    for (const args of this.scene.earlier.length > 0 ? starts : [])
      if ((await this.caller.play({ ...this.player.call(args), first: [] })).isAccepted) working.push(args);
    this.isExplored ||= working.length > 0;
    return working;
  }

  /** Sends all the calls that `maker` makes, each behind the `first` calls of `lead`. */
  async #explore(maker: CallMaker, lead: Partial<Trial> = {}, isDone = (): boolean => false): Promise<void> {
    const trials: MadeTrial[] = [];
    const timeSlice = new TimeSlice(this.caller.limits.signal);
    const base = { ...this.player.call({}), first: [], ...lead };
    for (const call of maker.calls(this.options.runs, this.options.seed)) {
      trials.push({ ...base, ...call });
      if (timeSlice.isDue) await timeSlice.yieldTurn();
    }
    this.cutShort = [...maker.cutShort];
    for (const [index, trial] of trials.entries()) {
      const failures = this.findings.all.filter(({ symptom }) => symptom.kind !== "accepts-invalid");
      if (failures.length >= MOST.findings || this.#losses >= MOST.losses) {
        this.unsent = trials.length - index;
        return;
      }
      if (isDone()) break;
      this.progress = Math.max(this.progress, index / trials.length);
      if (this.findings.isSpared(trial.args, trial.start)) this.spared++;
      else await this.#tryTwice(trial, maker);
    }
    await this.#linger(maker);
  }

  /** The last trial may yet end the server. */
  async #linger(maker: CallMaker): Promise<void> {
    const last = this.#recent.at(-1);
    const symptom = last && (await this.caller.lateCrash(last.args));
    if (symptom) await this.#follow([{ ...last, symptom }], maker, 0);
  }

  async #tryApi(): Promise<void> {
    if (!this.#apiCall || this.unsent > 0) return;
    const { trial: good, outcome } = this.#apiCall;
    const maker = this.player.makerFor([good.args]);
    const probes = probesOf(good, this.player).filter(
      ({ args }) => maker.isValid(args) && maker.maySend(args, good.args),
    );
    // A fault on a 404 may have shown already, where an argument led to one.
    const met = this.findings.all
      .filter(({ symptom }) => symptom.kind === "crash" || symptom.kind === "hang" || symptom.isVague)
      .map(({ args }) => `HTTP ${this.caller.traffic.get(args)?.exchanges.at(-1)?.answer?.replace(NO_ANSWER, "404")}`);
    const outages = outagesOf(good, outcome.traffic?.requests ?? []).filter(
      ({ outage }) => !met.includes(outage?.name ?? ""),
    );
    for (const trial of [...probes, ...outages])
      if (!this.findings.isSpared(trial.args)) await this.#try({ ...trial, start: good.args }, maker);
    await this.#linger(maker);
  }

  async #trySequences(hasStart: boolean, worksAlone: boolean): Promise<void> {
    const { player, caller, options } = this;
    const others = this.players.filter((other) => other !== player);
    const judge = (trial: Trial, unsent: number): Promise<Outcome> =>
      this.#tryTwice({ ...trial, start: trial.args }, player.maker(), unsent);
    const sequencer = new Sequencer(player, others, caller, judge, options.seed);
    const hasGoodStart = hasStart || this.#apiCall?.outcome.isAccepted;
    const working = await sequencer.learn();
    // With an id from another tool, it gets further than it did alone.
    if (working?.first.length && !hasGoodStart && (!worksAlone || working.feeds?.length)) {
      this.#apiCall = undefined;
      const first = working.first.map((call) => ({ ...call, isFixed: true }));
      await this.#explore(player.makerFor([working.args]), { ...working, first });
      await this.#tryApi();
    }
    const lastLoss = this.#losses + MOST.lossesInSequences;
    await sequencer.run(options.runs, () => this.#losses >= lastLoss);
  }

  /** A tool that says it is idempotent is held to that, wherever a call has changed the workspace. */
  async #tryTwice(trial: MadeTrial, maker: CallMaker, unsent?: number): Promise<Outcome> {
    const outcome = await this.#try(trial, maker, unsent);
    const { isAccepted, symptoms, output } = outcome;
    if (
      isIdempotent(this.target.tool) &&
      isAccepted &&
      symptoms.length === 0 &&
      !trial.violation &&
      output?.conduct?.changes?.length
    )
      await this.#try({ ...trial, isRepeat: true }, maker, 1);
    return outcome;
  }

  async #try(trial: MadeTrial, maker: CallMaker, unsent?: number): Promise<Outcome> {
    const { caller, findings } = this;
    const hasHung = findings.all.some(({ symptom, repeats }) => symptom.kind === "hang" && repeats);
    const timeoutMs = hasHung ? briefTimeout(caller) : caller.limits.timeoutMs;
    let outcome = await caller.play(trial, { timeoutMs, unsent });
    const isNewHang = (symptom: Symptom): boolean =>
      symptom.kind === "hang" && !findings.explains({ ...trial, symptom });
    // A busy machine can miss a brief timeout, but hardly twice.
    if (hasHung && outcome.symptoms.some(isNewHang)) outcome = await caller.play(trial, { timeoutMs });
    if (!trial.violation && !trial.outage) this.#noteValid(trial, outcome);
    const symptoms = symptomsIn(outcome, trial.violation).filter((symptom) => this.#counts(symptom, trial, outcome));
    if (symptoms.length > 0)
      await this.#follow(
        symptoms.map((symptom) => ({ ...trial, symptom })),
        maker,
        timeoutMs,
      );
    else if (sequenceOf(trial).length === 0) {
      // A refusal says nothing of a trigger, since another argument may have been the reason for it.
      if (outcome.isAccepted) findings.noteSound(trial.args);
      this.#recent.push(trial);
    }
    return outcome;
  }

  /** Whether a symptom stands, given what the search knows of the tool's other calls. */
  #counts({ kind, cause }: Symptom, { args, start, outage }: MadeTrial, { output }: Outcome): boolean {
    // A mark of a URL breaks a description in many ways, which all have the cause that the probes look for.
    if (kind === "bad-request" && cause !== UNENCODED) return !hasMadeUpMark(args, start);
    if (kind !== "hides-failure" || outage?.route.responses[0]?.fault !== "cut") return true;
    // A tool that gives its usual answer has had no need of the body.
    const usual = this.#apiCall?.outcome;
    return usual?.isAccepted === true && usual.output?.output !== output?.output;
  }

  #noteValid(trial: MadeTrial, outcome: Outcome): void {
    const { isAccepted, symptoms, refusal, traffic } = outcome;
    const exchanges = traffic?.exchanges ?? [];
    const unanswered = exchanges.filter(({ answer }) => answer === NO_ANSWER);
    if (!this.unanswered) withholdCredentials(unanswered, this.caller.secrets, textsIn(trial.args).join("\n"));
    this.unanswered ??= unanswered[0]?.request;
    // A success that no answer of the API lies behind has got no further than a refusal.
    const isThrough = isAccepted && (exchanges.length === 0 || unanswered.length < exchanges.length);
    this.isExplored ||= isThrough;
    if (symptoms.length === 0) this.refusal ??= refusal;
    if (isThrough) this.#firstAccepted ??= trial.args;
    const isBetter = !this.#apiCall || (isThrough && !this.#apiCall.outcome.isAccepted);
    if (exchanges.length > 0 && isBetter && sequenceOf(trial).length === 0)
      this.#apiCall = { trial, outcome: { ...outcome, isAccepted: isThrough } };
  }

  /** Looks into what one trial has shown, and into the suspicions that come up meanwhile. */
  async #follow(suspicions: readonly Suspicion[], maker: CallMaker, waitedMs: number): Promise<void> {
    const isLoss = suspicions.some(({ symptom: { kind } }) => kind === "crash" || kind === "hang");
    const recent = isLoss ? this.#recent.splice(0).slice(-MOST_RECENT) : [];
    const history = this.caller.history.slice(-MOST_RECENT, -1);
    if (isLoss) this.#losses++;
    for (const suspicion of suspicions) await this.#investigate(suspicion, maker, { waitedMs, recent, history });
    for (let left = MOST.findings; left > 0 && this.#pending.length > 0; left--)
      await this.#investigate(this.#pending.shift() as Suspicion, maker, { waitedMs: 0 });
  }

  async #investigate(suspicion: Suspicion, maker: CallMaker, past: Past): Promise<void> {
    const { caller, findings, players } = this;
    const { waitedMs, recent = [], history = [] } = past;
    if (findings.absorb(suspicion)) return;
    const onOther = (other: Suspicion): void => void this.#pending.push(other);
    const investigation = new Investigation(suspicion, { caller, maker, findings, players, onOther });
    const isAnew = needsNewServer(suspicion);
    let finding = await (isAnew ? investigation.findingAnew(waitedMs, history) : investigation.finding(waitedMs)).catch(
      (error) => {
        // The server may never start again, and this finding is then the only record of why.
        const { best } = investigation;
        const isSure =
          best.symptom.kind === "hang"
            ? waitedMs === caller.limits.timeoutMs
            : !best.symptom.changes || best !== suspicion;
        if (isSure)
          findings.add({
            ...best,
            symptom: best.symptom.kind === "hang" ? suspicion.symptom : best.symptom,
            repeats: best !== suspicion,
            culprits: [],
          });
        throw error;
      },
    );
    if (finding?.repeats === false && !isAnew) {
      const late = finding.symptom.kind === "crash" && (await lateCrashAmong(recent, caller));
      if (late) return this.#investigate(late, maker, { waitedMs: 0 });
      // It may need what the calls before it have left behind.
      if (this.options.allTools && history.length > 0)
        finding = (await investigation.findingAnew(waitedMs, history)) ?? finding;
    }
    if (finding) findings.add(finding);
    else if (isAnew) findings.dismiss(suspicion);
  }
}
