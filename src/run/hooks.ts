// The seams of the runner, and the contexts that pass through them. A feature is a few of these hooks.

import type { FakeApis } from "../apis/fake-apis.ts";
import type { Route } from "../apis/routes.ts";
import type { RawEvent, RunInfo } from "../base/event.ts";
import type { FatalError } from "../base/fatal.ts";
import type { Excuse, NamedBlock, Plays, StepResult } from "../base/result.ts";
import type { Row } from "../base/row.ts";
import type { Scope } from "../language/template/scope.ts";
import type { Iteration } from "../rondo/analysis/iterations.ts";
import type { Defaults } from "../rondo/modifiers.ts";
import type { ActionStep, Plan, Step } from "../rondo/plan.ts";
import type { Rondo } from "../rondo/rondo.ts";
import type { Scanner, Selection } from "../rondo/scan.ts";
import type { CheckResult } from "../steps/checks/expectations.ts";
import type { Table } from "../table/table.ts";
import type { Run, StackContext } from "./context.ts";
import type { Start } from "./environment/server.ts";
import type { Stack } from "./environment/stack.ts";
import type { StackKeeper } from "./environment/stack-keeper.ts";
import type { Chosen, Performed } from "./step/output.ts";
import type { RowSessions, SessionSource } from "./step/row-sessions.ts";

/** A hook that wraps one level of a run. It may hand `play` a changed input, call it again, or change its result. */
export type Around<Input, Result = void> = (input: Input, play: (input: Input) => Promise<Result>) => Promise<Result>;

/** From the outermost level to the innermost. In a list of hooks, the first is the outermost. */
export interface Hooks {
  /** Wraps all of a run, the reading of its rondos too. `play` never rejects: a failure aborts the run's signal. */
  readonly aroundRun?: Around<Run>;
  /** May change a rondo's tables and axes, before they are crossed and its keys are looked up. */
  axes?(axes: readonly Table[], plan: Plan): readonly Table[];
  /** May change a rondo that has just been read. */
  prepare?(rondo: Rondo): Rondo;
  /** Joins the one pass over a rondo's rows that comes before any is played. */
  scan?(rondo: Rondo): Scanner | undefined | Promise<Scanner | undefined>;
  /** Wraps the playing of all rondos, once all have been checked. */
  readonly aroundSuites?: Around<Suites>;
  readonly aroundSuite?: Around<SuiteContext>;
  readonly aroundScenario?: Around<ScenarioContext, PlayedScenario>;
  /** Wraps the steps of one row, or those of `before` or `after`. */
  readonly aroundSteps?: Around<StepContext, PlayedSteps>;
  /** May watch, change and add to the iterations of a step. Outside `together`, each is played before the next is asked for. */
  iterate?(iterations: Iterable<HookedIteration>, step: Step, context: StepContext): Iterable<HookedIteration>;
  /** Wraps the resolving and performing of an action, with all its tries. */
  readonly aroundPerform?: Around<PendingAction, Performed>;
  /** Gives the results of an action's checks, with any of its own among them. */
  judge?(played: PlayedAction, context: StepContext): readonly CheckResult[];
  /** Sees a step's result before `ignore_errors` or a `rescue` does, and may give another in its place. */
  afterStep?(ended: EndedStep, context: StepContext): StepResult | undefined | Promise<StepResult | undefined>;
  /** These hooks also see the `before` and `after` of a rondo's companions. */
  readonly watchesCompanions?: boolean;
}

type Level = "aroundSuites" | "aroundSuite" | "aroundScenario" | "aroundSteps" | "aroundPerform";
type PlayOf<L extends Level> = Parameters<NonNullable<Hooks[L]>>[1];

/** Plays one level inside all the hooks that wrap it. */
export function wrapped<L extends Level>(hooks: readonly Hooks[], level: L, play: PlayOf<L>): PlayOf<L> {
  let whole = play as (input: never) => Promise<unknown>;
  for (let index = hooks.length - 1; index >= 0; index--) {
    const [own, inner] = [hooks[index] as Hooks, whole];
    if (own[level]) whole = (input) => (own[level] as unknown as Around<never, unknown>)(input, inner);
  }
  return whole as PlayOf<L>;
}

/** Whether these hooks have a part in the playing of rows. Asking the others for every row would cost time. */
export function seesRows(hooks: Hooks): boolean {
  const { aroundScenario, aroundSteps, iterate, aroundPerform, judge, afterStep } = hooks;
  return Boolean(aroundScenario ?? aroundSteps ?? iterate ?? aroundPerform ?? judge ?? afterStep);
}

/** All that it takes to play steps. */
export interface PlayContext extends StackContext {
  readonly hooks: readonly Hooks[];
}

export interface Suites {
  readonly selections: readonly Selection[];
  /** What the reports are told as the run starts. */
  readonly info: RunInfo;
}

/** How a rondo's results become cases. */
export interface CaseOptions {
  emit(event: RawEvent): void;
  /** With these, a failure carries the command that plays it alone. */
  readonly rerunFlags?: readonly string[];
  digestOf?(row: Row): string | undefined;
  occurrenceOf?(row: Row): number | undefined;
  /** The known bug that excuses a row's failure. */
  knownBugOf?(row: Row | undefined): string | undefined;
}

