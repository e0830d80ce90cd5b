import type { WarnOnce } from "../../base/event.ts";
import { isList, isObject, type Json, type JsonObject, type JsonPath, sameJson, textOf } from "../../base/json.ts";
import { type Problem, ProblemError } from "../../base/problem.ts";
import { listed, withArticle } from "../../base/words.ts";
import type { Branch } from "../schema/alternatives.ts";
import type { SchemaNode } from "../schema/schema-node.ts";
import {
  AMBIGUOUS_COMMA,
  AMBIGUOUS_POINT,
  type Binding,
  fitsNode,
  isBlankCell,
  readTyped,
  type Scope,
} from "./scope.ts";
import type { Template } from "./template.ts";
import { fillValue, type ValueTemplate } from "./value.ts";

function chooses(binding: Binding | undefined, { values, mayBeAbsent }: Branch): boolean {
  if (!binding) return mayBeAbsent;
  if (binding.pending || !values) return true;
  const spells = (value: Json): boolean => {
    if (sameJson(value, binding.value)) return true;
    if (binding.exact) return false;
    if (typeof value === "string") return value === textOf(binding.value);
    const read = readTyped(binding);
    return read !== undefined && sameJson(value, read);
  };
  return values.some(spells) || (mayBeAbsent && isBlankCell(binding));
}

/** The branch of a union that an object's fields choose. Any other node comes back as it is. */
function chosenBranch(node: SchemaNode, field: (name: string) => Binding | undefined): SchemaNode {
  if (node.discriminators.length === 0) return node;
  return node.narrowed((name) => {
    const binding = field(name);
    return (branch) => chooses(binding, branch);
  });
}

function partOf(value: ValueTemplate | undefined, key: string | number): ValueTemplate | undefined {
  if (value?.kind === "list") return value.items[key as number];
  return value?.kind === "map" ? value.entries.find(([name]) => name === key)?.[1] : undefined;
}

function bindingOf(value: ValueTemplate | undefined, scope: Scope): Binding | undefined {
  if (value?.kind === "text") return value.template.bind(scope);
  // An object or a list with templates in it is no tag, so it decides nothing.
  return value && (value.kind === "literal" ? { value: value.value, exact: true } : { value: null, pending: true });
}

/** The node of the object or list that holds `path`, through the branches that this row's arguments choose. */
function holderOf(path: JsonPath, root: SchemaNode, args: ValueTemplate, scope: Scope): SchemaNode {
  let node = root;
  for (let depth = 0; ; depth++) {
    if (node.discriminators.length > 0) {
      const object = path.slice(0, depth).reduce(partOf, args);
      node = chosenBranch(node, (name) => bindingOf(partOf(object, name), scope));
    }
    if (depth === path.length - 1) return node;
    node = node.child(path[depth] as string | number);
  }
}

interface FilledArguments {
  /** A value that does not fit its type stands here as text. */
  readonly args: JsonObject;
  readonly misfits: readonly Problem[];
}

interface FillOptions {
  /** A blank cell is then sent even where the schema rules it out, since that may be the error under test. */
  readonly expectsError?: boolean;
  /** What a message calls the whole map; `args` unless given. */
  readonly key?: string;
  /** Sees the binding behind each templated place. */
  readonly onLeaf?: (path: JsonPath, binding: Binding | undefined) => void;
  readonly warn?: WarnOnce;
}

const MISFIT = Symbol("misfit");

