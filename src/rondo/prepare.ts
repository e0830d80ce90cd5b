import { warnOnce } from "../base/event.ts";
import { firstDistinct, refuseAny } from "../base/fatal.ts";
import type { Secrets } from "../base/secrets/secrets.ts";
import { ColumnIndex, type KeyLayers } from "../language/template/keys.ts";
import { withSourcesNoted } from "../language/yaml/source.ts";
import type { GivenHeaders } from "../mcp/credentials.ts";
import { warningsOf } from "../steps/checks/expectations.ts";
import { crossedColumns, crossedName, crossTables } from "../table/cross.ts";
import type { Table } from "../table/table.ts";
import { clientUsesOf } from "./analysis/client-uses.ts";
import { checksOf, columnsReadBy, inputsOf } from "./analysis/key-columns.ts";
import { keyUsageOf } from "./analysis/key-usage.ts";
import { leafCount, NO_COLUMNS, stepsOf } from "./analysis/walk.ts";
import type { TagFilter } from "./choose-steps.ts";
import { tagged } from "./choose-steps.ts";
import { Credentials } from "./credentials.ts";
import { readPlan } from "./parse/read-plan.ts";
import type { Plan, ServerPlan } from "./plan.ts";
import type { Rondo } from "./rondo.ts";
import { shownTable } from "./rows.ts";
import type { Scanner, Selection } from "./scan.ts";
import { learnRows, learnSecrets, secretCapturesOf } from "./secrets.ts";
import { resolveServers, serversCalledBy, unresolvedServers } from "./servers.ts";
import { checkUse, type DataOptions, openAxes } from "./table/columns.ts";
import type { Pairwise } from "./table/pairwise.ts";
import { scenarioScanner, tableInScenarios } from "./table/scenarios.ts";
import type { GivenKey } from "./vars.ts";

export interface AxesHook {
  axes?(axes: readonly Table[], plan: Plan): readonly Table[];
}

export interface PrepareOptions extends DataOptions {
  readonly hooks?: readonly AxesHook[];
  readonly overrides: ReadonlyMap<string, GivenKey>;
  readonly pairwise?: Pairwise;
  readonly server?: string;
  readonly headers?: GivenHeaders;
  readonly tags: TagFilter;
  readonly secrets: Secrets;
  /** For a command that plays no step: only the keys of servers and the workspace need a source. */
  readonly serversOnly?: boolean;
  /** Takes the place of a file. */
  readonly plan?: Plan;
  /** Nothing will be started, so neither a host's configuration nor the environment has to be there. */
  readonly offline?: boolean;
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

/** Reads and checks a rondo and its tables, and has `select` scan its rows. No server is started. */
export async function prepareRondo(
  file: string,
  options: PrepareOptions,
  select: (rondo: Rondo, scanners: readonly Scanner[]) => Promise<Selection>,
): Promise<Selection> {
  const whole = withSourcesNoted(
    (source) => options.inputs.add(source),
    () => options.plan ?? readPlan(file),
  );
  if (whole.data && "files" in whole.data) options.inputs.add(...whole.data.files);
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
  const credentials = new Credentials(plan, options.secrets, options.inputs);
  credentials.noteFixed(bare);
  const servers = options.offline ? unresolvedServers(plan) : resolveServers(plan, options.server, options.headers);
  const defaultServer = [...servers.keys()][0] as string;

  let axes: readonly Table[] = await openAxes(plan, options, () => [...keyUsageOf(plan, servers, bare).asked]);
  for (const hooks of options.hooks ?? []) axes = hooks.axes?.(axes, plan) ?? axes;
  const layers = axes.length > 0 ? { ...bare, table: new ColumnIndex(crossedName(axes), crossedColumns(axes)) } : bare;
  const table = await tableOf(whole, axes, layers, options);
  const usage = keyUsageOf(analysed, servers, layers, options.offline);
  for (const name of usage.variables) options.secrets.addVariable(name, String(process.env[name] ?? ""));
  const reached = (name: string): ServerPlan | undefined => {
    const isCalled = options.serversOnly || serversCalledBy(stepsOf(plan), { servers, defaultServer }).has(name);
    return isCalled && !options.offline && usage.problems.length === 0 ? servers.get(name) : undefined;
  };
  const secretKeys = learnSecrets(whole, layers, options.secrets, usage.asked);
  try {
    refuseAny([...usage.problems, ...secretKeys.problems]);
    const scanners: Scanner[] = [{ visit: secretKeys.learnRow }, ...credentials.scanners(layers, reached)];
    const inScenarios = table && analysed.scenario && tableInScenarios(plan, axes, layers, options);
    if (inScenarios) scanners.push(scenarioScanner(inScenarios, usage));
    if (analysed.steps.length > 0) checkUse(plan, layers, overrides, usage, options.notify);
    for (const warning of firstDistinct(usage.warnings)) options.notify("warning", warning);
    const warn = warnOnce(options.notify);
    for (const step of stepsOf(analysed)) if (step.kind === "action") warningsOf(step.expect).forEach(warn);
    const keyColumns = table ? await columnsReadBy(inputsOf, whole, layers, table) : [];
    // Where only checks read the table, nothing else could name a row.
    const named = table && keyColumns.length === 0 ? await columnsReadBy(checksOf, whole, layers, table) : keyColumns;
    const nameColumns = table && !plan.label ? named : undefined;
    const { shownColumns, ...shown } = shownTable(layers.table.columns, usage.usedColumns, nameColumns);
    const rondo: Rondo = {
      companions: [],
      files: new Set(),
      warn,
      plan,
      table: inScenarios ?? table,
      tableFiles: axes.flatMap(({ files = [] }) => files),
      layers,
      servers,
      usage,
      keyColumns,
      shownColumns,
      secretCaptures: secretCapturesOf(plan, usage.asked),
      defaultServer,
      suite: { name: plan.name, file, ...shown },
      tags: stepsOf(whole).flatMap(({ tags }) => tags),
      lacksSteps: plan.steps !== whole.steps && leafCount(plan.steps) < leafCount(whole.steps),
      isolated: plan.isolate === "row" || plan.isolate === "scenario" || usage.workspaceUsesRows,
      // A request to a fake API does not name its row.
      hasStackPerJob:
        plan.isolate === "job" || plan.isolate === "files" || plan.apis.size > 0 || usage.needsServersAlone,
      uses: clientUsesOf(stepsOf(whole)),
      warned: new Map([...servers.keys()].map((name) => [name, new Set()])),
    };
    return await select(rondo, scanners);
  } catch (error) {
    // The error, or a warning before it, may show cells that the scan has not come to.
    if (!options.signal?.aborted) await learnRows(secretKeys, table);
    throw error;
  }
}
