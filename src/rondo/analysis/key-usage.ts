import type { Problem } from "../../base/problem.ts";
import { CHANGES, Formula, STDERR } from "../../language/template/formula.ts";
import { type KeyLayers, Keys } from "../../language/template/keys.ts";
import { templatesIn } from "../../language/template/references.ts";
import { type Builtins, isBlankCell, pendingBinding, Scope } from "../../language/template/scope.ts";
import { leavesOf } from "../../language/template/value.ts";
import { start } from "../../steps/actions/start.ts";
import { type Expectation, isSwitchedOff } from "../../steps/checks/expectations.ts";
import { builtinsOf, variableIn } from "../builtins.ts";
import type { ActionStep, Plan, ServerPlan, Step, WorkspacePlan } from "../plan.ts";
import { serversOf } from "../servers.ts";
import { AnyRowKeys } from "./any-row-keys.ts";
import { readsBeside } from "./client-uses.ts";
import { misplacedStep } from "./misplaced.ts";
import { keyProblems, serverProblems, stepProblems } from "./missing-keys.ts";
import { carriedCaptures, stepsOf, type Visit, walk } from "./walk.ts";

function idleParts(expectation: Expectation, scope: Scope): Problem[] {
  const { key, check, value, place } = expectation;
  if (check.kind !== "output" || value instanceof Formula) return [];
  const hint = "fill in the column, by hand or with --fill, or remove the check";
  if (isSwitchedOff(expectation, scope, false))
    return [{ message: `${key} is blank in every row of the table, so it checks nothing`, place, hint }];
  return leavesOf(check.skipsBlankParts ? value : undefined).flatMap((template) => {
    const binding = template.bind(scope);
    if (binding && !isBlankCell(binding)) return [];
    const why = binding ? "is blank in every row of the table" : "never has a value";
    return [
      {
        message: `${template.source} ${why}, so that part of ${key} checks nothing`,
        place: template.place,
        hint: binding && hint,
      },
    ];
  });
}

/** The checks of a step, and the parts of them, that every row switches off. `outer` stands for any row. */
function idleChecks({ expect, loop }: ActionStep, outer: Scope): Problem[] {
  const scope = loop ? outer.with("item", pendingBinding("item")) : outer;
  return expect.flatMap((expectation) => idleParts(expectation, scope));
}

/** Which keys a rondo reads, and what therefore depends on the row. */
export interface KeyUsage {
  /** Keys that nothing supplies, and the like. */
  readonly problems: readonly Problem[];
  /** Checks, or parts of them, that no row gives a value. */
  readonly warnings: readonly Problem[];
  /** The asked names that nothing but a capture can supply. */
  readonly absent: ReadonlySet<string>;
  /** The keys and environment variables that steps read, as against servers and the workspace. */
  readonly ofSteps: { readonly keys: ReadonlySet<string>; readonly variables: ReadonlySet<string> };
  /** The names that the rondo asks for, whether or not the table has them. */
  readonly asked: ReadonlySet<string>;
  readonly usedColumns: ReadonlySet<number>;
  /** The names of the environment variables that it reads. */
  readonly variables: ReadonlySet<string>;
  /** Where a service uses row values, these are all of them. */
  readonly serversUsingRows: ReadonlySet<string>;
  readonly servicesUseRows: boolean;
  /** Whether a row starts a server, or reads the changes or the stderr that another row could cause too. */
  readonly needsServersAlone: boolean;
  /** The columns that the settings of servers and services use. */
  readonly serverColumns: ReadonlySet<number>;
  readonly serversUsingPort: ReadonlySet<string>;
  readonly workspaceColumns: ReadonlySet<number>;
  /** Whether its seeding depends on the row. `rowFiles` are no part of that. */
  readonly workspaceUsesRows: boolean;
  /** Under `isolate: files`, the workspace's files that use row values, unless its other keys do too. */
  readonly rowFiles: WorkspacePlan["files"];
}

