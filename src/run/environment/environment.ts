import { type FatalError, unavailable } from "../../base/fatal.ts";
import type { Problem } from "../../base/problem.ts";
import { isFailure, NONE, type StepResult } from "../../base/result.ts";
import type { Row } from "../../base/row.ts";
import { Keys } from "../../language/template/keys.ts";
import type { Binding, Builtins, Scope } from "../../language/template/scope.ts";
import { withHttpError } from "../../mcp/http-error.ts";
import { capturedBy } from "../../rondo/analysis/walk.ts";
import { builtinsOf } from "../../rondo/builtins.ts";
import { defaultsOf } from "../../rondo/modifiers.ts";
import type { Step } from "../../rondo/plan.ts";
import { type Rondo, resetsFiles, scopeOf } from "../../rondo/rondo.ts";
import { settingLabel } from "../../rondo/rows.ts";
import { serversCalledBy } from "../../rondo/servers.ts";
import { run as command } from "../../steps/actions/run.ts";
import type { Hooks, PlayContext, StepContext, StepEnvironment } from "../hooks.ts";
import { playAll, playSteps } from "../step/play-steps.ts";
import { RowSessions, type SessionSource } from "../step/row-sessions.ts";
import { FileReset } from "./file-reset.ts";
import type { Start } from "./server.ts";
import { FailedStart, onlyForItsRows } from "./server.ts";
import type { Stack } from "./stack.ts";

/** A failed start, or the death of a server between calls, as the step that a report shows for it. */
export function erroredStep(name: "start" | "server", problems: readonly Problem[]): StepResult {
  return { name, status: "errored", durationMs: 0, problems, notes: [] };
}

/** A `before` that fails is a start that has failed. */
function failedBefore(results: readonly StepResult[]): FatalError {
  return unavailable(
    ...results.filter(isFailure).flatMap(({ name, at, problems, sent }) =>
      problems.map((problem) => ({
        ...withHttpError(problem, undefined),
        message: `the before step "${name}" failed: ${problem.message}`,
        place: at,
        facts: [...(problem.facts ?? []), ...(sent === undefined ? [] : [["sent", sent] as const])],
      })),
    ),
  );
}

/** A rondo on a stack, with `before` and `after` played around the rows that share it. */
export class Environment implements StepEnvironment {
  readonly #builtins: Builtins;
  /** Holds what `before` captured. Rows look through to it, and so see the captures of a restart too. */
  readonly #sharedScope: Scope;
  #state: "new" | "started" | "open" = "new";
  #opened?: Promise<void>;
  #files?: FileReset;

  constructor(
    readonly rondo: Rondo,
    readonly context: PlayContext,
    readonly stack: Stack,
    readonly setting: string,
    /** The first row with this setting. */
    private readonly row: Row | undefined,
  ) {
    this.#builtins = builtinsOf(rondo.plan, stack);
    this.#sharedScope = scopeOf(rondo, undefined, this.#builtins);
  }

