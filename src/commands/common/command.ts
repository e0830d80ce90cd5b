import { type CommandLine, type Flag, NO_CONFIG } from "../../base/command-line.ts";

export interface Command {
  /** What follows its name. */
  readonly usage: string;
  readonly summary: string;
  readonly flags: readonly Flag[];
  /** By their names, the help for flags that mean something of their own here. */
  readonly ownHelp?: Readonly<Record<string, string>>;
  /** Likewise, their values. */
  readonly ownChoices?: Readonly<Record<string, readonly string[]>>;
  readonly examples: readonly string[];
  /** How many words it takes, at least and at most. */
  readonly words: readonly [least: number, most: number];
  /**
   * Where a server's command line starts among the words. From there on, flags that are not the command's own
   * are the server's; with `verbatim`, all are. `unless` tells a first word that starts no server's command line.
   */
  readonly server?: { readonly at: number; readonly verbatim?: boolean; unless?(word: string): boolean };
  /** It takes no flags and no defaults, so a flag after its name is a word. */
  readonly isAboutRefrain?: boolean;
  /** The words that a shell offers for it, in place of files. */
  wordChoices?(): Promise<readonly string[]>;
  /** Resolves to the exit code. Every command is loaded at start-up, so it imports what is heavy only in here. */
  run(line: CommandLine, commands: Commands): Promise<number>;
}

export type Commands = Readonly<Record<string, Command>>;

export const DEFAULT_COMMAND = "play";

/** No line of help is wider. */
export const HELP_COLUMNS = 100;

export const MANY: number = Number.POSITIVE_INFINITY;

export function flagsOf(commands: Commands): Flag[] {
  return [...new Set(Object.values(commands).flatMap(({ flags }) => flags)), NO_CONFIG];
}

export function helpOf(flag: Flag, { ownHelp }: Command): string {
  return ownHelp?.[flag.name] ?? flag.help;
}
