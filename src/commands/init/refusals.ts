import { objectOrEmpty, tryParseJson } from "../../base/json.ts";
import { flawIn, probeOf } from "../../features/coverage/probe.ts";
import type { Session } from "../../mcp/session.ts";
import { REFUSALS } from "../../steps/checks/symptom.ts";
import type { ToolCaller } from "../common/lone-caller.ts";
import type { StarterRow } from "./starter-rows.ts";

const MOST_PROBES = 3;

/** The codes of its own by which a server clearly refuses the coverage probes of a few read-only tools. */
export async function refusalsOf(session: Session, rows: readonly StarterRow[], call: ToolCaller): Promise<number[]> {
  const probes = [...Map.groupBy(rows, ({ tool }) => session.tools.get(tool))].flatMap(([tool, [typical]]) => {
    const probe = tool?.readOnly && probeOf(tool, objectOrEmpty(tryParseJson(typical?.args ?? "")));
    return probe ? [{ tool, probe }] : [];
  });
  const codes = new Set<number>();
  for (const { tool, probe } of probes.slice(0, MOST_PROBES)) {
    const { response } = (await call(tool.name, probe.args)).exchange;
    if (response.kind === "fault") break;
    if (response.kind === "error" && !flawIn(response, tool, probe, [response.code])) codes.add(response.code);
  }
  return [...codes].filter((code) => !REFUSALS.includes(code));
}
