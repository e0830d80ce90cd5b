import type { AnswerQuestion } from "../../mcp/session.ts";
import { type Json, type JsonObject, member, objectOrEmpty } from "../../model/json.ts";
import type { AnswerPlan } from "../../rondo/plan.ts";
import { SchemaNode } from "../../schema/schema-node.ts";
import { fillArguments } from "../../template/arguments.ts";
import type { Scope } from "../../template/scope.ts";

function defaultsOf(form: Json | undefined): JsonObject {
  const fields = objectOrEmpty(member(form, "properties"));
  const defaults = Object.entries(fields).map(([name, field]) => [name, member(field, "default")]);
  return Object.fromEntries(defaults.filter(([, value]) => value !== undefined));
}

/** Content is typed by the form that the server sends. Without any, a form is accepted as it comes, with its defaults. */
export function answerOf({ action, content }: AnswerPlan, scope: Scope, expectsError: boolean): AnswerQuestion {
  // Filled once now, so that a missing key fails the step before its call.
  fillArguments(content, scope, SchemaNode.of(undefined));
  return (form): JsonObject => {
    if (content) return { action, content: fillArguments(content, scope, SchemaNode.of(form), { expectsError }).args };
    return action === "accept" ? { action, content: defaultsOf(form) } : { action };
  };
}
