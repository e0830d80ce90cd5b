import { type CommandLine, countOf, type Flag, flagWords, NO_CONFIG, wrongValue } from "../../base/command-line.ts";
import { badInput } from "../../base/fatal.ts";
import { SHARD, shardOf } from "../../features/shards/shards.ts";
import { STRICT } from "../../features/strict/strict.ts";
import { REPORT_FLAGS } from "../../report/flags.ts";
import type { Command } from "../common/command.ts";
import {
  EXTRA_VARS,
  OUT,
  RONDO_FLAGS,
  ROW_FLAGS,
  rondoOptionsOf,
  SERVER,
  TAG_FLAGS,
  VARS,
} from "../common/rondo-flags.ts";
import { HEADER, KEEP_WORKSPACE, SERVER_FLAGS, serverOptionsOf, TIMEOUT } from "../common/server-flags.ts";
import { asRun, withReports } from "../common/with-reports.ts";
import { JOBS } from "../play/command.ts";
import type { FuzzOptions } from "./options.ts";

const TOOL: Flag = { name: "tool", value: "NAME", repeats: true, help: "Only this tool, read-only or not" };
const ALL_TOOLS: Flag = { name: "all-tools", help: "Also the tools that are not marked read-only, and sequences" };
const RUNS: Flag = { name: "runs", value: "N", help: "Random calls for each tool (100)" };
const SEED: Flag = { name: "seed", value: "N", help: "Chooses the random calls (1)" };

const MOST = { runs: 100_000, seed: 2 ** 32 - 1 };

const KEY_FLAGS = [EXTRA_VARS, VARS];
/** The flags that mean something without a rondo. */
const SETTING_FLAGS = [...KEY_FLAGS, SERVER, HEADER];

function numberOf(line: CommandLine, flag: Flag, most: number): number | undefined {
  const value = line.value(flag);
  if (value === undefined) return undefined;
  if (/^\d+$/.test(value) && Number(value) <= most) return Number(value);
  throw wrongValue(flag, value, `a whole number from 0 to ${most}`);
}

function fuzzOptionsOf(line: CommandLine): FuzzOptions {
  if (line.words.length === 0 && !line.has(SERVER))
    throw badInput({ message: "fuzz needs RONDO or --server", hint: "see refrain fuzz --help" });
  const ofRondo = [...RONDO_FLAGS.filter((flag) => !SETTING_FLAGS.includes(flag)), ...ROW_FLAGS, ...TAG_FLAGS];
  const idle = line.words.length === 0 && ofRondo.find((flag) => line.has(flag));
  if (idle) throw badInput({ message: `--${idle.name} has no effect without a rondo` });
  return {
    ...serverOptionsOf(line),
    ...rondoOptionsOf(line),
    tools: line.values(TOOL),
    allTools: line.has(ALL_TOOLS),
    runs: numberOf(line, RUNS, MOST.runs) ?? 100,
    seed: numberOf(line, SEED, MOST.seed) ?? 1,
    jobs: countOf(line, JOBS) ?? 1,
    shard: shardOf(line),
    strict: line.has(STRICT),
    out: line.value(OUT),
    rerunFlags: flagWords(line, [
      ...RONDO_FLAGS,
      ...ROW_FLAGS,
      ...TAG_FLAGS,
      TIMEOUT,
      STRICT,
      ALL_TOOLS,
      RUNS,
      SEED,
      NO_CONFIG,
    ]),
    keyFlags: flagWords(line, [...KEY_FLAGS, NO_CONFIG]),
    serverFlags: flagWords(line, [SERVER, HEADER]),
  };
}

export const fuzz: Command = {
  usage: "[RONDO]",
  summary: "Finds the arguments that break a server's tools, and writes them as table rows",
  flags: [
    ...[TOOL, ALL_TOOLS, RUNS, SEED, OUT, STRICT, JOBS, SHARD],
    ...[...RONDO_FLAGS, ...SERVER_FLAGS, ...REPORT_FLAGS, ...ROW_FLAGS, ...TAG_FLAGS, KEEP_WORKSPACE],
  ],
  ownHelp: {
    out: "A rondo to write, with a table of the findings beside it",
    timeout: "After this, a call is a hang (10s)",
    jobs: "Tools at once, each job with its own servers (1)",
    shard: "Every Nth tool, starting at tool I",
  },
  examples: ["refrain fuzz shop.rondo.yaml --out found.rondo.yaml", "refrain fuzz --server 'node server.js'"],
  words: [0, 1],
  run: (line) =>
    withReports(
      line,
      asRun(async (run) => (await import("./fuzz.ts")).fuzzServers(fuzzOptionsOf(line), run)),
    ),
};
