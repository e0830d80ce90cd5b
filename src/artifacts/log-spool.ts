import { appendFileSync, readFileSync } from "node:fs";
import { type LogCopy, RESTART_MARK } from "../model/evidence.ts";
import { formatBytes, LIMITS } from "../model/limits.ts";
import type { Secrets } from "../model/secrets.ts";
import { reasonOf } from "../system/errno.ts";

const HELD_IN_MEMORY = 64 * 1024;

/**
 * One server's or service's log, in a private temporary file until the run ends. Only then are all secrets known: a
 * server may log a token before the reply from which a step captures it.
 */
export class LogSpool implements LogCopy {
  #pending = "";
  #bytes = 0;
  #file?: string;
  /** Why it takes no more. */
  #ending?: string;

  constructor(
    /** Such as `server-default`. */
    readonly name: string,
    private readonly newFile: () => string,
    readonly close: () => void,
  ) {}

  get isEmpty(): boolean {
    return this.#bytes === 0;
  }

  readonly write = (lines: string): void => {
    if (this.#ending) return;
    this.#bytes += Buffer.byteLength(lines);
    if (this.#bytes > LIMITS.logBytes) this.#ending = `it passed the limit of ${formatBytes(LIMITS.logBytes)}`;
    else this.#pending += lines;
    if (this.#pending.length > HELD_IN_MEMORY) this.#flush();
  };

  masked(secrets: Secrets): string {
    const starts = ((this.#file ? readFileSync(this.#file, "utf8") : "") + this.#pending).split(RESTART_MARK);
    const text = starts.map((start) => secrets.maskLog(start)).join(RESTART_MARK);
    return this.#ending ? `${text}(Refrain kept no more of this log: ${this.#ending})\n` : text;
  }

  #flush(): void {
    try {
      const file = this.#file ?? this.newFile();
      appendFileSync(file, this.#pending);
      this.#file = file;
      this.#pending = "";
    } catch (error) {
      this.#ending = reasonOf(error);
    }
  }
}
