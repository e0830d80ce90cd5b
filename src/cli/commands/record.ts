import { constants } from "node:os";
import { asFatal, badInput, Exit } from "../../model/fatal.ts";
import { Conversation } from "../../record/conversation.ts";
import { Recording } from "../../record/recording.ts";
import { relay, type ServerExit } from "../../record/relay.ts";
import { RondoText } from "../../record/rondo-text.ts";
import { stderr } from "../../system/stream-sink.ts";
import type { Arguments } from "../arguments.ts";
import { problemPrinter } from "../plain-run.ts";

const KILLED_BY_SIGNAL = 128;

/** The host sees the server's own ending. */
async function endAs(ending: ServerExit): Promise<number> {
  if (typeof ending === "number") return ending;
  await stderr.close();
  process.removeAllListeners(ending);
  process.kill(process.pid, ending);
  return KILLED_BY_SIGNAL + constants.signals[ending];
}

export async function run(args: Arguments): Promise<number> {
  const print = problemPrinter();
  try {
    args.check();
    const [file = "", ...command] = args.words;
    if (!/\.ya?ml$/i.test(file))
      throw badInput({ message: `the file to write comes first, and "${file}" does not end in .yaml` });
    if (/^https?:/i.test(command[0] ?? ""))
      throw badInput({ message: "record relays stdio, so it needs a command and not a URL" });
    const text = new RondoText(command, !args.has("no-result"));
    const conversation = new Conversation(() => recording.saveSoon());
    const recording: Recording = new Recording(file, args.has("force"), () => text.of(conversation), print);
    const ending = await relay(command, {
      fromHost: (message) => conversation.fromHost(message),
      fromServer: (message) => conversation.fromServer(message),
      onSignal: () => recording.save(),
    });
    // A call that never got its answer is noted too.
    if (conversation.calls.some(({ response }) => !response)) recording.saveSoon();
    recording.save();
    return recording.hasFailed && ending === Exit.ok ? Exit.unavailable : endAs(ending);
  } catch (error) {
    const { problems, exitCode } = asFatal(error);
    for (const problem of problems) print("error", problem);
    return exitCode;
  }
}
