import { formatDuration } from "../../model/duration.ts";
import { Exit, FatalError } from "../../model/fatal.ts";
import type { Problem } from "../../model/problem.ts";
import type { Rondo } from "../../rondo/rondo.ts";
import { settleAll } from "../../system/wait.ts";
import type { StackContext } from "../context.ts";
import { serversKeyOf, stackKeyOf } from "./stack-key.ts";
import { StackSet } from "./stack-set.ts";

/** No more sets than this wait for a later rondo with their servers running. */
const MOST_IDLE = 8;
/** Repeated starts that took less than this in all get no note. */
const NOTABLE_MS = 500;

interface Idle {
  readonly key: string;
  readonly stacks: StackSet;
  /** That of the rondo which had them last. */
  readonly context: StackContext;
}

/** Lends each rondo its stacks. Under `--reuse-server` they go on to the next rondo with the same, one at a time. */
export class StackKeeper {
  /** The stack key of each rondo that may share its stacks, and has not begun. */
  readonly #waiting = new Map<Rondo, string>();
  #idle: Idle[] = [];
  readonly #starts: { rondo: Rondo; ms: number }[] = [];
  /** Servers that died once their rondo was over. They fail the run at its end, so that the other rondos still play. */
  readonly #deaths: { context: StackContext; problems: Problem[] }[] = [];

  constructor(sharing: readonly Rondo[]) {
    // A notification does not name its call, so only a server of its own keeps another rondo's late ones from a step.
    for (const rondo of sharing)
      if (!rondo.isolated && !rondo.uses.notifications) this.#waiting.set(rondo, stackKeyOf(rondo));
  }

  async lend<T>(
    rondo: Rondo,
    context: StackContext,
    use: (stacks: StackSet, isReused: boolean) => Promise<T>,
  ): Promise<T> {
    const key = this.#waiting.get(rondo);
    this.#waiting.delete(rondo);
    const reused = await this.#take(key);
    const stacks = reused ?? new StackSet(rondo, context);
    try {
      await reused?.passTo(context);
      return await use(stacks, reused !== undefined);
    } finally {
      if (!rondo.isolated) this.#starts.push({ rondo, ms: stacks.startMs });
      if (key !== undefined && this.#isWanted(key) && stacks.isSound) this.#idle.push({ key, stacks, context });
      else await this.#stop({ stacks, context });
    }
  }

  /** A note, where starting the same servers again took most of the time that there was. */
  adviceAfter(totalMs: number): Problem | undefined {
    if (this.#starts.length < 2) return undefined;
    const byServers = Map.groupBy(this.#starts, ({ rondo }) => serversKeyOf(rondo));
    const repeats = [...byServers.values()].flatMap((starts) => starts.slice(1));
    const ms = repeats.reduce((sum, start) => sum + start.ms, 0);
    if (ms < NOTABLE_MS || ms < totalMs / 2) return undefined;
    return {
      message: `${formatDuration(ms)} of this run went on starting the same server again`,
      hint: "--reuse-server shares it among rondos with the same settings, and --parallel N plays N rondos at once",
    };
  }

  async close(): Promise<void> {
    await settleAll(this.#idle.splice(0).map((idle) => this.#stop(idle)));
    for (const { context, problems } of this.#deaths) context.abort(new FatalError(Exit.failed, problems));
  }

  async #stop({ stacks, context }: Omit<Idle, "key">): Promise<void> {
    const problems = await stacks.takeDeaths();
    if (problems.length > 0) this.#deaths.push({ context, problems });
    await stacks.close();
  }

  #isWanted(key: string): boolean {
    const takers = [...this.#waiting.values()].filter((other) => other === key).length;
    return this.#idle.length < MOST_IDLE && takers > this.#idle.filter((idle) => idle.key === key).length;
  }

  async #take(key: string | undefined): Promise<StackSet | undefined> {
    const taken = this.#idle.find((idle) => idle.key === key);
    this.#idle = this.#idle.filter((idle) => idle !== taken);
    // A server may have died while it waited.
    if (!taken || taken.stacks.isSound) return taken?.stacks;
    await this.#stop(taken);
    return this.#take(key);
  }
}
