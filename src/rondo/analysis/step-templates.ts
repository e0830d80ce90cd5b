import type { Template } from "../../template/template.ts";
import { templatesIn } from "../../template/value.ts";
import type { CallStep, Step, WorkspacePlan } from "../plan.ts";

function defined<T>(items: readonly (T | undefined)[]): T[] {
  return items.filter((item) => item !== undefined);
}

function callTemplates({ action, grab, timeout, retry, answers = [], expect }: CallStep): Template[] {
  const request = "name" in action ? [action.name, ...templatesIn(action.args)] : "uri" in action ? [action.uri] : [];
  const settings = [grab, timeout, retry?.delay, expect.isError, expect.errorCode].map((setting) => setting?.template);
  return defined([...request, ...settings, ...answers.flatMap(({ content }) => templatesIn(content))]);
}

/** The templates that a step fills before it acts, apart from its loop. */
export function templatesOf(step: Step): Template[] {
  if (step.kind === "call") return callTemplates(step);
  if (step.kind === "motif") return [...step.with.values()].flatMap(templatesIn);
  return step.kind === "sleep" ? [step.duration.template] : [];
}

export function workspaceTemplates({ copy, files, setup }: WorkspacePlan): Template[] {
  return defined([
    copy,
    ...files.flatMap(({ path, content }) => [path, content]),
    ...setup.flatMap(({ command }) => command),
  ]);
}

/** Only the first step's: a long rondo would otherwise delay its own start. */
export function compileTemplates([first]: readonly Step[]): void {
  const checks = first?.kind === "call" ? first.expect.checks.flatMap(({ value }) => templatesIn(value)) : [];
  for (const template of first ? [...templatesOf(first), ...checks] : []) {
    if (!template.isLiteral && !template.isWhole) template.compile();
  }
}
