import { type CommandLine, pairsOf } from "../base/command-line.ts";
import { badInput, Exit, FatalError } from "../base/fatal.ts";
import type { Problem } from "../base/problem.ts";
import { isTerminal } from "../base/system/streams/terminal.ts";
import { SchemaNode } from "../language/schema/schema-node.ts";
import { typedArguments } from "../language/template/arguments.ts";
import type { Session } from "../mcp/session.ts";
import { OUTPUT } from "../report/flags.ts";
import { jsonLine, visible } from "../report/printable.ts";
import type { PlayContext } from "../run/hooks.ts";
import { choose } from "../run/step/output.ts";
import { unlistedTool } from "../steps/actions/tool.ts";
import type { CallOutput } from "../steps/checks/call-output.ts";
import { type Command, MANY } from "./common/command.ts";
import { callerOf } from "./common/lone-caller.ts";
import { withServer } from "./common/lone-server.ts";
import { outputOr, wantsJson } from "./common/output-flag.ts";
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

interface Outcome {
  readonly output: CallOutput;
  /** Set where the server answered with an error. */
  readonly failure?: Problem;
}

async function callOnce(session: Session, { name, pairs }: WantedCall, context: PlayContext): Promise<Outcome> {
  const { safe, notify } = context;
  const tool = session.tools.get(name);
  if (!tool) throw badInput(unlistedTool(name, session.tools));
  if (safe && !tool.readOnly) throw badInput({ message: `--safe refuses ${name}, which is not marked read-only` });
  const { args, misfits } = typedArguments(pairs, SchemaNode.of(tool.inputSchema));
  if (misfits.length > 0) throw badInput(...misfits);
  for (const warning of unknownArguments(tool, { args, leaves: [], misfits })) notify("warning", warning);

  const call = await callerOf("hum", session, context);
  const performed = await call(name, args);
  const { output, fault, exchange } = performed;
  if (!output) throw new FatalError(Exit.failed, [fault as Problem]);
  const { unexpected } = choose(performed, output);
  return { output, failure: unexpected && { ...unexpected, stderr: await session.stderrOf(exchange) } };
}

/** A script gets the output untouched; a terminal must not be taken over by it. */
function printable(output: string): string {
  const shown = isTerminal("stdout") ? output.split("\n").map(visible).join("\n") : output;
  return output.endsWith("\n") ? shown : `${shown}\n`;
}

export const hum: Command = {
  usage: "SERVER… -- TOOL [key=value…]",
  summary: "Calls one tool and prints its output",
  flags: [OUTPUT, HEADER, ...SERVER_FLAGS, SAFE],
  ...outputOr("text"),
  examples: ["refrain hum node server.js -- get_time timezone=UTC"],
  words: [2, MANY],
  server: { at: 0 },
  run: (line) =>
    withoutReports(line, (command, output) => {
      const wanted = wantedCall(line);
      const isJson = wantsJson(line, "text");
      const context = contextOf(line, command);
      return withServer(wanted.server, headersOf(line), context, async (session) => {
        const { output: answer, failure } = await callOnce(session, wanted, context);
        if (isJson) output.print(command.secrets.maskData(answer.response), (masked) => `${jsonLine(masked)}\n`);
        if (failure) throw new FatalError(Exit.failed, [failure]);
        if (!isJson) output.print(answer.output, printable);
      });
    }),
};
