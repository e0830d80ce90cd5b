// Starts the copies of the reference, and lends their environments beside the server's.

import { type FatalError, refuseAny } from "../../base/fatal.ts";
import { isFailure } from "../../base/result.ts";
import type { Secrets } from "../../base/secrets/secrets.ts";
import { settleAll } from "../../base/system/wait.ts";
import type { GivenHeaders } from "../../mcp/credentials.ts";
import { keyUsageOf } from "../../rondo/analysis/key-usage.ts";
import type { Step } from "../../rondo/plan.ts";
import type { Rondo } from "../../rondo/rondo.ts";
import { resolveServers } from "../../rondo/servers.ts";
import type { Run } from "../../run/context.ts";
import { EnvironmentPool } from "../../run/environment/environment-pool.ts";
import type { FailedAfters, Hooks, PlayContext, PlayedScenario, SuiteContext } from "../../run/hooks.ts";
import { unopened } from "../../run/play-scenario.ts";
import { failTokenRequests, TokenRequests } from "../snapshots/token-requests.ts";
import { Comparisons, differenceOfRequests } from "./contrast.ts";
import { blamedOnReference, Mirror, ofReference, unchecked } from "./mirror.ts";

interface Reference {
  /** A command line or URL. It takes the default server's place, as `--server` does. */
  readonly server: string;
  readonly headers?: GivenHeaders;
  readonly copies: number;
}

/** The steps of `before` or `after` for a reference. Checks stay only where they choose between a `block` and its `rescue`. */
function uncheckedSteps(steps: readonly Step[]): Step[] {
  return steps.flatMap((step): Step | Step[] => {
    if (step.kind === "action") return step.action.isCheck ? [] : unchecked(step);
    if (step.kind === "motif") return { ...step, steps: uncheckedSteps(step.steps) };
    const block = step.rescue.length > 0 ? step.block : uncheckedSteps(step.block);
    const together = step.together && unchecked(step.together);
    return { ...step, block, together, rescue: uncheckedSteps(step.rescue), always: uncheckedSteps(step.always) };
  });
}

function copiesOf(rondo: Rondo, { server, headers, copies }: Reference, secrets: Secrets): Rondo[] {
  const { plan, layers } = rondo;
  const servers = resolveServers(plan, server, headers, "--against");
  const usage = keyUsageOf(plan, servers, layers);
  for (const name of usage.variables) secrets.addVariable(name, String(process.env[name] ?? ""));
  refuseAny(usage.problems);
  return Array.from({ length: copies }, (_, index) => ({
    ...rondo,
    plan: { ...plan, before: uncheckedSteps(plan.before), after: uncheckedSteps(plan.after) },
    servers,
    usage,
    copy: index + 1,
    warned: new Map([...servers.keys()].map((name) => [name, new Set()])),
    warn() {},
  }));
}

/** A reference is not under test: its warnings are dropped, and it has no part in snapshots, coverage or traces. */
function referenceContext(suite: SuiteContext): PlayContext {
  const { openLog } = suite;
  return {
    ...suite,
    hooks: suite.hooks.filter(({ watchesCompanions }) => watchesCompanions),
    openLog: openLog && ((kind, name) => openLog(kind, `reference-${name}`)),
    notify: (level, problem) => level === "note" && suite.notify(level, ofReference(problem)),
    abort: (reason) => suite.abort(blamedOnReference(reason, suite.signal) as FatalError),
  };
}

function warnOf(afters: FailedAfters | undefined, { notify }: SuiteContext): void {
  for (const { name, at, problems } of afters?.flat().filter(isFailure) ?? [])
    for (const problem of problems)
      notify(
        "warning",
        ofReference({ ...problem, message: `the after step "${name}" failed: ${problem.message}`, place: at }),
      );
}

/**
 * The server's environment is opened between those of the two copies. So a clock that has moved on for the files and
 * the `before` of the server has moved between the copies too.
 */
function lendingFrom(pools: readonly EnvironmentPool[], suite: SuiteContext, comparisons: Comparisons): Hooks {
  return {
    async aroundScenario(scenario, play) {
      const { rows } = scenario;
      const loans = pools.map((pool) => pool.borrow(rows[0]));
      const blame = (error: unknown): never => {
        throw blamedOnReference(error, suite.signal);
      };
      const open = (index: number): Promise<unknown> | undefined =>
        loans[index]?.environment.open(rows[0])?.catch(blame);
      const contexts = loans.map(({ environment }) => environment.contextsInTurn([]));
      const uncaptured = new Set<string>();
      const mirroring: Hooks = {
        async aroundSteps(context, playSteps) {
          if (context.row === rows[0]) await open(1);
          const references = contexts.map((contextFor) => contextFor(context.row));
          const mirror = new Mirror(references, { references, comparisons, uncaptured, hasDiffered: false });
          const resetFiles = async (): Promise<void> => {
            const [first, second] = references;
            await first?.resetFiles?.().catch(blame);
            await context.resetFiles?.();
            await second?.resetFiles?.().catch(blame);
          };
          const played = await playSteps({ ...context, resetFiles, hooks: [mirror, ...context.hooks] });
          await Promise.all(references.map((reference) => reference.sessions.endSubscriptions(reference)));
          return played;
        },
      };
      let played: PlayedScenario;
      try {
        await open(0);
        played = await play({ ...scenario, hooks: [...scenario.hooks, mirroring] });
      } catch (error) {
        played = { rows: unopened(rows, error), failedAfters: [] };
      }
      for (const [index, loan] of loans.entries()) warnOf(await pools[index]?.giveBack(loan), suite);
      return played;
    },
  };
}

export function references(reference: Reference, run: Run): Hooks {
  const comparisons = new Comparisons(run.emit);
  return {
    prepare: (rondo) => ({ ...rondo, companions: copiesOf(rondo, reference, run.secrets) }),
    async aroundSuites({ selections, info }, play) {
      await play({ selections, info: { ...info, compares: true } });
      comparisons.report();
    },
    async aroundSuite(outer, play) {
      const { rondo, count } = outer.selection;
      if (count === 0) return play(outer);
      const tokens = new TokenRequests();
      const suite = { ...outer, hooks: [...outer.hooks, tokens] };
      const context = referenceContext(suite);
      const withPools = async (pools: readonly EnvironmentPool[]): Promise<void> => {
        const next = rondo.companions[pools.length];
        if (next)
          return suite.stacks.lend(next, context, (stacks) =>
            withPools([...pools, new EnvironmentPool(next, context, stacks)]),
          );
        try {
          await play({ ...suite, hooks: [...suite.hooks, lendingFrom(pools, suite, comparisons)] });
        } finally {
          for (const afters of await settleAll(pools.map((pool) => pool.close()))) warnOf(afters, suite);
        }
      };
      await withPools([]);
      const texts = [rondo, ...rondo.companions].map((each) => tokens.textOf(each));
      const difference = differenceOfRequests("token requests", texts);
      if (difference) failTokenRequests(suite, difference);
    },
  };
}
