import { addNew } from "../../base/collections.ts";
import { badInput } from "../../base/fatal.ts";
import { formatPlace, type Problem } from "../../base/problem.ts";
import { caseOf, failedWith, ownStep, PASSED, type StepOutcome, skippedFor } from "../../base/result.ts";
import { grouped, suggest } from "../../base/words.ts";
import { isInForce, problemFor, waives } from "../../features/hosts/judge.ts";
import { LIST_RULES, type ListRule, RESULT_RULES } from "../../features/hosts/rules.ts";
import { PROBES } from "../../mcp/probes/probes.ts";
import type { HostName, RuleWaiver } from "../../rondo/plan.ts";
import type { Rondo } from "../../rondo/rondo.ts";
import type { Selection } from "../../rondo/scan.ts";
import type { Run } from "../../run/context.ts";
import { stackKeyOf } from "../../run/environment/stack-keeper.ts";
import type { PlayContext } from "../../run/hooks.ts";
import { type Examined, examine } from "./examine.ts";
import { sizeOf, sizePanel } from "./list-size.ts";

interface CheckOptions {
  /** Besides those of each rondo. */
  readonly hosts: readonly HostName[];
  readonly mostTokens?: number;
  readonly isStrict: boolean;
  readonly probeTimeoutMs: number;
}

const RULE_NAMES = [...LIST_RULES, ...RESULT_RULES, ...PROBES].map(({ name }) => name);

const waiversOf = ({ plan }: Rondo): readonly RuleWaiver[] => plan.ruleWaivers ?? [];
const waivedNote = ({ tool, reason }: RuleWaiver): string => `waived${tool ? ` for ${tool}` : ""}: ${reason}`;

/** Whether the waiver covers something that this server breaks, or may break where `check` cannot see it. */
function isNeededBy(server: Examined, waiver: RuleWaiver): boolean {
  const { rule: name, tool } = waiver;
  // A rule of a host that this run leaves out is asked too.
  const rule = LIST_RULES.find((each) => each.name === name);
  if (rule) return rule.find(server).some((flaw) => waives(waiver, name, flaw.tool));
  if (RESULT_RULES.some((each) => each.name === name))
    return server.tools.some((each) => waives(waiver, name, each.name));
  const isCutShort = server.probes.values().some(({ kind }) => kind === "unprobed");
  const kind = server.probes.get(name)?.kind;
  return tool === undefined && (kind ? kind !== "kept" : isCutShort);
}

/** Makes the cases of one rondo: one for each rule, with a step for each server that it applies to. */
class RondoCheck {
  constructor(
    private readonly rondo: Rondo,
    private readonly servers: readonly Examined[],
    private readonly options: CheckOptions,
    private readonly run: Run,
  ) {}

  emit(): void {
    const hosts = [...this.options.hosts, ...(this.rondo.plan.hosts ?? [])];
    for (const rule of LIST_RULES)
      if (isInForce(rule, hosts)) this.#emitCase(rule.name, (server) => this.#ofRule(rule, server));
    this.#emitCase("list-tokens", (server) => this.#ofSize(server));
    for (const { name } of PROBES) this.#emitCase(name, (server) => this.#ofProbe(name, server));
  }

