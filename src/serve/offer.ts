import { badInput } from "../model/fatal.ts";
import type { JsonObject } from "../model/json.ts";
import { capturedBy, stepsOf } from "../rondo/analysis/walk.ts";
import { findRondos, warnOfPassedOver } from "../rondo/find.ts";
import { readPlan } from "../rondo/parse/read-plan.ts";
import type { Plan } from "../rondo/plan.ts";
import type { Rondo } from "../rondo/rondo.ts";
import { scopeOf } from "../rondo/rondo.ts";
import type { RondoOptions } from "../rondo/select.ts";
import { selectOneRondo } from "../rondo/select.ts";
import { givenKeys } from "../rondo/vars.ts";
import type { CommandContext } from "../run/context.ts";
import { pendingBinding } from "../template/scope.ts";
import { mistake } from "../yaml/node.ts";
import { filledText } from "../yaml/readers.ts";
import { inputSchemaOf, type Param, paramsOf } from "./params.ts";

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

/** The protocol asks for at most 128 of these characters, and hosts refuse a list with other names. */
function toolName({ name }: Plan): string {
  return name.replace(/[^\w.-]+/g, "_").slice(0, 128);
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
