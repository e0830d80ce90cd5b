import type { Route } from "../../apis/routes.ts";
import { type Traffic, withholdCredentials } from "../../apis/traffic.ts";
import { unavailable } from "../../base/fatal.ts";
import { type Json, type JsonObject, textsIn, tryParseJson } from "../../base/json.ts";
import type { Problem } from "../../base/problem.ts";
import { MASK, type Secrets } from "../../base/secrets/secrets.ts";
import { pause, settleAll } from "../../base/system/wait.ts";
import { withStderr } from "../../features/evidence/evidence.ts";
import { isHarmless } from "../../language/schema/generate/harmless.ts";
import { valueAt } from "../../language/schema/generate/paths.ts";
import { fault, httpErrorOf, isTimeout } from "../../mcp/failure.ts";
import { asksToWait, isFailedLogin } from "../../mcp/http-error.ts";
import type { Exchange, Session } from "../../mcp/session.ts";
import { stepsOf } from "../../rondo/analysis/walk.ts";
import type { Step } from "../../rondo/plan.ts";
import { resetsFiles, scopeOf } from "../../rondo/rondo.ts";
import { toolStepOf } from "../../rondo/tool-steps.ts";
import type { Environment } from "../../run/environment/environment.ts";
import { DEFAULT_TIMEOUT_MS } from "../../run/options.ts";
import { capturesSecret, holdingOutput, sentCall } from "../../run/step/output.ts";
import { callTool } from "../../run/step/perform.ts";
import { callOutputOf } from "../../steps/actions/call-output.ts";
import { tool as toolAction } from "../../steps/actions/tool.ts";
import type { CallOutput } from "../../steps/checks/call-output.ts";
import { conductSymptoms } from "../../steps/checks/conduct.ts";
import { type Symptom, symptomOf } from "../../steps/checks/symptom.ts";
import { renamedRoutes } from "./api-answers.ts";
import { PROBES } from "./api-trials.ts";
import type { Stage } from "./stage.ts";
import type { EarlierCall, Scene, Target } from "./targets.ts";
import { type Call, callsOf, type Feed, fedArguments, pairIn, type Trial } from "./trial.ts";
import { keyValuesOf, linkedValue, replaced } from "./values.ts";

const MOST_WAITS = 5;
const USUAL_WAIT_MS = 1000;
/** A crash this soon after a response is blamed on that call. */
const LINGER_MS = 100;

export interface Outcome {
  readonly symptoms: readonly Symptom[];
  readonly isAccepted: boolean;
  /** What the server said, if it turned the call down. */
  readonly refusal?: string;
  readonly output?: CallOutput;
  readonly traffic?: Traffic;
  readonly durationMs: number;
}

interface CallLimits {
  readonly timeoutMs: number;
  readonly signal: AbortSignal;
}

interface PlayOptions {
  readonly timeoutMs?: number;
  /** How many of the trial's last calls are sent, where the others have just been. */
  readonly unsent?: number;
  /** Waits before the last call, so that what the others have yet to write is not blamed on it. */
  readonly lingers?: boolean;
}

type Sent = Awaited<ReturnType<typeof callTool>>;

/** Plays the trials of one tool. A server that dies or hangs is replaced, and the new one gets the scene's earlier calls first. */
export class Caller {
  /** Those of the tool itself. */
  calls = 0;
  accepted = 0;
  slowestMs = 0;
  /** How many servers it has used up. */
  losses = 0;
  /** Maps an id or a path from the rondo's play to the one that it has on the present server. */
  readonly renamed = new Map<string, string>();
  /** What the fake APIs saw of each call, by its arguments as they were given. */
  readonly traffic = new WeakMap<JsonObject, Traffic>();
  /** Globs for the files that a control has shown to change anyway. */
  mayChange: readonly string[] = [];
  /** The calls that the present server has had. */
  history: Call[] = [];
  /** The last reply of the present server to each call of a sequence that it has accepted. */
  readonly #replies = new Map<symbol, CallOutput>();
  #session?: Session;
  #hasRepeated = false;

  constructor(
    private readonly stage: Stage,
    private readonly target: Target,
    private readonly scene: Scene,
    readonly limits: CallLimits,
  ) {}

  private get environment(): Environment {
    return this.stage.environment;
  }

  get secrets(): Secrets {
    return this.stage.context.secrets;
  }