function typed(binding: Binding, node: SchemaNode): Json | undefined | typeof MISFIT {
  const { value, original } = binding;
  if (original !== undefined && typeof original !== "string" && fitsNode(original, node)) return original;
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

/** Where no schema says anything, only a list, an object or null is likely to be meant as JSON. */
function isAmbiguous(binding: Binding, node: SchemaNode): boolean {
  const read = binding.cell && node.types.length !== 1 ? readTyped(binding) : undefined;
  return (
    read !== undefined &&
    fitsNode(read, node) &&
    (node.types.length > 0 || read === null || isList(read) || isObject(read))
  );
}

function ambiguity({ cell }: Binding, template: Template, path: JsonPath): Problem {
  const name = cell?.column.name;
  return {
    message: `column "${name}" goes to the argument "${path.join(".")}" as a string, though the schema also allows the JSON that it spells`,
    place: template.place,
    hint: `write <<${name} | value>> to send the JSON, or <<${name} | text>> to keep the string`,
  };
}

/** Types the values of one call's arguments, and collects those that do not fit. */
class ArgumentTyper {
  readonly misfits: Problem[] = [];

  constructor(private readonly options: FillOptions) {}

  /** The value for the last key of `path`, or undefined to leave it out. */
  leaf(binding: Binding | undefined, template: Template, path: JsonPath, holder: () => SchemaNode): Json | undefined {
    const key = path[path.length - 1] as string | number;
    const wantsText =
      binding?.parts && typeof binding.value === "string" && holder().child(key).allowsText(binding.value);
    if (binding?.parts && !wantsText) return this.#parts(binding.parts, template, path, holder().child(key));
    this.options.onLeaf?.(path, binding);
    if (!binding || binding.isAbsent) return undefined;
    if (binding.exact || binding.pending) return binding.value;
    return this.#typed(binding, template, path, holder());
  }

  /** Where one placeholder gives all the arguments. */
  whole(binding: Binding | undefined, template: Template, root: SchemaNode): JsonObject {
    if (binding?.parts instanceof Map) return this.#parts(binding.parts, template, [], root) as JsonObject;
    this.options.onLeaf?.([], binding);
    if (!binding || binding.pending || binding.value === null || textOf(binding.value).trim() === "") return {};
    const args = readTyped(binding);
    if (isObject(args)) return args;
    throw new ProblemError(misfit(binding, template, this.options.key ?? "args", ["object"]));
  }

  #typed(binding: Binding, template: Template, path: JsonPath, holder: SchemaNode): Json | undefined {
    const { expectsError, warn } = this.options;
    const key = path[path.length - 1] as string | number;
    const node = holder.child(key);
    const meansAbsent = !expectsError && isBlankCell(binding) && node.rejectsBlank(binding.value as string);
    if (meansAbsent && holder.isOptional(key)) return undefined;
    const sent = typed(binding, node);
    if (warn && typeof sent === "string" && isAmbiguous(binding, node)) warn(ambiguity(binding, template, path));
    if (sent !== MISFIT) return sent;
    this.misfits.push(misfit(binding, template, `the argument "${path.join(".")}"`, node.types));
    return binding.value;
  }

  #parts(parts: NonNullable<Binding["parts"]>, template: Template, path: JsonPath, node: SchemaNode): Json {
    const holder = parts instanceof Map ? chosenBranch(node, (name) => parts.get(name)) : node;
    const entries = [...parts.entries()].flatMap(([key, part]) => {
      const value = this.leaf(part, template, [...path, key], () => holder);
      return value === undefined ? [] : [[key, value] as const];
    });
    return parts instanceof Map ? Object.fromEntries(entries) : entries.map(([, value]) => value);
  }
}

/** Fills `args`, giving each lone placeholder the type of its node. */
export function fillArguments(
  value: ValueTemplate | undefined,
  scope: Scope,
  root: SchemaNode,
  options: FillOptions = {},
): FilledArguments {
  if (!value) return { args: {}, misfits: [] };
  const typer = new ArgumentTyper(options);
  const args =
    value.kind === "text"
      ? typer.whole(value.template.bind(scope), value.template, root)
      : fillValue(value, (template, path) =>
          typer.leaf(template.bind(scope), template, path, () => holderOf(path, root, value, scope)),
        );
  return { args: args as JsonObject, misfits: typer.misfits };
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
