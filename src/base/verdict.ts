import type { MergedEnding, RawEvent, Summary } from "./event.ts";
import { Exit, type ExitCode } from "./fatal.ts";
import type { Problem } from "./problem.ts";
import { type CaseResult, hasChecked, isFailure, noCases, type Status } from "./result.ts";

const NOTHING_CHECKED: Problem = {
  message: "no call was answered, so nothing was checked",
  hint: "every step was skipped, made no call, or ignored a call that got no answer",
};

const NOTHING_COMPARED: Problem = {
  message: "no call was compared with the reference",
  hint: "every step was skipped, has snapshot: false, or gave nothing but noise or what a mask hides",
};

/** Why a run ended early, and with which code. A FatalError is one. */
interface EarlyEnd {
  readonly exitCode: ExitCode;
  readonly problems: readonly Problem[];
}

/** Derives the exit code from a run's events, so that no command has to remember to. The highest code wins. */
export class Verdict {
  readonly #counts: Record<Status, number> = noCases();
  readonly #stopped: Problem[] = [];
  #worstCode: ExitCode = Exit.ok;
  #checked = false;
  #whyUnchecked = NOTHING_CHECKED;
  /** No call was tried, and no failure cleared. */
  #isAllSkipped = true;
  #mayBeIdle = false;
  #merged?: MergedEnding;

  observe(event: RawEvent): void {
    switch (event.type) {
      case "start":
        // The user asked for these two kinds of run, in which nothing is called.
        this.#checked ||= event.run.dryRun === true || event.run.expectedRows === 0;
        if (event.run.compares) this.#whyUnchecked = NOTHING_COMPARED;
        return;
      case "unchecked":
        this.#whyUnchecked = event.why;
        return;
      case "case":
        this.#count(event.result);
        return;
      case "merged":
        this.#merged = event.ending;
        this.#checked ||= event.ending.checked;
        this.stop({ exitCode: event.ending.worstCode, problems: event.ending.stopped });
        return;
      case "partial":
        // A shard does not vouch for the run that it is merged into.
        this.#mayBeIdle = this.#isAllSkipped;
        return;
      case "suite":
      case "suite-end":
      case "server":
      case "notice":
      case "progress":
      case "panel":
      case "tentative":
        return;
      default:
        event satisfies never;
    }
  }

  stop({ exitCode, problems }: EarlyEnd): void {
    this.#raise(exitCode);
    this.#stopped.push(...unknownAmong(this.#stopped, problems));
  }

  get failing(): boolean {
    return this.#worstCode !== Exit.ok;
  }

  get passing(): boolean {
    return this.#checked && !this.failing;
  }

  /** A merged report keeps the time of the runs that it came from. */
  summary(durationMs: number): Summary {
    const idle = !this.#checked && !this.#mayBeIdle && !this.failing;
    return {
      counts: { ...this.#counts },
      durationMs: this.#merged?.durationMs ?? durationMs,
      exitCode: idle ? Exit.badInput : this.#worstCode,
      stopped: idle ? [this.#whyUnchecked] : [...this.#stopped],
      checked: this.#checked,
      worstCode: this.#worstCode,
    };
  }

  #count(result: CaseResult): void {
    this.#counts[result.status]++;
    if (isFailure(result)) this.#raise(Exit.failed);
    for (const step of result.steps) {
      const { basis, cleared } = step;
      if (basis || cleared) this.#isAllSkipped = false;
      if (hasChecked(step)) this.#checked = true;
      // A known crash or hang that happens again is what the row was there to check.
      else if (basis === "fault") this.#checked ||= result.xfail !== undefined;
      else if (basis === "failed-start") this.#raise(Exit.unavailable);
    }
  }

  #raise(code: ExitCode): void {
    if (code > this.#worstCode) this.#worstCode = code;
  }
}

function unknownAmong(known: readonly Problem[], problems: readonly Problem[]): Problem[] {
  return problems.filter((problem) => !known.some((other) => Bun.deepEquals(other, problem)));
}

/** A finished run's summary, with a failure that came on top, such as a report that could not be written. */
export function withFailure(summary: Summary, { exitCode, problems }: EarlyEnd): Summary {
  const worstCode = Math.max(summary.worstCode, exitCode) as ExitCode;
  const earlier = summary.worstCode === Exit.ok ? [] : summary.stopped;
  return { ...summary, exitCode: worstCode, worstCode, stopped: [...earlier, ...unknownAmong(earlier, problems)] };
}
