import type { JsonObject } from "../../base/json.ts";
import type { Session } from "../../mcp/session.ts";
import { emptyPlan } from "../../rondo/parse/read-plan.ts";
import { selectOneRondo } from "../../rondo/select.ts";
import type { PlayContext } from "../../run/hooks.ts";
import { callTool } from "../../run/step/perform.ts";

export type ToolCaller = (tool: string, args: JsonObject) => ReturnType<typeof callTool>;

/** Calls a server's tools for a command that has no rondo. */
export async function callerOf(
  command: string,
  session: Session,
  run: PlayContext,
  timeoutMs?: number,
): Promise<ToolCaller> {
  const purpose = { plan: emptyPlan(command), serversOnly: true, offline: true };
  const { rondo } = await selectOneRondo(command, { paths: [] }, run, purpose);
  return (name, args) => callTool({ session, name, args, timeoutMs }, { run, rondo });
}
