import type { Session } from "../mcp/session.ts";
import type { Row } from "../model/row.ts";
import type { Step } from "../rondo/plan.ts";
import type { Rondo } from "../rondo/prepare.ts";
import { addSecret } from "../rondo/secrets.ts";
import type { SnapshotKey } from "../snapshot/baselines.ts";
import type { Scope } from "../template/scope.ts";
import type { PlayedStep, Reach, Runtime } from "./runtime.ts";

/** Where a step stands among the others. */
export interface Frame {
  readonly player: Player;
  readonly scope: Scope;
  /** The ids of the blocks and motifs around it. */
  readonly path: readonly string[];
  /** Inside `block`, the first failure ends the list. */
  readonly stopsAtFailure: boolean;
  /** Absent inside `always` and `after`, which run on after a first signal. */
  readonly signal?: AbortSignal;
  /** The loop item, numbered where it repeats. */
  readonly item?: string;
}

/** The state of one row, or one hook, while it plays. */
export class Player {
  readonly results: PlayedStep[] = [];
  readonly #reach: Reach;
  readonly #sessions = new Map<string, Session>();

  constructor(
    readonly runtime: Runtime,
    readonly rondo: Rondo,
    reach: Reach,
    readonly workspace: string | undefined,
    readonly row?: Row,
  ) {
    this.#reach = reach;
  }

  /** A row keeps its session even if that has died, so that no restart can quietly wipe the state its steps built. */
  session(server: string): Session | Promise<Session> {
    const session = this.#sessions.get(server) ?? this.#reach(server);
    return session instanceof Promise
      ? session.then((started) => this.#keep(server, started))
      : this.#keep(server, session);
  }

  /** The loss has been reported, so the next call may have a new server. */
  letGo(server: string): void {
    if (this.#sessions.get(server)?.lost) this.#sessions.delete(server);
  }

  snapshotKeyOf(step: Step, { path, item }: Frame): SnapshotKey {
    return { rondo: this.rondo, row: this.row, path: [...path, step.id], item };
  }

  capture(scope: Scope, key: string, value: string): void {
    scope.capture(key, { value });
    if (this.rondo.plan.secrets.some(({ name }) => name === key)) addSecret(this.runtime.run.secrets, value);
  }

  #keep(server: string, session: Session): Session {
    this.#sessions.set(server, session);
    return session;
  }
}
