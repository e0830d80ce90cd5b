import { withRefusal } from "../../mcp/refusal.ts";
import { type FatalError, unavailable } from "../../model/fatal.ts";
import type { Problem } from "../../model/problem.ts";
import { isFailure, type StepResult } from "../../model/result.ts";
import type { Step } from "../../rondo/plan.ts";
import type { Rondo } from "../../rondo/prepare.ts";
import { serversCalledBy } from "../../rondo/servers.ts";
import type { FailedStart } from "./server.ts";

/** The same rondo for a command that only needs its workspace and servers. */
export function withoutHooks(rondo: Rondo): Rondo {
  return { ...rondo, plan: { ...rondo.plan, before: [], after: [] } };
}

/** The steps of `before` that a restarted server needs again: its own, and those that call no server. */
export function beforeStepsOf(server: string, rondo: Rondo): Step[] {
  return rondo.plan.before.filter((step) => {
    const called = serversCalledBy([step], rondo);
    return called.size === 0 || called.has(server);
  });
}

/** The steps of `after` that call none of the servers which never ran. */
export function playableAfterSteps(rondo: Rondo, neverRan: (server: string) => boolean): Step[] {
  return rondo.plan.after.filter((step) => ![...serversCalledBy([step], rondo)].some(neverRan));
}

/** A `before` that fails is a start that has failed. */
export function failedBefore(results: readonly StepResult[]): FatalError {
  const evidence = {
    calls: results.flatMap((result) => result.evidence?.calls ?? []),
    logs: results.flatMap((result) => result.evidence?.logs ?? []),
  };
  return unavailable(
    ...results.filter(isFailure).flatMap(({ name, at, problems, sent }) =>
      problems.map((problem) => ({
        ...withRefusal(problem, undefined),
        message: `the before step "${name}" failed: ${problem.message}`,
        place: at,
        evidence,
        facts: [...(problem.facts ?? []), ...(sent === undefined ? [] : [["sent", sent] as const])],
      })),
    ),
  );
}

/** For `--verbose`. The steps of a hook that pass are in no case. */
export function hookNotes(hook: "before" | "after", results: readonly StepResult[]): Problem[] {
  return results.flatMap(({ name, status, target, sent, output }) => {
    if (status !== "passed" || output === undefined) return [];
    const facts = [
      ...(sent === undefined ? [] : [["sent", `${target} ${sent}`] as const]),
      ["output", output] as const,
    ];
    return [{ message: `the ${hook} step "${name}" passed`, facts }];
  });
}

/** A failed start, as the step that a report shows for it. */
export function startStep({ problems }: FailedStart): StepResult {
  return { name: "start", status: "errored", durationMs: 0, problems, notes: [] };
}

/** The deaths of servers between calls, as the step that a report shows for them. */
export function deathStep(problems: readonly Problem[]): StepResult {
  return { name: "server", status: "errored", durationMs: 0, problems, notes: [] };
}
