import { addNew } from "../model/collections.ts";
import { formatDuration } from "../model/duration.ts";
import type { Notify } from "../model/event.ts";
import type { ServerPlan } from "../rondo/plan.ts";
import { DEFAULT_STOP_TIMEOUT_MS, type StopPolicy } from "../system/process/child.ts";

/** Remembers which of a run's programs do not exit when asked, so that each is waited for only once. */
export class StopPolicies {
  readonly #overdue = new Set<string>();

  constructor(private readonly notify: Notify) {}

  /** Copies are known by their command as written, since each has its own workspace and ports. `what` names it. */
  of(what: string, { command, args }: Pick<ServerPlan, "command" | "args">, given?: number): StopPolicy {
    const timeoutMs = given ?? DEFAULT_STOP_TIMEOUT_MS;
    const key = JSON.stringify([timeoutMs, command?.source, args.map(({ source }) => source)]);
    const overdue = this.#overdue;
    return {
      get timeoutMs(): number {
        return overdue.has(key) ? 0 : timeoutMs;
      },
      onOverdue: () => {
        if (!addNew(overdue, key) || given !== undefined) return;
        this.notify("note", {
          message: `${what} was still running ${formatDuration(timeoutMs)} after it was asked to exit, and was ended by force`,
          hint: "stop_timeout sets how long to wait",
        });
      },
    };
  }
}
