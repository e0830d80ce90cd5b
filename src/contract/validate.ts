import { unlistedTool } from "../action/tool.ts";
import { knownBugOf } from "../features/known-bugs.ts";
import { type Problem, problemOf, problemsIn } from "../model/problem.ts";
import type { StepOutcome } from "../model/result.ts";
import { failedWith, isFailure, PASSED, skippedFor } from "../model/result.ts";
import { mayExpectHttpError, statusesWithoutHttp } from "../rondo/analysis/http-refusals.ts";
import type { PreviewedStep } from "../rondo/analysis/preview-steps.ts";
import type { CallStep } from "../rondo/plan.ts";
import { isCall } from "../rondo/plan.ts";
import type { Selection } from "../rondo/scan.ts";
import { serverOf } from "../rondo/servers.ts";
import { type ToolStep, toolStepOf } from "../rondo/tool-steps.ts";
import { previewCases } from "../run/cases.ts";
import type { Run } from "../run/context.ts";
import { previewStep } from "../run/step/resolve.ts";
import type { Scope } from "../template/scope.ts";
import { fitBeyondTools } from "./beyond-tools.ts";
import { type Catalog, type CatalogOf, type Tools, UNASKED } from "./catalog.ts";
import { schemaProblems, uncheckedParts, unknownArguments, violationsOf } from "./fit.ts";
import { toolNameOf, useOf } from "./uses.ts";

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
    const outcome = previewStep(previewed);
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
