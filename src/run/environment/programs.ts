// What servers and services have in common: how they are stopped, and what they log.

import { addNew } from "../../base/collections.ts";
import { formatDuration } from "../../base/duration.ts";
import type { Notify } from "../../base/event.ts";
import type { LogCopy } from "../../base/evidence.ts";
import type { Problem } from "../../base/problem.ts";
import { DEFAULT_STOP_TIMEOUT_MS, type StopPolicy } from "../../base/system/process/child.ts";
import type { ProcessLog } from "../../base/system/process/log.ts";
import type { ServerPlan } from "../../rondo/plan.ts";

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

/** What the servers and services of one stack have logged, with those of the stack that it shares. */
export class StackLogs {
  readonly #services = new Map<string, ProcessLog>();
  readonly #copies: LogCopy[] = [];

  constructor(private readonly shared?: StackLogs) {}

  /** Empty unless the run keeps whole logs. */
  get copies(): readonly LogCopy[] {
    return this.shared ? [...this.#copies, ...this.shared.copies] : this.#copies;
  }

  addCopy(copy: LogCopy | undefined): LogCopy | undefined {
    if (copy) this.#copies.push(copy);
    return copy;
  }

  addService(name: string, log: ProcessLog): void {
    this.#services.set(name, log);
  }

  /** What each service has written since that time. Undefined where all were silent. */
  servicesSince(time: number): Problem["services"] {
    if (this.shared) return this.shared.servicesSince(time);
    const outputs = [...this.#services].flatMap(([name, log]) => {
      const output = log.since(time);
      return output === undefined ? [] : [[name, output] as const];
    });
    return outputs.length > 0 ? outputs : undefined;
  }

  close(): void {
    for (const copy of this.#copies) copy.close();
  }
}
