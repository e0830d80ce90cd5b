import { isList, isObject, type Json, type JsonObject, type JsonPath } from "../../base/json.ts";
import type { Problem } from "../../base/problem.ts";
import { suggest } from "../../base/words.ts";
import { QueryError } from "../../language/query/error.ts";
import { formatPath } from "../../language/query/json-path.ts";
import { compileSchema, type Violation } from "../../language/schema/compile.ts";
import { SchemaNode } from "../../language/schema/schema-node.ts";
import { fillArguments } from "../../language/template/arguments.ts";
import { isPending } from "../../language/template/references.ts";
import type { Binding, Scope } from "../../language/template/scope.ts";
import type { Tool } from "../../mcp/session.ts";
import type { CallStep } from "../../rondo/plan.ts";
import { type ToolStep, toolStepOf } from "../../rondo/tool-steps.ts";
import { expectedError } from "../../steps/checks/expectations.ts";
import { toleratesError } from "../../steps/checks/expected-error.ts";
import { SCHEMA_KEYS, schemaOf, schemaWarnings } from "../../steps/checks/tool-schemas.ts";

/** A place in the arguments, and the value that a template put there. */
interface Leaf {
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
function atCell(problem: Problem, { leaves }: Use, path: JsonPath): Problem {
  const cell = leaves.find((leaf) => startsWith(path, leaf.path))?.binding?.cell;
  return cell
    ? { ...problem, message: `column "${cell.column.name}": ${problem.message}`, place: cell.origin }
    : problem;
}

/** Keywords that judge a value by all that is in it, so that one unknown part leaves them undecided. */
const WHOLESALE = ["anyOf", "oneOf", "not", "if", "const", "enum", "contains", "uniqueItems"];

/** Why a tool's schemas cannot be used: one is invalid, or has a remote `$ref`. */
export function schemaProblems(tool: Tool): Problem[] {
  return SCHEMA_KEYS.flatMap((key) => {
    const schema = schemaOf(tool, key);
    return schema instanceof QueryError
      ? [{ message: `the ${key} of ${tool.name} cannot be used: ${schema.message}` }]
      : [];
  });
}

/** The parts of a tool's schemas that are not checked, such as a pattern that cannot be read. */
export function uncheckedParts(tool: Tool): Problem[] {
  return SCHEMA_KEYS.flatMap((key) => schemaWarnings(tool, key));
}

function isUndecided({ path, keyword }: Violation, { leaves }: Use): boolean {
  return leaves.some(({ path: leaf, binding }) => {
    if (!binding?.pending) return false;
    // Text around a placeholder is a string, whatever fills it.
    return startsWith(path, leaf)
      ? !(binding.exact && keyword === "type")
      : startsWith(leaf, path) && WHOLESALE.includes(keyword);
  });
}

/** How the arguments break the tool's schema, which must be usable; with `keyword`, only that one. */
export function violationsOf(tool: Tool, use: Use, keyword?: string): Problem[] {
  return compileSchema(tool.inputSchema ?? true)
    .violations(use.args)
    .filter((violation) => !isUndecided(violation, use) && violation.keyword === (keyword ?? violation.keyword))
    .map(({ path, message }) => atCell({ message: `the arguments do not fit ${tool.name}: ${message}` }, use, path));
}

function strays(value: Json, node: SchemaNode, path: JsonPath): { path: JsonPath; known: readonly string[] }[] {
  if (isList(value)) return value.flatMap((item, index) => strays(item, node.child(index), [...path, index]));
  const known = node.fields;
  // An object inside the arguments that describes no fields is meant to hold anything.
  if (!isObject(value) || (known.length === 0 && path.length > 0)) return [];
  return Object.entries(value).flatMap(([key, item]) => {
    if (known.includes(key)) return strays(item, node.child(key), [...path, key]);
    return node.isOpen || node.required.includes(key) ? [] : [{ path: [...path, key], known }];
  });
}

/** The arguments that the tool's schema does not describe. A server may well ignore them. */
export function unknownArguments(tool: Tool, use: Use): Problem[] {
  return strays(use.args, SchemaNode.of(tool.inputSchema), []).map(({ path, known }) => ({
    message: `${tool.name} has no argument ${formatPath(path)}`,
    hint: suggest(String(path.at(-1)), known, "arguments"),
  }));
}
