// The third and fourth stages of a step: choosing the output that the checks see, and capturing it.

import type { Traffic } from "../../apis/traffic.ts";
import { type Json, listOrEmpty, objectOrEmpty, textsIn } from "../../base/json.ts";
import { type Problem, problemOf } from "../../base/problem.ts";
import { Secrets } from "../../base/secrets/secrets.ts";
import { parseData } from "../../language/query/data.ts";
import type { Scope } from "../../language/template/scope.ts";
import { httpErrorIn } from "../../mcp/http-error.ts";
import type { Exchange, Session } from "../../mcp/session.ts";
import { capturedBy } from "../../rondo/analysis/walk.ts";
import type { Step } from "../../rondo/plan.ts";
import type { Rondo } from "../../rondo/rondo.ts";
import { learnFrom, secretTextsOf } from "../../rondo/secrets.ts";
import { grabbed, parsed } from "../../steps/actions/choose-output.ts";
import type { CallOutput } from "../../steps/checks/call-output.ts";
import { unexpectedError, unexpectedStatus } from "../../steps/checks/expected-error.ts";
import { gracelessProblem } from "../../steps/checks/graceful.ts";
import type { SentCall } from "../../steps/checks/symptom.ts";
import type { Resolved } from "./resolve.ts";

/** What was observed of an action's last try. */
export interface Performed {
  readonly resolved: Resolved;
  /** Absent after a fault, and for an action that has no output. */
  readonly output?: CallOutput;
  readonly fault?: Problem;
  /** Set for a call. Without a `session`, the server turned the step away before it could send the call. */
  readonly call?: { readonly exchange: Exchange; readonly session?: Session };
  /** Set where the rondo has fake APIs. */
  readonly traffic?: Traffic;
  /** When the first try began, by `performance.now`. */
  readonly startedAt: number;
  readonly tries: number;
  /** How long the server took over each earlier try that it responded to. */
  readonly earlierMs?: readonly number[];
  /** Why `until` does not hold. */
  readonly unmet?: Problem;
  /** Set where the step's deadline left no room for the next try. */
  readonly timedOut?: Problem;
  /** The output is an error that passes, though the step does not expect it. Nothing is captured from it. */
  readonly isErrorAccepted?: boolean;
}

export interface Chosen {
  /** After `parse` and `grab`, or as far as those got. */
  readonly output: CallOutput;
  /** Why `parse` or `grab` failed. */
  readonly problem?: Problem;
  /** Set for an answer of another kind than the step expects, such as an error. */
  readonly unexpected?: Problem;
}

/** The call as `graceful` judges it. */
export function sentCall({ request, expected: { refusals } }: Resolved): SentCall {
  return { args: objectOrEmpty(request?.params.arguments ?? request?.params), tool: request?.tool, refusals };
}

export function choose(
  { resolved, call, isErrorAccepted }: Pick<Performed, "resolved" | "call" | "isErrorAccepted">,
  whole: CallOutput,
): Chosen {
  const { expected, modifiers, grab } = resolved;
  const unexpected =
    (expected.graceful && call && !call.exchange.isCancelled
      ? gracelessProblem(call.exchange, sentCall(resolved))
      : undefined) ??
    (isErrorAccepted
      ? undefined
      : (unexpectedStatus(expected, whole) ?? unexpectedError(expected, whole, sentCall(resolved))));
  let output = modifiers.unordered || modifiers.tolerance ? { ...whole, leniency: modifiers } : whole;
  try {
    if (modifiers.parse) output = parsed(output, modifiers.parse);
    return { output: grab ? grabbed(output, grab) : output, unexpected };
  } catch (error) {
    return { output, problem: problemOf(error), unexpected };
  }
}

/** Why `until` does not hold. A text that cannot be parsed yet, such as "still running", is a reason to try again. */
export function untilObjection({ step, modifiers }: Resolved, output: CallOutput, scope: Scope): Problem | undefined {
  try {
    return step.retry?.until?.objection(scope, modifiers.parse ? parsed(output, modifiers.parse) : output);
  } catch (error) {
    return problemOf(error);
  }
}

/** What capturing needs of a step's context. */
interface Captor {
  readonly run: { readonly secrets: Secrets };
  readonly rondo: Rondo;
  readonly scope: Scope;
}

/** Stores a value for the rest of the row. If it is a secret, it is masked from now on. */
export function captureKey({ rondo, scope, run }: Captor, key: string, value: string, data: Json = value): void {
  scope.capture(key, { value, original: data });
  const names = rondo.secretCaptures.get(key);
  if (names) learnFrom(scope, names, rondo.plan, run.secrets);
}

/** Stores the chosen output under the step's `echo`, and adds it to the list under its `collect`. */
export function capture({ resolved: { step }, isErrorAccepted }: Performed, chosen: Chosen, context: Captor): void {
  const { echo, collect } = step;
  const isWanted = !chosen.problem && !chosen.unexpected && !isErrorAccepted;
  if ((echo ?? collect) === undefined || (!isWanted && !step.ignoreErrors)) return;
  const { rondo, scope, run } = context;
  const { output, data } = chosen.output;
  // What `ignore_errors` captures is not the secret itself, so its ordinary fields must not be masked everywhere.
  if (!isWanted && isSecretOutput(step, output, rondo)) run.secrets.add(output, echo ?? collect);
  const own = isWanted ? context : { ...context, run: { secrets: new Secrets() } };
  if (echo !== undefined) captureKey(own, echo, output, data);
  if (collect === undefined) return;
  // A text that is JSON goes in as data, so that a path can reach into it.
  const item = data ?? parseData(output) ?? output;
  const items = [...listOrEmpty(scope.find(collect)?.original), item];
  captureKey(own, collect, JSON.stringify(items), items);
  for (const text of secretTextsOf(rondo.plan, collect, item)) own.run.secrets.add(text);
}

function isSecretOutput(step: Step, output: string, { plan }: Rondo): boolean {
  return capturedBy(step).some((key) => secretTextsOf(plan, key, output).length > 0);
}

export function capturesSecret(step: Step, { secretCaptures }: Rondo): boolean {
  return secretCaptures.size > 0 && capturedBy(step).some((key) => secretCaptures.has(key));
}

/** Plays steps while the trace and the notices wait for any secret that those capture. */
export function holdingOutput<T>({ rondo, run }: Captor, play: () => Promise<T>): Promise<T> {
  if (rondo.secretCaptures.size === 0) return play();
  const release = run.secrets.hold();
  return play().finally(release);
}

/** Hides the secret in one try's output, which may never be captured: its `grab` may miss, or another try follow. */
export function withhold({ resolved, output: whole, fault }: Performed, { rondo, run: { secrets } }: Captor): void {
  if (fault)
    secrets.withholdTokens(
      [...(fault.facts ?? []).flat(), fault.actual, fault.stderr, httpErrorIn(fault)?.body].join("\n"),
    );
  if (!whole) return;
  const { output, problem } = choose({ resolved }, whole);
  if (whole.isError) secrets.withholdTokens(textsIn(whole.response).join("\n"));
  else if (problem) for (const text of [whole.output, ...whole.blocks]) secrets.withhold(text);
  else if (isSecretOutput(resolved.step, output.output, rondo)) secrets.withhold(output.output);
}
