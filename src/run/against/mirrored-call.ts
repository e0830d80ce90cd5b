import type { CallOutput } from "../../check/call-output.ts";
import { expectsError, toleratesError } from "../../check/expected-error.ts";
import type { RawEvidence } from "../../model/evidence.ts";
import { lazy } from "../../model/lazy.ts";
import { type Problem, problemOf } from "../../model/problem.ts";
import { keysReadBy } from "../../rondo/analysis/keys-read.ts";
import { capturedBy } from "../../rondo/analysis/walk.ts";
import type { CallStep } from "../../rondo/plan.ts";
import { templatesIn } from "../../template/references.ts";
import type { Scope } from "../../template/scope.ts";
import { chosenOutput } from "../step/chosen-output.ts";
import { captureOutput, type StepContext } from "../step/context.ts";
import { withRecord } from "../step/evidence.ts";
import type { ReferenceCheck } from "../step/judge-call.ts";
import { failedWith, PASSED, type StepOutcome } from "../step/outcome.ts";
import { type Conclude, judged, sendCall } from "../step/play-call.ts";
import { type ResolvedCall, sentBy } from "../step/resolve-call.ts";
import type { Comparisons } from "./comparisons.ts";
import { type CallReply, type Contrast, contrast } from "./contrast.ts";
import { blamedOnReference, ofReference } from "./label.ts";
import { uncheckedCall } from "./unchecked.ts";

/** How often the second copy repeats a read-only call, before a difference in numbers is believed. */
const MOST_SAMPLES = 10;

/** What the steps of one row share. */
export interface MirroredRow {
  readonly comparisons: Comparisons;
  readonly signal: AbortSignal;
  hasReference(): boolean;
  hasDiffered: boolean;
  /** The keys that were not captured, because both servers answered with an error. */
  readonly uncaptured: Set<string>;
}

/** Why a reference has no reply. A fault is a crash or a hang; otherwise the call could not be filled in for it. */
interface NoReply {
  readonly problem: Problem;
  readonly isFault: boolean;
  readonly scope: Scope;
}

/** A call that has been made, and is yet to be judged. */
interface Sent {
  readonly call: ResolvedCall;
  readonly reply: CallReply | NoReply;
  readonly isReadOnly: boolean;
  /** What `--artifacts` would keep of it. */
  evidence(): RawEvidence | undefined;
  judge(reference?: ReferenceCheck): StepOutcome | Promise<StepOutcome>;
}

interface ReferenceReply extends CallReply {
  readonly isReadOnly: boolean;
}

const isReply = <R extends CallReply>(reply: R | NoReply): reply is R => "response" in reply;
const isNoReply = (reply: CallReply | NoReply): reply is NoReply => !isReply(reply);

/** Where outputs are compared, arguments that the schema rules out are sent too, since an error is an answer. */
async function send(step: CallStep, context: StepContext, isCompared: boolean): Promise<Sent | StepOutcome> {
  const keep: Conclude<Sent> = (call, lastTry, session, span) => {
    const { response, output } = lastTry;
    return {
      call,
      isReadOnly:
        call.request.method === "tools/call" && session?.tools.get(call.request.target ?? "")?.readOnly === true,
      reply:
        response.kind === "fault"
          ? { problem: response.problem, isFault: true, scope: context.scope }
          : { call, response, output: output as CallOutput, context },
      evidence: () => context.evidence?.artifacts && withRecord(PASSED, call, lastTry, context).evidence,
      judge: (reference) => judged(call, lastTry, session, span, context, reference),
    };
  };
  try {
    return await sendCall(step, context, keep, isCompared);
  } catch (error) {
    return failedWith(problemOf(error));
  }
}

async function askReference(step: CallStep, context: StepContext, row: MirroredRow): Promise<ReferenceReply | NoReply> {
  const sent = await send(uncheckedCall(step), context, step.snapshot.enabled).catch((error) => {
    throw blamedOnReference(error, row.signal);
  });
  if ("status" in sent) return { problem: sent.problems[0] as Problem, isFault: false, scope: context.scope };
  const { call, reply } = sent;
  const kept = sent.evidence();
  const evidence = kept && { ...kept, calls: kept.calls.map((record) => ({ ...record, isToReference: true })) };
  if (!isReply(reply)) return { ...reply, problem: { ...reply.problem, evidence } };
  const answered = { ...reply, evidence, isReadOnly: sent.isReadOnly };
  if (step.echo === undefined && step.collect === undefined) return answered;
  const { chosen, problem } = chosenOutput(call, reply.output);
  const isWanted = !reply.output.isError || expectsError(call.expected);
  if ((isWanted && !problem) || step.ignoreErrors)
    captureOutput(step, chosen, context, !isWanted || problem !== undefined);
  return answered;
}

/** Whether the step leaves it open, in this row, if the call succeeds. */
function takesAnyAnswer({ expect }: CallStep, { scope }: StepContext): boolean {
  const ofErrors = expect.filter(({ check }) => check.kind === "error").map(({ value }) => value);
  return templatesIn(ofErrors).every((template) => template.renderOrSource(scope).trim() === "");
}

function withNote(outcome: StepOutcome, note: string): StepOutcome {
  return { ...outcome, notes: [...outcome.notes, note] };
}

