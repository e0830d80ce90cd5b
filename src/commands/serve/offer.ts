import { addNew } from "../../base/collections.ts";
import { badInput } from "../../base/fatal.ts";
import type { Json, JsonObject } from "../../base/json.ts";
import { compileSchema } from "../../language/schema/compile.ts";
import { type Binding, pendingBinding } from "../../language/template/scope.ts";
import { jsonOf, type MapNode, mistake, type Node } from "../../language/yaml/node.ts";
import { anything, choice, filledText, flag, record, text } from "../../language/yaml/readers.ts";
import { capturedBy, stepsOf } from "../../rondo/analysis/walk.ts";
import { findRondos, warnOfPassedOver } from "../../rondo/find.ts";
import { readPlan } from "../../rondo/parse/read-plan.ts";
import type { Plan } from "../../rondo/plan.ts";
import { type Rondo, scopeOf } from "../../rondo/rondo.ts";
import { secretTextsOf } from "../../rondo/secrets.ts";
import { type RondoOptions, selectOneRondo } from "../../rondo/select.ts";
import { givenKeys } from "../../rondo/vars.ts";
import type { CommandContext } from "../../run/context.ts";

/** A rondo as a tool. */
export interface OfferedRondo {
  readonly file: string;
  readonly name: string;
  readonly description: string;
  readonly params: readonly Param[];
  readonly inputSchema: JsonObject;
  /** The key to answer with. */
  readonly returns?: string;
}

/** The protocol allows a dot and 128 characters, but the APIs of models refuse those. */
function toolName({ name }: Plan): string {
  return name.replace(/[^\w-]+/g, "_").slice(0, 64);
}

function returnedKey(rondo: Rondo): string | undefined {
  const { signature } = rondo.plan;
  if (!signature.returns) return undefined;
  const name = filledText.read(signature.returns, "return");
  if (rondo.table)
    throw mistake(signature.returns, "return has no one value in a rondo with a table", "use params, or a loop");
  const scope = scopeOf(rondo);
  for (const key of stepsOf({ ...rondo.plan, after: [] }).flatMap(capturedBy)) scope.capture(key, pendingBinding(key));
  if (!scope.find(name)) throw mistake(signature.returns, `no key named "${name}"`, scope.explain(name));
  return name;
}

async function offered(plan: Plan, options: RondoOptions, context: CommandContext): Promise<OfferedRondo> {
  const { file, signature } = plan;
  // What the command line has fixed is not the caller's to change.
  const fixed = givenKeys(options.vars ?? [], options.overrides ?? new Map());
  const params = paramsOf(plan).filter(({ name }) => !fixed.has(name));
  const keys = new Map(params.map(({ name }) => [name, pendingBinding(name)]));
  const { rondo } = await selectOneRondo("serve", { ...options, paths: [file], keys }, context);
  return {
    file,
    params,
    name: toolName(plan),
    description: signature.description ?? `Plays the rondo ${plan.name}.`,
    inputSchema: inputSchemaOf(params),
    returns: returnedKey(rondo),
  };
}

/** Reads and checks the rondos, so that a mistake shows at the start and not in a caller's answer. */
export async function offerRondos(options: RondoOptions, context: CommandContext): Promise<Map<string, OfferedRondo>> {
  const found = findRondos(options.paths);
  const plans = found.files.map(readPlan);
  warnOfPassedOver(found, plans, context.notify);
  const tools = new Map<string, OfferedRondo>();
  for (const plan of plans) {
    const tool = await offered(plan, options, context);
    const other = tools.getOrInsert(tool.name, tool);
    if (other === tool) continue;
    const message = `${other.file} and ${tool.file} would both be the tool "${tool.name}"`;
    throw badInput({ message, hint: "give one of them another name" });
  }
  return tools;
}

/** One argument of a served rondo. */
interface Param {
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
  const schema = {
    type: type ?? "string",
    // Hosts refuse an array without items.
    ...(type === "array" && { items: {} }),
    ...(description && { description }),
    ...(isShown && { default: fixed }),
  };
  const isTyped = type !== undefined;
  const fallback = plan.keys.has(name) ? undefined : ABSENT;
  const whenLeftOut = fixed === undefined ? fallback : { value: fixed, exact: isTyped };
  return { name, schema, isRequired: required, isTyped, whenLeftOut };
}

/** Throws a ProblemError for a param that could not stand in a schema. */
function paramsOf(plan: Plan): Param[] {
  const names = new Set<string>();
  return plan.signature.params.map((node) => {
    const param = paramOf(node, plan);
    if (!addNew(names, param.name)) throw mistake(node, `there are two params named "${param.name}"`);
    return param;
  });
}

/** The schema allows no other argument, since one could otherwise replace any key, such as that of a server's command. */
function inputSchemaOf(params: readonly Param[]): JsonObject {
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