  #emitCase(rule: string, outcomeOf: (server: Examined) => StepOutcome | undefined): void {
    const name = `check: ${rule}`;
    const steps = this.servers.flatMap((server) => {
      const outcome = outcomeOf(server);
      return outcome ? ownStep(this.servers.length > 1 ? server.server : name, { ...outcome, basis: "analysis" }) : [];
    });
    if (steps.length > 0) this.run.emit({ type: "case", result: caseOf(name, this.rondo.suite, steps) });
  }

  #ofRule(rule: ListRule, server: Examined): StepOutcome {
    const waivers = this.#waiversFor(rule.name, server);
    const problem = problemFor(rule, rule.find(server), waivers);
    const outcome = problem ? this.#broken([problem], rule.source.standing !== "reported by users", server) : PASSED;
    const status = waivers.some(({ tool }) => tool === undefined) ? "skipped" : outcome.status;
    return { ...outcome, status, notes: [...outcome.notes, ...waivers.map(waivedNote)] };
  }

  #ofSize({ tools }: Examined): StepOutcome | undefined {
    const { mostTokens } = this.options;
    if (mostTokens === undefined) return undefined;
    const { tokens } = sizeOf(tools);
    if (tokens <= mostTokens) return PASSED;
    return failedWith({
      message: `the list of tools takes about ${grouped(tokens)} tokens, more than ${grouped(mostTokens)}`,
      hint: "shorten the largest tools, or let users choose among sets of them",
    });
  }

  #ofProbe(name: string, server: Examined): StepOutcome | undefined {
    const outcome = server.probes.get(name);
    const [waiver] = this.#waiversFor(name, server);
    switch (outcome?.kind) {
      case undefined:
        return undefined;
      case "kept":
        return PASSED;
      case "skipped":
        return skippedFor(outcome.why);
      case "unprobed": {
        const lead = { message: "the server is gone, so this probe and those after it were not sent" };
        return { ...failedWith(lead, ...outcome.problems), status: "errored" };
      }
      case "broken": {
        if (waiver) return skippedFor(waivedNote(waiver));
        const problems = outcome.problems.map((problem) => ({ ...problem, message: `${name}: ${problem.message}` }));
        return this.#broken(problems, outcome.demand === "MUST", server);
      }
    }
  }

  #waiversFor(rule: string, server: Examined): RuleWaiver[] {
    return waiversOf(this.rondo).filter((waiver) => waiver.rule === rule && isNeededBy(server, waiver));
  }

  #broken(problems: readonly Problem[], fails: boolean, { server }: Examined): StepOutcome {
    if (fails || this.options.isStrict) return failedWith(...problems);
    const lead = this.servers.length > 1 ? `${server}: ` : "";
    for (const problem of problems) this.run.notify("warning", { ...problem, message: lead + problem.message });
    return { ...PASSED, notes: [`${lead}broken, but only a warning`] };
  }
}

function staleWaiver({ rule, tool, place }: RuleWaiver): Problem {
  const message = `the waiver is stale: ${tool === undefined ? "nothing breaks" : `no tool ${tool} breaks`} ${rule}`;
  return { message, place, hint: "remove it" };
}

/** Checks the servers of these rondos, and tells the run of each rule as a case. */
export async function checkAll(
  selections: readonly Selection[],
  options: CheckOptions,
  context: PlayContext,
  run: Run,
): Promise<void> {
  const waivers = selections.flatMap(({ rondo }) => waiversOf(rondo));
  for (const { rule, place } of waivers)
    if (!RULE_NAMES.includes(rule))
      throw badInput({ message: `there is no rule "${rule}"`, place, hint: suggest(rule, RULE_NAMES, "rules") });

  run.emit({ type: "start", run: { validates: true } });
  const byStack = new Map<string, Examined[]>();
  const checked = new Set<string>();
  // A waiver in a base file may serve only some of the rondos that share it.
  const unneeded = new Map(waivers.map((waiver) => [formatPlace(waiver.place), waiver]));
  let lastSuite = (selections[0] as Selection).rondo.suite;
  for (const selection of selections) {
    const { rondo } = selection;
    const stack = stackKeyOf(rondo) + (rondo.usage.serversUsingRows.size > 0 ? rondo.plan.file : "");
    // Twenty rondos on one server would show each flaw twenty times.
    if (!addNew(checked, JSON.stringify([stack, rondo.plan.hosts, waiversOf(rondo)]))) continue;
    run.emit({ type: "suite", suite: rondo.suite });
    const servers = byStack.get(stack) ?? (await examine(selection, context, options.probeTimeoutMs));
    byStack.set(stack, servers);
    new RondoCheck(rondo, servers, options, run).emit();
    for (const waiver of waiversOf(rondo))
      if (servers.some((server) => isNeededBy(server, waiver))) unneeded.delete(formatPlace(waiver.place));
    lastSuite = rondo.suite;
  }
  for (const waiver of unneeded.values()) {
    const name = `check: waiver of ${[waiver.rule, waiver.tool ?? []].flat().join(" ")}`;
    const step = ownStep(name, failedWith(staleWaiver(waiver)), waiver.place);
    run.emit({ type: "case", result: caseOf(name, lastSuite, [step]) });
  }
  run.emit({ type: "panel", panel: sizePanel([...byStack.values()].flat()) });
}
