import { loadTest } from "../../load/load-test.ts";
import { parseThreshold } from "../../load/thresholds.ts";
import { badInput, type ExitCode } from "../../model/fatal.ts";
import { grouped } from "../../model/words.ts";
import type { Arguments } from "../arguments.ts";
import { withReports } from "../reported-run.ts";
import { prepareOne, runtimeOf } from "../rondo-options.ts";
import { countOf, durationOf } from "../values.ts";

const DEFAULT_DURATION_MS = 10_000;
const MOST_USERS = 10_000;
const NO_LIMIT = Number.POSITIVE_INFINITY;

export function run(args: Arguments): Promise<ExitCode> {
  return withReports(args, async (reported) => {
    const iterations = countOf(args, "iterations");
    const options = {
      users: countOf(args, "vus") ?? 1,
      durationMs: durationOf(args, "duration") ?? (iterations ? NO_LIMIT : DEFAULT_DURATION_MS),
      iterations: iterations ?? NO_LIMIT,
      thresholds: args.values("threshold").map(parseThreshold),
    };
    if (options.users > MOST_USERS) throw badInput({ message: `--vus is past its limit of ${grouped(MOST_USERS)}` });
    const runtime = runtimeOf(args, reported);
    await loadTest(await prepareOne(args, reported), reported, runtime, options);
  });
}
