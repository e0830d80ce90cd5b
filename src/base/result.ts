import type { ArtifactPaths, RawEvidence } from "./evidence.ts";
import type { JsonObject } from "./json.ts";
import type { Place, Problem } from "./problem.ts";
import type { CallSpan } from "./span.ts";
import type { Status } from "./status.ts";

export const FINDING_KINDS = [
  "crash",
  "hang",
  "internal-error",
  "bad-output",
  "bad-request",
  "hides-failure",
  "false-hint",
  "partial-write",
  "accepts-invalid",
] as const;
export type FindingKind = (typeof FINDING_KINDS)[number];

/** One cause of failure in a tool, with the smallest arguments that show it. */
export interface FuzzFinding {
  readonly kind: FindingKind;
  readonly args: JsonObject;
  readonly message: string;
  /** Whether a second call showed it too. */
  readonly repeats: boolean;
}

/** What `fuzz` sent to one tool, and what it found. */
export interface ToolSearch {
  /** The tool's place among those of the run, by which shards are put back in order. */
  readonly number: number;
  readonly tool: string;
  readonly calls: number;
  readonly accepted: number;
  readonly findings: readonly FuzzFinding[];
}

export type { Status };

/**
 * What a step's status rests on: the server's response, a call that got none (a fault), an analysis that needs no
 * call, a server that would not start, or a call that does not count as a check of this run. The verdict is derived
 * from this.
 */
export type Basis = "response" | "fault" | "analysis" | "failed-start" | "uncounted";

/** One play of a block that has a name. Its steps' results share the object. */
export interface NamedBlock {
  readonly name: string;
  readonly at: Place;
  /** Its id, behind those of the groups around it. */
  readonly path: readonly string[];
}

export type TimedCall = readonly [target: string, ms: number];

export interface StepResult {
  readonly name: string;
  readonly at?: Place;
  readonly status: Status;
  readonly durationMs: number;
  /** What it called: a tool's name, `resource`, `list_resources` or `prompt NAME`. */
  readonly target?: string;
  /** How long the server took over the last attempt. Absent where it gave no response. */
  readonly callMs?: number;
  /** The calls that no step shows: its earlier tries and, on a case's first step, the other plays of `--repeat`. */
  readonly otherCalls?: readonly TimedCall[];
  /** The arguments as JSON, or the URI. Kept only for a failure, a dry run or `--verbose`. */
  readonly sent?: string;
  /** Only for a call of a run that is traced. */
  readonly span?: CallSpan;
  /** Only under `--verbose`: the output before `parse` and `grab`, or what a step without a call did. */
  readonly output?: string;
  /** Only under `--verbose`: a line for each request that came to the fake APIs. */
  readonly requests?: string;
  /** Never empty for a step that failed or errored. */
  readonly problems: readonly Problem[];
  /** How many more it had than a report keeps. */
  readonly moreProblems?: number;
  readonly notes: readonly string[];
  /** Its call has a baseline, which was not compared since `-e` or `--vars` changed the call. */
  readonly skippedBaseline?: boolean;
  /** The problems that `ignore_errors` or a `rescue` has cleared. Neither this nor the fields below reach a report. */
  readonly cleared?: readonly Problem[];
  /** Absent where the step asked nothing of a server. */
  readonly basis?: Basis;
  /** Whether it made a check, or had only checks that blank cells switched off. Absent where it has none. */
  readonly checks?: "made" | "blank";
  readonly evidence?: RawEvidence;
  /** The named blocks around it, outermost first. */
  readonly blocks?: readonly NamedBlock[];
}

export interface Suite {
  readonly name: string;
  /** The rondo's path, as the user gave it. */
  readonly file: string;
  /** Empty without a table. */
  readonly columns: readonly string[];
  /** The columns that name a row in JUnit. Absent where `case` does. */
  readonly nameColumns?: readonly number[];
  /** Stands for the steps and all that they read, but for the rows. It is set once the rows have been scanned. */
  digest?: string;
}

export interface RowValues {
  readonly number: number;
  /** `zones.csv:3`; crossed tables are joined by commas. */
  readonly source: string;
  /** One for each of the suite's columns. Those that are not strings are JSON text. */
  readonly values: readonly string[];
  /** Stands for what `values` do not show: types, texts that are cut or masked, and earlier rows of its scenario. */
  readonly digest?: string;
  /** Which of the table's rows with its `stableName` it is, from the second on. Only where a run leaves rows out. */
  readonly occurrence?: number;
}

const LONGEST_PAIRS = 200;

/** A case's name without what changes as a table is kept: the row's number, and the cells that make no call. */
export function stableName({ name, suite, row }: Pick<CaseResult, "name" | "suite" | "row">): string {
  if (!row) return name;
  if (!suite.nameColumns) return name.replace(`row ${row.number}: `, "") || "row";
  const pairs = suite.nameColumns.map((index) => `${suite.columns[index]}=${row.values[index]}`).join(", ");
  if (pairs.length <= LONGEST_PAIRS) return pairs;
  return `${pairs.slice(0, LONGEST_PAIRS).toWellFormed()}… ${Bun.hash.crc32(pairs).toString(16)}`;
}

/** How often a case was played under `--repeat`. */
export interface Plays {
  readonly total: number;
  readonly failed: number;
}

/** A server as it introduced itself. */
export interface TestedServer {
  readonly name?: string;
  readonly version?: string;
  readonly protocol: string;
  /** Under `--against`, whether it stood on the side that outputs are held to. */
  readonly reference?: boolean;
}

/** The run that played a case, with the servers that its rondo had there. */
export interface CaseOrigin {
  readonly startedAt: string;
  readonly servers: readonly TestedServer[];
}

