import type { Problem } from "../../base/problem.ts";
import { QueryError } from "../../language/query/error.ts";
import { compileWithFormats } from "../../language/schema/compile.ts";
import { described } from "../../language/yaml/readers.ts";
import { setting } from "../../language/yaml/template-readers.ts";
import { httpErrorIn } from "../../mcp/http-error.ts";
import type { Exchange } from "../../mcp/session.ts";
import { errorCheck } from "./check.ts";
import { asTruth } from "./errors.ts";
import { type SentCall, symptomOf } from "./symptom.ts";
import { schemaOf } from "./tool-schemas.ts";

/** The HTTP statuses that turn down what was sent, and not who sent it or when. */
const ABOUT_THE_REQUEST: readonly unknown[] = [400, 413, 414, 422, 431];

export const graceful = errorCheck({
  value: described(
    "The server answers properly or refuses clearly, as refrain fuzz judges it.",
    setting(asTruth("graceful")),
  ),
  actual: (call) => call.output,
  resolve: (value, scope) => ({ graceful: value.resolve(scope) }),
});

/** Undefined for a proper answer and for a clear refusal. */
export function gracelessProblem(exchange: Exchange, call: SentCall): Problem | undefined {
  const { response } = exchange;
  const symptom = symptomOf(exchange, call);
  if (symptom || response.kind !== "fault") return symptom?.problem;
  return ABOUT_THE_REQUEST.includes(httpErrorIn(response.problem)?.status) ? undefined : response.problem;
}

/** For a call that succeeded. Servers coerce and clamp on purpose, so breaking the schema is only a warning. */
export function leniencyWarnings({ tool, args }: SentCall): Problem[] {
  if (tool?.inputSchema === undefined || schemaOf(tool, "inputSchema") instanceof QueryError) return [];
  const violations = compileWithFormats(tool.inputSchema).violations(args);
  return violations
    .slice(0, 1)
    .map(({ message }) => ({ message: `${tool.name} accepts a call that breaks its schema: ${message}` }));
}
