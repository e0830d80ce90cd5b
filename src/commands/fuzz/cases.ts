import type { JsonObject } from "../../base/json.ts";
import type { Problem } from "../../base/problem.ts";
import { type CaseResult, type FuzzFinding, isFailure, type StepResult, type Suite } from "../../base/result.ts";
import { counted } from "../../base/words.ts";
import { requestLine } from "../../steps/checks/api-request.ts";
import { shownLines } from "../../steps/checks/check.ts";
import type { ToolFinding } from "./findings.ts";
import type { Search } from "./search.ts";
import type { Target } from "./targets.ts";
import { circumstancesOf, shownArguments } from "./trial.ts";

const NO_STEP = { durationMs: 0, problems: [], notes: [] };

export function findingMessage(finding: ToolFinding): string {
  const { symptom, repeats, isLate } = finding;
  // This message names the outage itself.
  const circumstances = circumstancesOf(symptom.kind === "hides-failure" ? { ...finding, outage: undefined } : finding);
  const clauses = [...circumstances, ...(isLate ? ["just after its answer"] : []), symptom.problem.message];
  return `${repeats ? "" : "once, and not on a second call: "}${clauses.join(", ")}`;
}

function argumentsOf(finding: ToolFinding): JsonObject {
  return shownArguments([...finding.first, finding]).at(-1) as JsonObject;
}

/** The calls before the last, a line each. */
function firstFact({ first }: ToolFinding): Problem["facts"] & {} {
  const lines = shownArguments(first).map((args, at) => `${first[at]?.tool} ${JSON.stringify(args)}`);
  return lines.length > 0 ? [["first", shownLines(lines, String)]] : [];
}

export function isWarning({ symptom }: ToolFinding): boolean {
  return symptom.kind === "accepts-invalid";
}

function stepOf(finding: ToolFinding, { tool }: Target, isStrict: boolean): StepResult {
  const { kind, problem } = finding.symptom;
  const [message, sent] = [findingMessage(finding), JSON.stringify(argumentsOf(finding))];
  const facts = [...(problem.facts ?? []), ...firstFact(finding)];
  const step = { ...NO_STEP, name: kind, target: tool.name, sent, basis: "response" } as const;
  return isWarning(finding) && !isStrict
    ? { ...step, status: "passed", notes: [`${kind}: ${message}: ${sent}`] }
    : { ...step, status: "failed", problems: [{ ...problem, message, facts: facts.length > 0 ? facts : undefined }] };
}

/** A tool that was not fuzzed. */
export function skippedCase({ number, name }: Target, suite: Suite, reason: string): CaseResult {
  const steps = [{ ...NO_STEP, name: `fuzz: ${name}`, status: "skipped", notes: [reason] } as const];
  const search = { number, tool: name, calls: 0, accepted: 0, findings: [] };
  return { name: `fuzz: ${name}`, suite, status: "skipped", durationMs: 0, steps, search };
}

const PASSING_ROW = "give it a passing row in the rondo, to start from";

/** What would get a tool further. */
function remedyFor({ unanswered }: Search): string {
  return unanswered ? `give it a route for ${unanswered.method} ${unanswered.path}` : PASSING_ROW;
}

/** A step for each finding, behind one for the search itself. */
export function searchedCase(search: Search, suite: Suite, durationMs: number, isStrict: boolean): CaseResult {
  const { target, caller, isExplored, unsent, spared, refusal } = search;
  const all = search.findings.all;
  const found = all.map((finding) => stepOf(finding, target, isStrict));
  const status = found.some(isFailure) ? "failed" : isExplored ? "passed" : "skipped";
  const why =
    caller.calls === 0
      ? "no call could be made to fit its schema"
      : search.unanswered
        ? "the fake APIs had no answer for it"
        : `it refused every ${status === "failed" ? "other " : ""}valid call`;
  const notes = [
    ...(status === "skipped" || (!isExplored && refusal !== undefined)
      ? [`not explored: ${why}; ${remedyFor(search)}`]
      : []),
    ...search.cutShort.map((phase) => `the ${phase} calls ended at their limit of size or number`),
    ...(spared > 0 ? [`left out ${counted(spared, "call")} that looked like the same crash or hang`] : []),
    ...(unsent > 0 ? [`the search ended ${counted(unsent, "call")} early, since so much is broken`] : []),
  ];
  const name = `fuzz: ${target.name}`;
  const own: StepResult = {
    ...NO_STEP,
    name,
    durationMs,
    notes,
    ...(isExplored ? { status: "passed", basis: "response" } : { status: "skipped" }),
  };
  const findings = all.map(
    (finding): FuzzFinding => ({
      kind: finding.symptom.kind,
      args: argumentsOf(finding),
      message: findingMessage(finding),
      repeats: finding.repeats,
    }),
  );
  const { calls, accepted } = caller;
  return {
    name,
    suite,
    status,
    durationMs,
    steps: [own, ...found],
    search: { number: target.number, tool: target.name, calls, accepted, findings },
  };
}

/** What a case that has not failed may still have to be warned of. */
export function searchWarnings(search: Search, { status }: CaseResult, isStrict: boolean): Problem[] {
  const { target, findings, refusal, unanswered } = search;
  const lenient = isStrict ? [] : findings.all.filter(isWarning);
  const calls = lenient.map((finding) => ["sent", JSON.stringify(argumentsOf(finding))] as const);
  const refused = refusal === undefined ? undefined : ([["refusal", refusal]] as const);
  const facts = unanswered ? ([["needs", requestLine(unanswered)]] as const) : refused;
  return [
    ...(status === "skipped" ? [{ message: `${target.name} was not explored`, facts, hint: remedyFor(search) }] : []),
    ...(lenient.length > 0 ? [{ message: `${target.name} accepts calls that break its schema`, facts: calls }] : []),
  ];
}
