import type { Notify } from "../../base/event.ts";
import { type LogCopy, RESTART_MARK } from "../../base/evidence.ts";
import { Exit, FatalError, unavailable } from "../../base/fatal.ts";
import { LIMITS } from "../../base/limits.ts";
import type { Problem } from "../../base/problem.ts";
import { lacksProgram } from "../../base/system/process/child.ts";
import { withoutColours } from "../../base/system/process/log.ts";
import { nextTurn } from "../../base/system/wait.ts";
import { asksToWait, httpErrorIn } from "../../mcp/http-error.ts";
import type { ServerInfo, ServerSettings, Session } from "../../mcp/session.ts";
import { learnCredentials } from "../../rondo/fill-server.ts";
import type { ServerPlan } from "../../rondo/plan.ts";
import type { Rondo } from "../../rondo/rondo.ts";
import type { LocalServers } from "../../steps/actions/action.ts";
import type { StackContext } from "../context.ts";
import type { StackLogs } from "./programs.ts";

const MOST_FAILED_RESTARTS = 3;
/** A server may die after every row, and a few of those say it all. */
const MOST_DEATHS = 3;

/** A failed start that errors only the rows which needed it. No `rescue` or `ignore_errors` clears it. */
export class FailedStart extends FatalError {}

/** A failure to start as a FailedStart, so that it does not end the run. Any other error stays as it is. */
export function onlyForItsRows(error: unknown): unknown {
  return error instanceof FatalError && error.exitCode === Exit.unavailable
    ? new FailedStart(error.exitCode, error.problems)
    : error;
}

/** The same failure to start, with one more thing to say. */
export function withProblem(error: FatalError, problem: Problem | undefined): FatalError {
  const Failure = error instanceof FailedStart ? FailedStart : FatalError;
  return problem ? new Failure(error.exitCode, [...error.problems, problem]) : error;
}

/** The same failure to start, with more in its first problem. Any other error stays as it is. */
function withDetails(error: unknown, details: Partial<Problem>): unknown {
  if (!(error instanceof FatalError) || error.exitCode !== Exit.unavailable) return error;
  return unavailable(...error.problems.map((problem, index) => (index === 0 ? { ...problem, ...details } : problem)));
}

/** The HTTP errors that a step deals with itself: any under `http_status`, and under `retry` those that ask to wait. */
export type HttpErrorHandling = "expected" | "retried";

/** The problem of a start that failed on one of those errors. */
export function handledHttpError(error: unknown, handling: HttpErrorHandling | undefined): Problem | undefined {
  const problem = handling && error instanceof FatalError ? error.problems[0] : undefined;
  const httpError = httpErrorIn(problem);
  return httpError && (handling === "expected" || asksToWait(httpError)) ? problem : undefined;
}

function naming(server: string, notify: Notify): Notify {
  return (level, problem) => notify(level, { ...problem, message: `${server}: ${problem.message}` });
}

/** Wraps the start of a program, and may find fault with one that has worked. `undo` then stops the program. */
export type Starting = <T>(
  program: string,
  start: () => Promise<T>,
  undo?: (started: T) => Promise<unknown>,
) => Promise<T>;

/** What a server wrote as it started. With a `code`, it exited instead. */
export type Start = Awaited<ReturnType<LocalServers["restart"]>>;

interface ServerSetup {
  readonly name: string;
  readonly rondo: Rondo;
  /** Whether row values go into its settings or its workspace. */
  readonly usesRows: boolean;
  readonly port: () => number;
  readonly settings: () => ServerSettings;
  readonly logs: StackLogs;
  readonly starting: Starting;
}

/** One server over its lifetime: started when first needed, and again after a crash. */
export class Server {
  #session?: Session;
  #started?: Promise<Session>;
  #restarting?: Promise<Session>;
  #logCopy?: LogCopy;
  #failedRestarts = 0;
  #wasTried = false;
  /** A step has stopped it, or tried a start that failed. */
  #isStopped = false;
  readonly #listeners = new Set<(text: string) => void>();
  #stoppedFor?: string;
  /** The warnings of its start, which each rondo that uses it has to hear. */
  readonly #startWarnings: Problem[] = [];
  #isNewToRondo = false;
  readonly #unreported: ServerInfo[] = [];
  readonly #deaths: Problem[] = [];
  /** How long its starts have taken. */
  startMs = 0;

