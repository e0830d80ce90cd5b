import type { Artifacts } from "../artifacts/artifacts.ts";
import type { RawEvent } from "../model/event.ts";
import { type CaseResult, isFailure } from "../model/result.ts";
import type { Rondo } from "../rondo/prepare.ts";
import type { Run } from "../run/services.ts";

/** Passes on the events of a rondo whose replies are shown, and has the artifacts of each failed case written. */
export class EvidenceEmitter {
  /** Without a table each step is a case, and a later one may yet find that a part of its reply is a secret. */
  readonly #held?: RawEvent[];
  readonly #release?: () => void;
  #cases = 0;

  constructor(
    private readonly rondo: Rondo,
    private readonly run: Run,
    private readonly artifacts: Artifacts | undefined,
  ) {
    if (rondo.table || rondo.secretCaptures.size === 0) return;
    this.#held = [];
    this.#release = run.secrets.hold();
  }

  readonly emit = (event: RawEvent): void => {
    if (this.#held) this.#held.push(event);
    else this.#passOn(event);
  };

  /** Call it as the rondo ends. */
  flush(): void {
    this.#release?.();
    for (const event of this.#held?.splice(0) ?? []) this.#passOn(event);
  }

  #passOn(event: RawEvent): void {
    this.#cases++;
    if (event.type !== "case" || !this.artifacts || !isFailure(event.result)) {
      this.run.emit(event);
      return;
    }
    const artifacts = this.artifacts.keep(event.result, this.#labelOf(event.result));
    this.run.emit({ ...event, result: { ...event.result, artifacts } });
  }

  #labelOf({ row, name }: CaseResult): string {
    if (row) return `row-${row.number}`;
    return this.rondo.table && name === "after" ? "after" : `case-${this.#cases}`;
  }
}
