import { asTimeout } from "./duration.ts";
import { badInput, type FatalError } from "./fatal.ts";
import { type Place, type Problem, problemOf } from "./problem.ts";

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
  /** The values that a shell offers for it, in place of files. */
  readonly choices?: readonly string[];
  readonly short?: string;
  readonly repeats?: boolean;
  /** After a program's name it is that program's flag, since we would have no use for it. */
  readonly needsUrl?: boolean;
  /** Its value is how many of something play at once. */
  readonly setsConcurrency?: boolean;
  /** Whether the flag changes how a row is judged. Rerun commands repeat such a flag, and merges compare it. */
  readonly judges?: boolean;
  /** Whether the flag rewrites tests or what they expect. It must then be typed, and cannot be a default. */
  readonly rewrites?: boolean;
  /** Without one, the help lists it first, as its command's own. */
  readonly task?: keyof typeof FLAG_TASKS;
  readonly help: string;
}

export function isSpelled({ name, short }: Flag, word: string | undefined): boolean {
  return word === `--${name}` || (short !== undefined && word === `-${short}`);
}

export const HELP: Flag = { name: "help", short: "h", help: "Shows this help" };
export const VERSION: Flag = { name: "version", short: "v", help: "Shows the version" };

export const CONFIG_FILE = "refrain.config.yaml";

/** A line has it too once the file's defaults are in, since a command that repeats the line must not take them again. */
export const NO_CONFIG: Flag = {
  name: "no-config",
  task: "debugging",
  help: `Ignores ${CONFIG_FILE}; --no-FLAG drops one of its flags`,
};

/** What a command was given, spelled as it was typed. */
export class CommandLine {
  constructor(
    readonly words: readonly string[],
    /** How many of the words came before a `--`. */
    readonly dashesAt: number | undefined,
    private readonly given: ReadonlyMap<Flag, readonly string[]>,
    private readonly mistake?: Problem,
    /** The flags that were not typed, with their places among the defaults. */
    readonly configured: ReadonlyMap<Flag, Place> = new Map(),
  ) {}

  get flags(): Flag[] {
    return [...this.given.keys()];
  }

  has(flag: Flag): boolean {
    return this.given.has(flag);
  }

  value(flag: Flag): string | undefined {
    return this.given.get(flag)?.[0];
  }

  values(flag: Flag): readonly string[] {
    return this.given.get(flag) ?? [];
  }

  /** Where a problem without a place names a flag that was not typed, or quotes its value, it points at that default. */
  located(problem: Problem): Problem {
    const words = problem.place ? [] : problem.message.split(/[\s:,]/);
    const isNamed = (flag: Flag): boolean =>
      words.includes(flag.short && !words.includes(`--${flag.name}`) ? `-${flag.short}` : `--${flag.name}`) ||
      this.values(flag).some((value) => words.includes(`"${value.split("=")[0]}"`));
    const [flag, place] = [...this.configured].find(([each]) => isNamed(each)) ?? [];
    if (!flag) return problem;
    const remedy = `change it there, or drop it with --no-${flag.name}`;
    return { ...problem, place, hint: problem.hint ? `${problem.hint}; ${remedy}` : remedy };
  }

  /** Throws its first mistake. That waits until now, so that the reports which it asks for can still be written. */
  check(): void {
    if (this.mistake) throw badInput(this.mistake);
  }
}

export function misused({ name }: Flag, message: string): Problem {
  return { message, hint: `see refrain help --${name}` };
}

export function wrongValue(flag: Flag, value: string, wanted: string): FatalError {
  return badInput(misused(flag, `--${flag.name} must be ${wanted}, not "${value}"`));
}

export function countOf(line: CommandLine, flag: Flag): number | undefined {
  const value = line.value(flag);
  if (value === undefined) return undefined;
  if (/^[1-9]\d{0,11}$/.test(value)) return Number(value);
  throw wrongValue(flag, value, "a whole number from 1 up");
}

export function durationOf(line: CommandLine, flag: Flag): number | undefined {
  const value = line.value(flag);
  try {
    return value === undefined ? undefined : asTimeout(value);
  } catch (error) {
    const { message, hint } = problemOf(error);
    throw badInput({ message: `--${flag.name}: ${message}`, hint });
  }
}

export function commaList(line: CommandLine, flag: Flag): string[] {
  const items = line.values(flag).flatMap((value) => value.split(",").map((item) => item.trim()));
  if (items.includes("")) throw badInput({ message: `--${flag.name} has an empty item` });
  return items;
}

/** Splits `key=value` at its first `=`. */
export function pairOf(text: string): [key: string, value: string] | undefined {
  const at = text.indexOf("=");
  return at > 0 ? [text.slice(0, at), text.slice(at + 1)] : undefined;
}

/** `what` names the words in the error for one that is no pair. */
export function pairsOf(texts: readonly string[], what: string): Map<string, string> {
  return new Map(
    texts.map((text) => {
      const pair = pairOf(text);
      if (pair) return pair;
      throw badInput({ message: `${what} must be key=value, not "${text}"` });
    }),
  );
}

/** The words that give these flags again, with the values that they had. */
export function flagWords(line: CommandLine, flags: readonly Flag[]): string[] {
  return flags.flatMap((flag) =>
    line.values(flag).flatMap((value) => {
      if (!flag.value) return [`--${flag.name}`];
      return flag.implied || /^-./.test(value)
        ? [`--${flag.name}=${value}`]
        : [flag.short ? `-${flag.short}` : `--${flag.name}`, value];
    }),
  );
}

export function refuseTogether(line: CommandLine, flag: Flag, others: readonly Flag[], why: string): void {
  const other = line.has(flag) ? others.find((candidate) => line.has(candidate)) : undefined;
  if (other) throw badInput({ message: `--${flag.name} cannot be used with --${other.name}`, hint: why });
}

/** A default may wait for the run that has the other flag. */
export function requireWith(line: CommandLine, flag: Flag, needed: Flag): void {
  if (line.has(flag) && !line.has(needed) && !line.configured.has(flag))
    throw badInput({ message: `--${flag.name} has no effect without --${needed.name}` });
}