  constructor(
    readonly setup: ServerSetup,
    private context: StackContext,
  ) {}

  get hasStarted(): boolean {
    return this.#session !== undefined;
  }

  get isLost(): boolean {
    const isDown = this.#session?.lost !== undefined || this.#isStopped;
    return isDown || this.#failedRestarts > 0 || this.#restarting !== undefined;
  }

  /** Whether a start was tried and never worked. */
  get neverRan(): boolean {
    return this.#wasTried && !this.#session;
  }

  /** Its present session, whatever state that is in. */
  current(handling?: HttpErrorHandling): Session | Promise<Session> {
    if (this.#isNewToRondo) for (const warning of this.#startWarnings) this.context.notify("warning", warning);
    if (this.#isNewToRondo && this.#session) this.#introduce(this.#session);
    this.#isNewToRondo = false;
    if (this.#session) return this.#session;
    this.#wasTried = true;
    this.#started ??= this.#connect(handling).catch((error) => {
      // Any other failure stands for the rest of the run. After this one, the next step or try asks again.
      if (handledHttpError(error, handling)) this.#started = undefined;
      throw this.setup.usesRows ? onlyForItsRows(error) : error;
    });
    return this.#started;
  }

  /** A session that works. If that takes a new server, `prepare` is played on it first. */
  working(prepare: (name: string) => Promise<void>, handling?: HttpErrorHandling): Session | Promise<Session> {
    if (!this.#restarting && this.isLost) {
      this.#restarting = this.#restart(prepare, handling).finally(() => {
        this.#restarting = undefined;
      });
    }
    return this.#restarting ?? this.current(handling);
  }

  /** Stops it if it runs, starts it, and has `prepare` played on it. Any failure but an exit is thrown. */
  async startAfresh(prepare: (name: string) => Promise<void>, timeoutMs: number): Promise<Start> {
    await this.#noteDeath();
    await this.#session?.close();
    [this.#wasTried, this.#isStopped] = [true, true];
    let written = "";
    const stopListening = this.listen((text) => {
      if (written.length < LIMITS.logBytes) written += text;
    });
    try {
      await this.#connect(undefined, timeoutMs);
      await nextTurn();
    } catch (error) {
      const code = error instanceof FatalError ? error.problems[0]?.exitCode : undefined;
      if (code === undefined || lacksProgram(code, written)) throw this.setup.usesRows ? onlyForItsRows(error) : error;
      return { stderr: withoutColours(written), code };
    } finally {
      stopListening();
    }
    this.#failedRestarts = 0;
    await prepare(this.setup.name);
    return { stderr: withoutColours(written) };
  }

  /** Hands on its stderr as it comes, and an empty text as it ends, until the function that this gives is called. */
  listen(listener: (text: string) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** Each time that it went away with no call there to fail on it, since this was last asked. */
  async takeDeaths(isToStop: boolean): Promise<Problem[]> {
    this.#report();
    await this.#noteDeath(isToStop);
    return this.#deaths.splice(0);
  }

  /** Forgets what the last rondo subscribed to and was warned of. */
  async passTo(context: StackContext): Promise<void> {
    const { name, rondo } = this.setup;
    this.context = context;
    this.#isNewToRondo = true;
    rondo.warned.get(name)?.clear();
    await this.#session?.unsubscribe(undefined, context);
  }

  /** Stops it, so that `working` starts it again and says why. */
  async stopFor(cause: string): Promise<void> {
    await this.#noteDeath(true);
    this.#stoppedFor = cause;
    await this.close();
  }

  async close(): Promise<void> {
    await Promise.allSettled([this.#started, this.#restarting]);
    await this.#session?.close();
  }

  get #title(): string {
    return this.setup.name === "default" ? "the server" : `the server "${this.setup.name}"`;
  }

  /** Its name may hold a secret that a step has yet to capture. The reports then hear of it after the steps. */
  #introduce({ info }: Session): void {
    this.#unreported.push(info);
    if (this.setup.rondo.secretCaptures.size === 0) this.#report();
  }

  #report(): void {
    for (const info of this.#unreported.splice(0)) this.context.onServer?.(info, this.setup.rondo.copy !== undefined);
  }

  async #noteDeath(isToStop = false): Promise<void> {
    if (this.context.expectsRestarts) return;
    const loss = await this.#session?.takeUnreportedLoss(isToStop);
    if (!loss) return;
    const message = `${loss.message.replace(/^the server/, () => this.#title)} while no call was under way`;
    const { rondo, logs } = this.setup;
    if (this.#deaths.length < MOST_DEATHS)
      this.#deaths.push({ ...loss, message, place: { file: rondo.plan.file }, logs: logs.copies });
  }

  async #connect(handling: HttpErrorHandling | undefined, timeoutMs = this.context.timeoutMs): Promise<Session> {
    const { connect, secrets, stops, trace } = this.context;
    const { name, rondo, logs } = this.setup;
    const settings = this.setup.settings();
    learnCredentials(settings, secrets);
    // A server that `always` or `after` needs must still start after a signal.
    const signal = this.context.signal.aborted ? undefined : this.context.signal;
    let isStarting = !this.#session;
    const notify: Notify = (level, problem) => {
      if (isStarting && level === "warning") this.#startWarnings.push(problem);
      this.context.notify(level, problem);
    };
    if (this.#session) this.#logCopy?.write(RESTART_MARK);
    if (settings.command !== undefined) this.#logCopy ??= logs.addCopy(this.context.openLog?.("server", name));
    const startedAt = performance.now();
    try {
      const options = {
        timeoutMs,
        trace,
        copyLog: this.#logCopy?.write,
        onStderr: (text: string): void => {
          for (const listener of this.#listeners) listener(text);
        },
        signal,
        notify: rondo.servers.size > 1 ? naming(name, notify) : notify,
        warned: rondo.warned.get(name),
        uses: rondo.uses,
        stopping: stops.of(this.#title, rondo.servers.get(name) as ServerPlan, settings.stopTimeoutMs),
        mayLackTools: handling === "expected",
      };
      this.#session = await this.setup.starting(
        `server ${name}`,
        () => connect(settings, options),
        (session) => session.close(),
      );
      [isStarting, this.#isStopped] = [false, false];
      this.#introduce(this.#session);
      this.startMs += performance.now() - startedAt;
      return this.#session;
    } catch (error) {
      signal?.throwIfAborted();
      throw withDetails(error, { services: logs.servicesSince(startedAt), logs: logs.copies });
    }
  }

  async #restart(prepare: (name: string) => Promise<void>, handling: HttpErrorHandling | undefined): Promise<Session> {
    const name = this.#title;
    const cause = this.#stoppedFor ?? this.#session?.lost?.message;
    this.#stoppedFor = undefined;
    if (!this.context.expectsRestarts && !this.#isStopped)
      this.context.notify("note", { message: `starting ${name} again${cause ? `, because ${cause}` : ""}` });
    await this.#noteDeath();
    await this.#session?.close();
    try {
      const session = await this.#connect(handling);
      await prepare(this.setup.name);
      this.#failedRestarts = 0;
      return session;
    } catch (error) {
      const failed = onlyForItsRows(error);
      if (handledHttpError(failed, handling)) throw failed;
      if (!(failed instanceof FailedStart) || ++this.#failedRestarts < MOST_FAILED_RESTARTS) throw failed;
      throw unavailable(
        { message: `${name} failed to start again ${MOST_FAILED_RESTARTS} times in a row` },
        ...failed.problems,
      );
    }
  }
}
