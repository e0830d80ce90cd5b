import { type CommandLine, countOf, durationOf, type Flag } from "../../base/command-line.ts";
import { badInput } from "../../base/fatal.ts";
import { grouped } from "../../base/words.ts";
import { REPORT_FLAGS } from "../../report/flags.ts";
import { selectOneRondo } from "../../rondo/select.ts";
import type { Run } from "../../run/context.ts";
import type { Command } from "../common/command.ts";
import { RONDO_FLAGS, ROW_FLAGS, rondoOptionsOf, TAG_FLAGS } from "../common/rondo-flags.ts";
import { contextOf, KEEP_WORKSPACE, SAFE, SERVER_FLAGS } from "../common/server-flags.ts";
import { asRun, withReports } from "../common/with-reports.ts";
import { parseThreshold } from "./thresholds.ts";

const VUS: Flag = {
  name: "vus",
  value: "N",
  setsConcurrency: true,
  help: "Users at once, each with its own session (1)",
};
const DURATION: Flag = { name: "duration", value: "DURATION", help: "How long to run (10s)" };
const ITERATIONS: Flag = {
  name: "iterations",
  value: "N",
  help: "How many rows to play in all",
};
const THRESHOLD: Flag = {
  name: "threshold",
  value: "LIMIT",
  repeats: true,
  help: "Such as 'p95<500ms', 'max<2s', 'errors<1%' or 'rate>100'",
};

const DEFAULT_DURATION_MS = 10_000;
const MOST_USERS = 10_000;
const NO_LIMIT = Number.POSITIVE_INFINITY;

async function putUnderLoad(line: CommandLine, run: Run): Promise<void> {
  const iterations = countOf(line, ITERATIONS);
  const options = {
    users: countOf(line, VUS) ?? 1,
    durationMs: durationOf(line, DURATION) ?? (iterations ? NO_LIMIT : DEFAULT_DURATION_MS),
    iterations: iterations ?? NO_LIMIT,
    thresholds: line.values(THRESHOLD).map(parseThreshold),
  };
  if (options.users > MOST_USERS) throw badInput({ message: `--vus is past its limit of ${grouped(MOST_USERS)}` });
  const context = contextOf(line, run);
  const { loadTest } = await import("./load-test.ts");
  await loadTest(await selectOneRondo("load", rondoOptionsOf(line), run, { checksCells: true }), run, context, options);
}

export const load: Command = {
  usage: "RONDO",
  summary: "Plays a rondo over and over with several users, and gates on latency",
  flags: [
    ...[...RONDO_FLAGS, ...SERVER_FLAGS, ...REPORT_FLAGS, ...ROW_FLAGS, ...TAG_FLAGS],
    ...[VUS, DURATION, ITERATIONS, THRESHOLD, SAFE, KEEP_WORKSPACE],
  ],
  examples: ["refrain load zones.rondo.yaml --data zones.csv --vus 8 --duration 30s --threshold 'p95<500ms'"],
  words: [1, 1],
  run: (line) =>
    withReports(
      line,
      asRun((run) => putUnderLoad(line, run)),
    ),
};
