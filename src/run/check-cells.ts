import { badInput } from "../model/fatal.ts";
import { formatPlace, type Problem, problemKey, problemsIn } from "../model/problem.ts";
import type { Row } from "../model/row.ts";
import { withRow } from "../model/row.ts";
import { AnyRowKeys } from "../rondo/analysis/any-row-keys.ts";
import { statusesWithoutHttp } from "../rondo/analysis/http-refusals.ts";
import { keyProblems } from "../rondo/analysis/missing-keys.ts";
import { isUncertain, type PreviewedStep, previewOf } from "../rondo/analysis/preview-steps.ts";
import { type Refusable, refusablesIn, refusablesOfSteps } from "../rondo/analysis/refusable.ts";
import { isLeaf, walk } from "../rondo/analysis/walk.ts";
import { builtinsOf } from "../rondo/builtins.ts";
import type { Step } from "../rondo/plan.ts";
import type { Rondo } from "../rondo/prepare.ts";
import { Breather } from "../system/wait.ts";
import { templatesIn } from "../template/references.ts";
import { type Binding, isBlankCell, Scope } from "../template/scope.ts";
import type { Selection } from "./selection.ts";

const MOST_PROBLEMS = 10;
const MOST_REMEMBERED = 10_000;

function cellsRead({ templates }: Refusable, scope: Scope): Binding[] {
  const cells: Binding[] = [];
  for (const { name } of templates.flatMap(({ placeholders }) => placeholders)) {
    problemsIn(() => {
      const binding = scope.find(name);
      if (binding?.cell) cells.push(binding);
    });
  }
  return cells;
}

/** Points at the cell, or else names the row. */
function inRow(problem: Problem, [binding]: readonly Binding[], row: Row | undefined): Problem {
  if (!binding?.cell) return row ? withRow(problem, row) : problem;
  const facts = problem.facts ?? [];
  const { column, origin } = binding.cell;
  const lead = `column "${column.name}"`;
  return {
    ...problem,
    message: problem.message.startsWith(lead) ? problem.message : `${lead}: ${problem.message}`,
    place: origin,
    facts:
      problem.place && problem.place !== origin ? [...facts, ["used at", formatPlace(problem.place)]] : problem.facts,
  };
}

function problemsOf(
  refusables: readonly Refusable[],
  scope: Scope,
  row: Row | undefined,
  sparesBlanks = false,
): Problem[] {
  return refusables.flatMap((refusable) =>
    problemsIn(() => refusable.attempt(scope)).flatMap((problem) => {
      const cells = cellsRead(refusable, scope);
      return sparesBlanks && cells.some(isBlankCell) ? [] : [inRow(problem, cells, row)];
    }),
  );
}

/** The columns that decide what there is to refuse in a row. Rows that agree in them fare alike. */
function decidingColumns(
  { plan, layers }: Rondo,
  own: ReadonlyMap<Step, readonly Refusable[]>,
  common: readonly Refusable[],
): number[] {
  const keys = new AnyRowKeys(layers, builtinsOf(plan));
  const root = new Scope(keys);
  keyProblems(common, root);
  for (const { step, scope } of walk(plan.steps, root))
    keyProblems([own.get(step), step.when, isLeaf(step) && step.loop], scope);
  // What a cell expands to may read any other.
  const expands = templatesIn([plan.keys, common, ...own.values()]).some((template) => template.uses("expand"));
  return [...(expands ? layers.table.columns.keys() : keys.usedColumns)];
}

async function* problemsInRows({ rondo, rows }: Selection, breather: Breather): AsyncGenerator<Problem> {
  const { plan, servers } = rondo;
  const own = refusablesOfSteps(plan);
  for (const [step, refusables] of own) refusables.push(...statusesWithoutHttp(step, rondo));
  // A server's own settings are its start's to refuse.
  const common = refusablesIn([plan.defaults, plan.xfail, plan.workspace, plan.services, templatesIn(servers)]);
  if (common.length === 0 && own.values().every((refusables) => refusables.length === 0)) return;

  const inSteps = (steps: Iterable<PreviewedStep>, row?: Row): Problem[] =>
    Array.from(steps, (previewed) => {
      if (previewed.skipped !== undefined) return [];
      // A row may leave a cell blank because it knows that the step will not be played.
      const sparesBlanks = isUncertain(previewed);
      for (const { step, scope } of [...previewed.within, previewed]) {
        const due = (own.get(step) ?? []).filter(({ isAhead }) => isAhead || !previewed.problem);
        const problems = problemsOf(due, scope, row, sparesBlanks);
        if (problems.length > 0) return problems;
      }
      return [];
    }).flat();
  const preview = previewOf(rondo);
  yield* [...inSteps(preview.before()), ...inSteps(preview.after())];
  const columns = decidingColumns(rondo, own, common);
  const passed = new Set<string>();
  for await (const batch of rows()) {
    for (const row of batch) {
      const key = JSON.stringify(columns.map((index) => [row?.cells[index]].filter((cell) => cell !== undefined)));
      if (passed.has(key)) continue;
      if (breather.isDue) await breather.breathe();
      const problems = [...problemsOf(common, preview.scopeOf(row), row), ...inSteps(preview.row(row), row)];
      if (problems.length === 0 && passed.size < MOST_REMEMBERED) passed.add(key);
      yield* problems;
    }
  }
}

/** Refuses, before the first call, a row that gives a pattern, a setting or a file's path that could never work. */
export async function checkCells(selections: readonly Selection[], signal: AbortSignal): Promise<void> {
  const problems = new Map<string, Problem>();
  for (const selection of selections.filter(({ count }) => count > 0)) {
    for await (const problem of problemsInRows(selection, new Breather(signal))) {
      // A cell of one crossed table comes again in many rows.
      problems.set(problemKey(problem), problem);
      if (problems.size >= MOST_PROBLEMS) throw badInput(...problems.values());
    }
    signal.throwIfAborted();
  }
  if (problems.size > 0) throw badInput(...problems.values());
}