/** Self-contained, so that a reporter needs no memory of the run. */
export interface CaseResult {
  /** Unique within its suite. */
  readonly name: string;
  readonly suite: Suite;
  readonly status: Status;
  readonly durationMs: number;
  readonly row?: RowValues;
  readonly steps: readonly StepResult[];
  /** The known bug that excuses its failed steps. Its status is then `skipped`. */
  readonly xfail?: string;
  /** A shell command that plays this case alone. Only where a step failed or errored. */
  readonly rerun?: string;
  /** Only on a case that was repeated and failed. Its steps are those of one play that failed. */
  readonly plays?: Plays;
  /** A panel of the run shows it too, so the text format need not. */
  readonly inPanel?: boolean;
  readonly artifacts?: ArtifactPaths;
  /** Only on a case of `fuzz`. */
  readonly search?: ToolSearch;
  /** Only on a case that `--rerun` took from an earlier report, and did not play. */
  readonly carriedOver?: CaseOrigin;
  /** It passed, but could not make a run pass by itself. Reports get this in place of each step's `basis`. */
  readonly isUnchecked?: boolean;
}

/** A step's result, before its name, place and time are added. */
export type StepOutcome = Omit<StepResult, "name" | "at" | "durationMs">;

/** Shared, since nearly every step has no problems and no notes. */
export const NONE: readonly never[] = [];

export const PASSED: StepOutcome = { status: "passed", problems: NONE, notes: NONE };

export function failedWith(...problems: Problem[]): StepOutcome {
  return { status: "failed", problems, notes: NONE };
}

export function skippedFor(reason: string): StepOutcome {
  return { status: "skipped", problems: NONE, notes: [reason] };
}

/** A step that no rondo has written, by which Refrain says something of a case. */
export function ownStep(name: string, outcome: StepOutcome, at?: Place): StepResult {
  return { name, at, durationMs: 0, ...outcome };
}

/** All the calls of these steps that got a response. */
export function timedCalls(steps: readonly StepResult[]): TimedCall[] {
  return steps.flatMap(({ target, callMs, otherCalls = NONE }) =>
    target === undefined || callMs === undefined ? otherCalls : [...otherCalls, [target, callMs] as const],
  );
}

export function hasChecked({ basis }: StepResult): boolean {
  return basis === "response" || basis === "analysis";
}

/** The same result, where it must not make a run pass by itself. */
export function uncounted(step: StepResult): StepResult {
  return step.basis && step.basis !== "failed-start" ? { ...step, basis: "uncounted" } : step;
}

/** What may clear a failure: `ignore_errors`, a `rescue`, or the mark of a known bug. */
export type Excuse = "ignored" | "rescued" | "known";

/** The one place that decides what a failure counts for. */
export function isExcusedBy(excuse: Excuse, { basis, problems }: StepResult): boolean {
  if (basis === "failed-start" || problems.some(({ inexcusable }) => inexcusable)) return false;
  return excuse === "known" || !problems.some(({ isDifference, isUnanswered }) => isDifference || isUnanswered);
}

/** Whether a case with these steps makes the run fail. */
export function failsRun(steps: readonly StepResult[], knownBug: string | undefined): boolean {
  return steps.some((step) => isFailure(step) && (knownBug === undefined || !isExcusedBy("known", step)));
}

/** A row that asked nothing of a server is skipped, not passed. A flaky one has failed, even if it only times out. */
function statusOf(steps: readonly StepResult[], plays: Plays | undefined): Status {
  if (steps.some(({ status }) => status === "errored") && !isFlaky({ plays })) return "errored";
  if (steps.some(isFailure)) return "failed";
  return steps.some(({ status, basis }) => status === "passed" && basis !== undefined) ? "passed" : "skipped";
}

/** The cases of a rondo without a table: each outermost named block, and each step outside those. */
export function inCases(steps: readonly StepResult[]): StepResult[][] {
  return [...Map.groupBy(steps, (step) => step.blocks?.[0] ?? step).values()];
}

/** A case that `isStep` stands for one step or block, and need not have called a server in order to pass. */
export function caseOf(
  name: string,
  suite: Suite,
  steps: readonly StepResult[],
  { row, plays, knownBug, isStep }: Pick<CaseResult, "row" | "plays"> & { knownBug?: string; isStep?: boolean } = {},
): CaseResult {
  const durationMs = steps.reduce((sum, step) => sum + step.durationMs, 0);
  const own = statusOf(steps, plays);
  const status = isStep && own === "skipped" && steps.some((step) => step.status === "passed") ? "passed" : own;
  const result = { name, suite, status, durationMs, row, steps, plays };
  return isFailure(result) && !failsRun(steps, knownBug) ? { ...result, status: "skipped", xfail: knownBug } : result;
}

/** A warning that fails a strict run. */
export function warningCase(problem: Problem, suite: Suite): CaseResult {
  return caseOf(`warning: ${problem.message}`, suite, [ownStep("strict", failedWith(problem), problem.place)]);
}

export function isFailure({ status }: { readonly status: Status }): boolean {
  return status === "failed" || status === "errored";
}

/** Whether it failed in some of its plays, but not in all. */
export function isFlaky({ plays }: Pick<CaseResult, "plays">): boolean {
  return plays !== undefined && plays.failed < plays.total;
}

/** How many cases have each status. */
export type CaseCounts = Record<Status, number>;

export function noCases(): CaseCounts {
  return { passed: 0, failed: 0, errored: 0, skipped: 0 };
}

export function failuresIn({ failed, errored }: CaseCounts): number {
  return failed + errored;
}
