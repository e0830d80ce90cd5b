import { statSync } from "node:fs";
import { resolve } from "node:path";
import { recordingFileOf } from "../apis/routes.ts";
import { addNew } from "../base/collections.ts";
import { textOf } from "../base/json.ts";
import { problemsIn } from "../base/problem.ts";
import type { Row } from "../base/row.ts";
import type { Secrets } from "../base/secrets/secrets.ts";
import type { Inputs } from "../base/system/files/inputs.ts";
import { filesReadBy } from "../language/template/filters.ts";
import { templatesIn } from "../language/template/references.ts";
import { RONDO_DIR, type Scope } from "../language/template/scope.ts";
import type { Template } from "../language/template/template.ts";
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
    return statSync(path, { throwIfNoEntry: false })?.isFile() === true;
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
    for (const file of filesAmong(words, cwd)) inputs.addLikely(file, plan.file);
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
    problemsIn(() => secrets.addFromText(service.ready.url?.template.render(scope) ?? ""));
  }
  problemsIn(() => copy && inputs.addLikely(copy.pathTo(copy.render(scope)), plan.file));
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

function allTemplates({ plan }: Rondo): Template[] {
  const { keys, servers, services, apis, workspace, defaults, xfail, scenario } = plan;
  const ofSteps = stepsOf(plan).map((step) =>
    step.kind === "motif" ? [step.keys, step.with] : step.kind === "action" && step,
  );
  return templatesIn([keys, servers, services, apis, workspace, defaults, xfail, scenario, ofSteps]);
}

/** Those that hold `<<rondo_dir>>`, themselves or through keys. */
function usingRondoDir(templates: readonly Template[], { plan }: Rondo): Template[] {
  const names = new Set([RONDO_DIR]);
  const uses = (template: Template): boolean => template.placeholders.some(({ name }) => names.has(name));
  // The set grows as it is read.
  for (const _ of names) for (const [name, value] of plan.keys) if (templatesIn(value).some(uses)) names.add(name);
  return templates.filter(uses);
}

/** Notes each file under the rondo's folder that a text names, also within a line for a shell or a script. */
function noteMentions(templates: readonly Template[], { plan }: Rondo, scope: Scope, { inputs }: Learnt): void {
  for (const template of templates) {
    const folder = template.rondoDir ?? textOf(scope.find(RONDO_DIR)?.value ?? "");
    const paths = template.renderOrSource(scope).split(folder).slice(1);
    const ends = paths.flatMap((rest) => [/[\n"']/, /[\s"'`;,:?&|)<>]/].map((end) => rest.split(end, 1)[0]));
    const named = ends.map((rest) => folder + rest);
    for (const file of filesAmong(named)) inputs.addLikely(file, plan.file);
    for (const path of named) inputs.addAbsent(path);
  }
}

/** Fills in every template of a row, for the sake of the files that they name. */
function fillRow(rondo: Rondo, row: Row | undefined): void {
  const { services, apis, workspace, defaults, xfail, scenario } = rondo.plan;
  const preview = previewOf(rondo);
  fillAll([rondo.servers, services, apis, workspace, defaults, xfail, scenario], scopeOf(rondo, row));
  for (const steps of [preview.before(), preview.row(row), preview.after()])
    for (const { step, scope, skipped } of steps) if (skipped === undefined) fillAll(step, scope);
}

/** Reads the descriptions of a rondo's APIs, since only they can tell which files they are made of. */
export async function readDescriptions(rondo: Rondo, { inputs, secrets }: Learnt): Promise<void> {
  for (const plan of rondo.plan.apis.values()) {
    if (!plan.openapi) continue;
    const { descriptionOf } = await import("../apis/openapi/read.ts");
    const { description, files } = descriptionOf(plan.openapi, scopeOf(rondo), secrets);
    await description.finally(() => {
      for (const file of files) if (addNew(rondo.files, file)) inputs.add(file);
    });
  }
}

/**
 * Learns, from every row, what must be known before anything is written: the files that a run reads, and the
 * credentials in its settings and commands.
 */
export function inputScanner(rondo: Rondo, learnt: Learnt): Scanner {
  const { usage, files } = rondo;
  const settingsVary = usage.serversUsingRows.size > 0 || usage.workspaceColumns.size > 0;
  const templates = allTemplates(rondo);
  const hasFiles = templates.some((template) => template.uses("file"));
  const mentions = usingRondoDir(templates, rondo);
  const ofRows = mentions.filter(({ placeholders }) =>
    placeholders.some(({ name }) => rondo.layers.table.indexOf(name) !== undefined),
  );
  noteMentions(mentions, rondo, scopeOf(rondo), learnt);
  for (const [name, plan] of rondo.plan.apis)
    problemsIn(() => {
      const file = recordingFileOf({ name, plan, scope: scopeOf(rondo) });
      if (file !== undefined && addNew(files, file)) learnt.inputs.add(file);
    });
  if (!settingsVary) noteSettings(rondo, scopeOf(rondo), learnt);
  if (!settingsVary && !hasFiles && ofRows.length === 0) return {};
  return {
    visit(row) {
      noteMentions(ofRows, rondo, scopeOf(rondo, row), learnt);
      if (settingsVary) noteSettings(rondo, scopeOf(rondo, row), learnt);
      for (const file of hasFiles ? filesReadBy(() => fillRow(rondo, row)) : []) {
        if (!addNew(files, file)) continue;
        learnt.inputs.add(file);
        // A server may also write it, for a later step to read.
        learnt.inputs.addLikely(file, rondo.plan.file);
      }
    },
  };
}
