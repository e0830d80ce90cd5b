import type { Flag } from "../../base/command-line.ts";
import type { Notify } from "../../base/event.ts";
import { type Problem, problemKey } from "../../base/problem.ts";
import type { Rondo } from "../../rondo/rondo.ts";
import { CaseEmitter } from "../../run/cases.ts";
import type { Run } from "../../run/context.ts";
import type { CaseOptions } from "../../run/hooks.ts";
import type { Feature } from "../feature.ts";
import { shardIn } from "../shards/shards.ts";

export const STRICT: Flag = { name: "strict", judges: true, task: "gates", help: "Fails on warnings too" };

interface Held {
  /** The rondo that earned it. Absent where it is about the run as a whole. */
  readonly file?: string;
  readonly problem: Problem;
}

const MOST_HELD = 1000;

/** Holds back the warnings that are to fail a run, until the suite that they belong to can take them as cases. */
export class StrictWarnings {
  readonly #held = new Map<string, Held>();
  /** Undefined until the rondos have been read. */
  #rondos?: readonly Rondo[];

  constructor(private readonly show: Notify) {}

  get hasAny(): boolean {
    return this.#held.size > 0;
  }

  /** The same run, whose warnings are held back where they are to fail it. */
  watching<R extends Run>(run: R): R {
    const notify: Notify = (level, problem, file) => {
      if (level === "note" || (this.#rondos && !this.#failedRondo({ file, problem }))) run.notify(level, problem);
      // Until the rondos are known, any one of them may be the only warning that fails the run.
      else if (!this.#rondos || this.#held.size < MOST_HELD)
        this.#held.getOrInsert(`${file} ${problemKey(problem)}`, { file, problem });
    };
    return { ...run, notify, lane: () => this.watching(run.lane()) };
  }

  /** Shows the warnings so far that no strict rondo answers for. */
  learn(rondos: readonly Rondo[]): void {
    this.#rondos = rondos;
    this.#showAll(this.#take((held) => !this.#failedRondo(held)));
  }

  /** Gives the warnings that fail this rondo, and forgets them. Without a rondo, gives all that are left. */
  takeFailures(rondo?: Rondo): Problem[] {
    return this.#take((held) => !rondo || this.#failedRondo(held) === rondo);
  }

  /** For a run that ends before any suite could take them. */
  showRest(): void {
    this.#showAll(this.takeFailures());
  }

  /** The rondo that a warning fails: its own, or the first strict one if it is about the whole run. */
  #failedRondo({ file, problem }: Held): Rondo | undefined {
    const rondos = this.#rondos ?? [];
    const own = rondos.find(({ plan }) => plan.file === (file ?? problem.place?.file));
    return (own ? [own] : rondos).find(({ plan }) => plan.strict);
  }

  #take(isTaken: (held: Held) => boolean): Problem[] {
    const taken = [...this.#held].filter(([, held]) => isTaken(held));
    for (const [key] of taken) this.#held.delete(key);
    return taken.map(([, { problem }]) => problem);
  }

  #showAll(problems: readonly Problem[]): void {
    for (const problem of problems) this.show("warning", problem);
  }
}

export function strictRondo(rondo: Rondo): Rondo {
  return { ...rondo, plan: { ...rondo.plan, strict: true } };
}

export const strict: Feature = {
  flags: [STRICT],
  hooks({ line, run }) {
    const warnings = new StrictWarnings(run.notify);
    const fail = (rondo: Rondo, options: CaseOptions, problems: readonly Problem[]): void => {
      for (const problem of problems) new CaseEmitter(rondo, options).warning(problem);
    };
    return {
      aroundRun: (own, play) => play(warnings.watching(own)).then(() => warnings.showRest()),
      prepare: (rondo) => (line.has(STRICT) ? strictRondo(rondo) : rondo),
      async aroundSuites(suites, play) {
        const rondos = suites.selections.map(({ rondo }) => rondo);
        warnings.learn(rondos);
        await play(suites);
        // These came after their own suite had ended.
        fail(rondos.at(-1) as Rondo, { emit: run.emit }, warnings.takeFailures());
      },
      async aroundSuite(suite, play) {
        const { rondo, count, spared } = suite.selection;
        const shard = shardIn(line);
        try {
          await play({ ...suite, hasFailed: () => suite.hasFailed() || warnings.hasAny });
        } finally {
          const failures = warnings.takeFailures(rondo);
          // The shards that have rows of this rondo fail on its warnings, or else the first, so that a merge has each once.
          if (count > 0 || !shard || (shard.index === 1 && spared === 0)) fail(rondo, suite, failures);
          else for (const warning of failures) run.notify("warning", warning);
        }
      },
    };
  },
};