  /** A server that has crashed is started again, and its part of `before` is played on it. */
  readonly session: SessionSource = (name, handling) => this.stack.server(name).working(this.#prepareAgain, handling);

  restart(server: string, timeoutMs: number): Promise<Start> {
    return this.stack.server(server).startAfresh(this.#prepareAgain, timeoutMs);
  }

  get isWorking(): boolean {
    return this.#state === "open" && !this.rondo.servers.keys().some(this.#neverRan);
  }

  /** Starts the stack and plays `before`, once, and gives the row its files. Undefined where it may start at once. */
  open(row: Row | undefined): Promise<unknown> | undefined {
    this.#opened ??= this.#open();
    if (resetsFiles(this.rondo)) return this.#opened.then(() => this.#resetFiles(row));
    if (this.#state !== "open") return this.#opened;
    if (this.rondo.plan.before.length === 0) return undefined;
    // A row may read what `before` captured ahead of its first call, so a restart cannot wait until then.
    const lost = [...this.rondo.servers.keys()].filter((name) => this.stack.server(name).isLost);
    return lost.length > 0 ? Promise.all(lost.map((name) => this.session(name))) : undefined;
  }

  /** Where a row's steps start from. The environment must be open. */
  contextFor(row: Row | undefined, hooks = this.context.hooks, sessions = new RowSessions(this.session)): StepContext {
    const scope = this.#sharedScope.handedTo(new Keys(this.rondo.layers, this.#builtins, row));
    const context = this.#stepContext(scope, sessions, hooks, row);
    if (!this.#files) return context;
    const resetFiles = async (): Promise<void> => {
      await context.sessions.endSubscriptions(context);
      await this.#resetFiles(row);
      for (const name of this.rondo.servers.keys()) sessions.forgetIfLost(name);
    };
    return { ...context, resetFiles };
  }

  /**
   * Gives the contexts of a scenario's rows, in turn. Each sees what the earlier ones captured. They share their
   * sessions, so that no restart between two of them can quietly wipe the state.
   */
  contextsInTurn(hooks: readonly Hooks[]): (row: Row | undefined) => StepContext {
    let last: StepContext | undefined;
    let captures: Map<string, Binding> | undefined;
    return (row) => {
      if (last) captures = new Map([...(captures ?? []), ...last.scope.captures]);
      last = this.contextFor(row, hooks, last?.sessions);
      if (captures) last.scope.inherit(captures);
      return last;
    };
  }

  /**
   * Plays `after`, even behind a `before` that failed half way. Gives its steps, and one more if a server has died
   * between calls. The stack stays up.
   */
  async close(isStackToStop = false): Promise<readonly StepResult[]> {
    const after = this.#state === "new" ? [] : await this.#playAfter();
    const deaths = await this.stack.takeDeaths(isStackToStop);
    return deaths.length > 0 ? [...after, erroredStep("server", deaths)] : after;
  }

  readonly #neverRan = (server: string): boolean => this.stack.server(server).neverRan;

  #stepContext(scope: Scope, sessions: RowSessions, hooks: readonly Hooks[], row?: Row): StepContext {
    const { rondo, context: run } = this;
    const defaults = defaultsOf(rondo.plan.defaults, scope, rondo.table !== undefined && !row);
    const { signal } = run;
    return {
      run,
      rondo,
      environment: this,
      row,
      sessions,
      scope,
      defaults,
      hooks,
      path: NONE,
      stopsAtFailure: false,
      signal,
      apis: this.stack.apis,
    };
  }

  async #open(): Promise<void> {
    const { serversUsingRows, workspaceUsesRows } = this.rondo.usage;
    await this.stack.start();
    this.#state = "started";
    const playBefore = (): Promise<void> => this.#playBefore(this.rondo.plan.before);
    if (resetsFiles(this.rondo)) this.#files = new FileReset(this.rondo, this.stack, playBefore);
    await playBefore().catch((error) => {
      throw serversUsingRows.size > 0 || workspaceUsesRows ? onlyForItsRows(error) : error;
    });
    await this.#files?.save();
    this.#state = "open";
  }

  async #resetFiles(row: Row | undefined): Promise<void> {
    await this.#files?.reset(scopeOf(this.rondo, row, this.#builtins));
  }

  /** A restarted server needs its own steps of `before` again, and those that give keys. A command would work twice. */
  readonly #prepareAgain = (restarted: string): Promise<void> =>
    this.#playBefore(
      this.rondo.plan.before.filter((step) => {
        const called = serversCalledBy([step], this.rondo);
        const isCommand = step.kind === "action" && step.action === command && capturedBy(step).length === 0;
        return called.size === 0 ? !isCommand : called.has(restarted);
      }),
    );

  async #playBefore(steps: readonly Step[]): Promise<void> {
    const source: SessionSource = (name, handling) => this.stack.server(name).current(handling);
    const results = await this.#playPhase(steps, source, { phase: "before", stopsAtFailure: true });
    if (results.some(isFailure)) throw failedBefore(results);
  }

  /** The steps that call a server which never ran are left out. */
  #playAfter(): Promise<readonly StepResult[]> {
    const steps = this.rondo.plan.after.filter(
      (step) => !serversCalledBy([step], this.rondo).values().some(this.#neverRan),
    );
    return this.#playPhase(steps, this.session, { phase: "after", signal: undefined }).catch((error) => {
      if (error instanceof FailedStart) return [erroredStep("start", error.problems)];
      throw error;
    });
  }

  async #playPhase(
    steps: readonly Step[],
    source: SessionSource,
    own: Partial<StepContext> & { readonly phase: string },
  ): Promise<readonly StepResult[]> {
    const path = [own.phase, ...settingLabel(this.rondo, this.row)];
    const context = {
      ...this.#stepContext(this.#sharedScope, new RowSessions(source), this.context.hooks),
      path,
      ...own,
    };
    const { results, interruptedBy } = await playAll(context, (inner) => playSteps(steps, inner));
    if (interruptedBy) throw interruptedBy;
    return results;
  }
}