/** The built-in keys, noting what is asked of them. */
class WatchedBuiltins {
  readonly variables = new Set<string>();
  readonly apiUrls = new Set<string>();
  portAsked = false;
  /** An unset variable is an error only where it is sure to be needed. */
  needsVariables = true;
  readonly #builtins: Builtins;

  constructor(
    plan: Plan,
    private readonly offline: boolean,
  ) {
    this.#builtins = builtinsOf(plan);
  }

  readonly get: Builtins = (name) => {
    const variable = variableIn(name);
    if (variable !== undefined) this.variables.add(variable);
    if (name.startsWith("apis.")) this.apiUrls.add(name);
    this.portAsked ||= name === "port";
    const isSpared = variable !== undefined && (this.offline || !this.needsVariables);
    return this.#builtins(name) ?? (isSpared ? pendingBinding(name) : undefined);
  };
}

function mayBeSkipped({ step, within }: Visit): boolean {
  const chain = [...within.map((outer) => outer.step), step];
  const rescues = (outer: Step, index: number): boolean =>
    outer.kind === "block" && outer.rescue.includes(chain[index + 1] as Step);
  return chain.some((outer, index) => outer.when !== undefined || rescues(outer, index));
}

/** `<<port>>` is a server's, but a service's writer easily takes it for the service's own. */
function serverPortIn(plan: Plan, layers: KeyLayers): Problem[] {
  const builtins = builtinsOf(plan);
  const scope = new Scope(new AnyRowKeys(layers, (name) => (name === "port" ? undefined : builtins(name))));
  return [...plan.services].flatMap(([name, service]) =>
    keyProblems(service, scope)
      .filter(({ message }) => message === 'no key named "port"')
      .map((problem) => ({ ...problem, hint: `write <<services.${name}.port>>` })),
  );
}

/** The APIs whose address the rondo tells nobody. A cell that is expanded may hold one unseen. */
function unwiredApis(plan: Plan, asked: ReadonlySet<string>): Problem[] {
  if (plan.apis.size === 0 || plan.steps.length === 0) return [];
  if (templatesIn([plan.keys, plan.servers, plan.workspace, stepsOf(plan)]).some((template) => template.uses("expand")))
    return [];
  return [...plan.apis]
    .filter(([name, { origin }]) => !origin && !asked.has(`apis.${name}.url`))
    .map(([name, { place }]) => ({
      message: `nothing leads the server to the API ${name}, so it may call the real one`,
      place,
      hint: `give the server <<apis.${name}.url>>, or the API an origin`,
    }));
}

