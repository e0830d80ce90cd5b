// What one row's answers say of its cells. Each step is judged as it will be once those are written.

import { existsSync } from "node:fs";
import { type Json, mapStrings, member, textOf } from "../../base/json.ts";
import { type Problem, ProblemError, problemsIn } from "../../base/problem.ts";
import { isFailure } from "../../base/result.ts";
import { filesReadBy } from "../../language/template/filters.ts";
import { typedOutput } from "../../language/template/formula.ts";
import { type Binding, isBlankCell, type Scope } from "../../language/template/scope.ts";
import { isCall } from "../../rondo/plan.ts";
import type { Hooks, PendingAction, PlayedAction, PlayedSteps, StepContext } from "../../run/hooks.ts";
import { judge } from "../../run/step/judge.ts";
import { type Performed, sentCall } from "../../run/step/output.ts";
import { resolveStep, sentBy } from "../../run/step/resolve.ts";
import { type CallOutput, otherValuesOf } from "../../steps/checks/call-output.ts";
import type { ExpectedError } from "../../steps/checks/check.ts";
import { withoutLastBreaks } from "../../steps/checks/equals.ts";
import { type CheckResult, expectedError, outputCheckResult } from "../../steps/checks/expectations.ts";
import { expectsError, unexpectedError } from "../../steps/checks/expected-error.ts";
import { JsonMatcher } from "../../steps/checks/json-match.ts";
import { ANYTHING, wantedOf } from "../../steps/checks/wanted.ts";
import { type CheckSlot, slotsOf } from "./columns.ts";

type Cell = NonNullable<Binding["cell"]>;

/** A slot in one row, with the cell that it reads there. */
export interface BoundSlot extends CheckSlot {
  readonly binding: Binding & { readonly cell: Cell };
  /** The file that the cell names, which is written in its place. */
  readonly golden?: string;
  readonly isBlank: boolean;
}

/** What one answer says of a cell. With neither a value nor an objection, the cell is to stay. */
export interface Claim {
  readonly target: BoundSlot;
  readonly value?: Json;
  readonly objection?: Problem;
  /** The step ended before it came to the check. */
  readonly isUnchecked?: boolean;
}

function targetsOf(slots: readonly CheckSlot[], scope: Scope): BoundSlot[] {
  return slots.flatMap((slot) => {
    const binding = scope.find(slot.name) as BoundSlot["binding"] | undefined;
    if (!binding?.cell?.column.isUnfinished) return [];
    // In YAML, a key without a value is null, which only `json` can check for.
    let isBlank = isBlankCell(binding) || (binding.value === null && slot.expectation.key !== "json");
    if (isBlank || !slot.template.uses("file")) return [{ ...slot, binding, isBlank }];
    const [golden] = filesReadBy(() =>
      problemsIn(() => {
        isBlank = slot.template.render(scope).trim() === "";
      }),
    );
    return [{ ...slot, binding, golden, isBlank }];
  });
}

/** The keys as they will be once the value is written. */
function scopeWith(scope: Scope, { name, binding, golden }: BoundSlot, value: Json): Scope {
  return scope.with(name, golden === undefined ? { ...binding, value } : { ...binding, draft: textOf(value) });
}

const isTyped = ({ binding, golden }: BoundSlot): boolean => binding.cell.column.dialect === "json" && !golden;

/** The value that a slot looks at. Undefined for a field that the output lacks. */
function actualFor({ expectation: { key }, path, golden }: BoundSlot, call: CallOutput): Json | undefined {
  if (key === "json") {
    const fieldOf = (root: Json): Json | undefined => path.map(String).reduce<Json | undefined>(member, root);
    return [typedOutput(call), ...otherValuesOf(call)].map(fieldOf).find((value) => value !== undefined);
  }
  if (golden !== undefined) return call.output;
  return key === "contains" ? call.output.trim() : withoutLastBreaks(call.output);
}

