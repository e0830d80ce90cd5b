import type { Exchange, Session } from "../../mcp/session.ts";
import type { Problem } from "../../model/problem.ts";
import type { CallStep } from "../../rondo/plan.ts";
import type { StepContext } from "./context.ts";

function servicesDuring(
  { startedAt }: Exchange,
  { serviceOutput, evidence, row, rondo }: StepContext,
): Problem["services"] {
  const outputs = serviceOutput(startedAt);
  if (!evidence?.hasJobs || !row || rondo.isolated) return outputs;
  return outputs?.map(([name, output]) => [name, `(with --jobs, some of this may come from other rows)\n${output}`]);
}

/** A failed call's problems, of which the first now shows what the server and the services wrote during it. */
export async function withLogs(
  problems: readonly Problem[],
  step: CallStep,
  session: Session,
  exchange: Exchange,
  context: StepContext,
): Promise<Problem[]> {
  const [first, ...rest] = problems as [Problem, ...Problem[]];
  // A failure that is likely to be cleared must not slow a run that passes.
  const during = await session.stderrOf(exchange, { waits: !step.ignoreErrors && !context.mayBeRescued });
  // A server that dies or hangs without a word may have said why a call earlier.
  const stderr = during ?? (first.stderr && `(nothing during this call; before it:)\n${first.stderr}`);
  return [{ ...first, stderr, services: servicesDuring(exchange, context) }, ...rest];
}
