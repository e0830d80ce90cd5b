import type { CommandLine, Flag } from "../../base/command-line.ts";

export interface Command {
  /** What follows its name. */
  readonly usage: string;
  readonly summary: string;
  readonly flags: readonly Flag[];
  /** By their names, the help for flags that mean something of their own here. */
  readonly ownHelp?: Readonly<Record<string, string>>;
  readonly examples: readonly string[];
  /** How many words it takes, at least and at most. */
  readonly words: readonly [least: number, most: number];
  /**
   * Where a server's command line starts among the words. From there on, flags that are not the command's own
   * are the server's; with `verbatim`, all are. `unless` tells a first word that starts no server's command line.
   */
  readonly server?: { readonly at: number; readonly verbatim?: boolean; unless?(word: string): boolean };
  /** Resolves to the exit code. Every command is loaded at start-up, so it imports what is heavy only in here. */
  run(line: CommandLine): Promise<number>;
}

export const MANY: number = Number.POSITIVE_INFINITY;
