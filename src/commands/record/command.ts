import { constants } from "node:os";
import type { Flag } from "../../base/command-line.ts";
import { asFatal, badInput } from "../../base/fatal.ts";
import { Secrets } from "../../base/secrets/secrets.ts";
import { type Command, MANY } from "../common/command.ts";
import { learnTypedCredentials, paneOf } from "../common/open-reports.ts";
import { problemPrinter } from "../common/without-reports.ts";

const NO_RESULT: Flag = { name: "no-result", help: "Leaves out the baselines" };
const FORCE: Flag = { name: "force", rewrites: true, help: "Replaces the file if it exists" };

const KILLED_BY_SIGNAL = 128;

/** The host must see the server's own ending, so we end by the same signal. */
async function endBy(signal: NodeJS.Signals): Promise<number> {
  await paneOf("stderr").sink.close();
  process.removeAllListeners(signal);
  process.kill(process.pid, signal);
  return KILLED_BY_SIGNAL + constants.signals[signal];
}

export const record: Command = {
  usage: "OUT.yaml [--] COMMAND…",
  summary: "Stands between a host and a server, and writes each call as a step",
  flags: [NO_RESULT, FORCE],
  examples: ["refrain record session.rondo.yaml -- node server.js"],
  words: [2, MANY],
  server: { at: 1, verbatim: true },
  // Signals belong to the server here, so this does without `withoutReports`.
  async run(line) {
    const secrets = new Secrets(process.env);
    learnTypedCredentials(line, secrets);
    const notify = problemPrinter(secrets);
    try {
      line.check();
      const [file = "", ...command] = line.words;
      if (!/\.ya?ml$/i.test(file))
        throw badInput({ message: `the file to write comes first, and "${file}" does not end in .yaml` });
      if (/^https?:/i.test(command[0] ?? ""))
        throw badInput({ message: "record relays stdio, so it needs a command and not a URL" });
      const { recordRondo } = await import("./recording.ts");
      const exit = await recordRondo(file, command, {
        withResults: !line.has(NO_RESULT),
        force: line.has(FORCE),
        notify,
      });
      return typeof exit === "number" ? exit : endBy(exit);
    } catch (error) {
      const { problems, exitCode } = asFatal(error);
      for (const problem of problems) notify("error", problem);
      return exitCode;
    }
  },
};
