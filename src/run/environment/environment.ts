import { isFailure, type StepResult } from "../../model/result.ts";
import type { Row } from "../../model/row.ts";
import { rondoSpanId } from "../../model/span.ts";
import { builtinsOf } from "../../rondo/builtins.ts";
import { defaultsOf } from "../../rondo/modifiers.ts";
import type { Step } from "../../rondo/plan.ts";
import { type Rondo, scopeOf } from "../../rondo/prepare.ts";
import { settingLabel } from "../../rondo/rows.ts";
import { Keys } from "../../template/keys.ts";
import type { Builtins, Scope } from "../../template/scope.ts";
import type { ObservedEnvironment, PlayContext } from "../services.ts";
import type { StepContext } from "../step/context.ts";
import { forgetCalls } from "../step/evidence.ts";
import { playSteps } from "../step/play-steps.ts";
import { RowSessions, type SessionSource } from "../step/row-sessions.ts";
import { holdingOutput } from "../step/secret-captures.ts";
import { beforeStepsOf, deathStep, failedBefore, hookNotes, playableAfterSteps, startStep } from "./hooks.ts";
import { FailedStart, onlyForItsRows, type Server } from "./server.ts";
import type { Stack } from "./stack.ts";

/** A rondo on a stack, with `before` and `after` played around the rows that share it. */
export class Environment implements ObservedEnvironment {
  readonly #builtins: Builtins;
  /** Holds what `before` captured. Rows look through to it, and so see the captures of a restart too. */
  readonly #hookScope: Scope;
  #state: "new" | "started" | "open" = "new";
  #opened?: Promise<void>;

  constructor(
    readonly rondo: Rondo,
    private readonly context: PlayContext,
    readonly stack: Stack,
    readonly setting: string,
    /** The first row with this setting. */
    private readonly row: Row | undefined,
  ) {
    this.#builtins = builtinsOf(rondo.plan, stack);
    this.#hookScope = scopeOf(rondo, undefined, this.#builtins);
  }

  /** A server that has crashed is started again, and its part of `before` is played on it. */
  readonly session: SessionSource = (name, refusals) => this.#server(name).working(this.#prepareAgain, refusals);

  hasStarted(name: string): boolean {
    return this.#server(name).hasStarted;
  }

  /** Starts the stack and plays `before`, once. Undefined where a row may start at once. */
  open(): Promise<unknown> | undefined {
    if (this.#state !== "open") {
      this.#opened ??= this.#open();
      return this.#opened;
    }
    if (this.rondo.plan.before.length === 0) return undefined;
    // A row may read what `before` captured ahead of its first call, so a restart cannot wait until then.
    const lost = [...this.rondo.servers.keys()].filter((name) => this.#server(name).isLost);
    return lost.length > 0 ? Promise.all(lost.map((name) => this.session(name))) : undefined;
  }

  /** Where a row's steps start from. The environment must be open. */
  contextFor(row: Row | undefined): StepContext {
    const scope = this.#hookScope.handedTo(new Keys(this.rondo.layers, this.#builtins, row));
    return this.#stepContext(scope, this.session, row);
  }

  /** Tells those who follow the run of a row that was played on these servers. */
  rowEnded(results: readonly StepResult[], keys: Scope): void {
    this.context.observer?.played(this, results);
    this.context.onRowEnd?.(keys);
    if (this.context.evidence?.artifacts) forgetCalls(results);
  }

  /**
   * Plays `after`, even behind a `before` that failed half way. Gives its steps, and one more if a server has died
   * between calls. The stack stays up.
   */
  async close(isStackToStop = false): Promise<readonly StepResult[]> {
    const { signal, observer } = this.context;
    const allRan = !this.rondo.servers.keys().some((name) => this.#server(name).neverRan);
    const observing = this.#state === "open" && allRan && !signal.aborted ? observer?.closing(this) : undefined;
    await Promise.allSettled([observing]);
    const after = this.#state === "new" ? [] : await this.#playAfter();
    await observing;
    const deaths = await this.stack.takeDeaths(isStackToStop);
    return deaths.length > 0 ? [...after, deathStep(deaths)] : after;
  }

  #server(name: string): Server {
    return this.stack.server(name);
  }

  #stepContext(scope: Scope, source: SessionSource, row?: Row): StepContext {
    const { timeoutMs, safe, secrets, baselines, evidence, traceId, signal } = this.context;
    const { rondo } = this;
    const sessions = new RowSessions(source);
    return {
      rondo,
      row,
      sessions,
      defaults: defaultsOf(rondo.plan.defaults, scope, rondo.table !== undefined && !row),
      workspace: this.stack.workspace(),
      ports: this.stack.ports,
      timeoutMs,
      safe,
      secrets,
      baselines,
      evidence,
      tracing: traceId === undefined ? undefined : { traceId },
      logs: this.stack.logs,
      scope,
      path: [],
      stopsAtFailure: false,
      signal,
    };
  }

  async #open(): Promise<void> {
    const { serversUsingRows, workspaceUsesRows } = this.rondo.usage;
    await this.stack.start();
    this.#state = "started";
    await this.#playBefore(this.rondo.plan.before).catch((error) => {
      throw serversUsingRows.size > 0 || workspaceUsesRows ? onlyForItsRows(error) : error;
    });
    this.#state = "open";
  }

  readonly #prepareAgain = (restarted: string): Promise<void> => this.#playBefore(beforeStepsOf(restarted, this.rondo));

  async #playBefore(steps: readonly Step[]): Promise<void> {
    const context = this.#stepContext(this.#hookScope, (name, refusals) => this.#server(name).current(refusals));
    const results = await this.#playHook("before", steps, { ...context, stopsAtFailure: true });
    if (results.some(isFailure)) throw failedBefore(results);
  }

  async #playAfter(): Promise<readonly StepResult[]> {
    const steps = playableAfterSteps(this.rondo, (name) => this.#server(name).neverRan);
    const context = this.#stepContext(this.#hookScope, this.session);
    return this.#playHook("after", steps, { ...context, signal: undefined }).catch((error) => {
      if (error instanceof FailedStart) return [startStep(error)];
      throw error;
    });
  }

  async #playHook(
    hook: "before" | "after",
    steps: readonly Step[],
    context: StepContext,
  ): Promise<readonly StepResult[]> {
    const path = [hook, ...settingLabel(this.rondo, this.row)];
    // A hook that passes is in no report, so a span of its own would be a parent that never comes.
    const tracing = context.tracing && { ...context.tracing, spanId: rondoSpanId(context.tracing.traceId) };
    const { results: own, interruptedBy } = await holdingOutput(context, () =>
      playSteps(steps, { ...context, path, tracing }),
    );
    const results = [...own, ...(context.baselines?.lateFailures(context.sessions) ?? [])];
    if (this.context.evidence?.verbose) for (const note of hookNotes(hook, results)) this.context.notify("note", note);
    if (interruptedBy || results.some(isFailure)) context.baselines?.discard({ rondo: this.rondo, path });
    if (interruptedBy) throw interruptedBy;
    this.context.observer?.played(this, results);
    return results;
  }
}
