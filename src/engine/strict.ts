import type { Notify } from "../model/event.ts";
import type { Problem } from "../model/problem.ts";
import { problemKey } from "../model/problem.ts";
import type { Rondo } from "../rondo/prepare.ts";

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

  constructor(
    private readonly show: Notify,
    private readonly allAreStrict: boolean,
  ) {}

  get hasAny(): boolean {
    return this.#held.size > 0;
  }

  isStrict({ plan }: Rondo): boolean {
    return this.allAreStrict || plan.strict;
  }

  /** The way to notify of the rondo in this file or, without one, of the run as a whole. */
  readonly notifyFor =
    (file?: string, show: Notify = this.show): Notify =>
    (level, problem) => {
      if (level === "note" || (this.#rondos && !this.#failedRondo({ file, problem }))) show(level, problem);
      // Until the rondos are known, any one of them may be the only warning that fails the run.
      else if (!this.#rondos || this.#held.size < MOST_HELD)
        this.#held.getOrInsert(`${file} ${problemKey(problem)}`, { file, problem });
    };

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
    return (own ? [own] : rondos).find((rondo) => this.isStrict(rondo));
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
