import { existsSync } from "node:fs";
import {
  type CommandLine,
  commaList,
  countOf,
  type Flag,
  flagWords,
  NO_CONFIG,
  pairOf,
  refuseTogether,
  requireWith,
  wrongValue,
} from "../../base/command-line.ts";
import { badInput, type ExitCode } from "../../base/fatal.ts";
import { AGAINST, IGNORE_NOISE } from "../../features/against/against.ts";
import { RECORD_APIS } from "../../features/apis/apis.ts";
import { COVERAGE, coverage, MANIFEST, manifestFileOf } from "../../features/coverage/coverage.ts";
import { ARTIFACTS, evidence, VERBOSE } from "../../features/evidence/evidence.ts";
import { withFeatures } from "../../features/feature.ts";
import { FEATURES } from "../../features/features.ts";
import { FILL, REFILL } from "../../features/fill/fill.ts";
import { REPEAT } from "../../features/repeat/repeat.ts";
import { RERUN } from "../../features/rerun/rerun.ts";
import { SHARD, shardOf } from "../../features/shards/shards.ts";
import { NO_SNAPSHOT, PRUNE, SNAPSHOT, UPDATE } from "../../features/snapshots/snapshots.ts";
import { OUTPUT, REPORT, REPORT_FLAGS } from "../../report/flags.ts";
import type { RunOptions } from "../../run/options.ts";
import { runRondos } from "../../run/run-rondos.ts";
import { type Command, MANY } from "../common/command.ts";
import { DATA, PAIRWISE, RONDO_FLAGS, ROW_FLAGS, rondoOptionsOf, TAG_FLAGS, WHERE } from "../common/rondo-flags.ts";
import { KEEP_WORKSPACE, SAFE, SERVER_FLAGS, serverOptionsOf, TIMEOUT } from "../common/server-flags.ts";
import { type Supervisor, withReports } from "../common/with-reports.ts";

const WATCH: Flag = {
  name: "watch",
  task: "debugging",
  help: "Plays again when a rondo, a table or the server's file changes",
};
const WATCH_PATH: Flag = {
  name: "watch-path",
  value: "PATH",
  repeats: true,
  task: "debugging",
  help: "With --watch, one more file or folder",
};

/** Throws for a command line that no change of a file could mend. */
function checkWatchFlags(line: CommandLine): void {
  requireWith(line, WATCH_PATH, WATCH);
  const format = line.value(OUTPUT) ?? "text";
  if (line.has(WATCH) && format !== "text") {
    throw badInput({
      message: `--watch cannot be used with --output ${format}`,
      hint: `one report would follow another; --report ${format}=FILE always has the last`,
    });
  }
  const missing = line.values(WATCH_PATH).find((path) => !existsSync(path));
  if (missing === undefined) return;
  const hint = /[*?]/.test(missing) ? "give the folder; patterns are not read" : undefined;
  throw badInput({ message: `--watch-path names "${missing}", which does not exist`, hint });
}

export const JOBS: Flag = {
  name: "jobs",
  short: "j",
  value: "N",
  setsConcurrency: true,
  task: "speed",
  help: "Rows in flight at once (1)",
};
const PARALLEL: Flag = {
  name: "parallel",
  value: "N",
  setsConcurrency: true,
  task: "speed",
  help: "Rondos played at once (1)",
};
const REUSE_SERVER: Flag = {
  name: "reuse-server",
  task: "speed",
  help: "Rondos with the same servers and workspace share them",
};
const BAIL: Flag = { name: "bail", task: "choice", help: "Starts no more rows after a failure" };
const DRY_RUN: Flag = { name: "dry-run", task: "debugging", help: "Shows the expanded steps and starts nothing" };
export const PLAYING_FLAGS: readonly Flag[] = [JOBS, BAIL, DRY_RUN];

const FEATURE_FLAGS: readonly Flag[] = FEATURES.flatMap(({ flags = [] }) => flags);

/** The flags that decide what a row is and how it is judged, which its rerun command must repeat. */
const SHAPING: readonly Flag[] = [
  ...RONDO_FLAGS,
  ...TAG_FLAGS,
  TIMEOUT,
  SAFE,
  ...FEATURE_FLAGS.filter(({ judges }) => judges),
  NO_CONFIG,
];