/** Follows every key that a rondo reads, without playing it. `offline` spares it the environment's variables. */
export function keyUsageOf(
  plan: Plan,
  servers: ReadonlyMap<string, ServerPlan>,
  layers: KeyLayers,
  offline = false,
): KeyUsage {
  const builtins = new WatchedBuiltins(plan, offline);
  const problems: Problem[] = [];
  const warnings: Problem[] = [];
  const serverNames = [...servers.keys()];
  for (const server of [plan.coverage, plan.fuzz].flatMap((block) => block?.servers ?? []))
    problems.push(...serverProblems({ server }, serverNames));
  const surelyCalled = new Set<string>();
  let needsServersAlone = false;
  const follow = (steps: readonly Step[], scope: Scope): void => {
    for (const visit of walk(steps, scope)) {
      const { step } = visit;
      builtins.needsVariables = !mayBeSkipped(visit);
      problems.push(...stepProblems(step, visit.scope, serverNames));
      if (step.kind !== "action") continue;
      problems.push(...misplacedStep({ ...visit, step }, plan, servers));
      if (problems.length === 0) warnings.push(...idleChecks(step, visit.scope));
      const watches = ([CHANGES, STDERR] as const).some((name) => readsBeside(step, name, visit.scope));
      needsServersAlone ||= steps === plan.steps && (watches || step.watchesConduct || step.action === start);
      for (const name of builtins.needsVariables
        ? serversOf(step, { servers, defaultServer: serverNames[0] ?? "" })
        : [])
        surelyCalled.add(name);
    }
  };
  const readBy = (piece: unknown, isNeeded = true): { keys: AnyRowKeys; usesPort: boolean } => {
    const keys = new AnyRowKeys(layers, builtins.get);
    builtins.needsVariables = isNeeded;
    builtins.portAsked = false;
    problems.push(...keyProblems(piece, new Scope(keys)));
    return { keys, usesPort: builtins.portAsked };
  };

  const hooks = new Scope(new Keys(layers, builtins.get));
  const ofSteps = new AnyRowKeys(layers, builtins.get);
  follow(plan.before, hooks);
  const ofRows = hooks.handedTo(ofSteps);
  builtins.needsVariables = true;
  problems.push(...keyProblems(plan.defaults, ofRows));
  ofRows.inherit(carriedCaptures(plan));
  follow(plan.steps, ofRows);
  follow(plan.after, hooks);
  // These two decide how rows are judged and grouped, but test nothing, so their columns do not count as used.
  const ofMarks = readBy([plan.xfail, plan.scenario]).keys;
  const ofApis = [...plan.apis.values()].flatMap(({ upstream, place, ...api }) => {
    // Only a run that records needs the real API.
    const read = [readBy(api).keys, readBy(upstream, false).keys];
    const hint = "a step's routes take the row's values";
    if (read.some(({ usedColumns }) => usedColumns.size > 0))
      problems.push({ message: "an API serves all rows, so it cannot read a column", place, hint });
    return read;
  });
  const variablesOfSteps = new Set(builtins.variables);
  const ofServers = [...servers].map(([name, server]) => ({ name, ...readBy(server, surelyCalled.has(name)) }));
  const ofServices = readBy(plan.services).keys;
  const servicesUseRows = ofServices.usedColumns.size > 0;
  const serversUsingPort = new Set(ofServers.filter(({ usesPort }) => usesPort).map(({ name }) => name));
  if (serversUsingPort.size === 0 && !offline) problems.push(...serverPortIn(plan, layers));
  const ofWorkspace = readBy(plan.workspace).keys;
  const usesRows = (piece: unknown): boolean => {
    const keys = new AnyRowKeys(layers, builtinsOf(plan));
    keyProblems(piece, new Scope(keys));
    return keys.usedColumns.size > 0;
  };
  const { files = [], ...seeding } = plan.workspace ?? {};
  const rowFiles = plan.isolate === "files" && !usesRows(seeding) ? files.filter(usesRows) : [];
  // A column that is only in the label changes nothing that is tested, so it does not count as used.
  readBy(plan.label);

  const unwired = unwiredApis(plan, builtins.apiUrls);
  // With no API in reach, a check that no request came could not fail.
  const isVacuous =
    unwired.length === plan.apis.size && stepsOf(plan).some((step) => step.kind === "action" && step.requests);
  (isVacuous ? problems : warnings).push(...unwired);

  const all = [ofSteps, ...ofServers.map(({ keys }) => keys), ofServices, ofWorkspace, ...ofApis];
  return {
    problems,
    warnings,
    absent: new Set(all.flatMap(({ absent }) => [...absent])),
    ofSteps: { keys: ofSteps.asked, variables: variablesOfSteps },
    asked: new Set([...all, ofMarks].flatMap(({ asked }) => [...asked])),
    usedColumns: new Set(all.flatMap(({ usedColumns }) => [...usedColumns])),
    variables: builtins.variables,
    serversUsingRows: new Set(
      ofServers.filter(({ keys }) => servicesUseRows || keys.usedColumns.size > 0).map(({ name }) => name),
    ),
    servicesUseRows,
    needsServersAlone,
    serverColumns: new Set([...ofServers.flatMap(({ keys }) => [...keys.usedColumns]), ...ofServices.usedColumns]),
    serversUsingPort,
    workspaceColumns: ofWorkspace.usedColumns,
    workspaceUsesRows: ofWorkspace.usedColumns.size > 0 && rowFiles.length === 0,
    rowFiles,
  };
}