  /** Gives the outcome of the trial's last call. */
  async play(
    trial: Trial,
    { timeoutMs = this.limits.timeoutMs, unsent = 0, lingers }: PlayOptions = {},
  ): Promise<Outcome> {
    // A session that died after its last answer is kept, so that its death is seen.
    this.#session ??= await this.#prepared();
    const session = this.#session;
    const calls = callsOf(trial).slice(-unsent);
    const pair = pairIn(calls);
    for (const call of calls.slice(0, pair.includes(trial) ? -2 : -1).filter((each) => each !== pair[1])) {
      const [outcome] = await this.#send(session, call === pair[0] ? pair : [call], timeoutMs);
      if (this.#session) continue;
      // A call that has always worked only shows a late crash, which the search then traces.
      const symptoms = call.isFixed ? (outcome?.symptoms ?? []).filter(({ kind }) => kind === "crash") : [];
      return { symptoms, isAccepted: false, durationMs: 0 };
    }
    if (lingers) await pause(LINGER_MS, this.limits.signal);
    const last = pair.includes(trial) ? pair : [trial];
    const outcomes = await this.#send(session, last, timeoutMs, trial.isRepeat);
    const symptoms = outcomes.flatMap((each, at) => (last[at]?.tool === trial.tool ? each.symptoms : []));
    return { ...(outcomes.at(-1) as Outcome), symptoms };
  }

  /** The next trial meets a new server and workspace. */
  async renew(): Promise<void> {
    if (this.#session) this.losses++;
    this.#session = undefined;
    await this.stage.renew(this.scene.row);
  }

  /** What a feed gives on the present server. A text that would not be made up is not passed on either. */
  fedValue(feed: Feed): string | undefined {
    const reply = this.#replies.get(feed.from);
    const value = reply && linkedValue(feed, reply);
    return value !== undefined && (value === feed.value || isHarmless(value)) ? value : undefined;
  }

  /** Sends these at once. They share their routes, and what happens meanwhile cannot be laid to either. */
  async #send(session: Session, calls: readonly Call[], timeoutMs: number, isRepeat?: boolean): Promise<Outcome[]> {
    const routes = calls.flatMap(({ outage, routes = [] }) => (outage ? [outage.route, ...routes] : routes));
    const all = await settleAll(
      calls.map((call) => this.#call(session, { ...call, routes }, timeoutMs, calls.length === 1)),
    );
    this.history.push(...calls.map((call) => ({ ...call, isTogether: false, isFixed: false })));
    const outcomes = [];
    for (const [at, call] of calls.entries())
      outcomes.push(await this.#judged(call, all[at] as Sent, session, isRepeat));
    return outcomes;
  }

  async #judged(call: Call, sent: Sent, session: Session, isRepeat?: boolean): Promise<Outcome> {
    const { exchange, traffic, output } = sent;
    const { response, durationMs } = exchange;
    if (response.kind === "fault") await this.#afterFault(session, isTimeout(response.problem));
    else this.slowestMs = Math.max(this.slowestMs, durationMs);
    const found = this.#symptomsOf(call, sent, session, isRepeat);
    // A finding shows what the server said, which may quote its request.
    if (found.length > 0)
      withholdCredentials(traffic?.exchanges ?? [], this.secrets, textsIn(sentCall(sent.resolved).args).join("\n"));
    const symptoms = [];
    for (const each of found)
      symptoms.push({ ...each, problem: await this.#withLogs(each.problem, session, exchange) });
    const isAccepted = response.kind === "result" && response.result.isError !== true;
    if (call.tool === this.target.tool.name) {
      this.calls++;
      if (isAccepted) this.accepted++;
    }
    if (call.id && isAccepted && output) {
      this.#replies.set(call.id, output);
      // A fake API keeps nothing of what it is sent.
      const isKept = !traffic?.exchanges.length || Boolean(output.conduct?.changes?.length);
      this.stage.isDirty ||= isKept && !session.tools.get(call.tool)?.readOnly;
    }
    const refusal = isAccepted ? undefined : response.kind === "fault" ? response.problem.message : output?.text;
    return { symptoms, isAccepted, refusal, output, traffic, durationMs };
  }

  #symptomsOf(
    { outage }: Call,
    { exchange, resolved, output, traffic }: Sent,
    { lost }: Session,
    isRepeat?: boolean,
  ): Symptom[] {
    const { response } = exchange;
    const seen =
      response.kind === "fault" && lost && !isTimeout(response.problem) ? { response: fault(lost) } : exchange;
    const { refusals } = this.stage.rondo.servers.get(this.target.server) ?? {};
    const onWire = symptomOf(seen, { ...sentCall(resolved), isLost: lost !== undefined, refusals });
    const hasApiFailed =
      outage ?? traffic?.exchanges.some(({ response }) => response?.fault || Number(response?.status) >= 400);
    // Where the API has failed, -32603 is the right code, as long as it says anything at all.
    const isClear = hasApiFailed && onWire?.isUnexplained && onWire.cause !== "";
    const circumstances = { isRepeat, mayChange: this.mayChange, isProbe: (text: string) => PROBES.includes(text) };
    const beside = output ? conductSymptoms(output, circumstances) : [];
    // What an internal error leaves half done is part of that fault.
    return onWire && !isClear ? [onWire, ...beside.filter(({ kind }) => kind !== "partial-write")] : beside;
  }

  /** Waits a little, and tells of the server's death if that has come. */
  async lateCrash(args: JsonObject): Promise<Symptom | undefined> {
    const session = this.#session;
    if (!session) return undefined;
    await pause(LINGER_MS, this.limits.signal);
    await this.#afterFault(session, false);
    return session.lost && symptomOf({ response: fault(session.lost) }, { args, isLost: true });
  }

  /** Makes the earlier calls once more, for when what they made has been removed. False where that cannot help. */
  async setSceneAgain(): Promise<boolean> {
    if (this.#hasRepeated || !this.#session || this.scene.earlier.length === 0) return false;
    for (const { outputs } of this.scene.earlier) outputs.delete(this.#session);
    this.#session = await this.#prepared();
    return true;
  }

  async #withLogs(problem: Problem, session: Session, exchange: Exchange): Promise<Problem> {
    const during = await session.stderrOf(exchange);
    const { logs } = this.environment.stack;
    return { ...withStderr(problem, during), services: logs.servicesSince(exchange.startedAt) };
  }

  async #afterFault(session: Session, isStuck: boolean): Promise<void> {
    // Over HTTP, a broken connection is seen before the end of the process is.
    if (isStuck) await session.close();
    else if (!session.lost) await session.refreshTools(this.limits);
    this.limits.signal.throwIfAborted();
    if (!session.lost || session !== this.#session) return;
    if (isFailedLogin(session.lost)) throw unavailable(session.lost);
    this.#session = undefined;
    this.losses++;
  }

  async #prepared(): Promise<Session> {
    const { environment, scene, renamed } = this;
    const session = await environment.session(this.target.server);
    const context = environment.contextFor(scene.row);
    const keys = keyValuesOf(context);
    renamed.clear();
    this.#replies.clear();
    this.history = [];
    for (const call of [...scene.earlier, ...scene.starts])
      for (const [name, old] of call.keys) this.#rename(old, keys.get(name));
    for (const call of scene.earlier) {
      if (!call.outputs.has(session) || resetsFiles(environment.rondo)) await this.#repeat(call, session);
      const output = call.outputs.get(session);
      for (const link of call.links) this.#rename(link.value, output && linkedValue(link, output));
    }
    // What takes a secret's place on this server is one too.
    for (const [old, now] of renamed) if (context.run.secrets.mask(old) === MASK) context.run.secrets.add(now);
    return session;
  }

  #rename(old: string, now: string | undefined): void {
    if (now !== undefined && now !== old) this.renamed.set(old, now);
  }

  async #repeat(call: EarlierCall, session: Session): Promise<void> {
    this.#hasRepeated = true;
    const timeoutMs = Math.max(this.limits.timeoutMs, DEFAULT_TIMEOUT_MS);
    const { response } = (await this.#call(session, call, timeoutMs)).exchange;
    call.outputs.set(session, response.kind === "result" ? callOutputOf(toolAction, response, 0) : undefined);
  }

  /** Whether the rondo captures a secret from this tool, which then hands out a new one for each call. */
  #bringsSecret(name: string): boolean {
    const { rondo } = this.environment;
    const isOfTool = (step: Step): boolean =>
      toolStepOf(step)?.name.renderOrSource(scopeOf(rondo, this.scene.row)) === name;
    return (
      rondo.secretCaptures.size > 0 && stepsOf(rondo.plan).some((step) => capturesSecret(step, rondo) && isOfTool(step))
    );
  }

  #withheld(send: () => Promise<Sent>): Promise<Sent> {
    const context = this.environment.contextFor(this.scene.row);
    return holdingOutput(context, async () => {
      const sent = await send();
      const { response } = sent.exchange;
      if (response.kind === "result") context.run.secrets.withholdTokens(textsIn(response.result).join("\n"));
      return sent;
    });
  }

