import { addNew } from "../model/collections.ts";
import type { Json, JsonObject } from "../model/json.ts";
import type { Plan } from "../rondo/plan.ts";
import { secretTextsOf } from "../rondo/secrets.ts";
import { compileSchema } from "../schema/compile.ts";
import type { Binding } from "../template/scope.ts";
import { jsonOf, type MapNode, mistake, type Node } from "../yaml/node.ts";
import { anything, choice, filledText, flag, record, text } from "../yaml/readers.ts";

/** One argument of a served rondo. */
export interface Param {
  readonly name: string;
  readonly schema: JsonObject;
  readonly isRequired: boolean;
  /** Without a `type` a param is text, which takes the type of the argument that it fills, as `-e` does. */
  readonly isTyped: boolean;
  /** The param's key where a call leaves it out. Undefined where the rondo supplies that itself. */
  readonly whenLeftOut?: Binding;
}

const ABSENT: Binding = { value: "", isAbsent: true };

const paramRecord = record("a param", {
  name: filledText,
  type: choice(["string", "number", "integer", "boolean", "array", "object"]),
  description: text,
  required: flag,
  default: anything,
});

/** Undefined for a default with a placeholder, which only a run can fill. */
function fixedDefault(node: Node, type: string): Json | undefined {
  const value = node.kind === "scalar" && type === "string" ? node.text : jsonOf(node);
  if (/<<|\{\{/.test(JSON.stringify(value))) return undefined;
  const [misfit] = compileSchema({ type }).violations(value);
  if (misfit) throw mistake(node, `the default does not fit the param's type: ${misfit.message}`);
  return value;
}

function paramOf(node: MapNode, plan: Plan): Param {
  const { name, type, description, required = false, default: written } = paramRecord.read(node, "a param").values;
  if (name === undefined) throw mistake(node, "a param needs a name");
  const fixed = written && fixedDefault(written, type ?? "string");
  const isShown = fixed !== undefined && secretTextsOf(plan, name, fixed).length === 0;
  const schema = { type: type ?? "string", ...(description && { description }), ...(isShown && { default: fixed }) };
  const isTyped = type !== undefined;
  const fallback = plan.keys.has(name) ? undefined : ABSENT;
  const whenLeftOut = fixed === undefined ? fallback : { value: fixed, exact: isTyped };
  return { name, schema, isRequired: required, isTyped, whenLeftOut };
}

/** Throws a ProblemError for a param that could not stand in a schema. */
export function paramsOf(plan: Plan): Param[] {
  const names = new Set<string>();
  return plan.signature.params.map((node) => {
    const param = paramOf(node, plan);
    if (!addNew(names, param.name)) throw mistake(node, `there are two params named "${param.name}"`);
    return param;
  });
}

/** The schema allows no other argument, since one could otherwise replace any key, such as that of a server's command. */
export function inputSchemaOf(params: readonly Param[]): JsonObject {
  const required = params.filter(({ isRequired }) => isRequired).map(({ name }) => name);
  return {
    type: "object",
    properties: Object.fromEntries(params.map(({ name, schema }) => [name, schema])),
    ...(required.length > 0 && { required }),
    additionalProperties: false,
  };
}

export function keysOf(params: readonly Param[], args: JsonObject): Map<string, Binding> {
  return new Map(
    params.flatMap(({ name, isTyped, whenLeftOut }) => {
      const binding = Object.hasOwn(args, name) ? { value: args[name] as Json, exact: isTyped } : whenLeftOut;
      return binding ? [[name, { ...binding, folder: "." }] as const] : [];
    }),
  );
}
