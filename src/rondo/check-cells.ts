import { formatPlace, type Problem, problemKey, problemsIn } from "../base/problem.ts";
import { cellAt, type Row, withRow } from "../base/row.ts";
import { templatesIn } from "../language/template/references.ts";
import { type Binding, isBlankCell, Scope } from "../language/template/scope.ts";
import { AnyRowKeys } from "./analysis/any-row-keys.ts";
import { statusesWithoutHttp } from "./analysis/http-errors.ts";
import { keyProblems } from "./analysis/missing-keys.ts";
import { isUncertain, type PreviewedStep, previewOf } from "./analysis/preview-steps.ts";
import { routeChecks, type ValueCheck, valueChecksIn, valueChecksOfSteps } from "./analysis/value-checks.ts";
import { walk } from "./analysis/walk.ts";
import { builtinsOf } from "./builtins.ts";
import type { Step } from "./plan.ts";
import type { Rondo } from "./rondo.ts";
import type { Scanner } from "./scan.ts";

const MOST_PROBLEMS = 10;
const MOST_REMEMBERED = 10_000;

function cellsRead({ templates }: ValueCheck, scope: Scope): Binding[] {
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
  checks: readonly ValueCheck[],
  scope: Scope,
  row: Row | undefined,
  sparesBlanks = false,
): Problem[] {
  return checks.flatMap((check) =>
    problemsIn(() => check.attempt(scope)).flatMap((problem) => {
      const cells = cellsRead(check, scope);
      return sparesBlanks && cells.some(isBlankCell) ? [] : [inRow(problem, cells, row)];
    }),
  );
}

/** The columns that decide what there is to refuse in a row. Rows that agree in them fare alike. */
function decidingColumns(
  { plan, layers }: Rondo,
  own: ReadonlyMap<Step, readonly ValueCheck[]>,
  common: readonly ValueCheck[],
): number[] {
  const keys = new AnyRowKeys(layers, builtinsOf(plan));
  const root = new Scope(keys);
  keyProblems(common, root);
  for (const { step, scope } of walk(plan.steps, root))
    keyProblems([own.get(step), step.when, step.kind === "action" && step.loop], scope);
  // What a cell expands to may read any other.
  const expands = templatesIn([plan.keys, common, ...own.values()]).some((template) => template.uses("expand"));
  return [...(expands ? layers.table.columns.keys() : keys.usedColumns)];
}

/** Adds to `found` the problems of the rows that give a pattern, a setting or a file's path that could never work. */
export function cellScanner(rondo: Rondo, found: Map<string, Problem>): Scanner {
  const { plan, servers } = rondo;
  const own = valueChecksOfSteps(plan);
  for (const [step, checks] of own) checks.push(...statusesWithoutHttp(step, rondo));
  // A server's own settings are its start's to refuse.
  const common = [
    ...valueChecksIn([plan.defaults, plan.xfail, plan.workspace, plan.services, templatesIn(servers)]),
    ...[...plan.apis.values()].flatMap(({ routes, origin }) => [...routeChecks(routes), ...valueChecksIn(origin)]),
  ];
  if (common.length === 0 && own.values().every((checks) => checks.length === 0)) return {};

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
  const columns = decidingColumns(rondo, own, common);
  const passed = new Set<string>();
  const ofNoRow = (): Problem[] => [...inSteps(preview.before()), ...inSteps(preview.after())];
  let isFirst = true;
  return {
    visitChosen(row) {
      const key = JSON.stringify(
        columns.map((index) => [row && cellAt(row, index)].filter((cell) => cell !== undefined)),
      );
      if (found.size >= MOST_PROBLEMS || passed.has(key)) return;
      const problems = [
        ...(isFirst ? ofNoRow() : []),
        ...problemsOf(common, preview.scopeOf(row), row),
        ...inSteps(preview.row(row), row),
      ];
      isFirst = false;
      if (problems.length === 0 && passed.size < MOST_REMEMBERED) passed.add(key);
      // A cell of one crossed table comes again in many rows.
      for (const problem of problems) if (found.size < MOST_PROBLEMS) found.set(problemKey(problem), problem);
    },
  };
}
