import type { ExitCode } from "../model/fatal.ts";
import type { Arguments } from "./arguments.ts";
import type { FlagName } from "./flags.ts";

export interface Command {
  /** What follows its name. */
  readonly usage: string;
  readonly summary: string;
  readonly flags: readonly FlagName[];
  readonly examples: readonly string[];
  /** How many words it takes, at least and at most. */
  readonly words: readonly [least: number, most: number];
  /**
   * Where a server's command line starts among the words. From there on, flags that are not the command's own
   * are the server's; with `verbatim`, all are.
   */
  readonly server?: { readonly at: number; readonly verbatim?: boolean };
  /** `run` may throw a FatalError. */
  load(): Promise<{ run(args: Arguments): Promise<ExitCode | number> }>;
}

const MANY = Number.POSITIVE_INFINITY;
const TABLE: readonly FlagName[] = ["data", "matrix", "encoding", "delimiter"];
const RONDO: readonly FlagName[] = ["extra-vars", "server", "timeout", "trace"];
const TAGS: readonly FlagName[] = ["tags", "skip-tags"];
const ROWS: readonly FlagName[] = ["row", "where"];
const REPORTS: readonly FlagName[] = ["output", "report", "quiet"];

export const DEFAULT_COMMAND = "play";

export const COMMANDS: Readonly<Record<string, Command>> = {
  play: {
    usage: "RONDO…",
    summary: "Plays rondos, or folders of them, against their servers (the default)",
    flags: [
      ...[...TABLE, ...RONDO, ...REPORTS, ...ROWS, ...TAGS],
      ...(["rerun", "shard", "jobs", "bail", "dry-run", "safe", "keep-workspace"] as const),
      ...(["snapshot", "update", "prune", "coverage", "manifest"] as const),
    ],
    examples: [
      "refrain zones.rondo.yaml --data zones.csv",
      "refrain zones.rondo.yaml --data zones.csv --output junit > results.xml",
      "refrain zones.rondo.yaml --data zones.csv --row 7 --trace",
      "refrain tests/ --coverage --report html=report.html",
    ],
    words: [1, MANY],
    load: () => import("./commands/play.ts"),
  },
  demo: {
    usage: "[DIR]",
    summary: "Plays a built-in rondo and table; with DIR, leaves the files there to edit",
    flags: [...REPORTS, "row", "where", "jobs", "bail", "dry-run", "timeout", "trace", "serve"],
    examples: ["refrain demo", "refrain demo tour"],
    words: [0, 1],
    load: () => import("./commands/demo.ts"),
  },
  report: {
    usage: "FILE.tap…",
    summary: "Merges the TAP reports of a run's shards into any format, and exits as the run would",
    flags: REPORTS,
    examples: [
      "refrain report shards/*.tap --report junit=results.xml",
      "refrain report run.tap --output html > run.html",
    ],
    words: [1, MANY],
    load: () => import("./commands/report.ts"),
  },
  seed: {
    usage: "RONDO",
    summary: "Builds a rondo's workspace and keeps it, for probing the server by hand",
    flags: [...TABLE, "extra-vars", "server", "timeout", ...ROWS],
    examples: ['cd "$(refrain seed files.rondo.yaml)"'],
    words: [1, 1],
    load: () => import("./commands/seed.ts"),
  },
  validate: {
    usage: "RONDO…",
    summary: "Checks every step, for every row, against the tools' schemas, and calls no tool",
    flags: [...TABLE, ...RONDO, ...REPORTS, ...ROWS, ...TAGS, "strict", "offline", "keep-workspace"],
    examples: ["refrain validate zones.rondo.yaml --data zones.csv --strict", "refrain validate tests/ --offline"],
    words: [1, MANY],
    load: () => import("./commands/validate.ts"),
  },
  diff: {
    usage: "RONDO",
    summary: "Shows what the live server's tools mean for a rondo",
    flags: [...TABLE, ...RONDO, ...REPORTS, ...ROWS, ...TAGS, "keep-workspace"],
    examples: ["refrain diff zones.rondo.yaml --data zones.csv"],
    words: [1, 1],
    load: () => import("./commands/diff.ts"),
  },
  lock: {
    usage: "RONDO",
    summary: "Writes the tools' schemas to a lock file, or checks them against it",
    flags: [...TABLE, ...RONDO, ...REPORTS, ...ROWS, "check", "out", "keep-workspace"],
    examples: ["refrain lock zones.rondo.yaml", "refrain lock zones.rondo.yaml --check --report junit=drift.xml"],
    words: [1, 1],
    load: () => import("./commands/lock.ts"),
  },
  load: {
    usage: "RONDO",
    summary: "Plays a rondo over and over with several users, and gates on latency",
    flags: [
      ...TABLE,
      ...RONDO,
      ...REPORTS,
      ...ROWS,
      ...TAGS,
      "vus",
      "duration",
      "iterations",
      "threshold",
      "safe",
      "keep-workspace",
    ],
    examples: ["refrain load zones.rondo.yaml --data zones.csv --vus 8 --duration 30s --threshold 'p95<500ms'"],
    words: [1, 1],
    load: () => import("./commands/load.ts"),
  },
  record: {
    usage: "OUT.yaml [--] COMMAND…",
    summary: "Stands between a host and a server, and writes each call as a step",
    flags: ["no-result", "force"],
    examples: ["refrain record session.rondo.yaml -- node server.js"],
    words: [2, MANY],
    server: { at: 1, verbatim: true },
    load: () => import("./commands/record.ts"),
  },
  init: {
    usage: "OUT.rondo.yaml [--] SERVER…",
    summary: "Writes a first rondo and table from a server's schemas",
    flags: ["timeout", "trace"],
    examples: ["refrain init zones.rondo.yaml -- node server.js"],
    words: [2, MANY],
    server: { at: 1 },
    load: () => import("./commands/init.ts"),
  },
  hum: {
    usage: "SERVER… -- TOOL [key=value…]",
    summary: "Calls one tool and prints its output",
    flags: ["timeout", "trace", "safe"],
    examples: ["refrain hum node server.js -- get_time timezone=UTC"],
    words: [2, MANY],
    server: { at: 0 },
    load: () => import("./commands/hum.ts"),
  },
  docs: {
    usage: "SERVER…",
    summary: "Prints a server's tools, resources and prompts as Markdown",
    flags: ["out", "timeout", "trace"],
    examples: ["refrain docs node server.js --out TOOLS.md"],
    words: [1, MANY],
    server: { at: 0 },
    load: () => import("./commands/docs.ts"),
  },
};
