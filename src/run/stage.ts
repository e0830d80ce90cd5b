import { unavailable } from "../model/fatal.ts";
import type { Problem } from "../model/problem.ts";
import { isFailure } from "../model/result.ts";
import type { Row } from "../model/row.ts";
import type { Step } from "../rondo/plan.ts";
import { type Rondo, scopeOf } from "../rondo/prepare.ts";
import { settingLabel } from "../rondo/rows.ts";
import { serversCalledBy } from "../rondo/servers.ts";
import { Keys } from "../template/keys.ts";
import type { Scope } from "../template/scope.ts";
import { type Frame, Player } from "./player.ts";
import type { Observed, PlayedStep, Reach, Runtime } from "./runtime.ts";
import { FailedStart, onlyForItsRows, type Server } from "./server.ts";
import type { Site } from "./site.ts";
import { playSteps } from "./steps.ts";

function beforeProblems(steps: readonly PlayedStep[]): Problem[] {
  return steps.filter(isFailure).flatMap(({ name, at, problems, sent }) =>
    problems.map((problem) => ({
      ...problem,
      message: `the before step "${name}" failed: ${problem.message}`,
      place: at,
      facts: [...(problem.facts ?? []), ...(sent === undefined ? [] : [["sent", sent] as const])],
    })),
  );
}

/** A site with `before` and `after` played around the rows that share it. */
export class Stage implements Observed {
  /** Holds what `before` captured. Rows look through to it, and so see the captures of a restart too. */
  readonly #hooks: Scope;
  #state: "new" | "seeded" | "open" = "new";
  #opened?: Promise<void>;

  constructor(
    readonly rondo: Rondo,
    private readonly runtime: Runtime,
    private readonly site: Site,
    readonly setting: string,
  ) {
    this.#hooks = scopeOf(rondo, undefined, site.builtins);
  }

  /** For rows: a server that has crashed is started again, and its part of `before` is played on it. */
  readonly reach: Reach = (name) => this.#server(name).working(this.#prepareAgain);

  hasStarted(name: string): boolean {
    return this.#server(name).hasStarted;
  }

  /** Seeds the workspace and plays `before`. Undefined where a row may start at once. */
  open(): Promise<unknown> | undefined {
    if (this.#state !== "open") {
      this.#opened ??= this.#open();
      return this.#opened;
    }
    if (this.rondo.plan.before.length === 0) return undefined;
    // A row may read what `before` captured ahead of its first call.
    const lost = [...this.site.servers].filter(([, server]) => server.isLost);
    return lost.length > 0 ? Promise.all(lost.map(([name]) => this.reach(name))) : undefined;
  }

  /** Where a row's steps start from. The stage must be open. */
  frameFor(row: Row | undefined): Frame {
    const { rondo, runtime, site } = this;
    const scope = this.#hooks.handedTo(new Keys(rondo.layers, site.builtins, row));
    const player = new Player(runtime, rondo, this.reach, site.workspace, row);
    return { player, scope, path: [], stopsAtFailure: false, signal: runtime.run.signal };
  }

  /** Plays `after`, even behind a `before` that failed half way, and stops what the site owns. */
  async close(): Promise<readonly PlayedStep[]> {
    const { run, observer } = this.runtime;
    const allRan = ![...this.site.servers.values()].some((server) => server.neverRan);
    const observing = this.#state === "open" && allRan && !run.signal.aborted ? observer?.closing(this) : undefined;
    try {
      await Promise.allSettled([observing]);
      const after = this.#state === "new" ? [] : await this.#playAfter();
      await observing;
      return after;
    } finally {
      await this.site.close();
    }
  }

  #server(name: string): Server {
    return this.site.servers.get(name) as Server;
  }

  async #open(): Promise<void> {
    const { serversUsingRows, workspaceUsesRows } = this.rondo.survey;
    await this.site.seed();
    this.#state = "seeded";
    await this.#playBefore(this.rondo.plan.before).catch((error) => {
      throw serversUsingRows.size > 0 || workspaceUsesRows ? onlyForItsRows(error) : error;
    });
    this.#state = "open";
  }

  readonly #prepareAgain = (restarted: string): Promise<void> =>
    this.#playBefore(
      this.rondo.plan.before.filter((step) => {
        const called = serversCalledBy([step], this.rondo);
        return called.size === 0 || called.has(restarted);
      }),
    );

  async #playBefore(steps: readonly Step[]): Promise<void> {
    const played = await this.#playHook("before", steps, (name) => this.#server(name).current());
    if (played.some(isFailure)) throw unavailable(...beforeProblems(played));
  }

  async #playAfter(): Promise<PlayedStep[]> {
    const canPlay = (step: Step): boolean =>
      ![...serversCalledBy([step], this.rondo)].some((name) => this.#server(name).neverRan);
    try {
      return await this.#playHook("after", this.rondo.plan.after.filter(canPlay), this.reach);
    } catch (error) {
      if (error instanceof FailedStart) return [error.asStep()];
      throw error;
    }
  }

  async #playHook(hook: "before" | "after", steps: readonly Step[], reach: Reach): Promise<PlayedStep[]> {
    const { rondo, runtime, site } = this;
    const player = new Player(runtime, rondo, reach, site.workspace);
    const path = [hook, ...settingLabel(rondo, site.row)];
    const isBefore = hook === "before";
    await playSteps(steps, {
      player,
      scope: this.#hooks,
      path,
      stopsAtFailure: isBefore,
      signal: isBefore ? runtime.run.signal : undefined,
    });
    runtime.observer?.played(this, player.results);
    return player.results;
  }
}
