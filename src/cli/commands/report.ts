import { judgeShards, mergedEvents, wholeRun } from "../../merge/merge-shards.ts";
import { openShards } from "../../merge/shard-files.ts";
import type { ExitCode } from "../../model/fatal.ts";
import type { Run } from "../../run/runtime.ts";
import type { Arguments } from "../arguments.ts";
import { type Replay, withReports } from "../reported-run.ts";

async function report(files: readonly string[], run: Run, replay: Replay): Promise<void> {
  const shards = await openShards(files);
  run.emit({ type: "start", run: wholeRun(shards) });
  for await (const event of mergedEvents(shards)) {
    run.emit(event);
    await run.backlog();
    run.signal.throwIfAborted();
  }
  replay.durationMs = judgeShards(shards, run.verdict);
}

export function run(args: Arguments): Promise<ExitCode> {
  const replay = { durationMs: 0 };
  return withReports(args, (reported) => report(args.words, reported, replay), { replay });
}
