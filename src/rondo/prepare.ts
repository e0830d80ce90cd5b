import { warningsOf } from "../check/expectations.ts";
import type { GivenHeaders } from "../mcp/given-headers.ts";
import type { ClientUses } from "../mcp/session.ts";
import { distinctBy } from "../model/collections.ts";
import { badInput } from "../model/fatal.ts";
import type { Problem } from "../model/problem.ts";
import { problemKey } from "../model/problem.ts";
import type { Suite } from "../model/result.ts";
import type { Row } from "../model/row.ts";
import type { Secrets } from "../model/secrets.ts";
import { type WarnOnce, warnOnce } from "../model/warn-once.ts";
import type { Inputs } from "../system/files/inputs.ts";
import { crossedColumns, crossedName, crossTables } from "../table/cross.ts";
import type { Table } from "../table/table.ts";
import { ColumnIndex } from "../template/columns.ts";
import { type KeyLayers, Keys } from "../template/keys.ts";
import { type Builtins, Scope } from "../template/scope.ts";
import { withSourcesNoted } from "../yaml/source.ts";
import { clientUsesOf } from "./analysis/client-uses.ts";
import { type KeyUsage, keyUsageOf } from "./analysis/key-usage.ts";
import { leafCount, NO_COLUMNS, stepsOf } from "./analysis/walk.ts";
import { builtinsOf } from "./builtins.ts";
import { readPlan } from "./parse/read-plan.ts";
import type { Plan, ServerPlan } from "./plan.ts";
import { learnSecrets, secretCapturesOf } from "./secrets.ts";
import { resolveServers, serversCalledBy, unresolvedServers } from "./servers.ts";
import { CredentialSurvey } from "./survey-credentials.ts";
import { type DataOptions, openAxes } from "./table/axes.ts";
import { checkUse } from "./table/column-use.ts";
import type { Pairwise } from "./table/pairwise.ts";
import { tableInScenarios } from "./table/scenarios.ts";
import { selectByTags, type TagFilter } from "./tags.ts";
import type { GivenKey } from "./vars.ts";

const MOST_PROBLEMS = 10;

export interface PrepareOptions extends DataOptions {
  readonly overrides: ReadonlyMap<string, GivenKey>;
  readonly pairwise?: Pairwise;
  readonly server?: string;
  readonly against?: { readonly server: string; readonly copies: number };
  readonly headers?: GivenHeaders;
  readonly tags: TagFilter;
  readonly secrets: Secrets;
  readonly inputs: Inputs;
  /** For a command that plays no step: only the keys of servers and the workspace need a source. */
  readonly serversOnly?: boolean;
  /** Takes the place of a file. */
  readonly plan?: Plan;
  /** Nothing will be started, so neither a host's configuration nor the environment has to be there. */
  readonly offline?: boolean;
}

/** A plan joined to its table, servers and `-e` values. Every key that it reads has a source. */
export interface Rondo {
  /** With only the steps that the tags leave. */
  readonly plan: Plan;
  readonly suite: Suite;
  readonly table?: Table;
  readonly layers: KeyLayers;
  readonly servers: ReadonlyMap<string, ServerPlan>;
  readonly defaultServer: string;
  readonly usage: KeyUsage;
  /** For each capture that brings a secret, the names of those: its own, or paths into it. */
  readonly secretCaptures: ReadonlyMap<string, readonly string[]>;
  /** Those that `| file` reads for any row, once they have been looked for. */
  readonly files?: ReadonlySet<string>;
  /** Of all its steps, chosen or not. */
  readonly tags: readonly string[];
  /** Whether tags have left out any of the steps that a row plays. */
  readonly lacksSteps: boolean;
  /** Whether each row, or each scenario, gets its own workspace and servers. */
  readonly isolated: boolean;
  readonly uses: ClientUses;
  /** For each server, the kinds of warning that it has earned in any of its sessions. */
  readonly warned: ReadonlyMap<string, Set<string>>;
  /** For a warning about one of its steps, which every row may earn again. */
  readonly warn: WarnOnce;
  /** Under `--against`: the same rondo on each copy of the reference. */
  readonly references: readonly Rondo[];
  /** Which of those copies it is, counting from 1. */
  readonly copy?: number;
}

/** The keys of one row, or of none. Without `builtins`, the workspace and the port are pending. */
export function scopeOf({ plan, layers }: Rondo, row?: Row, builtins: Builtins = builtinsOf(plan)): Scope {
  return new Scope(new Keys(layers, builtins, row));
}

function tagged(plan: Plan, tags: TagFilter): Plan {
  // Hooks set the scene for whichever steps are chosen.
  const forHooks = { ...tags, only: [] };
  return {
    ...plan,
    before: selectByTags(plan.before, forHooks),
    steps: selectByTags(plan.steps, tags),
    after: selectByTags(plan.after, forHooks),
  };
}

