import { unavailable } from "../../base/fatal.ts";
import { type Json, type JsonObject, textsIn } from "../../base/json.ts";
import type { Problem } from "../../base/problem.ts";
import { MASK } from "../../base/secrets/secrets.ts";
import { pause } from "../../base/system/wait.ts";
import { withStderr } from "../../features/evidence/evidence.ts";
import { fault, httpErrorOf, isTimeout } from "../../mcp/failure.ts";
import { asksToWait, isFailedLogin } from "../../mcp/http-error.ts";
import type { Exchange, Session } from "../../mcp/session.ts";
import { stepsOf } from "../../rondo/analysis/walk.ts";
import type { Step } from "../../rondo/plan.ts";
import { scopeOf } from "../../rondo/rondo.ts";
import { toolStepOf } from "../../rondo/tool-steps.ts";
import type { Environment } from "../../run/environment/environment.ts";
import { DEFAULT_TIMEOUT_MS } from "../../run/options.ts";
import { capturesSecret, holdingOutput } from "../../run/step/output.ts";
import { callTool } from "../../run/step/perform.ts";
import { callOutputOf } from "../../steps/actions/call-output.ts";
import { tool as toolAction } from "../../steps/actions/tool.ts";
import { type Symptom, symptomOf } from "../../steps/checks/symptom.ts";
import type { EarlierCall, Scene, Target } from "./targets.ts";
import { keyValuesOf, linkedValue, replaced } from "./values.ts";

const MOST_WAITS = 5;
const USUAL_WAIT_MS = 1000;
/** A crash this soon after a response is blamed on that call. */
const LINGER_MS = 100;

export interface Outcome {
  readonly symptom?: Symptom;
  readonly isAccepted: boolean;
  /** What the server said, if it turned the call down. */
  readonly refusal?: string;
}

interface CallLimits {
  readonly timeoutMs: number;
  readonly signal: AbortSignal;
}

/** Calls one tool. A server that dies or hangs is replaced, and the new one gets the scene's earlier calls first. */
export class Caller {
  calls = 0;
  accepted = 0;
  slowestMs = 0;
  /** How many servers it has used up. */
  losses = 0;
  /** Maps an id or a path from the rondo's play to the one that it has on the present server. */
  readonly renamed = new Map<string, string>();
  #session?: Session;
  #hasRepeated = false;

  constructor(
    private readonly environment: Environment,
    private readonly target: Target,
    private readonly scene: Scene,
    readonly limits: CallLimits,
  ) {}

  async send(args: JsonObject, timeoutMs: number = this.limits.timeoutMs): Promise<Outcome> {
    // A session that died after its last answer is kept, so that its death is seen.
    this.#session ??= await this.#prepared();
    const session = this.#session;
    const { tool } = this.target;
    const sent = replaced(args, this.renamed);
    const exchange = await this.#call(session, tool.name, sent, this.scene.starts[0]?.meta, timeoutMs);
    const { response, durationMs } = exchange;
    this.calls++;
    if (response.kind === "fault") await this.#afterFault(session, isTimeout(response.problem));
    else this.slowestMs = Math.max(this.slowestMs, durationMs);
    const { lost } = session;
    const seen =
      response.kind === "fault" && lost && !isTimeout(response.problem) ? { response: fault(lost) } : exchange;
    const found = symptomOf(seen, { args: sent, tool, isLost: lost !== undefined });
    const symptom = found && { ...found, problem: await this.#withLogs(found.problem, session, exchange) };
    if (response.kind === "result" && response.result.isError !== true) {
      this.accepted++;
      return { symptom, isAccepted: true };
    }
    const refusal = response.kind === "fault" ? response.problem.message : callOutputOf(toolAction, response, 0).text;
    return { symptom, isAccepted: false, refusal };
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
    if (!session.lost) return;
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
    for (const call of [...scene.earlier, ...scene.starts])
      for (const [name, old] of call.keys) this.#rename(old, keys.get(name));
    for (const call of scene.earlier) {
      if (!call.outputs.has(session)) await this.#repeat(call, session);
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

  async #repeat({ tool, args, meta, outputs }: EarlierCall, session: Session): Promise<void> {
    this.#hasRepeated = true;
    const timeoutMs = Math.max(this.limits.timeoutMs, DEFAULT_TIMEOUT_MS);
    const { response } = await this.#call(session, tool, replaced(args, this.renamed), meta, timeoutMs);
    outputs.set(session, response.kind === "result" ? callOutputOf(toolAction, response, 0) : undefined);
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

  #withheld(send: () => Promise<Exchange>): Promise<Exchange> {
    const context = this.environment.contextFor(this.scene.row);
    return holdingOutput(context, async () => {
      const exchange = await send();
      const { response } = exchange;
      if (response.kind === "result") context.run.secrets.withholdTokens(textsIn(response.result).join("\n"));
      return exchange;
    });
  }

  /** A server that asks for a pause gets it, since such an answer says nothing of the arguments. */
  async #call(
    session: Session,
    name: string,
    args: JsonObject,
    meta: Json | undefined,
    timeoutMs: number,
  ): Promise<Exchange> {
    const { signal } = this.limits;
    const { rondo, context: run } = this.environment;
    const call = { session, name, args, meta, timeoutMs, expected: { graceful: true } };
    for (let waits = 0; ; waits++) {
      const send = async (): Promise<Exchange> =>
        (await callTool(call, { run, rondo, apis: this.environment.stack.apis })).exchange;
      const exchange = await (this.#bringsSecret(name) ? this.#withheld(send) : send());
      signal.throwIfAborted();
      const httpError = httpErrorOf(exchange.response);
      if (!asksToWait(httpError)) return exchange;
      const waitMs = httpError?.retryAfterMs ?? USUAL_WAIT_MS;
      if (waits === MOST_WAITS || waitMs > DEFAULT_TIMEOUT_MS)
        throw unavailable({
          message: `the server keeps asking for a pause, with HTTP ${httpError?.status}`,
          hint: "lift its rate limit while it is fuzzed",
        });
      await pause(waitMs, signal);
    }
  }
}
