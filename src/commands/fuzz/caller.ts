import type { Route } from "../../apis/routes.ts";
import { type Traffic, withholdCredentials } from "../../apis/traffic.ts";
import { unavailable } from "../../base/fatal.ts";
import { type JsonObject, textsIn } from "../../base/json.ts";
import type { Problem } from "../../base/problem.ts";
import { MASK } from "../../base/secrets/secrets.ts";
import { pause } from "../../base/system/wait.ts";
import { withStderr } from "../../features/evidence/evidence.ts";
import { fault, httpErrorOf, isTimeout } from "../../mcp/failure.ts";
import { asksToWait, isFailedLogin } from "../../mcp/http-error.ts";
import type { Exchange, Session } from "../../mcp/session.ts";
import { stepsOf } from "../../rondo/analysis/walk.ts";
import type { Step } from "../../rondo/plan.ts";
import { resetsFiles, scopeOf } from "../../rondo/rondo.ts";
import { toolStepOf } from "../../rondo/tool-steps.ts";
import type { Environment } from "../../run/environment/environment.ts";
import { DEFAULT_TIMEOUT_MS } from "../../run/options.ts";
import { capturesSecret, holdingOutput } from "../../run/step/output.ts";
import { callTool } from "../../run/step/perform.ts";
import { callOutputOf } from "../../steps/actions/call-output.ts";
import { tool as toolAction } from "../../steps/actions/tool.ts";
import { type Symptom, symptomOf } from "../../steps/checks/symptom.ts";
import { renamedRoutes } from "./api-answers.ts";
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

type Call = Pick<EarlierCall, "tool" | "args" | "meta" | "routes">;

/** Calls one tool. A server that dies or hangs is replaced, and the new one gets the scene's earlier calls first. */
export class Caller {
  calls = 0;
  accepted = 0;
  slowestMs = 0;
  /** How many servers it has used up. */
  losses = 0;
  /** Maps an id or a path from the rondo's play to the one that it has on the present server. */
  readonly renamed = new Map<string, string>();
  /** Whether the fake APIs had no answer to one of its requests. */
  hasMissed = false;
  /** What the fake APIs saw of each call, by its arguments as they were given. */
  readonly traffic = new WeakMap<JsonObject, Traffic>();
  /** Those of the steps that its calls start from. */
  readonly routes: readonly Route[];
  #session?: Session;
  #hasRepeated = false;

  constructor(
    private readonly environment: Environment,
    private readonly target: Target,
    private readonly scene: Scene,
    readonly limits: CallLimits,
  ) {
    this.routes = scene.starts.flatMap(({ routes = [] }) => routes);
  }

  async send(args: JsonObject, timeoutMs: number = this.limits.timeoutMs): Promise<Outcome> {
    // A session that died after its last answer is kept, so that its death is seen.
    this.#session ??= await this.#prepared();
    const session = this.#session;
    const { tool } = this.target;
    const sent = replaced(args, this.renamed);
    const call = { tool: tool.name, args, meta: this.scene.starts[0]?.meta, routes: this.routes };
    const exchange = await this.#call(session, call, timeoutMs);
    const { response, durationMs } = exchange;
    this.calls++;
    if (response.kind === "fault") await this.#afterFault(session, isTimeout(response.problem));
    else this.slowestMs = Math.max(this.slowestMs, durationMs);
    const { lost } = session;
    const seen =
      response.kind === "fault" && lost && !isTimeout(response.problem) ? { response: fault(lost) } : exchange;
    const { refusals } = this.environment.rondo.servers.get(this.target.server) ?? {};
    const found = symptomOf(seen, { args: sent, tool, isLost: lost !== undefined, refusals });
    // A finding shows what the server said, which may quote its request.
    if (found)
      withholdCredentials(
        this.traffic.get(args)?.exchanges ?? [],
        this.environment.context.secrets,
        textsIn(sent).join("\n"),
      );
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
    const { response } = await this.#call(session, call, timeoutMs);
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

  #withheld(send: () => Promise<Exchange>): Promise<Exchange> {
    const context = this.environment.contextFor(this.scene.row);
    return holdingOutput(context, async () => {
      const exchange = await send();
      const { response } = exchange;
      if (response.kind === "result") context.run.secrets.withholdTokens(textsIn(response.result).join("\n"));
      return exchange;
    });
  }

  /** No route has to be used, and a request that none matches gets its 404 and is no finding. */
  async #withRoutes<T>({ args, routes = [] }: Call, send: () => Promise<T>): Promise<T> {
    const { stack, rondo } = this.environment;
    if (!stack.apis) return send();
    const traffic = stack.apis.trafficAt({ rondo, phase: "row", row: this.scene.row, step: "" }, {});
    traffic.routes = renamedRoutes(routes, this.renamed);
    const sent = await stack.apis.during(traffic, send);
    this.hasMissed ||= traffic.problems.length > 0;
    this.traffic.set(args, traffic);
    return sent;
  }

  /** A server that asks for a pause gets it, since such an answer says nothing of the arguments. */
  async #call(session: Session, given: Call, timeoutMs: number): Promise<Exchange> {
    const [{ tool: name, meta }, args] = [given, replaced(given.args, this.renamed)];
    const { signal } = this.limits;
    const { rondo, context: run } = this.environment;
    const call = { session, name, args, meta, timeoutMs, expected: { graceful: true } };
    for (let waits = 0; ; waits++) {
      const send = async (): Promise<Exchange> =>
        (await this.#withRoutes(given, () => callTool(call, { run, rondo }))).exchange;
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
