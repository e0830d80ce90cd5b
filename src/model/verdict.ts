import type { Summary } from "./event.ts";
import { Exit, type ExitCode, type FatalError } from "./fatal.ts";
import type { Problem } from "./problem.ts";
import { isFailure, noCases, type Status } from "./result.ts";

const NOTHING_CHECKED: Problem = {
  message: "no call was answered, so nothing was checked",
  hint: "every step was skipped, made no call, or had its failure ignored",
};

/** The one place where results become an exit code. The highest code that applies wins. */
export class Verdict {
  readonly #counts: Record<Status, number> = noCases();
  readonly #stopped: Problem[] = [];
  #worstCode: ExitCode = Exit.ok;
  #checked = false;

  count(result: { readonly status: Status }): void {
    this.#counts[result.status]++;
    if (isFailure(result)) this.raise(Exit.failed);
  }

  /** A server answered a case, or the run may rightly be empty. Without this, no run exits 0. */
  markChecked(): void {
    this.#checked = true;
  }

  raise(code: ExitCode): void {
    if (code > this.#worstCode) this.#worstCode = code;
  }

  stop({ exitCode, problems }: FatalError): void {
    this.raise(exitCode);
    this.#stopped.push(...problems.filter((problem) => !this.#stopped.some((known) => Bun.deepEquals(known, problem))));
  }

  get failing(): boolean {
    return this.#worstCode !== Exit.ok;
  }

  get passing(): boolean {
    return this.#checked && !this.failing;
  }

  summary(durationMs: number): Summary {
    const idle = !this.#checked && !this.failing;
    return {
      counts: { ...this.#counts },
      durationMs,
      exitCode: idle ? Exit.badInput : this.#worstCode,
      stopped: idle ? [NOTHING_CHECKED] : [...this.#stopped],
      checked: this.#checked,
      worstCode: this.#worstCode,
    };
  }
}
