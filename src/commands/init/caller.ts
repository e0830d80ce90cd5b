import type { JsonObject } from "../../base/json.ts";
import type { Session } from "../../mcp/session.ts";
import { emptyPlan } from "../../rondo/parse/read-plan.ts";
import { selectOneRondo } from "../../rondo/select.ts";
import type { PlayContext } from "../../run/hooks.ts";
import { callTool } from "../../run/step/perform.ts";

const LONGEST_WAIT_MS = 5000;

export type ToolCaller = (tool: string, args: JsonObject) => ReturnType<typeof callTool>;

/** Calls a server's tools while there is no rondo yet. */
export async function callerOf(session: Session, run: PlayContext): Promise<ToolCaller> {
  const purpose = { plan: emptyPlan("init"), serversOnly: true, offline: true };
  const { rondo } = await selectOneRondo("init", { paths: [] }, run, purpose);
  const timeoutMs = Math.min(run.timeoutMs, LONGEST_WAIT_MS);
  return (name, args) => callTool({ session, name, args, timeoutMs }, { run, rondo });
}
