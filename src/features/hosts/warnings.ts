import type { Session } from "../../mcp/session.ts";
import type { Rondo } from "../../rondo/rondo.ts";
import type { Hooks } from "../../run/hooks.ts";
import type { HostFlaw, ToolDefinition } from "./flaws.ts";
import { isInForce, problemFor } from "./judge.ts";
import { type HostRule, LIST_RULES, RESULT_RULES } from "./rules.ts";

/** Holds each list of tools that a rondo's calls meet, and each result, to the rules of its hosts. */
export function hostWarnings({ plan, warn }: Rondo): Hooks {
  const { hosts = [], ruleWaivers = [] } = plan;
  const seen = new WeakSet<Session["tools"]>();
  const warnOf = (rule: HostRule, flaws: readonly HostFlaw[]): void => {
    const problem = problemFor(rule, flaws, ruleWaivers);
    if (problem) warn({ ...problem, hint: `${problem.hint}; or waive it with check: {skip: {${rule.name}: REASON}}` });
  };
  return {
    afterStep({ played }, { rondo }): undefined {
      const { call, resolved } = played?.performed ?? {};
      if (!call?.session || rondo.copy !== undefined) return;
      const { info, tools: listed } = call.session;
      if (!seen.has(listed)) {
        seen.add(listed);
        // Each name is here once: the session has warned of one that was listed twice.
        const tools = [...listed.values()].map(({ definition }) => definition as ToolDefinition);
        for (const rule of LIST_RULES) if (isInForce(rule, hosts)) warnOf(rule, rule.find({ info, tools }));
      }
      const { response } = call.exchange;
      if (resolved?.request?.method !== "tools/call" || response.kind !== "result") return;
      const tool = resolved.request.params.name as string;
      for (const rule of RESULT_RULES) {
        const text = rule.find(response.result, listed.get(tool)?.definition ?? {});
        if (text) warnOf(rule, [{ tool, text }]);
      }
    },
  };
}