  /** The call's arguments and routes, with the ids of the present server. */
  #filled(call: Call): { args: JsonObject; routes: Route[] } {
    const typed = (feed: Feed): Json | undefined => {
      const value = this.fedValue(feed);
      return value === undefined || typeof valueAt(call.args, feed.to) === "string" ? value : tryParseJson(value);
    };
    const args = fedArguments(call, replaced(call.args, this.renamed), typed);
    return { args, routes: renamedRoutes(call.routes ?? [], this.renamed) };
  }

  /** A server that asks for a pause gets it, since such an answer says nothing of the arguments. */
  async #call(session: Session, given: Call, timeoutMs: number, watchesConduct = false): Promise<Sent> {
    const [{ tool: name, meta }, { args, routes }] = [given, this.#filled(given)];
    const { environment, limits } = this;
    const { rondo, context: run, stack } = environment;
    const call = { session, name, args, meta, timeoutMs, expected: { graceful: true }, watchesConduct };
    const send = (): Promise<Sent> =>
      callTool(call, { run, rondo, environment, apis: stack.apis, routes, row: this.scene.row });
    for (let waits = 0; ; waits++) {
      const sent = await (this.#bringsSecret(name) ? this.#withheld(send) : send());
      limits.signal.throwIfAborted();
      if (sent.traffic) this.traffic.set(given.args, sent.traffic);
      const httpError = httpErrorOf(sent.exchange.response);
      // Under an outage, it only passes on what the API has said.
      if (!asksToWait(httpError) || given.outage) return sent;
      const waitMs = httpError?.retryAfterMs ?? USUAL_WAIT_MS;
      if (waits === MOST_WAITS || waitMs > DEFAULT_TIMEOUT_MS)
        throw unavailable({
          message: `the server keeps asking for a pause, with HTTP ${httpError?.status}`,
          hint: "lift its rate limit while it is fuzzed",
        });
      await pause(waitMs, limits.signal);
    }
  }
}
