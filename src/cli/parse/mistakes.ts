import { existsSync } from "node:fs";
import type { Problem } from "../../model/problem.ts";
import { listed, nearest, suggest } from "../../model/words.ts";
import type { Command } from "../command.ts";
import { COMMANDS } from "../commands.ts";

/** A first word that looks like a command, where the default command would take it for a file. */
export function unknownCommand(word = ""): Problem | undefined {
  if (!/^[a-z]+$/.test(word) || existsSync(word)) return undefined;
  return { message: `no command or file named "${word}"`, hint: suggest(word, Object.keys(COMMANDS), "commands") };
}

export function unknownFlag(written: string, name: string, { flags }: Command): Problem {
  const bare = written.replace(/^--?/, "");
  const owners = Object.keys(COMMANDS).filter((other) => COMMANDS[other]?.flags.some((flag) => flag.name === bare));
  const near = nearest(bare, [...flags.map((flag) => flag.name), "help", "version"]);
  const otherwise = near ? `did you mean --${near}?` : `see refrain ${name} --help`;
  return {
    message: `${name} has no flag ${written}`,
    hint: owners.length > 0 ? `it belongs to ${listed(owners)}` : otherwise,
  };
}

export function wrongWordCount(words: readonly string[], name: string, command: Command): Problem | undefined {
  const [least, most] = command.words;
  const hint = `see refrain ${name} --help`;
  if (words.length < least) return { message: `${name} needs ${command.usage}`, hint };
  if (words.length > most) return { message: `${name} takes only ${command.usage}, not also "${words[most]}"`, hint };
  return undefined;
}

/** Somebody who meant "verbose" must not get a green run that played nothing. */
export const VERSION_AMONG_OTHERS: Problem = {
  message: "-v is --version, which takes nothing else",
  hint: "to see each step's output, use --verbose; to see every message, use --trace",
};