function checkFlags(line: CommandLine): void {
  refuseTogether(line, SHARD, [COVERAGE, UPDATE], "that needs to see every row, so give it a job of its own");
  refuseTogether(line, DRY_RUN, [COVERAGE, UPDATE, VERBOSE, ARTIFACTS], "a dry run makes no call");
  refuseTogether(line, NO_SNAPSHOT, [SNAPSHOT, UPDATE], "it switches baselines off");
  requireWith(line, PRUNE, UPDATE);
  const filters = [...ROW_FLAGS, PAIRWISE, RERUN, ...TAG_FLAGS];
  refuseTogether(line, PRUNE, filters, "only an unfiltered run can tell which baselines are unused");
  refuseTogether(line, RECORD_APIS, [AGAINST, REPEAT], "every request would reach the real API several times");
  refuseTogether(line, RECORD_APIS, [SHARD], "the shards would write over each other's recordings");
  refuseTogether(line, RECORD_APIS, [DRY_RUN], "a dry run makes no call");
  refuseTogether(line, RECORD_APIS, [WATCH], "every change would call the real API unseen");
  requireWith(line, MANIFEST, COVERAGE);
  refuseTogether(line, WATCH, [UPDATE], "every change would become the baseline unseen");
  for (const flag of [FILL, REFILL]) {
    refuseTogether(line, flag, [SHARD, RERUN], "the rows that it leaves out would never be written");
    refuseTogether(line, flag, [AGAINST, UPDATE], "fill the table first, in a run of its own");
    refuseTogether(line, flag, [DRY_RUN], "a dry run makes no call");
    refuseTogether(line, flag, [WATCH], "every change would be written into the table unseen");
    commaList(line, flag);
  }
  checkWatchFlags(line);
  if (line.value(ARTIFACTS) === "") throw wrongValue(ARTIFACTS, "", "a folder");
  requireWith(line, IGNORE_NOISE, AGAINST);
  shardOf(line);
  countOf(line, REPEAT);
}

export function runOptionsOf(line: CommandLine): RunOptions {
  checkFlags(line);
  const options = {
    ...serverOptionsOf(line),
    ...rondoOptionsOf(line),
    jobs: countOf(line, JOBS),
    parallel: countOf(line, PARALLEL),
    reuseServer: line.has(REUSE_SERVER),
    bail: line.has(BAIL),
    dryRun: line.has(DRY_RUN),
    // Under --pairwise, --where decides which rows there are.
    rerunFlags: flagWords(line, line.has(PAIRWISE) ? [...SHAPING, WHERE] : SHAPING),
  };
  // A recording holds each rondo's whole story, from the start of its server and in the order of its rows.
  const inOrder = line.has(RECORD_APIS) && { jobs: 1, parallel: 1, reuseServer: false };
  return withFeatures({ ...options, ...inOrder }, line, FEATURES);
}

/** A command line that is wrong still replaces the manifest and the artifacts, so that no earlier ones stand in. */
function refusedOptionsOf(line: CommandLine): RunOptions {
  return withFeatures({ paths: line.words, data: line.values(DATA) }, line, [evidence, coverage]);
}

function playOnce(line: CommandLine, supervisor?: Supervisor, run: typeof runRondos = runRondos): Promise<ExitCode> {
  return withReports(
    line,
    (signal, listener) => run(runOptionsOf(line), signal, listener),
    (signal, listener) => runRondos(refusedOptionsOf(line), signal, listener),
    supervisor,
  );
}

/** No change of a file mends a command line, so a wrong one is reported as without `--watch`. */
function isSound(line: CommandLine): boolean {
  try {
    line.check();
    runOptionsOf(line);
    return true;
  } catch {
    return false;
  }
}

async function playOnChanges(line: CommandLine): Promise<ExitCode> {
  const { watch } = await import("./watch.ts");
  const reports = line.values(REPORT).flatMap((request) => pairOf(request)?.[1] ?? []);
  const outputs = [...reports, ...line.values(ARTIFACTS), manifestFileOf(line)];
  const [paths, { data = [], vars = [] }] = [line.values(WATCH_PATH), rondoOptionsOf(line)];
  const passed = new (await import("./passed-rondos.ts")).PassedRondos([...paths, ...data, ...vars]);
  const playFor = (supervisor: Supervisor, changed: readonly string[]): Promise<ExitCode> => {
    passed.forget(changed);
    // The coverage gate needs to see every rondo.
    return playOnce(line, supervisor, line.has(COVERAGE) ? runRondos : passed.run.bind(passed));
  };
  return watch(playFor, { paths, outputs });
}

export const play: Command = {
  usage: "RONDO…",
  summary: "Plays rondos, or folders of them, against their servers (the default)",
  flags: [
    ...[...RONDO_FLAGS, ...SERVER_FLAGS, SAFE, ...REPORT_FLAGS, ...ROW_FLAGS, ...TAG_FLAGS, ...FEATURE_FLAGS],
    ...[...PLAYING_FLAGS, PARALLEL, REUSE_SERVER, KEEP_WORKSPACE, WATCH, WATCH_PATH],
  ],
  examples: [
    "refrain zones.rondo.yaml --data zones.csv",
    "refrain zones.rondo.yaml --data zones.csv --output junit > results.xml",
    "refrain zones.rondo.yaml --data zones.csv --row 7 --trace",
    "refrain zones.rondo.yaml --data zones.csv --against 'node old/server.js'",
    "refrain tests/ --watch --watch-path src",
    "refrain tests/ --coverage --report html=report.html",
  ],
  words: [1, MANY],
  run: (line) => (line.has(WATCH) && isSound(line) ? playOnChanges(line) : playOnce(line)),
};
