import { expectedError } from "../check/expectations.ts";
import { toleratesError } from "../check/expected-error.ts";
import type { Tool } from "../mcp/session.ts";
import type { JsonObject, JsonPath } from "../model/json.ts";
import type { Problem } from "../model/problem.ts";
import type { CallStep } from "../rondo/plan.ts";
import { type ToolStep, toolStepOf } from "../rondo/tool-steps.ts";
import { SchemaNode } from "../schema/schema-node.ts";
import { fillArguments } from "../template/arguments.ts";
import { isPending } from "../template/references.ts";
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
export function mayExpectError({ expect }: CallStep, scope: Scope): boolean {
  const isOpen = expect.some(({ check, value }) => check.kind === "error" && isPending(value, scope));
  return isOpen || toleratesError(expectedError(expect, scope));
}

/** Undefined where the arguments need not fit, or only a run can tell them. May throw a ProblemError. */
export function useOf(step: CallStep, scope: Scope, tool: Tool): Use | undefined {
  if (mayExpectError(step, scope)) return undefined;
  const leaves: Leaf[] = [];
  const filled = fillArguments(toolStepOf(step)?.args, scope, SchemaNode.of(tool.inputSchema), {
    onLeaf: (path, binding) => leaves.push({ path, binding }),
  });
  return leaves.some(({ path, binding }) => path.length === 0 && binding?.pending) ? undefined : { ...filled, leaves };
}

/** The tool that a step calls, unless only a run can tell. May throw a ProblemError. */
export function toolNameOf({ name }: ToolStep, scope: Scope): string | undefined {
  return isPending(name, scope) ? undefined : name.render(scope);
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
