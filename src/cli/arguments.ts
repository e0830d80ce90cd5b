import { existsSync } from "node:fs";
import { parseArgs } from "node:util";
import { badInput } from "../model/fatal.ts";
import type { Problem } from "../model/problem.ts";
import { listed, nearest, suggest } from "../model/words.ts";
import { Inputs } from "../system/inputs.ts";
import { COMMANDS, type Command, DEFAULT_COMMAND } from "./commands.ts";
import { FLAGS, type Flag, type FlagName } from "./flags.ts";

type Token = NonNullable<ReturnType<typeof parseArgs>["tokens"]>[number];
type FlagToken = Extract<Token, { kind: "option" }>;

// Values come from parseArgs, not from cac, which would turn 007 into 7 and refuse `--data -`.
const OPTIONS = Object.fromEntries(
  Object.entries<Flag>(FLAGS).map(([name, { value, short }]) => [
    name,
    { type: value ? "string" : "boolean", ...(short && { short }) } as const,
  ]),
);

function tokenize(args: readonly string[]): Token[] {
  return parseArgs({ args: [...args], options: OPTIONS, strict: false, tokens: true }).tokens;
}

function unknownFlag({ name, rawName }: FlagToken, known: readonly string[], command: string): Problem {
  const owners = Object.keys(COMMANDS).filter((other) => COMMANDS[other]?.flags.includes(name as FlagName));
  const near = nearest(name, known);
  const otherwise = near ? `did you mean --${near}?` : `see refrain ${command} --help`;
  return {
    message: `${command} has no flag ${rawName}`,
    hint: owners.length > 0 ? `it belongs to ${listed(owners)}` : otherwise,
  };
}

/** A command line. Its mistakes wait in `check`, so that the reports it asks for can still be written, failing. */
export class Arguments {
  readonly name: string;
  readonly command: Command;
  /** False where the default command was taken. */
  readonly isNamed: boolean;
  readonly words: string[] = [];
  /** How many of the words came before a `--`. */
  dashesAt?: number;
  readonly #given = new Map<string, string[]>();
  #mistake?: Problem;

  constructor(argv: readonly string[]) {
    const first = tokenize(argv).find(({ kind }) => kind !== "option");
    const named = first?.kind === "positional" && Object.hasOwn(COMMANDS, first.value) ? first : undefined;
    this.isNamed = named !== undefined;
    this.name = named?.value ?? DEFAULT_COMMAND;
    this.command = COMMANDS[this.name] as Command;
    let rest: readonly string[] = named ? argv.toSpliced(named.index, 1) : argv;
    while (rest.length > 0) rest = this.#read(rest);
  }

  has(flag: FlagName): boolean {
    return this.#given.has(flag);
  }

  value(flag: FlagName): string | undefined {
    return this.#given.get(flag)?.[0];
  }

  values(flag: FlagName): readonly string[] {
    return this.#given.get(flag) ?? [];
  }

  /** The files that the command line itself names for reading. */
  inputs(): Inputs {
    const inputs = new Inputs();
    inputs.add(...this.words, ...this.values("data"));
    return inputs;
  }

  /** Throws for an unknown command, an unknown or misused flag, and too few or too many words. */
  check(): void {
    const { name, words, command } = this;
    const [first = ""] = words;
    if (!this.isNamed && /^[a-z]+$/.test(first) && !existsSync(first)) {
      throw badInput({
        message: `no command or file named "${first}"`,
        hint: suggest(first, Object.keys(COMMANDS), "commands"),
      });
    }
    if (this.#mistake) throw badInput(this.#mistake);
    // Somebody who meant "verbose" must not get a green run that played nothing.
    if (this.has("version"))
      throw badInput({
        message: "-v is --version, which takes nothing else",
        hint: "to see every message, use --trace",
      });
    const [least, most] = command.words;
    const hint = `see refrain ${name} --help`;
    if (words.length < least) throw badInput({ message: `${name} needs ${command.usage}`, hint });
    if (words.length > most)
      throw badInput({ message: `${name} takes only ${command.usage}, not also "${words[most]}"`, hint });
  }

  /** Reads up to a flag of the server's, whose syntax is not ours to know, and returns what follows that. */
  #read(argv: readonly string[]): readonly string[] {
    const { server, flags } = this.command;
    for (const token of tokenize(argv)) {
      const inServer = server !== undefined && this.words.length > server.at;
      const isOurs =
        token.kind === "option" && token.rawName.startsWith("--") && flags.includes(token.name as FlagName);
      if (inServer && (server.verbatim || (token.kind === "option" && !isOurs))) {
        const end = server.verbatim ? argv.length : token.index + 1;
        this.words.push(...argv.slice(token.index, end));
        return argv.slice(end);
      }
      if (token.kind === "option-terminator") this.dashesAt = this.words.length;
      else if (token.kind === "positional") this.words.push(token.value);
      else this.#take(token);
    }
    return [];
  }

  #take(token: FlagToken): void {
    const mistake = this.#mistakeIn(token);
    if (mistake) this.#mistake ??= mistake;
    else this.#given.getOrInsert(token.name, []).push(token.value ?? "");
  }

  #mistakeIn(token: FlagToken): Problem | undefined {
    const { name, rawName, value, inlineValue } = token;
    const known: readonly string[] = [...this.command.flags, "help", "version"];
    if (!known.includes(name)) return unknownFlag(token, known, this.name);
    const flag: Flag = FLAGS[name as FlagName];
    if (!flag.value) return value === undefined ? undefined : { message: `${rawName} takes no value` };
    if (value === undefined || (!inlineValue && /^--[a-z]/.test(value)))
      return { message: `${rawName} needs a value: ${flag.value}` };
    return !flag.repeats && this.#given.has(name) ? { message: `${rawName} is given twice` } : undefined;
  }
}
