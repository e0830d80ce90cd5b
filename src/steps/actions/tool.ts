import { type JsonObject, listOrEmpty } from "../../base/json.ts";
import { type Problem, ProblemError } from "../../base/problem.ts";
import { listed, suggestFrom } from "../../base/words.ts";
import { SchemaNode } from "../../language/schema/schema-node.ts";
import { fillArguments } from "../../language/template/arguments.ts";
import { described, flag, type Reader, type ValuesOf } from "../../language/yaml/readers.ts";
import { template } from "../../language/yaml/template-readers.ts";
import type { Tool } from "../../mcp/session.ts";
import { callAction, type RequestContext } from "./action.ts";
import { args, shownArguments } from "./args.ts";
import { blockText } from "./content.ts";

export const allowDestructive: Reader<boolean> = described("Sends it under --safe even if it is not read-only.", flag);

const OPTIONS = {
  args,
  allow_destructive: allowDestructive,
  allow_unlisted: described("Calls the tool even if the server does not list it.", flag),
};

export type ToolOptions = ValuesOf<typeof OPTIONS>;

export function unlistedTool(name: string, tools: ReadonlyMap<string, unknown>): Problem {
  return { message: `the server lists no tool named "${name}"`, hint: suggestFrom(tools, name, "tools") };
}

export function missingArguments({ name, inputSchema }: Tool, given: JsonObject): Problem[] {
  const missing = SchemaNode.of(inputSchema).required.filter((key) => !Object.hasOwn(given, key));
  if (missing.length === 0) return [];
  const names = listed(missing.map((key) => `"${key}"`));
  return [
    {
      message: `${name} requires the argument${missing.length > 1 ? "s" : ""} ${names}`,
      hint: "to leave it out on purpose, expect an error with is_error",
    },
  ];
}

/** The listed tool of this name, if any. Throws a ProblemError where the step must not call it at all. */
function permittedTool(
  name: string,
  options: ToolOptions,
  { tools, safe, expectsHttpError }: RequestContext,
): Tool | undefined {
  if (!tools) return undefined;
  const found = tools.get(name);
  if (!found && !options.allow_unlisted && !expectsHttpError) throw new ProblemError(unlistedTool(name, tools));
  if (!safe || found?.readOnly || options.allow_destructive) return found;
  throw new ProblemError({
    message: `--safe refuses ${name}, which is not marked read-only`,
    hint: "to call it anyway, give the step allow_destructive: true",
  });
}

export const tool = callAction({
  value: described("Calls this tool.", template),
  options: OPTIONS,
  request(value, options, context) {
    const { scope, expectsError, warn } = context;
    const name = value.render(scope);
    const found = permittedTool(name, options, context);
    const filled = fillArguments(options.args, scope, SchemaNode.of(found?.inputSchema), {
      expectsError,
      warn: found && warn,
    });
    return {
      method: "tools/call",
      params: { name, arguments: filled.args },
      target: name,
      sent: () => shownArguments(options.args, filled.args, scope),
      objections: found ? filled.misfits.concat(missingArguments(found, filled.args)) : filled.misfits,
      tool: found,
    };
  },
  text: (result, describe) => listOrEmpty(result.content).map((block) => blockText(block, describe)),
});