/** The ways to write a value, from the plainest. Among semicolons `1.234` is ambiguous, and `| value` wants JSON. */
function spellingsOf(value: Json, target: BoundSlot): Json[] {
  const text = textOf(value);
  return [isTyped(target) ? value : text, ...(typeof value === "string" ? [JSON.stringify(value)] : [`${text}0`])];
}

/** The value without the workspace's path, or why it would differ in the next run. */
function lasting(
  value: Json,
  { template, name }: BoundSlot,
  { environment: { stack } }: StepContext,
): Omit<Claim, "target"> {
  const workspace = stack.workspace();
  const portable = workspace ? mapStrings(value, (text) => text.replaceAll(workspace, "<<workspace>>")) : value;
  const text = textOf(portable);
  if (workspace && text !== textOf(value) && !template.uses("expand")) {
    const hint = `to have it written as <<workspace>>, end <<${name}>> with | expand`;
    return { objection: { message: "it holds the workspace's path, which is new in every run", hint } };
  }
  if (!stack.ports().some((port) => new RegExp(`:${port}\\b`).test(text))) return { value: portable };
  return { objection: { message: "it holds a port that is new in every run", hint: "grab the part that stays" } };
}

function isWrongKind(expected: ExpectedError, call: CallOutput, { resolved }: Performed): boolean {
  return call.isError ? unexpectedError(expected, call, sentCall(resolved)) !== undefined : expectsError(expected);
}

/** The checks by which a step says that it had no answer to go by. */
const ANSWER_CHECKS = ["answer", "timeout", "routes", "until", "cancel_after"];

/** The hooks of one row. */
export class RowAnswers implements Hooks {
  readonly claims: Claim[] = [];
  #hadWrongAnswer = false;

  constructor(private readonly replaces: (cell: Cell) => boolean) {}

