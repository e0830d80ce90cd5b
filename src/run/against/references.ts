import type { Notify } from "../../model/event.ts";
import type { FatalError } from "../../model/fatal.ts";
import { isFailure } from "../../model/result.ts";
import type { Row } from "../../model/row.ts";
import type { Rondo } from "../../rondo/prepare.ts";
import { settleAll } from "../../system/wait.ts";
import type { Environment } from "../environment/environment.ts";
import {
  EnvironmentPool,
  type FailedAfters,
  type Lender,
  type LentEnvironment,
  type Returned,
} from "../environment/environment-pool.ts";
import type { StackSet } from "../environment/stack-set.ts";
import type { PlayContext } from "../services.ts";
import type { Comparisons } from "./comparisons.ts";
import { blamedOnReference, ofReference } from "./label.ts";
import { MirroredEnvironment } from "./mirrored-environment.ts";
import { uncheckedSteps } from "./unchecked.ts";

type Use<E, T> = (environment: E) => Promise<T>;

/** Lends a rondo its stacks for as long as `use` takes. */
export type LendStacks = <T>(rondo: Rondo, context: PlayContext, use: (stacks: StackSet) => Promise<T>) => Promise<T>;

/** A reference is not under test: its warnings are dropped, and it has no part in snapshots, coverage or traces. */
function referenceContext(context: PlayContext): PlayContext {
  const notify: Notify = (level, problem) => level === "note" && context.notify(level, ofReference(problem));
  const abort = (reason: FatalError): void => context.abort(blamedOnReference(reason, context.signal) as FatalError);
  const kept = context.evidence?.artifacts;
  const artifacts: typeof kept = kept && { openLog: (kind, name) => kept.openLog(kind, `reference-${name}`) };
  return {
    ...context,
    evidence: context.evidence && { ...context.evidence, artifacts },
    notify,
    abort,
    baselines: undefined,
    observer: undefined,
    onRowEnd: undefined,
    traceId: undefined,
  };
}

function withUncheckedHooks(rondo: Rondo): Rondo {
  const { plan } = rondo;
  return { ...rondo, plan: { ...plan, before: uncheckedSteps(plan.before), after: uncheckedSteps(plan.after) } };
}

/** The environments in which a rondo's rows are also played under `--against`: one pool for each copy. */
class References {
  constructor(
    private readonly pools: readonly EnvironmentPool[],
    private readonly context: PlayContext,
    private readonly comparisons: Comparisons,
  ) {}

  /**
   * The server's environment is opened between those of the two copies. So a clock that has moved on for the files
   * and hooks of the server has moved between the copies too.
   */
  lendBeside<T>(
    pool: Lender,
    row: Row | undefined,
    use: Use<LentEnvironment, T>,
    recover: (error: unknown) => T,
  ): Promise<Returned<T>> {
    const [first, second] = this.pools as [EnvironmentPool, EnvironmentPool?];
    const useAll = async (own: LentEnvironment, ...references: Environment[]): Promise<T> => {
      const mirrored = new MirroredEnvironment(own, references, this.comparisons, this.context.signal);
      const value = await use(mirrored);
      await mirrored.endSubscriptions();
      return value;
    };
    const useTwo = (own: LentEnvironment, reference: Environment): Promise<T> =>
      second ? this.#lend(second, row, (copy) => useAll(own, reference, copy)) : useAll(own, reference);
    return this.#lend(first, row, (reference) => pool.lend(row, (own) => useTwo(own, reference), recover)).catch(
      (error) => ({ value: recover(error) }),
    );
  }

  async close(): Promise<void> {
    for (const afters of await settleAll(this.pools.map((pool) => pool.close()))) this.#warnOf(afters);
  }

  /** A failure is thrown only once the environment has been taken back. */
  async #lend<T>(pool: EnvironmentPool, row: Row | undefined, use: Use<Environment, T>): Promise<T> {
    let isOpen = false;
    const { value, failedAfters } = await pool.lend<{ played: T } | { error: unknown }>(
      row,
      async (environment) => {
        isOpen = true;
        return { played: await use(environment) };
      },
      (error) => ({ error: isOpen ? error : blamedOnReference(error, this.context.signal) }),
    );
    this.#warnOf(failedAfters);
    if ("error" in value) throw value.error;
    return value.played;
  }

  #warnOf(afters: FailedAfters = []): void {
    for (const { name, at, problems } of afters.flat().filter(isFailure))
      for (const problem of problems)
        this.context.notify(
          "warning",
          ofReference({ ...problem, message: `the after step "${name}" failed: ${problem.message}`, place: at }),
        );
  }
}

/** Keeps a rondo's references up while `use` plays its rows. `use` gets the means to lend them beside a pool. */
export function withReferences<T>(
  { references }: Rondo,
  context: PlayContext,
  comparisons: Comparisons,
  lendStacks: LendStacks,
  use: (beside: (pool: Lender) => Lender) => Promise<T>,
): Promise<T> {
  const own = referenceContext(context);
  async function open(pools: readonly EnvironmentPool[]): Promise<T> {
    const next = references[pools.length];
    if (next)
      return lendStacks(next, own, (stacks) =>
        open([...pools, new EnvironmentPool(withUncheckedHooks(next), own, stacks)]),
      );
    const opened = new References(pools, context, comparisons);
    try {
      return await use((pool) => ({ lend: (...loan) => opened.lendBeside(pool, ...loan) }));
    } finally {
      await opened.close();
    }
  }
  return open([]);
}
