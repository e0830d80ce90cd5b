import { isObject, type Json, type JsonObject, type JsonPath, textOf } from "../model/json.ts";
import { type Problem, ProblemError } from "../model/problem.ts";
import { listed, withArticle } from "../model/words.ts";
import type { SchemaNode } from "../schema/schema-node.ts";
import { chosenBranch, holderOf } from "./branches.ts";
import { AMBIGUOUS_COMMA, AMBIGUOUS_POINT, fitsNode, readTyped } from "./cell-types.ts";
import { type Binding, isBlankCell, type Scope } from "./scope.ts";
import type { Template } from "./template.ts";
import { fillValue, type ValueTemplate } from "./value.ts";

export interface FilledArguments {
  /** A value that does not fit its type stands here as text. */
  readonly args: JsonObject;
  readonly misfits: readonly Problem[];
}

export interface FillOptions {
  /** A blank cell is then sent even where the schema rules it out, since that may be the error under test. */
  readonly expectsError?: boolean;
  /** What a message calls the whole map; `args` unless given. */
  readonly key?: string;
  /** Sees the binding behind each templated place. */
  readonly onLeaf?: (path: JsonPath, binding: Binding | undefined) => void;
}

const MISFIT = Symbol("misfit");

function typed(binding: Binding, node: SchemaNode): Json | undefined | typeof MISFIT {
  const { value } = binding;
  if (typeof value === "string" && node.allowsText(value)) return value;
  if (typeof value === "string" && value.trim() === "" && !node.allows("string")) return undefined;
  const read = readTyped(binding);
  if (read !== undefined && fitsNode(read, node)) return read;
  return node.allows("string") ? textOf(value) : MISFIT;
}

function wanted(types: readonly string[]): string {
  return listed(types.map(withArticle), "or");
}

function misfitHint(text: string, types: readonly string[]): string {
  if (AMBIGUOUS_COMMA.test(text)) {
    return `that comma is ambiguous: write ${text.replace(",", "")} or ${text.replace(",", ".")}0`;
  }
  if (AMBIGUOUS_POINT.test(text))
    return `that point is ambiguous beside semicolons: write ${text.replace(".", "")} or ${text}0`;
  if (types.includes("number") && /^[+-]?[\d., ]+$/.test(text))
    return "write it with a decimal point and no thousands marks";
  if (types.includes("boolean")) return "write true or false";
  if (types.includes("array") || types.includes("object")) return 'write it as JSON, such as ["a"] or {"a": 1}';
  return "to send a bad value on purpose, expect an error with is_error";
}

function misfit(binding: Binding, template: Template, target: string, types: readonly string[]): Problem {
  const text = textOf(binding.value);
  const holder = binding.cell ? `column "${binding.cell.column.name}"` : template.source;
  return {
    message: `${holder} holds "${text}", but ${target} must be ${wanted(types)}`,
    place: binding.cell?.origin ?? template.place,
    hint: misfitHint(text.trim(), types),
  };
}

function wholeArguments(template: Template, scope: Scope, key: string): JsonObject {
  const binding = template.bind(scope);
  if (!binding || binding.pending || binding.value === null || textOf(binding.value).trim() === "") return {};
  const args = readTyped(binding);
  if (isObject(args)) return args;
  throw new ProblemError(misfit(binding, template, key, ["object"]));
}

/** Fills `args`, giving each lone placeholder the type of its node. */
export function fillArguments(
  value: ValueTemplate | undefined,
  scope: Scope,
  root: SchemaNode,
  { expectsError, onLeaf, key: mapKey = "args" }: FillOptions = {},
): FilledArguments {
  const misfits: Problem[] = [];
  if (!value) return { args: {}, misfits };
  if (value.kind === "text") {
    onLeaf?.([], value.template.bind(scope));
    return { args: wholeArguments(value.template, scope, mapKey), misfits };
  }
  const args = fillValue(value, (template, path) => {
    const binding = template.bind(scope);
    onLeaf?.(path, binding);
    if (!binding) return undefined;
    if (binding.exact || binding.pending) return binding.value;
    const holder = holderOf(path, root, value, scope);
    const key = path[path.length - 1] as string | number;
    const node = holder.child(key);
    const meansAbsent = !expectsError && isBlankCell(binding) && node.refusesBlank(binding.value as string);
    if (meansAbsent && holder.isOptional(key)) return undefined;
    const sent = typed(binding, node);
    if (sent !== MISFIT) return sent;
    misfits.push(misfit(binding, template, `the argument "${path.join(".")}"`, node.types));
    return binding.value;
  });
  return { args: args as JsonObject, misfits };
}

/** Types `key=value` pairs from the command line. */
export function typedArguments(pairs: ReadonlyMap<string, string>, schema: SchemaNode): FilledArguments {
  const root = chosenBranch(schema, (name) => (pairs.has(name) ? { value: pairs.get(name) as string } : undefined));
  const misfits: Problem[] = [];
  const entries = [...pairs].flatMap(([key, value]) => {
    const sent = typed({ value }, root.child(key));
    if (sent === MISFIT) misfits.push({ message: `${key} must be ${wanted(root.child(key).types)}, not "${value}"` });
    return sent === undefined || sent === MISFIT ? [] : [[key, sent]];
  });
  return { args: Object.fromEntries(entries), misfits };
}
