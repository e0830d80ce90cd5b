import type { CallOutput } from "../../check/call-output.ts";
import type { Session } from "../../mcp/session.ts";
import type { Json, JsonObject } from "../../model/json.ts";
import { listOrEmpty } from "../../model/json.ts";
import type { Row } from "../../model/row.ts";
import { Secrets } from "../../model/secrets.ts";
import { parseData } from "../../query/data.ts";
import type { Iteration } from "../../rondo/analysis/iterations.ts";
import { capturedBy } from "../../rondo/analysis/walk.ts";
import type { Defaults } from "../../rondo/modifiers.ts";
import type { CallStep, LocalStep, Step } from "../../rondo/plan.ts";
import type { Rondo } from "../../rondo/prepare.ts";
import { learnFrom, secretTextsOf } from "../../rondo/secrets.ts";
import type { Baselines, SnapshotKey } from "../../snapshot/baselines.ts";
import type { Scope } from "../../template/scope.ts";
import type { StackLogs } from "../environment/stack-logs.ts";
import type { EvidenceOptions } from "../services.ts";
import type { StepOutcome } from "./outcome.ts";
import type { RowSessions } from "./row-sessions.ts";

/** Under `--against`: plays each step on the reference too. */
export interface Mirror {
  /** Stands in for the plain `iterationsOf`, and gives each iteration the mirror that plays it. */
  iterationsOf(step: Step, scope: Scope): Iterable<MirroredIteration>;
  /** Plays the call on the server as well, and judges it. */
  playCall(step: CallStep, context: StepContext): Promise<StepOutcome>;
  playLocal(step: LocalStep): Promise<void>;
}

export interface MirroredIteration extends Iteration {
  readonly mirror?: Mirror;
}

/** All that a step needs in order to play. A block, motif or loop hands its steps a changed copy. */
export interface StepContext {
  readonly rondo: Rondo;
  /** Absent without a table, and in `before` and `after`. */
  readonly row?: Row;
  readonly sessions: RowSessions;
  readonly defaults: Defaults;
  readonly workspace?: string;
  /** Those that the servers were given as `<<port>>`. */
  readonly ports: () => readonly number[];
  readonly timeoutMs: number;
  readonly safe: boolean;
  readonly secrets: Secrets;
  readonly baselines?: Baselines;
  readonly evidence?: EvidenceOptions;
  /** Set where calls carry `traceparent`. With a `spanId`, they all stand under that span and get none of their own. */
  readonly tracing?: { readonly traceId: string; readonly spanId?: string };
  readonly logs: StackLogs;
  readonly mirror?: Mirror;
  /** Hears of each call of a tool that succeeded. */
  readonly onToolResult?: (server: string, session: Session, params: JsonObject, output: CallOutput) => void;

  readonly scope: Scope;
  /** The ids of the blocks and motifs around the step. */
  readonly path: readonly string[];
  /** The loop item, numbered where it repeats. */
  readonly item?: string;
  /** Inside `block`, the first failure ends the list. */
  readonly stopsAtFailure: boolean;
  /** Set inside a `block` that has a `rescue`, and in a row with a known bug. */
  readonly mayBeExcused?: boolean;
  /** Absent inside `always` and `after`, which play on after a first signal. */
  readonly signal?: AbortSignal;
}

export function snapshotKeyOf(step: Step, { rondo, row, path, item }: StepContext): SnapshotKey {
  return { rondo, row, path: [...path, step.id], item };
}

/** Stores a value for the rest of the row. If it is a secret, it is masked from now on. */
export function capture({ rondo, scope, secrets }: StepContext, key: string, value: string, data?: Json): void {
  scope.capture(key, { value, original: data === undefined ? value : data });
  const names = rondo.secretCaptures.get(key);
  if (names) learnFrom(scope, names, rondo.plan, secrets);
}

/** Adds an output to the list under a key. A text that is JSON goes in as data, so that a path can reach into it. */
function collect(context: StepContext, key: string, { output, data }: CallOutput): void {
  const item = data ?? parseData(output) ?? output;
  const items = [...listOrEmpty(context.scope.find(key)?.original), item];
  capture(context, key, JSON.stringify(items), items);
  for (const text of secretTextsOf(context.rondo.plan, key, item)) context.secrets.add(text);
}

/** An output that `isUnwanted` is captured only under `ignore_errors`. Its parts are then not taken for secrets. */
export function captureOutput(step: CallStep, chosen: CallOutput, outer: StepContext, isUnwanted: boolean): void {
  const { rondo, secrets } = outer;
  const isHidden =
    isUnwanted && capturedBy(step).some((key) => secretTextsOf(rondo.plan, key, chosen.output).length > 0);
  if (isHidden) secrets.add(chosen.output, step.echo ?? step.collect);
  const context = isUnwanted ? { ...outer, secrets: new Secrets() } : outer;
  if (step.echo !== undefined) capture(context, step.echo, chosen.output, chosen.data);
  if (step.collect !== undefined) collect(context, step.collect, chosen);
}
