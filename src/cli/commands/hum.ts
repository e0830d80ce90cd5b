import { unexpectedError } from "../../check/errors.ts";
import { unknownArguments } from "../../contract/fit.ts";
import type { Session, Tool } from "../../mcp/session.ts";
import { badInput, Exit, type ExitCode, FatalError } from "../../model/fatal.ts";
import type { JsonObject } from "../../model/json.ts";
import { visible } from "../../report/paint.ts";
import { hear } from "../../run/heard.ts";
import { mcpRequestOf, unlistedTool } from "../../run/request.ts";
import { SchemaNode } from "../../schema/schema-node.ts";
import { stdout } from "../../system/stream-sink.ts";
import { isTerminal } from "../../system/terminal.ts";
import { typedArguments } from "../../template/arguments.ts";
import type { Arguments } from "../arguments.ts";
import { withServer } from "../lone-server.ts";
import { withoutReports } from "../plain-run.ts";
import { pairOf, timeoutOf } from "../values.ts";

/** The last `--` is ours: the server's command line may have one of its own. */
function split({ words, dashesAt = 0 }: Arguments): {
  server: readonly string[];
  tool: string;
  pairs: Map<string, string>;
} {
  const later = words.lastIndexOf("--");
  const server = words.slice(0, later < 0 ? dashesAt : later);
  const [tool, ...given] = words.slice(later < 0 ? dashesAt : later + 1);
  if (server.length === 0 || tool === undefined)
    throw badInput({ message: "hum needs a server, then --, then a tool", hint: "see refrain hum --help" });
  const pairs = given.map((word) => {
    const pair = pairOf(word);
    if (pair) return pair;
    throw badInput({ message: `an argument must be key=value, not "${word}"` });
  });
  return { server, tool, pairs: new Map(pairs) };
}

function argumentsFor({ tools }: Session, name: string, pairs: ReadonlyMap<string, string>, safe: boolean): JsonObject {
  const tool = tools.get(name);
  if (!tool) throw badInput(unlistedTool(name, tools));
  if (safe && !tool.readOnly) throw badInput({ message: `--safe refuses ${name}, which is not marked read-only` });
  const { args, misfits } = typedArguments(pairs, SchemaNode.of(tool.inputSchema));
  if (misfits.length > 0) throw badInput(...misfits);
  return args;
}

export function run(args: Arguments): Promise<ExitCode> {
  return withoutReports(args, (surroundings) => {
    const { server, tool, pairs } = split(args);
    return withServer(server, args, surroundings, async (session) => {
      const request = { kind: "tool", name: tool, args: argumentsFor(session, tool, pairs, args.has("safe")) } as const;
      const use = { args: request.args, leaves: [], misfits: [] };
      for (const warning of unknownArguments(session.tools.get(tool) as Tool, use))
        surroundings.notify("warning", warning);
      const { response: answer } = await session.request(mcpRequestOf(request), {
        timeoutMs: timeoutOf(args),
        signal: surroundings.signal,
      });
      if (answer.kind === "fault") throw new FatalError(Exit.failed, [answer.problem]);
      const heard = hear("tool", answer);
      const error = unexpectedError({ isError: false }, heard);
      if (error) throw new FatalError(Exit.failed, [error]);
      // A script gets the output untouched; a terminal must not be taken over by it.
      const output = surroundings.secrets.mask(heard.output);
      stdout.write(isTerminal("stdout") ? output.split("\n").map(visible).join("\n") : output);
      if (!output.endsWith("\n")) stdout.write("\n");
      return undefined;
    });
  });
}
