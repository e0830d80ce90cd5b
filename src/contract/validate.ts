import type { Problem } from "../model/problem.ts";
import { isFailure, type Status } from "../model/result.ts";
import type { Rehearsed } from "../rondo/analysis/preview-steps.ts";
import type { CallStep } from "../rondo/plan.ts";
import { serverOf } from "../rondo/servers.ts";
import { CaseStream } from "../run/case-stream.ts";
import { rehearseCases } from "../run/rehearsal.ts";
import { unlistedTool } from "../run/request.ts";
import { type Acted, failedWith, PASSED, skippedFor } from "../run/results.ts";
import type { PlayedStep, Run } from "../run/runtime.ts";
import type { Selection } from "../run/selection.ts";
import type { Scope } from "../template/scope.ts";
import type { Catalog, CatalogOf } from "./catalog.ts";
import { schemaProblems, unknownArguments, violationsOf } from "./fit.ts";
import { settingProblems } from "./settings.ts";
import { toolNameOf, useOf } from "./uses.ts";

const MOST_WARNINGS = 100;

function statusOf(steps: readonly PlayedStep[]): Status {
  if (steps.some(isFailure)) return "failed";
  return steps.some(({ status }) => status === "passed") ? "passed" : "skipped";
}

/** Checks one rondo's steps, for each row, against the tools' schemas. */
export class Validator {
  readonly #warned = new Set<string>();

  constructor(
    private readonly selection: Selection,
    private readonly run: Run,
    private readonly strict: boolean,
  ) {}

  async validate(catalogOf: CatalogOf): Promise<void> {
    const { selection, run } = this;
    await rehearseCases(selection, new CaseStream(selection.rondo, run, statusOf), run, async (row) => {
      const catalog = await catalogOf(row);
      return (playing) => this.#examine(playing, catalog);
    });
    run.verdict.markChecked();
  }

  #examine({ step, scope, skipped }: Rehearsed, catalog: Catalog | undefined): Acted {
    const ofCall =
      step.kind === "call" && catalog ? (skipped ? this.#dormant : this.#called)(step, scope, catalog) : [];
    const problems = skipped ? ofCall : [...ofCall, ...settingProblems(step, scope)];
    if (problems.length > 0) return failedWith(...problems);
    return skipped ? skippedFor("when is false") : PASSED;
  }

  /** A row that `when` keeps from a step need not suit it. But the tool is gone for all rows, unless servers vary. */
  readonly #dormant = (step: CallStep, _scope: Scope, catalog: Catalog): Problem[] => {
    const { rondo } = this.selection;
    const { action } = step;
    if (
      action.kind !== "tool" ||
      !action.name.isLiteral ||
      step.allowUnlisted ||
      rondo.survey.serversUsingRows.size > 0
    )
      return [];
    const tools = catalog.get(serverOf(step, rondo)) ?? new Map();
    return tools.has(action.name.source) ? [] : this.#warnOf(step, [unlistedTool(action.name.source, tools)]);
  };

  readonly #called = (step: CallStep, scope: Scope, catalog: Catalog): Problem[] => {
    const name = toolNameOf(step, scope);
    if (name === undefined) return [];
    const tools = catalog.get(serverOf(step, this.selection.rondo)) ?? new Map();
    const tool = tools.get(name);
    if (!tool) return step.allowUnlisted ? [] : [unlistedTool(name, tools)];
    const unusable = schemaProblems(tool);
    const use = unusable.length === 0 ? useOf(step, scope, tool) : undefined;
    if (!use) return unusable;
    const violations = use.misfits.length > 0 ? use.misfits : violationsOf(tool, use);
    const unknown = unknownArguments(tool, use);
    // Beside a missing argument, an unknown one is likely its misspelling.
    return violations.length > 0 ? [...violations, ...unknown] : this.#warnOf(step, unknown);
  };

  /** Returns them under `--strict`, where they are failures. Otherwise each is said once for its step. */
  #warnOf({ at }: CallStep, warnings: Problem[]): Problem[] {
    if (this.strict) return warnings;
    for (const warning of warnings) {
      const key = `${at.file}:${at.line} ${warning.message}`;
      if (this.#warned.size >= MOST_WARNINGS || this.#warned.has(key)) continue;
      this.#warned.add(key);
      this.run.notify("warning", { ...warning, place: at });
    }
    return [];
  }
}
