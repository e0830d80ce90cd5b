import { badInput } from "../../base/fatal.ts";
import type { Place, Problem } from "../../base/problem.ts";
import type { CaseResult, Status, StepResult } from "../../base/result.ts";
import { compareTexts } from "../../base/words.ts";
import type { Rondo } from "../../rondo/rondo.ts";
import type { Run } from "../../run/context.ts";

export interface ContractFinding {
  readonly server: string;
  /** A tool's name, or such as `prompt review`. */
  readonly name: string;
  readonly problems?: readonly Problem[];
  readonly notes?: readonly string[];
  readonly at?: Place;
  /** The finding is only reported, and neither passes nor fails. */
  readonly isAside?: boolean;
}

/** One case for each finding, sorted. */
function casesOf({ suite, servers }: Rondo, findings: readonly ContractFinding[]): CaseResult[] {
  return findings
    .map(({ server, name: own, problems = [], notes = [], at, isAside }) => {
      const name = servers.size > 1 || !servers.has(server) ? `${server}.${own}` : own;
      const status: Status = problems.length > 0 ? "failed" : isAside ? "skipped" : "passed";
      const step: StepResult = { name, at, status, durationMs: 0, problems, notes, basis: "analysis" };
      return { name, suite, status, durationMs: 0, steps: [step] };
    })
    .sort((a, b) => compareTexts(a.name, b.name));
}

export function emitFindings(rondo: Rondo, findings: readonly ContractFinding[], run: Run): void {
  if (findings.length === 0) throw badInput({ message: `${rondo.plan.file} calls no tool, and its server lists none` });
  run.emit({ type: "suite", suite: rondo.suite });
  for (const result of casesOf(rondo, findings)) run.emit({ type: "case", result });
}
