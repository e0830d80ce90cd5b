import { type CommandLine, pairsOf } from "../base/command-line.ts";
import { badInput, Exit, FatalError } from "../base/fatal.ts";
import type { Problem } from "../base/problem.ts";
import { isTerminal } from "../base/system/streams/terminal.ts";
import { SchemaNode } from "../language/schema/schema-node.ts";
import { typedArguments } from "../language/template/arguments.ts";
import type { Session } from "../mcp/session.ts";
import { visible } from "../report/printable.ts";
import { emptyPlan } from "../rondo/parse/read-plan.ts";
import { selectOneRondo } from "../rondo/select.ts";
import type { PlayContext } from "../run/hooks.ts";
import { choose } from "../run/step/output.ts";
import { callTool } from "../run/step/perform.ts";
import { unlistedTool } from "../steps/actions/tool.ts";
import { type Command, MANY } from "./common/command.ts";
import { withServer } from "./common/lone-server.ts";
import { contextOf, HEADER, headersOf, SAFE, SERVER_FLAGS } from "./common/server-flags.ts";
import { withoutReports } from "./common/without-reports.ts";
import { unknownArguments } from "./contract/fit.ts";

interface WantedCall {
  readonly server: readonly string[];
  readonly name: string;
  readonly pairs: ReadonlyMap<string, string>;
}

/** The last `--` is ours: the server's command line may have one of its own. */
function wantedCall({ words, dashesAt = 0 }: CommandLine): WantedCall {
  const later = words.lastIndexOf("--");
  const server = words.slice(0, later < 0 ? dashesAt : later);
  const [name, ...given] = words.slice(later < 0 ? dashesAt : later + 1);
  if (server.length === 0 || name === undefined)
    throw badInput({ message: "hum needs a server, then --, then a tool", hint: "see refrain hum --help" });
  return { server, name, pairs: pairsOf(given, "an argument") };
}

/** Resolves to the tool's output. */
async function callOnce(session: Session, { name, pairs }: WantedCall, context: PlayContext): Promise<string> {
  const { safe, notify } = context;
  const tool = session.tools.get(name);
  if (!tool) throw badInput(unlistedTool(name, session.tools));
  if (safe && !tool.readOnly) throw badInput({ message: `--safe refuses ${name}, which is not marked read-only` });
  const { args, misfits } = typedArguments(pairs, SchemaNode.of(tool.inputSchema));
  if (misfits.length > 0) throw badInput(...misfits);
  for (const warning of unknownArguments(tool, { args, leaves: [], misfits })) notify("warning", warning);

  const plan = emptyPlan("hum");
  const { rondo } = await selectOneRondo("hum", { paths: [] }, context, { plan, serversOnly: true, offline: true });
  const performed = await callTool({ session, name, args }, { run: context, rondo });
  const { output, fault, exchange } = performed;
  if (!output) throw new FatalError(Exit.failed, [fault as Problem]);
  const { unexpected } = choose(performed, output);
  if (unexpected) throw new FatalError(Exit.failed, [{ ...unexpected, stderr: await session.stderrOf(exchange) }]);
  return output.output;
}

/** A script gets the output untouched; a terminal must not be taken over by it. */
function printable(output: string): string {
  const shown = isTerminal("stdout") ? output.split("\n").map(visible).join("\n") : output;
  return output.endsWith("\n") ? shown : `${shown}\n`;
}

export const hum: Command = {
  usage: "SERVER… -- TOOL [key=value…]",
  summary: "Calls one tool and prints its output",
  flags: [HEADER, ...SERVER_FLAGS, SAFE],
  examples: ["refrain hum node server.js -- get_time timezone=UTC"],
  words: [2, MANY],
  server: { at: 0 },
  run: (line) =>
    withoutReports(line, (command, output) => {
      const wanted = wantedCall(line);
      const context = contextOf(line, command);
      return withServer(wanted.server, headersOf(line), context, async (session) =>
        output.print(await callOnce(session, wanted, context), printable),
      );
    }),
};
