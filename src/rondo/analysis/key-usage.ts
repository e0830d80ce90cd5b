import type { Problem } from "../../model/problem.ts";
import { type KeyLayers, Keys } from "../../template/keys.ts";
import { type Builtins, pendingBinding, Scope } from "../../template/scope.ts";
import type { Template } from "../../template/template.ts";
import { builtinsOf, variableIn } from "../builtins.ts";
import type { Plan, ServerPlan, Step } from "../plan.ts";
import { serverOf, serverTemplates } from "../servers.ts";
import { AnyRowKeys } from "./any-row-keys.ts";
import { stepProblems, templateProblems } from "./missing-keys.ts";
import { workspaceTemplates } from "./step-templates.ts";
import { type Visit, walk } from "./walk.ts";

function mayBeSkipped({ step, within }: Visit): boolean {
  const chain = [...within.map((outer) => outer.step), step];
  const rescues = (outer: Step, index: number): boolean =>
    outer.kind === "block" && outer.rescue.includes(chain[index + 1] as Step);
  return chain.some((outer, index) => outer.when !== undefined || rescues(outer, index));
}

/** Follows every key that a rondo reads, without playing it: which are missing, and what depends on the row. */
export class Survey {
  readonly problems: Problem[] = [];
  /** The names that the rondo asks for, whether or not the table has them. */
  readonly asked = new Set<string>();
  readonly usedColumns = new Set<number>();
  /** The names of the environment variables that it reads. */
  readonly variables = new Set<string>();
  readonly serversUsingRows = new Set<string>();
  /** The columns that the servers' settings use. */
  readonly serverColumns = new Set<number>();
  readonly serversUsingPort = new Set<string>();
  readonly workspaceUsesRows: boolean;

  readonly #layers: KeyLayers;
  readonly #builtins: Builtins;
  /** An unset variable is an error only where it is sure to be needed. */
  #sparesVariables = false;
  #portAsked = false;

  constructor(plan: Plan, servers: ReadonlyMap<string, ServerPlan>, layers: KeyLayers, offline = false) {
    this.#layers = layers;
    const builtins = builtinsOf(plan);
    this.#builtins = (name) => {
      const variable = variableIn(name);
      if (variable !== undefined) this.variables.add(variable);
      this.#portAsked ||= name === "port";
      return (
        builtins(name) ??
        (variable !== undefined && (offline || this.#sparesVariables) ? pendingBinding(name) : undefined)
      );
    };
    const needed = this.#surveySteps(plan, servers);
    for (const [name, server] of servers) {
      this.#sparesVariables = !needed.has(name);
      this.#portAsked = false;
      for (const column of this.#columnsOf(serverTemplates(server))) {
        this.serverColumns.add(column);
        this.serversUsingRows.add(name);
      }
      if (this.#portAsked) this.serversUsingPort.add(name);
    }
    this.#sparesVariables = false;
    this.workspaceUsesRows =
      plan.workspace !== undefined && this.#columnsOf(workspaceTemplates(plan.workspace)).size > 0;
    // A column that is only in the label changes nothing that is tested, so this does not count as a use.
    const labelKeys = new AnyRowKeys(layers, this.#builtins);
    this.problems.push(...templateProblems(plan.label ? [plan.label] : [], new Scope(labelKeys)));
  }

  /** Returns the servers that are sure to be called. */
  #surveySteps(plan: Plan, servers: ReadonlyMap<string, ServerPlan>): Set<string> {
    const needed = new Set<string>();
    const [defaultServer = ""] = servers.keys();
    const survey = (steps: readonly Step[], scope: Scope): void => {
      for (const visit of walk(steps, scope)) {
        const { step } = visit;
        this.#sparesVariables = mayBeSkipped(visit);
        this.problems.push(...stepProblems(step, visit.scope, [...servers.keys()]));
        if (step.kind === "call" && !this.#sparesVariables) needed.add(serverOf(step, { defaultServer }));
      }
    };
    const hooks = new Scope(new Keys(this.#layers, this.#builtins));
    survey(plan.before, hooks);
    this.#noting((keys) => survey(plan.steps, hooks.handedTo(keys)));
    survey(plan.after, hooks);
    return needed;
  }

  #columnsOf(templates: readonly Template[]): Set<number> {
    return this.#noting((keys) => this.problems.push(...templateProblems(templates, new Scope(keys)))).usedColumns;
  }

  #noting(read: (keys: AnyRowKeys) => void): AnyRowKeys {
    const keys = new AnyRowKeys(this.#layers, this.#builtins);
    read(keys);
    for (const name of keys.asked) this.asked.add(name);
    for (const index of keys.usedColumns) this.usedColumns.add(index);
    return keys;
  }
}
