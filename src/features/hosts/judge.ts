import type { Problem } from "../../base/problem.ts";
import { listed } from "../../base/words.ts";
import type { HostName, RuleWaiver } from "../../rondo/plan.ts";
import type { HostFlaw } from "./flaws.ts";
import type { HostRule, ListRule } from "./rules.ts";

export function isInForce({ host }: ListRule, hosts: readonly HostName[]): boolean {
  return host === "common" || hosts.includes(host);
}

/** Whether the waiver covers a breach of this rule: by that tool, or without one by the server. */
export function waives(waiver: RuleWaiver, rule: string, tool?: string): boolean {
  return waiver.rule === rule && (waiver.tool === undefined || waiver.tool === tool);
}

/** Tells of all the flaws that are not waived: where each is, who refuses it, and the mend. */
export function problemFor(
  { name, flaw, effect, mend, source }: HostRule,
  flaws: readonly HostFlaw[],
  waivers: readonly RuleWaiver[],
): Problem | undefined {
  const left = flaws.filter(({ tool }) => !waivers.some((waiver) => waives(waiver, name, tool)));
  if (left.length === 0) return undefined;
  const byTool = Map.groupBy(left, ({ tool }) => tool);
  const places = [...byTool].map(
    ([tool, own]) => [tool === undefined ? "server" : `tool ${tool}`, own.map(({ text }) => text).join("\n")] as const,
  );
  const tools = [...byTool.keys()].filter((tool) => tool !== undefined);
  return {
    message: `${name}: ${flaw}${tools.length > 0 ? `, in ${listed(tools)}` : ""}`,
    facts: [...places, ["effect", effect], ["source", `${source.where} (${source.standing}, read ${source.read})`]],
    hint: mend,
  };
}
