import { type JsonObject, listOrEmpty, member } from "../../base/json.ts";
import { type Problem, problemOf, problemsIn } from "../../base/problem.ts";
import { failedWith, isFailure, PASSED, type StepOutcome, skippedFor } from "../../base/result.ts";
import { suggestFrom } from "../../base/words.ts";
import { knownBugOf } from "../../features/known-bugs/known-bugs.ts";
import { isPending } from "../../language/template/references.ts";
import type { Scope } from "../../language/template/scope.ts";
import type { Template } from "../../language/template/template.ts";
import type { ValueTemplate } from "../../language/template/value.ts";
import { type Entries, fitsTemplate, type OfferedList } from "../../mcp/offered.ts";
import type { Tool } from "../../mcp/session.ts";
import { mayExpectHttpError, statusesWithoutHttp } from "../../rondo/analysis/http-errors.ts";
import type { PreviewedStep } from "../../rondo/analysis/preview-steps.ts";
import { type CallStep, isCall, type Step } from "../../rondo/plan.ts";
import type { Selection } from "../../rondo/scan.ts";
import { serverOf } from "../../rondo/servers.ts";
import { type ToolStep, toolStepOf } from "../../rondo/tool-steps.ts";
import { previewCases } from "../../run/cases.ts";
import type { Run } from "../../run/context.ts";
import { previewStep } from "../../run/step/resolve.ts";
import { prompt } from "../../steps/actions/prompt.ts";
import { resource, subscribe } from "../../steps/actions/resource.ts";
import { missingArguments, unlistedTool } from "../../steps/actions/tool.ts";
import { type Catalog, type CatalogOf, type Listing, type Tools, UNASKED } from "./catalog.ts";
import {
  mayExpectError,
  schemaProblems,
  toolNameOf,
  uncheckedParts,
  unknownArguments,
  useOf,
  violationsOf,
} from "./fit.ts";

/** Checks one rondo's steps for each row: as a dry run does, and against what its servers list. */
export class RondoValidator {
  constructor(
    private readonly selection: Selection,
    private readonly run: Run,
    private readonly strict: boolean,
  ) {}

  validate(catalogOf: CatalogOf): Promise<void> {
    const { selection, run } = this;
    return previewCases(selection, { ...run, knownBugOf: (row) => knownBugOf(selection.rondo, row) }, async (row) => {
      const catalog = await catalogOf(row);
      return (previewed) => ({ ...this.#examine(previewed, catalog), basis: "analysis" });
    });
  }

  #examine(previewed: PreviewedStep, catalog: Catalog | undefined): StepOutcome {
    const outcome = previewStep(previewed, this.run.secrets);
    const unfit = previewed.problem
      ? []
      : [...this.#statusProblems(previewed), ...(catalog ? this.#toolProblems(previewed, catalog) : [])];
    // Both look at the arguments, and may have found the same mistake.
    const others = outcome.problems.filter(({ message }) => !unfit.some((known) => known.message === message));
    if (unfit.length > 0 || isFailure(outcome)) return failedWith(...unfit, ...others);
    return previewed.skipped === undefined ? this.#beyondTools(previewed, catalog) : outcome;
  }

  #beyondTools({ step, scope }: PreviewedStep, catalog: Catalog | undefined): StepOutcome {
    if (!isCall(step)) return PASSED;
    const listing = catalog?.get(serverOf(step, this.selection.rondo));
    if (listing === UNASKED) return PASSED;
    const { problems = [], warnings = [], unchecked } = fitBeyondTools(step, scope, listing);
    const unfit = problems.length > 0 ? [...problems, ...warnings] : this.#warnOf(step, warnings);
    if (unfit.length > 0) return failedWith(...unfit);
    return unchecked === undefined ? PASSED : skippedFor(`unchecked: ${unchecked}`);
  }

  #statusProblems({ step, scope, skipped }: PreviewedStep): Problem[] {
    if (skipped !== undefined) return [];
    return statusesWithoutHttp(step, this.selection.rondo).flatMap(({ attempt }) => problemsIn(() => attempt(scope)));
  }