/** A motif that is played twice would report each of its mistakes twice. */
function distinct(problems: readonly Problem[]): Problem[] {
  return distinctBy(problems, problemKey).slice(0, MOST_PROBLEMS);
}

async function tableOf(
  plan: Plan,
  axes: readonly Table[],
  layers: KeyLayers,
  options: PrepareOptions,
): Promise<Table | undefined> {
  const { pairwise } = options;
  if (!pairwise || axes.length < 2) return axes.length > 0 ? crossTables(axes) : undefined;
  return (await import("./table/pairwise.ts")).pairwiseTable(plan, axes, layers, pairwise, options);
}

/** The reference takes the default server's place, as `--server` does. */
function referencesOf(
  rondo: Rondo,
  { server, copies }: NonNullable<PrepareOptions["against"]>,
  { headers, secrets }: PrepareOptions,
): Rondo[] {
  const servers = resolveServers(rondo.plan, server, headers, "--against");
  const usage = keyUsageOf(rondo.plan, servers, rondo.layers);
  for (const name of usage.variables) secrets.addVariable(name, String(process.env[name] ?? ""));
  if (usage.problems.length > 0) throw badInput(...distinct(usage.problems));
  return Array.from({ length: copies }, (_, index) => ({
    ...rondo,
    servers,
    usage,
    copy: index + 1,
    warned: new Map([...servers.keys()].map((name) => [name, new Set()])),
    warn() {},
  }));
}

/** Reads and checks a rondo and its tables. No server is started. */
export async function prepareRondo(file: string, options: PrepareOptions): Promise<Rondo> {
  const whole = withSourcesNoted(
    (source) => options.inputs.add(source),
    () => options.plan ?? readPlan(file),
  );
  if (whole.data && "file" in whole.data) options.inputs.add(whole.data.file);
  options.inputs.add(`${file}.snap`);
  const plan = tagged(whole, options.tags);
  const analysed = options.serversOnly
    ? {
        ...plan,
        before: [],
        steps: [],
        after: [],
        defaults: undefined,
        label: undefined,
        xfail: undefined,
        scenario: undefined,
      }
    : plan;
  const { overrides } = options;
  const bare: KeyLayers = { overrides, table: NO_COLUMNS, defaults: plan.keys };
  const credentials = new CredentialSurvey(plan, options.secrets, options.inputs);
  credentials.noteFixed(bare);
  const servers = options.offline ? unresolvedServers(plan) : resolveServers(plan, options.server, options.headers);
  const defaultServer = [...servers.keys()][0] as string;

  const axes = await openAxes(plan, options, () => [...keyUsageOf(plan, servers, bare).asked]);
  const layers = axes.length > 0 ? { ...bare, table: new ColumnIndex(crossedName(axes), crossedColumns(axes)) } : bare;
  const table = await tableOf(whole, axes, layers, options);
  const usage = keyUsageOf(analysed, servers, layers, options.offline);
  for (const name of usage.variables) options.secrets.addVariable(name, String(process.env[name] ?? ""));
  const reached = (name: string): ServerPlan | undefined => {
    const isCalled = options.serversOnly || serversCalledBy(stepsOf(plan), { defaultServer }).has(name);
    return isCalled && !options.offline && usage.problems.length === 0 ? servers.get(name) : undefined;
  };
  const problems = [
    ...usage.problems,
    ...(await learnSecrets(whole, layers, table, options.secrets, usage.asked)),
    ...(await credentials.problems(layers, table, reached)),
  ];
  if (problems.length > 0) throw badInput(...distinct(problems));
  // Only now, since a mistake in a scenario shows cells, and the secrets among them must be known.
  const played = table && analysed.scenario ? await tableInScenarios(plan, axes, layers, usage, options) : table;
  if (analysed.steps.length > 0) checkUse(plan, layers, overrides, usage, options.notify);
  for (const warning of distinct(usage.warnings)) options.notify("warning", warning);
  const warn = warnOnce(options.notify);
  for (const step of stepsOf(analysed)) if (step.kind === "call") warningsOf(step.expect).forEach(warn);

  const rondo: Rondo = {
    references: [],
    warn,
    plan,
    table: played,
    layers,
    servers,
    usage,
    secretCaptures: secretCapturesOf(plan, usage.asked),
    defaultServer,
    suite: { name: plan.name, file, columns: layers.table.columns.map(({ name }) => name) },
    tags: stepsOf(whole).flatMap(({ tags }) => tags),
    lacksSteps: plan.steps !== whole.steps && leafCount(plan.steps) < leafCount(whole.steps),
    isolated: plan.isolate !== "none" || usage.workspaceUsesRows,
    uses: clientUsesOf(stepsOf(whole)),
    warned: new Map([...servers.keys()].map((name) => [name, new Set()])),
  };
  return options.against ? { ...rondo, references: referencesOf(rondo, options.against, options) } : rondo;
}
