import { objectOrEmpty, tryParseJson } from "../../base/json.ts";
import { flawIn, probeOf } from "../../features/coverage/probe.ts";
import type { Session } from "../../mcp/session.ts";
import { emptyPlan } from "../../rondo/parse/read-plan.ts";
import { selectOneRondo } from "../../rondo/select.ts";
import type { PlayContext } from "../../run/hooks.ts";
import { callTool } from "../../run/step/perform.ts";
import { REFUSALS } from "../../steps/checks/symptom.ts";
import type { StarterRow } from "./starter-rows.ts";

const MOST_PROBES = 3;
const LONGEST_WAIT_MS = 5000;

/** The codes of its own by which a server clearly refuses the coverage probes of a few read-only tools. */
export async function refusalsOf(session: Session, rows: readonly StarterRow[], run: PlayContext): Promise<number[]> {
  const probes = [...Map.groupBy(rows, ({ tool }) => session.tools.get(tool))].flatMap(([tool, [typical]]) => {
    const probe = tool?.readOnly && probeOf(tool, objectOrEmpty(tryParseJson(typical?.args ?? "")));
    return probe ? [{ tool, probe }] : [];
  });
  const purpose = { plan: emptyPlan("init"), serversOnly: true, offline: true };
  const { rondo } = await selectOneRondo("init", { paths: [] }, run, purpose);
  const timeoutMs = Math.min(run.timeoutMs, LONGEST_WAIT_MS);
  const codes = new Set<number>();
  for (const { tool, probe } of probes.slice(0, MOST_PROBES)) {
    const { exchange } = await callTool({ session, name: tool.name, args: probe.args, timeoutMs }, { run, rondo });
    const { response } = exchange;
    if (response.kind === "fault") break;
    if (response.kind === "error" && !flawIn(response, tool, probe, [response.code])) codes.add(response.code);
  }
  return [...codes].filter((code) => !REFUSALS.includes(code));
}
