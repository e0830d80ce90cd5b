import { statSync } from "node:fs";
import { resolve } from "node:path";
import { recordingFileOf } from "../apis/routes.ts";
import { addNew } from "../base/collections.ts";
import { problemsIn } from "../base/problem.ts";
import type { Row } from "../base/row.ts";
import type { Secrets } from "../base/secrets/secrets.ts";
import type { Inputs } from "../base/system/files/inputs.ts";
import { filesReadBy } from "../language/template/filters.ts";
import { templatesIn } from "../language/template/references.ts";
import type { Scope } from "../language/template/scope.ts";
import { filledWords } from "../language/template/value.ts";
import { previewOf } from "./analysis/preview-steps.ts";
import { stepsOf } from "./analysis/walk.ts";
import { fillProgram, fillServer, learnCredentials, type Program } from "./fill-server.ts";
import { type Rondo, scopeOf } from "./rondo.ts";
import type { Scanner } from "./scan.ts";

interface Learnt {
  readonly inputs: Inputs;
  readonly secrets: Secrets;
}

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
function noteSettings({ plan, servers }: Rondo, scope: Scope, { inputs, secrets }: Learnt): void {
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
  const { keys, servers, services, apis, workspace, defaults, xfail, scenario } = plan;
  const ofSteps = stepsOf(plan).map((step) =>
    step.kind === "motif" ? [step.keys, step.with] : step.kind === "action" && step,
  );
  return templatesIn([keys, servers, services, apis, workspace, defaults, xfail, scenario, ofSteps]).some((template) =>
    template.uses("file"),
  );
}

/** Fills in every template of a row, for the sake of the files that they name. */
function fillRow(rondo: Rondo, row: Row | undefined): void {
  const { services, apis, workspace, defaults, xfail, scenario } = rondo.plan;
  const preview = previewOf(rondo);
  fillAll([rondo.servers, services, apis, workspace, defaults, xfail, scenario], scopeOf(rondo, row));
  for (const steps of [preview.before(), preview.row(row), preview.after()])
    for (const { step, scope, skipped } of steps) if (skipped === undefined) fillAll(step, scope);
}

/**
 * Learns, from every row, what must be known before anything is written: the files that a run reads, and the
 * credentials in its settings and commands.
 */
export function inputScanner(rondo: Rondo, learnt: Learnt): Scanner {
  const { usage, files } = rondo;
  const settingsVary = usage.serversUsingRows.size > 0 || usage.workspaceColumns.size > 0;
  const hasFiles = readsFiles(rondo);
  for (const [name, plan] of rondo.plan.apis)
    problemsIn(() => {
      const file = recordingFileOf({ name, plan, scope: scopeOf(rondo) });
      if (file !== undefined && addNew(files, file)) learnt.inputs.add(file);
    });
  if (!settingsVary) noteSettings(rondo, scopeOf(rondo), learnt);
  if (!settingsVary && !hasFiles) return {};
  return {
    visit(row) {
      if (settingsVary) noteSettings(rondo, scopeOf(rondo, row), learnt);
      for (const file of hasFiles ? filesReadBy(() => fillRow(rondo, row)) : []) {
        if (!addNew(files, file)) continue;
        learnt.inputs.add(file);
        // A server may also write it, for a later step to read.
        learnt.inputs.addLikely(file);
      }
    },
  };
}
