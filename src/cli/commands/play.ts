import type { RunOptions } from "../../engine/options.ts";
import { runRondos } from "../../engine/run-rondos.ts";
import type { Shard } from "../../model/event.ts";
import type { ExitCode } from "../../model/fatal.ts";
import { type Command, type CommandLine, type Flag, MANY } from "../command.ts";
import { ARTIFACTS, asksFor, REPORT, REPORT_FLAGS, VERBOSE } from "../flags/output-flags.ts";
import {
  AGAINST,
  DATA,
  PAIRWISE,
  RONDO_FLAGS,
  ROW_FLAGS,
  rondoOptionsOf,
  STRICT,
  TAG_FLAGS,
  WHERE,
} from "../flags/rondo-flags.ts";
import { KEEP_WORKSPACE, SAFE, SERVER_FLAGS, serverOptionsOf, TIMEOUT } from "../flags/server-flags.ts";
import { countOf, flagWords, pairOf, refuseTogether, requireWith, wrongValue } from "../flags/values.ts";
import { checkWatchFlags, WATCH, WATCH_PATH } from "../flags/watch-flags.ts";
import { type Supervisor, withReports } from "../output/with-reports.ts";

const RERUN: Flag = {
  name: "rerun",
  value: "FILE.tap",
  task: "choice",
  help: "Only the rows that this report does not show as passed",
};
export const SHARD: Flag = { name: "shard", value: "I/N", task: "speed", help: "Every Nth row, starting at row I" };
export const JOBS: Flag = {
  name: "jobs",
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
const REPEAT: Flag = {
  name: "repeat",
  value: "N",
  task: "gates",
  help: "Plays each row N times, to find the flaky ones",
};
const IGNORE_NOISE: Flag = {
  name: "ignore-noise",
  task: "gates",
  help: "With --against, ignores what differs between two copies of the reference",
};
const BAIL: Flag = { name: "bail", task: "choice", help: "Starts no more rows after a failure" };
const DRY_RUN: Flag = { name: "dry-run", task: "debugging", help: "Shows the expanded steps and starts nothing" };
const SNAPSHOT: Flag = { name: "snapshot", task: "gates", help: "Demands a baseline for every call" };
const NO_SNAPSHOT: Flag = { name: "no-snapshot", task: "gates", help: "Compares no baseline" };
const UPDATE: Flag = { name: "update", task: "gates", help: "Writes baselines" };
const PRUNE: Flag = { name: "prune", task: "gates", help: "With --update, drops the baselines that were not used" };
const COVERAGE: Flag = {
  name: "coverage",
  task: "gates",
  help: "Fails unless every tool was asserted and refuses bad arguments",
};
const MANIFEST: Flag = {
  name: "manifest",
  value: "FILE",
  task: "gates",
  help: "Where --coverage writes its verdicts (mcp_tool_coverage.json)",
};

export const PACE_FLAGS: readonly Flag[] = [JOBS, BAIL, DRY_RUN];

/** The flags that decide what a row is and how it is judged, which its rerun command must repeat. */
const SHAPING: readonly Flag[] = [
  ...RONDO_FLAGS,
  ...TAG_FLAGS,
  TIMEOUT,
  SAFE,
  STRICT,
  SNAPSHOT,
  NO_SNAPSHOT,
  AGAINST,
  IGNORE_NOISE,
  REPEAT,
];

function shardIn(text = ""): Shard | undefined {
  const [, index, count] = (/^([1-9]\d{0,8})\/([1-9]\d{0,8})$/.exec(text) ?? []).map(Number);
  return index && count && index <= count ? { index, count } : undefined;
}

export function shardOf(text: string | undefined): Shard | undefined {
  const shard = shardIn(text);
  if (shard || text === undefined) return shard;
  throw wrongValue(SHARD, text, "I/N with I from 1 to N, such as 2/4");
}

function coverageOf(line: CommandLine): RunOptions["coverage"] {
  return line.has(COVERAGE) ? { manifest: line.value(MANIFEST) } : undefined;
}

function baselineModeOf(line: CommandLine): RunOptions["baselines"] {
  refuseTogether(line, NO_SNAPSHOT, [SNAPSHOT, UPDATE], "it switches baselines off");
  if (line.has(NO_SNAPSHOT)) return undefined;
  if (line.has(UPDATE)) return "update";
  return line.has(SNAPSHOT) ? "required" : "stored";
}

export function runOptionsOf(line: CommandLine): RunOptions {
  refuseTogether(line, SHARD, [COVERAGE, UPDATE], "that needs to see every row, so give it a job of its own");
  refuseTogether(line, DRY_RUN, [COVERAGE, UPDATE, VERBOSE, ARTIFACTS], "a dry run makes no call");
  requireWith(line, PRUNE, UPDATE);
  refuseTogether(
    line,
    PRUNE,
    [...ROW_FLAGS, PAIRWISE, RERUN, ...TAG_FLAGS],
    "only an unfiltered run can tell which baselines are unused",
  );
  requireWith(line, MANIFEST, COVERAGE);
  refuseTogether(line, WATCH, [UPDATE], "every change would become the baseline unseen");
  checkWatchFlags(line);
  if (line.value(ARTIFACTS) === "") throw wrongValue(ARTIFACTS, "", "a folder");
  requireWith(line, IGNORE_NOISE, AGAINST);
  return {
    ...serverOptionsOf(line),
    ...rondoOptionsOf(line),
    shard: shardOf(line.value(SHARD)),
    rerun: line.value(RERUN),
    against: line.value(AGAINST),
    ignoreNoise: line.has(IGNORE_NOISE),
    repeat: countOf(line, REPEAT),
    jobs: countOf(line, JOBS),
    parallel: countOf(line, PARALLEL),
    reuseServer: line.has(REUSE_SERVER),
    bail: line.has(BAIL),
    strict: line.has(STRICT),
    dryRun: line.has(DRY_RUN),
    verbose: line.has(VERBOSE),
    artifacts: line.value(ARTIFACTS),
    baselines: baselineModeOf(line),
    prune: line.has(PRUNE),
    coverage: coverageOf(line),
    traced: asksFor(line, "otlp"),
    // Under --pairwise, --where decides which rows there are.
    rerunFlags: flagWords(line, line.has(PAIRWISE) ? [...SHAPING, WHERE] : SHAPING),
  };
}

/** A command line that is wrong still replaces the manifest and the artifacts, so that no earlier ones stand in. */
function refusedOptionsOf(line: CommandLine): RunOptions {
  const outputs = { coverage: coverageOf(line), artifacts: line.value(ARTIFACTS), shard: shardIn(line.value(SHARD)) };
  return { paths: line.words, data: line.values(DATA), ...outputs };
}

function playOnce(line: CommandLine, supervisor?: Supervisor): Promise<ExitCode> {
  return withReports(
    line,
    (signal, listener) => runRondos(runOptionsOf(line), signal, listener),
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
  const { watch } = await import("../watch/watch.ts");
  const { DEFAULT_MANIFEST } = await import("../../coverage/manifest.ts");
  const reports = line.values(REPORT).flatMap((request) => pairOf(request)?.[1] ?? []);
  const outputs = [...reports, ...line.values(ARTIFACTS), line.value(MANIFEST) ?? DEFAULT_MANIFEST];
  return watch((supervisor) => playOnce(line, supervisor), { paths: line.values(WATCH_PATH), outputs });
}

export const play: Command = {
  usage: "RONDO…",
  summary: "Plays rondos, or folders of them, against their servers (the default)",
  flags: [
    ...[...RONDO_FLAGS, ...SERVER_FLAGS, ...REPORT_FLAGS, VERBOSE, ARTIFACTS, ...ROW_FLAGS, ...TAG_FLAGS],
    ...[RERUN, SHARD, ...PACE_FLAGS, PARALLEL, REUSE_SERVER, AGAINST, IGNORE_NOISE, REPEAT],
    ...[SAFE, STRICT, KEEP_WORKSPACE, SNAPSHOT, NO_SNAPSHOT, UPDATE, PRUNE, COVERAGE, MANIFEST, WATCH, WATCH_PATH],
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
