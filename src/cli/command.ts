import { badInput } from "../model/fatal.ts";
import type { Problem } from "../model/problem.ts";

/** What flags are for, with the headings that the help lists them under. */
export const FLAG_TASKS = {
  rows: "Give it rows and keys",
  server: "Reach the server",
  choice: "Choose what plays",
  gates: "Check more",
  speed: "Go faster",
  reports: "Report",
  debugging: "Debug",
} as const;

export interface Flag {
  readonly name: string;
  /** What its value is called in the help. A switch has none. */
  readonly value?: string;
  /** The value, a whole number, that it has where none is given. */
  readonly implied?: string;
  readonly short?: string;
  readonly repeats?: boolean;
  /** After a program's name it is that program's flag, since we would have no use for it. */
  readonly needsUrl?: boolean;
  /** Its value is how many of something play at once. */
  readonly setsConcurrency?: boolean;
  /** Without one, the help lists it first, as its command's own. */
  readonly task?: keyof typeof FLAG_TASKS;
  readonly help: string;
}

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
   * are the server's; with `verbatim`, all are.
   */
  readonly server?: { readonly at: number; readonly verbatim?: boolean };
  /** Resolves to the exit code. Every command is loaded at start-up, so it imports what is heavy only in here. */
  run(line: CommandLine): Promise<number>;
}

export const MANY: number = Number.POSITIVE_INFINITY;

/** What a command was given, spelled as it was typed. */
export class CommandLine {
  constructor(
    readonly words: readonly string[],
    /** How many of the words came before a `--`. */
    readonly dashesAt: number | undefined,
    private readonly given: ReadonlyMap<Flag, readonly string[]>,
    private readonly mistake?: Problem,
  ) {}

  has(flag: Flag): boolean {
    return this.given.has(flag);
  }

  value(flag: Flag): string | undefined {
    return this.given.get(flag)?.[0];
  }

  values(flag: Flag): readonly string[] {
    return this.given.get(flag) ?? [];
  }

  /** Throws its first mistake. That waits until now, so that the reports which it asks for can still be written. */
  check(): void {
    if (this.mistake) throw badInput(this.mistake);
  }
}
