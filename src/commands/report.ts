import { REPORT_FLAGS } from "../report/flags.ts";
import type { Run } from "../run/context.ts";
import { withRun } from "../run/with-run.ts";
import { type Command, MANY } from "./common/command.ts";
import { withReports } from "./common/with-reports.ts";

async function replay(files: readonly string[], run: Run): Promise<void> {
  const { mergedEnding, mergedEvents, openShards, wholeRun } = await import("../features/shards/merge.ts");
  const shards = await openShards(files);
  run.emit({ type: "start", run: wholeRun(shards) });
  for await (const event of mergedEvents(shards)) {
    run.emit(event);
    await run.backlog();
    run.signal.throwIfAborted();
  }
  run.emit({ type: "merged", ending: mergedEnding(shards) });
}

export const report: Command = {
  usage: "FILE.tap…",
  summary: "Merges the TAP reports of a run's shards into any format, and exits as the run would",
  flags: REPORT_FLAGS,
  examples: [
    "refrain report shards/*.tap --report junit=results.xml",
    "refrain report run.tap --output html > run.html",
  ],
  words: [1, MANY],
  run: (line) =>
    withReports(line, (signal, listener) =>
      withRun((run) => replay(line.words, run), signal, listener, { isReplay: true }),
    ),
};
