import { expectsError } from "../check/errors.ts";
import { expectedError } from "../check/expectations.ts";
import type { Tool } from "../mcp/session.ts";
import type { JsonObject, JsonPath } from "../model/json.ts";
import type { Problem } from "../model/problem.ts";
import type { CallStep } from "../rondo/plan.ts";
import { SchemaNode } from "../schema/schema-node.ts";
import { fillArguments } from "../template/arguments.ts";
import type { Binding, Scope } from "../template/scope.ts";

/** A place in the arguments, and the value that a template put there. */
export interface Leaf {
  readonly path: JsonPath;
  readonly binding?: Binding;
}

/** What one step would send to a tool. */
export interface Use {
  readonly args: JsonObject;
  readonly leaves: readonly Leaf[];
  readonly misfits: readonly Problem[];
}

/** A step that expects an error, or may, is free to break the schema. */
function mayExpectError({ expect }: CallStep, scope: Scope): boolean {
  const isOpen = [expect.isError, expect.errorCode].some((setting) => setting?.template.bind(scope)?.pending);
  return isOpen || expectsError(expectedError(expect, scope));
}

/** Undefined where the arguments need not fit, or only a run can tell them. May throw a ProblemError. */
export function useOf(step: CallStep, scope: Scope, tool: Tool): Use | undefined {
  if (step.action.kind !== "tool" || mayExpectError(step, scope)) return undefined;
  const leaves: Leaf[] = [];
  const filled = fillArguments(step.action.args, scope, SchemaNode.of(tool.inputSchema), (path, binding) =>
    leaves.push({ path, binding }),
  );
  return leaves.some(({ path, binding }) => path.length === 0 && binding?.pending) ? undefined : { ...filled, leaves };
}

/** The tool that a step calls, unless only a run can tell. May throw a ProblemError. */
export function toolNameOf({ action }: CallStep, scope: Scope): string | undefined {
  return action.kind !== "tool" || action.name.bind(scope)?.pending ? undefined : action.name.render(scope);
}

export function startsWith(path: JsonPath, prefix: JsonPath): boolean {
  return prefix.length <= path.length && prefix.every((part, index) => part === path[index]);
}

/** The problem, pointed at the table cell behind this place in the arguments, if there is one. */
export function atCell(problem: Problem, { leaves }: Use, path: JsonPath): Problem {
  const cell = leaves.find((leaf) => startsWith(path, leaf.path))?.binding?.cell;
  return cell
    ? { ...problem, message: `column "${cell.column.name}": ${problem.message}`, place: cell.origin }
    : problem;
}
