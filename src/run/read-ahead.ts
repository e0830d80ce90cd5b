import { statSync } from "node:fs";
import { resolve } from "node:path";
import { problemsIn } from "../model/problem.ts";
import type { Row } from "../model/row.ts";
import { previewOf } from "../rondo/analysis/preview-steps.ts";
import { isLeaf, stepsOf } from "../rondo/analysis/walk.ts";
import { filledWords, fillProgram, fillServer, type Program } from "../rondo/fill-server.ts";
import { learnCredentials } from "../rondo/learn-credentials.ts";
import { type Rondo, scopeOf } from "../rondo/prepare.ts";
import { filesReadBy } from "../template/files.ts";
import { templatesIn } from "../template/references.ts";
import type { Scope } from "../template/scope.ts";
import type { RunServices } from "./services.ts";

export function wordsOf({ command = "", args, env }: Program): string[] {
  return [command, ...args, ...Object.values(env)];
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** The files that these words of a command name, also behind the `=` of a flag. */
export function filesAmong(words: readonly string[], cwd = "."): string[] {
  const paths = new Set(words.flatMap((word) => [word, word.slice(word.indexOf("=") + 1)]));
  return [...paths].map((path) => resolve(cwd, path)).filter(isFile);
}

/** A value that cannot be filled in is reported when its row is played. */
function noteSettings({ plan, servers }: Rondo, scope: Scope, { inputs, secrets }: RunServices): void {
  const { copy, setup = [], teardown = [] } = plan.workspace ?? {};
  const noteWords = (words: readonly string[], cwd?: string): void => {
    for (const file of filesAmong(words, cwd)) inputs.addLikely(file);
  };
  const noteProgram = (program: Program): void => {
    learnCredentials(program, secrets);
    noteWords(wordsOf(program), program.cwd);
    for (const word of [program.command ?? "", ...program.args]) inputs.addAbsent(resolve(program.cwd ?? ".", word));
  };
  // Logins and certificates are surveyed as the rondo is prepared.
  for (const server of servers.values())
    problemsIn(() => noteProgram(fillServer({ ...server, auth: undefined, tls: undefined }, { scope, secrets })));
  for (const service of plan.services.values()) {
    problemsIn(() => noteProgram(fillProgram(service, scope)));
    problemsIn(() => secrets.addUrls(service.ready.url?.template.render(scope) ?? ""));
  }
  problemsIn(() => copy && inputs.addLikely(copy.pathTo(copy.render(scope))));
  for (const { command } of [...setup, ...teardown])
    problemsIn(() => {
      const words = filledWords(command, scope);
      secrets.addCommand(words);
      noteWords(words);
    });
}

function fillAll(piece: unknown, scope: Scope): void {
  for (const template of templatesIn(piece)) problemsIn(() => template.bind(scope));
}

function readsFiles({ plan }: Rondo): boolean {
  const { keys, servers, services, workspace, defaults, xfail, scenario } = plan;
  const ofSteps = stepsOf(plan).map((step) => (step.kind === "motif" ? [step.keys, step.with] : isLeaf(step) && step));
  return templatesIn([keys, servers, services, workspace, defaults, xfail, scenario, ofSteps]).some((template) =>
    template.uses("file"),
  );
}

/** Fills in every template of a row, for the sake of the files that they name. */
function fillRow(rondo: Rondo, row: Row | undefined): void {
  const { services, workspace, defaults, xfail, scenario } = rondo.plan;
  const preview = previewOf(rondo);
  fillAll([rondo.servers, services, workspace, defaults, xfail, scenario], scopeOf(rondo, row));
  for (const steps of [preview.before(), preview.row(row), preview.after()])
    for (const { step, scope, skipped } of steps) if (skipped === undefined) fillAll(step, scope);
}

/**
 * Learns, from every row, what must be known before anything is written: the files that a run reads, and the
 * credentials in its settings and commands. Resolves to the files that `| file` reads.
 */
export async function readAhead(rondo: Rondo, services: RunServices): Promise<Set<string>> {
  const { table, usage } = rondo;
  const settingsVary = usage.serversUsingRows.size > 0 || usage.workspaceUsesRows;
  const hasFiles = readsFiles(rondo);
  const files = new Set<string>();
  if (!settingsVary) noteSettings(rondo, scopeOf(rondo), services);
  if (!settingsVary && !hasFiles) return files;
  for await (const rows of table?.rows() ?? [[undefined]]) {
    for (const row of rows) {
      if (settingsVary) noteSettings(rondo, scopeOf(rondo, row), services);
      if (hasFiles) for (const file of filesReadBy(() => fillRow(rondo, row))) files.add(file);
    }
    services.signal.throwIfAborted();
  }
  for (const file of files) {
    services.inputs.add(file);
    // A server may also write it, for a later step to read.
    services.inputs.addLikely(file);
  }
  return files;
}
