import type { Row } from "../../base/row.ts";
import { type Rondo, resetsFiles } from "../../rondo/rondo.ts";
import type { Environment } from "../../run/environment/environment.ts";
import { EnvironmentPool } from "../../run/environment/environment-pool.ts";
import type { FailedAfters, PlayContext } from "../../run/hooks.ts";

/** The servers and the workspace of one job, which it can start anew. */
export class Stage {
  pool: EnvironmentPool;
  /** Whether a sequence has changed the data, so that the next tool needs a new start. */
  isDirty = false;
  #loan?: ReturnType<EnvironmentPool["borrow"]>;

  /** `onAfters` hears of no environment that only stands in for an earlier one. */
  constructor(
    readonly rondo: Rondo,
    readonly context: PlayContext,
    private onAfters?: (afters?: FailedAfters) => void,
  ) {
    this.pool = new EnvironmentPool(rondo, context);
  }

  get environment(): Environment {
    return this.#loan?.environment as Environment;
  }

  /** Has the row's environment open during `use`. */
  async during<T>(row: Row | undefined, use: () => Promise<T>): Promise<T> {
    await (this.isDirty ? this.renew(row) : this.#open(row));
    const value = await use();
    const afters = await (this.#loan && this.pool.giveBack(this.#loan));
    this.onAfters?.(afters);
    return value;
  }

  /** The old servers stop first, since the new ones may need their ports. Under `isolate: files`, they stay. */
  async renew(row: Row | undefined): Promise<void> {
    this.isDirty = false;
    if (resetsFiles(this.rondo)) {
      if (this.#loan?.borrowers) await this.pool.giveBack(this.#loan);
    } else {
      await this.close();
      this.onAfters = undefined;
      this.pool = new EnvironmentPool(this.rondo, { ...this.context, keepWorkspace: false });
    }
    await this.#open(row);
  }

  /** Plays `after` and stops the servers. */
  async close(): Promise<void> {
    const afters = await this.pool.close();
    this.onAfters?.(afters);
  }

  async #open(row: Row | undefined): Promise<void> {
    this.#loan = this.pool.borrow(row);
    await this.#loan.environment.open(row);
  }
}
