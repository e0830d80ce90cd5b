import { type Json, type JsonObject, member, objectOrEmpty } from "../../base/json.ts";
import type { Problem } from "../../base/problem.ts";
import { NONE } from "../../base/result.ts";
import { counted } from "../../base/words.ts";
import { SchemaNode } from "../../language/schema/schema-node.ts";
import { fillArguments } from "../../language/template/arguments.ts";
import type { Scope } from "../../language/template/scope.ts";
import { Template } from "../../language/template/template.ts";
import type { Answer, Question } from "../../mcp/session.ts";
import type { AnswerPlan, FormAnswer, SampleAnswer } from "../../rondo/plan.ts";
import { filledMap } from "../../steps/actions/args.ts";

const SAMPLER = { role: "assistant", model: "refrain" };
const ASKED_FOR = { elicitation: "input", sampling: "sampling" } as const;

/** The result of sampling that a step's plain text stands for. */
export function sampleOf(text: string): JsonObject {
  return { ...SAMPLER, content: { type: "text", text }, stopReason: "endTurn" };
}

export function defaultsOf(form: Json | undefined): JsonObject {
  const fields = objectOrEmpty(member(form, "properties"));
  const defaults = Object.entries(fields).map(([name, field]) => [name, member(field, "default")]);
  return Object.fromEntries(defaults.filter(([, value]) => value !== undefined));
}

function sampleAnswer({ sample }: SampleAnswer, scope: Scope): Answer {
  const result =
    sample instanceof Template ? sampleOf(sample.render(scope)) : { ...SAMPLER, ...filledMap(sample, scope, "sample") };
  return { kind: "sampling", resultFor: () => result };
}

/** Content is typed by the form that the server sends. As in a host, the fields that it leaves keep their defaults. */
function formAnswer({ action, content, defaults }: FormAnswer, scope: Scope, expectsError: boolean): Answer {
  // Filled once now, so that a missing key fails the step before its call.
  filledMap(content, scope, "content");
  return {
    kind: "elicitation",
    resultFor({ form }): JsonObject {
      if (!content && action !== "accept") return { action };
      const given = fillArguments(content, scope, SchemaNode.of(form), { expectsError }).args;
      return { action, content: action === "accept" && defaults ? { ...defaultsOf(form), ...given } : given };
    },
  };
}

export function answerOf(plan: AnswerPlan, scope: Scope, expectsError: boolean): Answer {
  return "sample" in plan ? sampleAnswer(plan, scope) : formAnswer(plan, scope, expectsError);
}

/** A step's answers must match the server's questions, in kind and in number. */
export function questionProblems(answers: readonly Answer[] = NONE, questions: readonly Question[] = NONE): Problem[] {
  const index = questions.findIndex(({ kind }, at) => answers[at]?.kind !== kind);
  const unanswered = questions[index];
  if (unanswered) {
    const { kind, message } = unanswered;
    const why = index < answers.length ? `answer ${index + 1} is not for that` : "no answer was left";
    const hint = `add one ${kind === "sampling" ? "with a sample " : ""}under answers`;
    return [{ message: `the server asked for ${ASKED_FOR[kind]}, and ${why}: ${message}`, hint }];
  }
  if (questions.length === answers.length) return [];
  const asked = counted(questions.length, "question");
  return [{ message: `the step has ${counted(answers.length, "answer")}, but the server asked ${asked}` }];
}