  #toolProblems({ step, scope, skipped }: PreviewedStep, catalog: Catalog): Problem[] {
    const toolStep = toolStepOf(step);
    if (!isCall(step) || !toolStep) return [];
    const listing = catalog.get(serverOf(step, this.selection.rondo));
    if (listing === UNASKED) return [];
    const tools = listing?.tools ?? new Map();
    try {
      return skipped === undefined ? this.#called(step, toolStep, scope, tools) : this.#dormant(step, toolStep, tools);
    } catch (error) {
      return [problemOf(error)];
    }
  }

  /** A row that skips a step need not suit it. But a tool that is gone is gone for all rows, unless servers vary. */
  #dormant(step: CallStep, { name, allow_unlisted }: ToolStep, tools: Tools): Problem[] {
    const serversVary = this.selection.rondo.usage.serversUsingRows.size > 0;
    if (!name.isLiteral || allow_unlisted || serversVary || tools.has(name.source)) return [];
    return this.#warnOf(step, [unlistedTool(name.source, tools)]);
  }

  #called(step: CallStep, toolStep: ToolStep, scope: Scope, tools: Tools): Problem[] {
    const name = toolNameOf(toolStep, scope);
    if (name === undefined) return [];
    const tool = tools.get(name);
    if (!tool) return toolStep.allow_unlisted || mayExpectHttpError(step, scope) ? [] : [unlistedTool(name, tools)];
    const unusable = schemaProblems(tool);
    const use = unusable.length === 0 ? useOf(step, scope, tool) : undefined;
    if (!use) return unusable;
    const violations = use.misfits.length > 0 ? use.misfits : violationsOf(tool, use);
    const unknown = unknownArguments(tool, use);
    // Beside a missing argument, an unknown one is likely its misspelling.
    const unfit = violations.length > 0 ? [...violations, ...unknown] : this.#warnOf(step, unknown);
    return [...unfit, ...this.#warnOf(step, uncheckedParts(tool))];
  }

  /** Returns them under `--strict`, where they are failures. Otherwise each is said once for its step. */
  #warnOf({ at }: CallStep, warnings: Problem[]): Problem[] {
    if (this.strict) return warnings;
    for (const warning of warnings) this.selection.rondo.warn({ ...warning, place: at });
    return [];
  }
}

// What `validate` can tell of the steps that get a prompt or read a resource.

interface Fit {
  readonly problems?: Problem[];
  readonly warnings?: Problem[];
  /** Why nothing can be said for or against the step. */
  readonly unchecked?: string;
}

function listsFor(step: Step): OfferedList[] {
  if (!isCall(step)) return [];
  if (step.action === prompt) return ["prompts"];
  return step.action === resource || step.action === subscribe ? ["resources", "resourceTemplates"] : [];
}

/** The lists that these steps are held to. */
export function listsNeededBy(steps: readonly Step[]): OfferedList[] {
  return [...new Set(steps.flatMap(listsFor))];
}

/** A prompt's arguments as a tool's schema, so that the same words tell what is wrong with both. */
function asTool(name: string, definition: JsonObject): Tool {
  const listed = listOrEmpty(definition.arguments);
  const properties = Object.fromEntries(listed.map((argument) => [member(argument, "name"), {}]));
  const required = listed
    .filter((each) => member(each, "required") === true)
    .map((each) => String(member(each, "name")));
  return { name, definition, readOnly: true, inputSchema: { type: "object", properties, required } };
}

function promptFit(step: CallStep, name: string, scope: Scope, prompts?: Entries): Fit {
  if (mayExpectError(step, scope)) return {};
  if (!prompts) return { unchecked: "the server's prompts are not known" };
  const definition = prompts.get(name);
  if (!definition) {
    const hint = suggestFrom(prompts, name, "prompts");
    return { problems: [{ message: `the server lists no prompt named "${name}"`, hint }] };
  }
  const written = step.options.args as ValueTemplate | undefined;
  if (written?.kind === "text" && isPending(written, scope)) return {};
  const args = step.action.request(step.value, step.options, { scope, expectsError: false }).params
    .arguments as JsonObject;
  const tool = asTool(name, definition);
  return {
    problems: missingArguments(tool, args),
    warnings: unknownArguments(tool, { args, leaves: [], misfits: [] }),
  };
}

/** A server may well serve a URI that it does not list. */
function resourceFit(uri: string, { resources, resourceTemplates }: Partial<Listing>): Fit {
  if (resources?.has(uri) || resourceTemplates?.keys().some((template) => fitsTemplate(template)(uri))) return {};
  return {
    unchecked: resources ? `${uri} is in no list or template of the server` : "the server's resources are not known",
  };
}

/** Empty for a step of another kind, and for a name that only a run can tell. May throw a ProblemError. */
function fitBeyondTools(step: CallStep, scope: Scope, listing: Partial<Listing> = {}): Fit {
  if (listsFor(step).length === 0 || isPending(step.value, scope)) return {};
  const name = (step.value as Template).render(scope);
  return step.action === prompt ? promptFit(step, name, scope, listing.prompts) : resourceFit(name, listing);
}
