import { resolve } from "node:path";
import { formatDuration } from "../../base/duration.ts";
import { Exit, FatalError } from "../../base/fatal.ts";
import { textOf } from "../../base/json.ts";
import { type Problem, ProblemError } from "../../base/problem.ts";
import { settleAll } from "../../base/system/wait.ts";
import { sortedByKey } from "../../base/words.ts";
import { templatesIn } from "../../language/template/references.ts";
import type { Scope } from "../../language/template/scope.ts";
import { Template } from "../../language/template/template.ts";
import { type Rondo, scopeOf } from "../../rondo/rondo.ts";
import type { StackContext } from "../context.ts";
import { StackSet, settingsShareStack } from "./stack-set.ts";

/** The templates whose text is a path from the folder of the file that wrote them. */
function pathsIn({ plan, servers }: Rondo): Set<Template> {
  const ofServers = [...servers.values()].map(({ roots, tls, auth }) => [
    roots?.map(({ uri }) => uri),
    tls,
    auth && "issuer" in auth && [auth.private_key, auth.certificate],
  ]);
  return new Set(
    templatesIn([
      plan.workspace?.copy,
      ofServers,
      [...plan.apis.values()].map(({ recording, openapi }) => [recording, openapi]),
    ]),
  );
}

/** A template that reads a row stays as it is written, since a set tells its rows' settings apart itself. */
function filled(template: Template, scope: Scope, isPath: boolean): unknown {
  const located = (text: string): string => (isPath ? resolve(template.pathTo(text)) : text);
  try {
    const binding = template.bind(scope);
    if (!binding) return null;
    const text = textOf(binding.value);
    if (!binding.pending) return located(text);
    // No filter has been applied to a pending value yet.
    const filters = template.placeholders.flatMap((placeholder) => placeholder.filters);
    return { pending: text.startsWith("<<workspace>>") ? text : located(text), source: filters[0] && template.source };
  } catch (error) {
    if (error instanceof ProblemError) return { source: located(template.source) };
    throw error;
  }
}

/** A piece of a rondo with its templates filled, as text that does not depend on where or how it was written. */
function describe(piece: unknown, rondo: Rondo): string {
  const [scope, paths] = [scopeOf(rondo), pathsIn(rondo)];
  return JSON.stringify(piece, (key, value) => {
    if (key === "place") return undefined;
    if (value instanceof Template) return filled(value, scope, paths.has(value));
    if (value instanceof Map) return sortedByKey(value);
    const isRecord = typeof value === "object" && value !== null && !Array.isArray(value);
    return isRecord ? Object.fromEntries(sortedByKey(Object.entries(value))) : value;
  });
}

/** The same for rondos that start the same programs, wherever those then work. */
function serversKeyOf(rondo: Rondo): string {
  return describe([...rondo.servers.values(), rondo.copy], rondo);
}

/** The same for rondos that can play on each other's stacks. */
export function stackKeyOf(rondo: Rondo): string {
  const { servers, plan, usage, uses } = rondo;
  const fromRows = [[...usage.serversUsingRows], usage.servicesUseRows, settingsShareStack(rondo)];
  // What a client declares in its handshake may change what a server offers.
  return describe(
    [[...servers], [...plan.services], [...plan.apis], plan.workspace, fromRows, uses, rondo.copy],
    rondo,
  );
}

const isShareable = ({ plan, isolated }: Rondo): boolean => plan.isolate === "none" && !isolated;

/** No more sets than this wait for a later rondo with their servers running. */
const MOST_IDLE = 8;
/** Repeated starts that took less than this in all get no note. */
const NOTABLE_MS = 500;

interface Idle {
  readonly key: string;
  readonly stacks: StackSet;
  /** The context of the rondo that had the stacks last. */
  readonly context: StackContext;
}

/** Lends each rondo its stacks. Under `--reuse-server` they go on to the next rondo with the same, one at a time. */
export class StackKeeper {
  /** The stack key of each rondo that may share its stacks, and has not begun. */
  readonly #keys = new Map<Rondo, string>();
  /** The same rondos, by their key. */
  readonly #waiting = new Map<string, Set<Rondo>>();
  #idle: Idle[] = [];
  readonly #starts: { rondo: Rondo; ms: number }[] = [];
  /** Servers that died once their rondo was over. They fail the run at its end, so that the other rondos still play. */
  readonly #deaths: { context: StackContext; problems: Problem[] }[] = [];

  constructor(sharing: readonly Rondo[]) {
    // A notification or a line of stderr does not name its call, so only a server of its own keeps another rondo's late ones from a step.
    for (const rondo of sharing)
      if (isShareable(rondo) && !rondo.uses.notifications && !rondo.usage.needsServersAlone)
        this.#keys.set(rondo, stackKeyOf(rondo));
    for (const [rondo, key] of this.#keys) this.#waiting.getOrInsertComputed(key, () => new Set()).add(rondo);
  }

  async lend<T>(
    rondo: Rondo,
    context: StackContext,
    use: (stacks: StackSet, isReused: boolean) => Promise<T>,
  ): Promise<T> {
    const key = this.#keys.get(rondo);
    this.#keys.delete(rondo);
    if (key !== undefined) this.#waiting.get(key)?.delete(rondo);
    const reused = await this.#take(key);
    const stacks = reused ?? new StackSet(rondo, context);
    try {
      await reused?.passTo(context);
      return await use(stacks, reused !== undefined);
    } finally {
      if (isShareable(rondo)) this.#starts.push({ rondo, ms: stacks.startMs });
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
    const takers = this.#waiting.get(key)?.size ?? 0;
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