  /** False where a fault, an unexpected error or a step that could not be played casts doubt on all the row's answers. */
  isSound({ results, interruptedBy }: PlayedSteps): boolean {
    return !interruptedBy && !results.some((step) => isFailure(step) && (this.#hadWrongAnswer || !step.basis));
  }

  /** The checks on errors are settled first, since they decide what is captured and which others are made. */
  async aroundPerform(action: PendingAction, play: (action: PendingAction) => Promise<Performed>): Promise<Performed> {
    const { step, context } = action;
    const slots = slotsOf(step).filter(({ expectation }) => expectation.check.kind === "error");
    const targets = targetsOf(slots, context.scope);
    if (targets.length === 0) return play(action);
    const open = targets.filter((target) => target.isBlank || this.replaces(target.binding.cell));
    const mayFail = open.find(({ expectation }) => expectation.key === "is_error");
    let objection: ProblemError | undefined;
    const performed = await play(action).catch((error) => {
      if (!mayFail || !isCall(step) || !(error instanceof ProblemError)) throw error;
      // Arguments that the schema rules out are sent only by a row that expects an error.
      objection = error;
      return play({ ...action, context: { ...context, scope: scopeWith(context.scope, mayFail, true) } });
    });
    const { output: call } = performed;
    if (objection && call && !call.isError) throw objection;
    const values = new Map<BoundSlot, Json>();
    let { scope } = context;
    const { refusals } = performed.resolved.expected;
    const before = { ...expectedError(step.expect, scope), refusals };
    for (const target of call && !call.httpError ? open : []) {
      const { isError, code } = call as CallOutput;
      const value = target === mayFail ? isError : (code ?? "");
      const isRight =
        target === mayFail
          ? before.isError === isError || !isWrongKind(before, call as CallOutput, performed)
          : before.code === code;
      if (isRight) continue;
      values.set(target, value);
      scope = scopeWith(scope, target, value);
    }
    const expected = { ...expectedError(step.expect, scope), refusals };
    // A code alone is not written into a row whose `is_error` says that it is to succeed.
    const isDenied = call?.isError && expected.isError === false && !expectsError(before);
    if (!call || values.size === 0 || isDenied || isWrongKind(expected, call, performed)) {
      this.claims.push(...targets.map((target) => ({ target })));
      return performed;
    }
    const given = { tools: performed.call?.session?.tools, safe: context.run.safe, secrets: context.run.secrets };
    const resolved = resolveStep(step, { ...context, scope }, given, expected);
    const [unfit] = expectsError(expected) ? [] : (resolved.request?.objections ?? []);
    const isSameCall = !unfit && sentBy(resolved) === sentBy(performed.resolved);
    const changed = isSameCall
      ? undefined
      : { message: "the row would then make another call", hint: unfit?.message ?? "write the cell by hand" };
    for (const target of targets) {
      const value = values.get(target);
      this.claims.push(value === undefined ? { target } : { target, value, objection: changed });
    }
    this.#hadWrongAnswer ||= !isSameCall;
    return { ...performed, resolved };
  }

  judge({ performed, chosen, checks }: PlayedAction, context: StepContext): readonly CheckResult[] {
    const isAnswered = !checks.some(({ key, status }) => status === "failed" && ANSWER_CHECKS.includes(key));
    this.#hadWrongAnswer ||= !isAnswered;
    const slots = slotsOf(performed.resolved.step).filter(({ expectation }) => expectation.check.kind === "output");
    let { scope } = context;
    for (const target of targetsOf(slots, context.scope)) {
      const result = checks.find(({ key }) => key === target.expectation.key);
      const claim =
        isAnswered && chosen && result
          ? this.#claim(target, result, chosen.output, expectsError(performed.resolved.expected), context)
          : { isUnchecked: true };
      this.claims.push({ target, ...claim });
      if (claim.value !== undefined) scope = scopeWith(scope, target, claim.value);
    }
    return scope === context.scope ? checks : judge(performed, chosen, scope, context.rondo);
  }

  #claim(
    target: BoundSlot,
    { status }: CheckResult,
    call: CallOutput,
    wantsError: boolean,
    context: StepContext,
  ): Omit<Claim, "target"> {
    const { expectation, template, path, golden, isBlank } = target;
    const isMissing = golden !== undefined && !existsSync(golden);
    const isField = path.length > 0;
    if (!isMissing && (status === "passed" ? !(isBlank && isField) : !isBlank && !this.replaces(target.binding.cell)))
      return {};

    const actual = actualFor(target, call);
    const passes = (scope: Scope): boolean =>
      outputCheckResult(expectation, call, scope, wantsError).status === "passed";
    const fieldPasses = (scope: Scope): boolean => {
      let matches = false;
      problemsIn(() => {
        const wanted = wantedOf({ kind: "text", template }, scope);
        const roots = [typedOutput(call), call.grabbedFrom ?? null];
        matches = wanted !== ANYTHING && new JsonMatcher({ ...call.leniency, roots }).matches(wanted, actual);
      });
      return matches;
    };
    if (actual === undefined) return isMissing ? { objection: { message: "the output lacks its field" } } : {};
    if (isField && fieldPasses(context.scope)) return {};
    if (template.uses("file") && golden === undefined)
      return status === "failed" ? { objection: { message: "it names no file", hint: "write a path there" } } : {};

    const { value: lastingValue, objection } = lasting(actual, target, context);
    if (lastingValue === undefined) return { objection: objection && { ...objection, actual: textOf(actual) } };
    // An item of an unordered list may be anywhere, so only the whole check can tell that it is the right one.
    const needsWhole = !isField || (call.leniency?.unordered && path.some((key) => typeof key === "number"));
    const value = spellingsOf(lastingValue, target).find((spelling) => {
      const scope = scopeWith(context.scope, target, spelling);
      return (!isField || fieldPasses(scope)) && (!needsWhole || passes(scope));
    });
    if (value !== undefined) return { value };
    const isEmpty = ["", "{}"].includes(textOf(actual).trim());
    if (isEmpty && isBlank && !isMissing) return {};
    const message = isEmpty
      ? "the answer is empty, and a blank would switch the check off"
      : "it would not read back as the same value";
    return { objection: { message, actual: textOf(actual) } };
  }
}