export interface SuiteContext extends PlayContext, Run, CaseOptions {
  readonly selection: Selection;
  readonly stacks: StackKeeper;
}

/** The unit of scheduling: rows that play in order, in one environment. A plain row is a scenario of one. */
export interface ScenarioContext {
  readonly rondo: Rondo;
  readonly rows: readonly (Row | undefined)[];
  /** For the steps of these rows. */
  readonly hooks: readonly Hooks[];
  /** Asked before each row but the first. */
  isHalted(): boolean;
  /** Without a table each step or named block is a case. This gets it as soon as no `rescue` can change it. */
  readonly onSteps?: (results: readonly StepResult[]) => void;
  /** Without a table: whether the first failure ends the steps. */
  readonly bails?: boolean;
}

export interface PlayedRow {
  readonly row: Row | undefined;
  readonly steps: readonly StepResult[];
  /** Set where it was played several times, and failed. */
  readonly plays?: Plays;
  /** Whether an earlier row has ended the scenario before this one. */
  readonly isLeftOut?: boolean;
}

/** The steps of each `after` that failed as its environment was closed. */
export type FailedAfters = readonly (readonly StepResult[])[];

export interface PlayedScenario {
  readonly rows: readonly PlayedRow[];
  readonly failedAfters: FailedAfters;
}

/** A rondo on running servers, as its steps and their hooks see it. */
export interface StepEnvironment {
  readonly stack: Stack;
  /** Tells apart the settings that rows give to the servers. */
  readonly setting: string;
  /** Whether `before` has passed, and no server has failed to start. */
  readonly isWorking: boolean;
  readonly session: SessionSource;
  /** Starts a server afresh, and plays its part of `before`. */
  restart(server: string, timeoutMs: number): Promise<Start>;
}

/** All that an action needs in order to be performed. */
export interface ActionContext {
  readonly run: StackContext;
  readonly rondo: Rondo;
  /** Absent without a table, and in `before` and `after`. */
  readonly row?: Row;
  readonly sessions: RowSessions;
  readonly scope: Scope;
  readonly defaults: Defaults;
  /** Absent inside `always` and `after`, which play on after a first signal. */
  readonly signal?: AbortSignal;
  readonly apis?: FakeApis;
  /** For a call that no rondo has written, these stand in for a step's own. */
  readonly routes?: readonly Route[];
  /** Absent for a call that no rondo has written, unless its workspace is watched. */
  readonly environment?: StepEnvironment;
  /** Set for the step that stands for a `together`. */
  readonly playMembers?: () => Promise<unknown>;
  /** Absent in a row. */
  readonly phase?: "before" | "after";
  /** The ids of the blocks and motifs around the step. Absent for a call that no rondo has written. */
  readonly path?: readonly string[];
  /** The loop item, numbered where it repeats. */
  readonly item?: string;
}

/** All that a step needs in order to play. A block, motif or loop hands its steps a changed copy. */
export interface StepContext extends ActionContext {
  readonly environment: StepEnvironment;
  readonly hooks: readonly Hooks[];
  readonly path: readonly string[];
  readonly blocks?: readonly NamedBlock[];
  /** Inside `block`, the first failure ends the list. */
  readonly stopsAtFailure: boolean;
  /** Set for the members of a `together`. Gives a scope whose captures are handed on once the group has ended. */
  readonly fork?: (step: Step, scope: Scope) => Scope;
  /** What may yet clear a failure here. */
  readonly excuse?: Excuse;
  /** Under `isolate: files`, gives a named block that is a case what a row gets: fresh files, and no subscriptions. */
  readonly resetFiles?: () => Promise<unknown>;
}

export interface PlayedSteps {
  /** One for each iteration that ended, in order. Blocks and motifs give those of their steps. */
  readonly results: readonly StepResult[];
  /** What cut the steps short: a signal, or a server that would not start. */
  readonly interruptedBy?: FatalError;
  /** The rest of the scenario is left out, as it is behind a failure. */
  readonly endsScenario?: boolean;
}

export interface HookedIteration extends Iteration {
  /** These take the place of the context's, for this iteration and the steps in it. */
  readonly hooks?: readonly Hooks[];
}

/** An action that is about to be performed. */
export interface PendingAction<Context extends ActionContext = StepContext> {
  readonly step: ActionStep;
  readonly context: Context;
  /** Arguments that the tool's schema rules out are sent, though the step expects no error. */
  readonly sendsInvalid?: boolean;
}

/** An action that has been through the whole pipeline. */
export interface PlayedAction {
  readonly performed: Performed;
  /** Absent where there was no output. */
  readonly chosen?: Chosen;
  readonly checks: readonly CheckResult[];
}

export interface EndedStep {
  readonly step: Step;
  readonly result: StepResult;
  /** Absent where the step was skipped, or could not be filled in. */
  readonly played?: PlayedAction;
}
