import type { CommandLine } from "../base/command-line.ts";
import { type Place, type Problem, problemOf } from "../base/problem.ts";
import type { Scope } from "../language/template/scope.ts";
import type { Tool } from "../mcp/session.ts";
import { REPORT_FLAGS } from "../report/flags.ts";
import { mayExpectHttpError } from "../rondo/analysis/http-errors.ts";
import { type PreviewedStep, previewOf } from "../rondo/analysis/preview-steps.ts";
import { type CallStep, isCall } from "../rondo/plan.ts";
import type { Selection } from "../rondo/scan.ts";
import { selectOneRondo } from "../rondo/select.ts";
import { serverOf } from "../rondo/servers.ts";
import { toolStepOf } from "../rondo/tool-steps.ts";
import type { Run } from "../run/context.ts";
import { missingArguments, unlistedTool } from "../steps/actions/tool.ts";
import type { Command } from "./common/command.ts";
import { RONDO_FLAGS, ROW_FLAGS, rondoOptionsOf, TAG_FLAGS } from "./common/rondo-flags.ts";
import { contextOf, KEEP_WORKSPACE, SERVER_FLAGS } from "./common/server-flags.ts";
import { asRun, withReports } from "./common/with-reports.ts";
import { type Catalog, type CatalogOf, Catalogs, UNASKED } from "./contract/catalog.ts";
import { type ContractFinding, emitFindings } from "./contract/findings.ts";
import {
  schemaProblems,
  toolNameOf,
  type Use,
  uncheckedParts,
  unknownArguments,
  useOf,
  violationsOf,
} from "./contract/fit.ts";

interface Used {
  readonly server: string;
  readonly name: string;
  readonly at: Place;
  readonly problems: Map<string, Problem>;
  readonly notes: Set<string>;
}

/** Arguments that the schema requires, at any depth, and that a step leaves out. */
function lacking(tool: Tool, use: Use): Problem[] {
  const missing = missingArguments(tool, use.args);
  return missing.length > 0 || schemaProblems(tool).length > 0 ? missing : violationsOf(tool, use, "required");
}

class Usage {
  readonly used = new Map<string, Used>();
  readonly catalogs = new Set<Catalog>();

  constructor(private readonly selection: Selection) {}

  add(steps: Iterable<PreviewedStep>, catalog: Catalog): void {
    this.catalogs.add(catalog);
    for (const { step, scope, skipped } of steps) {
      const toolStep = toolStepOf(step);
      if (!isCall(step) || !toolStep || (skipped && !toolStep.name.isLiteral)) continue;
      const name = toolNameOf(toolStep, scope);
      const server = serverOf(step, this.selection.rondo);
      const listing = catalog.get(server);
      const tools = listing?.tools ?? new Map();
      const mayBeUnlisted = toolStep.allow_unlisted || listing === UNASKED || mayExpectHttpError(step, scope);
      if (name === undefined || (mayBeUnlisted && !tools.has(name))) continue;
      const fresh = (): Used => ({ server, name, at: step.at, problems: new Map(), notes: new Set() });
      const used = this.used.getOrInsertComputed(JSON.stringify([server, name]), fresh);
      const tool = tools.get(name);
      const gone = (): Problem => ({ ...unlistedTool(name, tools), message: `${name} is gone from the server` });
      if (!tool && skipped) used.notes.add(`${gone().message}, but when keeps its step from playing`);
      else if (!tool) used.problems.getOrInsertComputed(name, gone);
      else if (!skipped) this.#compare(step, scope, tool, used);
    }
  }

  #compare(step: CallStep, scope: Scope, tool: Tool, { problems, notes }: Used): void {
    for (const { message } of [...schemaProblems(tool), ...uncheckedParts(tool)]) notes.add(message);
    try {
      const use = useOf(step, scope, tool);
      for (const problem of use ? lacking(tool, use) : []) problems.getOrInsert(problem.message, problem);
      for (const { message } of use ? unknownArguments(tool, use) : []) notes.add(message);
    } catch (error) {
      problems.getOrInsert("unfilled", problemOf(error));
    }
  }
}

/** What the servers' present tools mean for a rondo: tools that are gone, changed arguments, and tools it leaves out. */
async function diffRondo(selection: Selection, catalogOf: CatalogOf, signal: AbortSignal): Promise<ContractFinding[]> {
  const preview = previewOf(selection.rondo);
  const usage = new Usage(selection);
  for await (const batch of selection.rows()) {
    for (const row of batch) {
      const catalog = (await catalogOf(row)) as Catalog;
      if (!usage.catalogs.has(catalog))
        for (const hook of [preview.before(), preview.after()]) usage.add(hook, catalog);
      usage.add(preview.row(row), catalog);
    }
    signal.throwIfAborted();
  }
  const findings = new Map<string, ContractFinding>(
    [...usage.used].map(([key, used]) => [
      key,
      { ...used, problems: [...used.problems.values()], notes: [...used.notes] },
    ]),
  );
  for (const [server, { tools }] of [...usage.catalogs].flatMap((catalog) => [...catalog])) {
    for (const tool of tools.keys())
      findings.getOrInsert(JSON.stringify([server, tool]), {
        server,
        name: tool,
        isAside: true,
        notes: ["unused: no step calls it"],
      });
  }
  return [...findings.values()];
}

async function compare(line: CommandLine, run: Run): Promise<void> {
  const context = contextOf(line, run);
  const selection = await selectOneRondo("diff", rondoOptionsOf(line), run);
  const { rondo } = selection;
  emitFindings(rondo, await diffRondo(selection, new Catalogs(context).of(rondo), run.signal), run);
}

export const diff: Command = {
  usage: "RONDO",
  summary: "Shows what the live server's tools mean for a rondo",
  flags: [...RONDO_FLAGS, ...SERVER_FLAGS, ...REPORT_FLAGS, ...ROW_FLAGS, ...TAG_FLAGS, KEEP_WORKSPACE],
  examples: ["refrain diff zones.rondo.yaml --data zones.csv"],
  words: [1, 1],
  run: (line) =>
    withReports(
      line,
      asRun((run) => compare(line, run)),
    ),
};
