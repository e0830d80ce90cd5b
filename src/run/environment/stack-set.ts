import type { Problem } from "../../base/problem.ts";
import type { Row } from "../../base/row.ts";
import { settleAll } from "../../base/system/wait.ts";
import type { Rondo } from "../../rondo/rondo.ts";
import type { StackContext } from "../context.ts";
import { Stack } from "./stack.ts";

/** Whether a rondo's settings can all work in one workspace, on the same services. */
export function settingsShareStack({ plan, usage, isolated, hasStackPerJob }: Rondo): boolean {
  // With hooks, one setting would play them on what the others still use.
  const hasHooks = plan.before.length + plan.after.length > 0;
  return usage.serversUsingRows.size > 0 && !usage.servicesUseRows && !isolated && !hasHooks && !hasStackPerJob;
}

/** The stacks of a rondo, by their settings. Under `--reuse-server`, the set goes on to a later rondo. */
export class StackSet {
  readonly #shared?: Stack;
  readonly #stacks = new Map<string, Stack>();
  /** The keys of stacks that came from an earlier rondo, and that this one has not asked for. */
  readonly #spare = new Set<string>();
  #closedStartMs = 0;

  constructor(rondo: Rondo, context: StackContext) {
    if (settingsShareStack(rondo)) this.#shared = new Stack(rondo, context);
  }

  get isSound(): boolean {
    return this.#all().every((stack) => stack.isSound);
  }

  /** The time that all its stacks have taken to start. */
  get startMs(): number {
    return this.#all().reduce((sum, stack) => sum + stack.startMs, this.#closedStartMs);
  }

  get(key: string, rondo: Rondo, context: StackContext, row: Row | undefined): Stack {
    this.#spare.delete(key);
    return this.#stacks.getOrInsertComputed(key, () => new Stack(rondo, context, { row, shared: this.#shared }));
  }

  /** Takes a stack out, so that the next row with its key gets a new one, and closes it once `lastUse` has settled. */
  async remove(key: string, lastUse?: Promise<unknown>): Promise<void> {
    const stack = this.#stacks.get(key);
    this.#stacks.delete(key);
    await Promise.allSettled([lastUse]);
    this.#closedStartMs += stack?.startMs ?? 0;
    await stack?.close();
  }

  /** For just before `close`. */
  async takeDeaths(): Promise<Problem[]> {
    return (await Promise.all(this.#all().map((stack) => stack.takeDeaths(true)))).flat();
  }

  /** The stacks that the last rondo did not need are closed, so that they cannot pile up. */
  async passTo(context: StackContext): Promise<void> {
    await Promise.all([...this.#spare].map((key) => this.remove(key)));
    for (const key of this.#stacks.keys()) this.#spare.add(key);
    await Promise.all(this.#all().map((stack) => stack.passTo(context)));
  }

  async close(): Promise<void> {
    try {
      await settleAll([...this.#stacks.keys()].map((key) => this.remove(key)));
    } finally {
      await this.#shared?.close();
    }
  }

  #all(): Stack[] {
    return [...this.#stacks.values(), ...(this.#shared ? [this.#shared] : [])];
  }
}
