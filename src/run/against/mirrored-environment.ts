import type { Row } from "../../model/row.ts";
import type { Rondo } from "../../rondo/prepare.ts";
import type { Binding } from "../../template/scope.ts";
import type { Environment } from "../environment/environment.ts";
import type { LentEnvironment } from "../environment/environment-pool.ts";
import type { StepContext } from "../step/context.ts";
import { RowSessions } from "../step/row-sessions.ts";
import type { Comparisons } from "./comparisons.ts";
import { RowMirror } from "./row-mirror.ts";

/** One copy of the reference, over one row or one scenario. Its sessions and captures carry on as the server's do. */
class Copy {
  readonly #sessions: RowSessions;
  readonly #captures = new Map<string, Binding>();
  #last?: StepContext;

  constructor(readonly environment: Environment) {
    this.#sessions = new RowSessions(environment.session);
  }

  contextFor(row: Row | undefined): StepContext {
    for (const [name, binding] of this.#last?.scope.captures ?? []) this.#captures.set(name, binding);
    const context = { ...this.environment.contextFor(row), sessions: this.#sessions };
    if (this.#last) context.scope.inherit(this.#captures);
    this.#last = context;
    return context;
  }

  async endSubscriptions(): Promise<void> {
    if (this.#last) await this.#sessions.endSubscriptions(this.#last);
  }
}

/** The server's environment for one loan, in which every row's context has a mirror on the references. */
export class MirroredEnvironment implements LentEnvironment {
  readonly rondo: Rondo;
  readonly session: LentEnvironment["session"];
  readonly rowEnded: LentEnvironment["rowEnded"];
  readonly #copies: readonly Copy[];
  readonly #uncaptured = new Set<string>();

  constructor(
    private readonly own: LentEnvironment,
    references: readonly Environment[],
    private readonly comparisons: Comparisons,
    private readonly signal: AbortSignal,
  ) {
    this.rondo = own.rondo;
    this.session = own.session;
    this.rowEnded = own.rowEnded.bind(own);
    this.#copies = references.map((environment) => new Copy(environment));
  }

  contextFor(row: Row | undefined): StepContext {
    const { rondo, comparisons, signal } = this;
    const references = this.#copies.map((copy) => copy.contextFor(row));
    const mirror = new RowMirror(references, {
      comparisons,
      signal,
      hasReference: () => this.#copies.every(({ environment }) => environment.hasStarted(rondo.defaultServer)),
      hasDiffered: false,
      uncaptured: this.#uncaptured,
    });
    return { ...this.own.contextFor(row), mirror };
  }

  async endSubscriptions(): Promise<void> {
    await Promise.all(this.#copies.map((copy) => copy.endSubscriptions()));
  }
}
