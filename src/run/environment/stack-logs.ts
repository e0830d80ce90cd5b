import type { LogCopy } from "../../model/evidence.ts";
import type { Problem } from "../../model/problem.ts";
import type { ProcessLog } from "../../system/process/log.ts";
import type { EvidenceOptions } from "../services.ts";

/** What the servers and services of one stack have logged, with those of the stack that it shares. */
export class StackLogs {
  readonly #services = new Map<string, ProcessLog>();
  readonly #copies: LogCopy[] = [];

  constructor(
    private readonly artifacts: EvidenceOptions["artifacts"],
    private readonly shared?: StackLogs,
  ) {}

  /** Empty unless the run keeps artifacts. */
  get copies(): readonly LogCopy[] {
    return this.shared ? [...this.#copies, ...this.shared.copies] : this.#copies;
  }

  /** Undefined unless the run keeps artifacts. */
  openCopy(kind: "server" | "service", name: string): LogCopy | undefined {
    const copy = this.artifacts?.openLog(kind, name);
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