/** One call, made on the references and on the server, and judged against them. */
export class MirroredCall {
  /** Whether it has shown how the two servers compare. A run under `--against` needs one such call to pass. */
  #counts = false;

  constructor(
    private readonly step: CallStep,
    private readonly context: StepContext,
    private readonly row: MirroredRow,
  ) {}

  /** The server is called between the two copies, so a clock that moves on for it has moved between them too. */
  async play(references: readonly StepContext[]): Promise<StepOutcome> {
    const outcome = await this.#play(references);
    return this.#counts || !outcome.basis ? outcome : { ...outcome, basis: "uncounted" };
  }

  async #play([first, second]: readonly StepContext[]): Promise<StepOutcome> {
    const { step, context, row } = this;
    const replies: (CallReply | NoReply)[] = first ? [await askReference(step, first, row)] : [];
    const sent = await send(step, context, step.snapshot.enabled && first !== undefined);
    if (second) replies.push(await this.#askSecond(second, replies[0], "status" in sent ? undefined : sent.reply));
    const lost = replies.filter(isNoReply).find(({ isFault }) => isFault);
    if (!lost) return "status" in sent ? sent : this.#judge(sent, replies);
    row.hasDiffered = true;
    const outcome = "status" in sent ? sent : { ...(await sent.judge()), sent: sentBy(sent.call.request) };
    // A known bug may be a crash that both servers have, but not one of the reference alone.
    const problem = { ...ofReference(lost.problem), isDifference: true, inexcusable: outcome.basis !== "fault" };
    return { ...outcome, status: "errored", problems: [problem, ...outcome.problems] };
  }

  /** Noise with few values, such as `took 3ms`, can be the same in both copies. A further answer may show that it varies. */
  async #askSecond(
    context: StepContext,
    first: CallReply | NoReply | undefined,
    own: CallReply | NoReply | undefined,
  ): Promise<CallReply | NoReply> {
    const { step, row } = this;
    const second = await askReference(step, context, row);
    if (!step.snapshot.enabled || !first || !own || !isReply(first) || !isReply(own) || !isReply(second)) return second;
    if (!second.isReadOnly || !contrast(own, first, second).mayBeNoise) return second;
    for (let samples = 0; samples < MOST_SAMPLES; samples++) {
      const again = await askReference(step, context, row);
      if (!isReply(again)) return again;
      const { difference, isCompared } = contrast(own, first, again);
      if (isCompared && !difference) return again;
    }
    return second;
  }

  async #judge(sent: Sent, replies: readonly (CallReply | NoReply)[]): Promise<StepOutcome> {
    const { step, context, row } = this;
    const [first, second] = replies.filter(isReply);
    const missing = replies.find(isNoReply);
    if (!step.snapshot.enabled || !isReply(sent.reply)) return sent.judge();
    if (first && !missing) return this.#compare(sent, sent.reply, first, second);
    if (!missing) return withNote(await sent.judge(), "not compared: the reference does not play this step");
    const problem = { ...ofReference(missing.problem), isDifference: true };
    // After a difference, the reference may well lack what the server has captured.
    const lacksCapture = keysReadBy(step).some((key) => context.scope.find(key) && !missing.scope.find(key));
    if (row.hasDiffered && lacksCapture) return withNote(await sent.judge(), `not compared: ${problem.message}`);
    row.hasDiffered = true;
    return sent.judge({ sharesError: false, problems: () => [problem], wasCompared: () => false });
  }

  async #compare(sent: Sent, own: CallReply, first: CallReply, second: CallReply | undefined): Promise<StepOutcome> {
    const { step, context, row } = this;
    const { request, expected } = sent.call;
    // An error that starts a `rescue`, or is a known bug, stays a failure where both servers give it.
    const mayShare = own.output.isError && !context.mayBeExcused && takesAnyAnswer(step, context);
    const allFail = first.output.isError && second?.output.isError !== false;
    const sharesError = mayShare && allFail && !contrast(own, first, second).difference;
    // A call that the schema rules out fails as it does in any run, unless both servers refuse it alike.
    const objections = sharesError || expectsError(expected) ? [] : (request.objections ?? []);
    // Made only after the step's capture, which may be a secret that the outputs hold.
    const result = lazy((): Contrast => contrast(own, first, second));
    const outcome = await sent.judge({
      sharesError,
      problems: () => [result().difference, ...objections].filter((problem) => problem !== undefined),
      wasCompared: () => result().isCompared,
    });
    row.comparisons.add(step, result());
    const isSharedSurprise = own.output.isError && !toleratesError(expected) && !result().difference;
    if (isSharedSurprise) row.comparisons.addSharedError();
    this.#counts = result().isCompared && !isSharedSurprise && row.hasReference();
    row.hasDiffered ||= result().difference !== undefined;
    for (const key of sharesError ? capturedBy(step) : []) if (!context.scope.find(key)) row.uncaptured.add(key);
    if (!result().isCompared)
      return withNote(outcome, `not compared: its whole output is ${result().isMasked ? "masked" : "noise"}`);
    return sharesError ? withNote(outcome, `both servers gave the error: ${own.output.text}`) : outcome;
  }
}
