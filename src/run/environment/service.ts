import { formatDuration } from "../../base/duration.ts";
import { asFatal, type FatalError, unavailable } from "../../base/fatal.ts";
import { lazy } from "../../base/lazy.ts";
import { lineOf, type Problem } from "../../base/problem.ts";
import { freePort, listens } from "../../base/system/port.ts";
import { Child, type StopPolicy } from "../../base/system/process/child.ts";
import { withoutColours } from "../../base/system/process/log.ts";
import { quoteCommand } from "../../base/system/process/shell.ts";
import { deadlineOf, timeLeft, within } from "../../base/system/wait.ts";
import type { Scope } from "../../language/template/scope.ts";
import { sender } from "../../mcp/http/network.ts";
import { fillProgram, learnCredentials } from "../../rondo/fill-server.ts";
import type { ServicePlan } from "../../rondo/plan.ts";
import type { StackContext } from "../context.ts";
import type { StackLogs } from "./programs.ts";

/** A line may come in pieces, so this much of the earlier output is looked at again with each. */
const OVERLAP = 4096;
const SERVER_ERROR = 500;

/** One sign that a service has started. */
export interface Sign {
  /** What has not happened while it does not hold, as in "it did not …". */
  readonly awaited: string;
  holds(ms: number, signal: AbortSignal | undefined): boolean | Promise<boolean>;
  onLog?(chunk: Uint8Array): void;
}

function portSign(port: number): Sign {
  // A program that listens on localhost may have got either address.
  const urls = ["127.0.0.1", "[::1]"].map((host) => new URL(`http://${host}:${port}`));
  return {
    awaited: `listen on port ${port}`,
    holds: async (ms, signal) => (await Promise.all(urls.map((url) => listens(url, ms, signal)))).includes(true),
  };
}

function urlSign(url: string): Sign {
  const send = sender(undefined);
  return {
    awaited: `answer at ${url}`,
    async holds(ms, signal) {
      const limit = AbortSignal.any([AbortSignal.timeout(Math.ceil(ms)), ...(signal ? [signal] : [])]);
      const response = await send(new URL(url), { signal: limit, keepalive: false }).catch(() => undefined);
      response?.body?.cancel().catch(() => {});
      return response !== undefined && response.status < SERVER_ERROR;
    },
  };
}

function logSign(isIn: (log: string) => boolean, written: string): Sign {
  const decoder = new TextDecoder();
  let recent = "";
  let wasSeen = false;
  return {
    awaited: `log ${written}`,
    holds: () => wasSeen,
    onLog(chunk) {
      if (wasSeen) return;
      recent = recent.slice(-OVERLAP) + decoder.decode(chunk, { stream: true });
      wasSeen = isIn(withoutColours(recent));
    },
  };
}

function signsOf({ port, url, log }: ServicePlan["ready"], scope: Scope): Sign[] {
  return [
    port && portSign(port.resolve(scope) as number),
    url && urlSign(url.resolve(scope) as string),
    log && logSign(log.resolve(scope) as (log: string) => boolean, `"${log.template.render(scope)}"`),
  ].filter((sign) => sign !== undefined);
}

const POLL_MS = 10;

/** A program that the servers need. If it dies, no result that follows could be trusted, so the run ends. */
export class Service {
  readonly port: () => number = lazy(freePort);
  #child?: Child;
  #stopping?: StopPolicy;
  #argv: readonly string[] = [];
  #watching?: Promise<void>;
  #isNeeded = true;

  constructor(
    private readonly name: string,
    private readonly plan: ServicePlan,
    private readonly context: StackContext,
    private readonly logs: StackLogs,
  ) {}

  /** Resolves once it is ready, and else rejects with a FatalError. Either way, `stop` must follow. */
  async start(scope: Scope): Promise<void> {
    const { secrets, stops, timeoutMs, signal, abort } = this.context;
    const program = fillProgram(this.plan, scope);
    const { command = "", args, cwd, env, stopTimeoutMs } = program;
    learnCredentials(program, secrets);
    this.#argv = [command, ...args];
    const signs = signsOf(this.plan.ready, scope);
    for (const sign of signs) {
      // Whatever is there already would be used in place of the service.
      if (!(await sign.holds(timeoutMs, signal))) continue;
      const hint = `stop that, or use <<services.${this.name}.port>> to get a free port`;
      throw this.#failure({ message: `was to ${sign.awaited}, but something else already does`, hint });
    }
    const onLog = (chunk: Uint8Array): void => {
      for (const sign of signs) sign.onLog?.(chunk);
    };
    try {
      this.#child = new Child(this.#argv, {
        cwd,
        env,
        onLog,
        copyLog: this.logs.addCopy(this.context.openLog?.("service", this.name))?.write,
      });
    } catch (error) {
      const problem = asFatal(error).problems[0] as Problem;
      throw this.#failure({ ...problem, message: `did not start: ${problem.message}` });
    }
    const child = this.#child;
    this.logs.addService(this.name, child.log);
    await this.#untilReady(child, signs);
    this.#stopping = stops.of(`the service "${this.name}"`, this.plan, stopTimeoutMs);
    this.#watching = child.ended.then(async () => {
      if (this.#isNeeded) abort(await this.#death(child, "while it was needed"));
    });
  }

  /** From here on it may end, as one does whose last client has left. */
  async release(): Promise<void> {
    if (this.#child?.hasExited) await this.#watching;
    this.#isNeeded = false;
  }

  async stop(): Promise<void> {
    await this.#child?.stop(this.#stopping);
  }

  async #untilReady(child: Child, signs: readonly Sign[]): Promise<void> {
    const deadline = deadlineOf(this.context);
    const { signal, timeoutMs } = this.context;
    for (const sign of signs) {
      while (!(await sign.holds(timeLeft(deadline), signal))) {
        if (await within(POLL_MS, child.ended, signal)) throw await this.#death(child, "before it was ready");
        signal.throwIfAborted();
        if (timeLeft(deadline) > 0) continue;
        const message = `did not ${sign.awaited} within ${formatDuration(timeoutMs)}`;
        throw this.#failure({ message, hint: "check its ready, or allow more time with --timeout" });
      }
    }
  }

  async #death(child: Child, when: string): Promise<FatalError> {
    const { ok, how } = await child.ended;
    const hint = ok
      ? "a service must stay in the foreground; a daemon goes under workspace.setup and teardown"
      : undefined;
    return this.#failure({ message: `${how} ${when}`, hint });
  }

  /** The problem's message goes on from the service's name. */
  #failure({ message, hint }: Problem): FatalError {
    return unavailable({
      message: `the service "${this.name}" ${message}`,
      place: lineOf(this.plan.place),
      facts: [["command", quoteCommand(this.#argv)]],
      stderr: this.#child?.log.text,
      logs: this.logs.copies,
      hint,
    });
  }
}
