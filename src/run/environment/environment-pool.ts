import { addNew } from "../../base/collections.ts";
import { Exit, FatalError } from "../../base/fatal.ts";
import { isFailure, type StepResult } from "../../base/result.ts";
import type { Row } from "../../base/row.ts";
import { settleAll } from "../../base/system/wait.ts";
import { templatesIn } from "../../language/template/references.ts";
import { type Rondo, scopeOf } from "../../rondo/rondo.ts";
import type { FailedAfters, PlayContext } from "../hooks.ts";
import { Environment } from "./environment.ts";
import { StackSet } from "./stack-set.ts";

/** However many distinct settings a table has, no more environments than this wait with their servers running. */
const MOST_IDLE = 8;

/** The text that tells apart the settings which rows give to the servers and services. */
export function settingOf(rondo: Rondo): (row: Row | undefined) => string {
  const { serversUsingRows, servicesUseRows } = rondo.usage;
  const servers = [...serversUsingRows].map((name) => rondo.servers.get(name));
  const varying = templatesIn([servers, servicesUseRows && rondo.plan.services]);
  if (varying.length === 0) return () => "";
  return (row) => {
    const scope = scopeOf(rondo, row);
    return JSON.stringify(varying.map((template) => template.renderOrSource(scope)));
  };
}

interface Loan {
  readonly environment: Environment;
  borrowers: number;
}

function failedAmong(afters: FailedAfters): FailedAfters {
  return afters.filter((steps) => steps.some(isFailure));
}

/** Lends a rondo's rows their environments: one for all, one for each server setting or job, or one for each row. */
export class EnvironmentPool {
  readonly #stacks: StackSet;
  readonly #settingOf: (row: Row | undefined) => string;
  readonly #loans = new Map<string, Loan>();
  #evictions = 0;
  /** The most environments that one setting has needed at once. */
  #copies = 1;

  /** Stacks that are `borrowed` are left running by `close`. */
  constructor(
    readonly rondo: Rondo,
    readonly context: PlayContext,
    private readonly borrowed?: StackSet,
  ) {
    this.#stacks = borrowed ?? new StackSet(rondo, context);
    this.#settingOf = settingOf(rondo);
  }

  /** The row's environment, which may not be open yet. A loan that is not given back is left for `close`. */
  borrow(row: Row | undefined): Loan {
    const setting = this.#settingOf(row);
    const key = this.rondo.isolated ? String(row?.number) : this.#keyFor(setting);
    let loan = this.#loans.get(key);
    if (!loan) {
      const { rondo, context } = this;
      const stack = this.#stacks.get(key, rondo, context, row);
      loan = { environment: new Environment(rondo, context, stack, setting, row), borrowers: 0 };
      this.#loans.set(key, loan);
    }
    loan.borrowers++;
    return loan;
  }

  /** A promise only where that means closing some environments. */
  giveBack(loan: Loan): Promise<FailedAfters> | undefined {
    loan.borrowers--;
    const surplus = this.#surplus(loan);
    return surplus && this.#evict(surplus);
  }

  /** Opens the row's environment, hands it to `use`, and takes it back. */
  async lend<T>(
    row: Row | undefined,
    use: (environment: Environment) => Promise<T>,
  ): Promise<{ value: T; failedAfters: FailedAfters }> {
    const loan = this.borrow(row);
    await loan.environment.open(row);
    const value = await use(loan.environment);
    return { value, failedAfters: (await this.giveBack(loan)) ?? [] };
  }

  async close(): Promise<FailedAfters> {
    try {
      const settings = [...this.#loans.values()].map(({ environment }) => environment.setting);
      const afters = await settleAll([...this.#loans.keys()].map((key) => this.#end(key)));
      // The jobs of one setting each play `after`, and one failure of it says all.
      const seen = new Set<string | undefined>();
      return afters.filter(
        (steps, index) => steps.some(isFailure) && (this.#copies === 1 || addNew(seen, settings[index])),
      );
    } finally {
      if (!this.borrowed) await this.#stacks.close();
    }
  }

  #keyFor(setting: string): string {
    if (!this.rondo.hasStackPerJob) return setting;
    let copy = 1;
    while (this.#loans.get(`${setting} ${copy}`)?.borrowers) copy++;
    this.#copies = Math.max(this.#copies, copy);
    return `${setting} ${copy}`;
  }

  /** The keys of the environments to close, now that this one is back. */
  #surplus(returned: Loan): string[] | undefined {
    const { isolated } = this.rondo;
    const most = MOST_IDLE + this.#copies - 1;
    if (!isolated && this.#loans.size <= most) return undefined;
    const idle = [...this.#loans].filter(([, { borrowers }]) => borrowers === 0);
    if (isolated) return idle.map(([key]) => key);
    if (idle.length <= most) return undefined;
    // Chosen at random: a matrix cycles through its settings, so the one used least recently is the one needed next.
    const others = idle.filter(([, loan]) => loan !== returned).map(([key]) => key);
    return others.splice(Bun.hash.murmur32v3(String(this.#evictions++)) % others.length, 1);
  }

  async #evict(keys: readonly string[]): Promise<FailedAfters> {
    const evicting = keys.map(async (key) => {
      const after = this.#end(key, true);
      await this.#stacks.remove(key, after);
      return after;
    });
    return failedAmong(await settleAll(evicting));
  }

  /** Plays the environment's `after`, and gives its steps. */
  #end(key: string, isStackToStop = false): Promise<readonly StepResult[]> {
    const { environment } = this.#loans.get(key) as Loan;
    this.#loans.delete(key);
    return environment.close(isStackToStop);
  }
}

/** For a command that needs one environment, once. It is closed whatever happens, and a failing `after` is thrown. */
export async function withEnvironment<T>(
  rondo: Rondo,
  context: PlayContext,
  row: Row | undefined,
  use: (environment: Environment) => Promise<T>,
): Promise<T> {
  const pool = new EnvironmentPool(rondo, context);
  const lent = pool.lend(row, use);
  await Promise.allSettled([lent]);
  const atClose = await pool.close();
  const { value, failedAfters } = await lent;
  // A service that died, or a teardown that failed, voids the value. After a signal, it is what there was so far.
  if (context.signal.reason?.exitCode === Exit.unavailable) throw context.signal.reason;
  const problems = [...failedAfters, ...atClose].flat().flatMap((step) => step.problems);
  if (problems.length > 0) throw new FatalError(Exit.failed, problems);
  return value;
}
