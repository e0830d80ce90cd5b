import { existsSync } from "node:fs";
import { FLAG_TASKS, NO_CONFIG } from "../base/command-line.ts";
import type { Problem } from "../base/problem.ts";
import { listed, nearest, suggest } from "../base/words.ts";
import type { Command } from "../commands/common/command.ts";
import { COMMANDS, COMMANDS_BY_TASK, DEFAULT_COMMAND } from "./commands.ts";

interface Section {
  readonly title?: string;
  readonly body: string;
}

const ABOUT = "Refrain plays a rondo, a YAML file of steps, against an MCP server: once for each row of a table.";

const EXIT_CODES = `  0         The run finished, nothing failed, and a server answered at least one call.
            A call without expect passes on any valid answer that is not an error.
            A dry run needs no call, and nor does a shard or rerun with nothing to play.
  1         A case or a gate failed.
  2         The command line, rondo or table is wrong, or leaves nothing to check.
  3         A server could not be started or reached, or a report could not be written.
  130, 143  Interrupted, terminated.`;

const OWN_FLAGS = "Flags";
const COMMON_FLAGS = "Get help";

function commandSections(): Section[] {
  const width = Math.max(...Object.entries(COMMANDS).map(([name, { usage }]) => `${name} ${usage}`.length));
  return Object.entries(COMMANDS_BY_TASK).map(([title, commands]) => ({
    title,
    body: Object.entries(commands)
      .map(([name, { usage, summary }]) => `  ${`${name} ${usage}`.padEnd(width)}  ${summary}`)
      .join("\n"),
  }));
}

/** Sorts the lines of cac's one list of flags under their tasks. */
function flagSections({ flags }: Command, list: string): Section[] {
  // cac takes a switch that starts with "no-" for the negation of one that is on.
  const lines = list.split("\n").map((line) => line.replace("(default: true)", "").trimEnd());
  const byTitle = Map.groupBy(lines, (line): string => {
    const flag = [...flags, NO_CONFIG].find(({ name }) => name === /--([\w-]+)/.exec(line)?.[1]);
    if (!flag) return COMMON_FLAGS;
    return flag.task ? FLAG_TASKS[flag.task] : OWN_FLAGS;
  });
  return [OWN_FLAGS, ...Object.values(FLAG_TASKS), COMMON_FLAGS].flatMap((title) => {
    const body = byTitle.get(title)?.join("\n");
    return body ? [{ title, body }] : [];
  });
}

/** Arranges cac's sections as the help of one command or, without a name, of the whole program. */
export function helpSections(name: string | undefined, sections: readonly Section[]): Section[] {
  const body = (wanted: string): string => sections.find(({ title }) => title === wanted)?.body ?? "";
  const command = COMMANDS[name ?? DEFAULT_COMMAND] as Command;
  const flags = flagSections(command, body("Options"));
  if (name !== undefined) {
    const own = (title: string): Section => ({ title, body: body(title) });
    return [{ body: command.summary }, own("Usage"), own("Examples"), ...flags];
  }
  return [
    { body: ABOUT },
    { title: "Usage", body: body("Usage").replace(/refrain \w+/, "refrain [command]") },
    { title: "Examples", body: `  $ refrain demo\n${body("Examples")}` },
    ...commandSections(),
    { body: `These are the flags of ${DEFAULT_COMMAND}. For another command's, run: refrain COMMAND --help` },
    ...flags,
    { title: "Exit codes", body: EXIT_CODES },
  ];
}

/** A first word that looks like a command, where the default command would take it for a file. */
export function unknownCommand(word = ""): Problem | undefined {
  if (!/^[a-z]+$/.test(word) || existsSync(word)) return undefined;
  return { message: `no command or file named "${word}"`, hint: suggest(word, Object.keys(COMMANDS), "commands") };
}

/** Says which commands have a flag, if any has. */
export function ownersHint(name: string): string | undefined {
  const owners = Object.keys(COMMANDS).filter((other) => COMMANDS[other]?.flags.some((flag) => flag.name === name));
  return owners.length > 0 ? `it belongs to ${listed(owners)}` : undefined;
}

export function unknownFlag(written: string, name: string, { flags }: Command): Problem {
  const bare = written.replace(/^--?/, "");
  const near = nearest(bare, [...flags.map((flag) => flag.name), NO_CONFIG.name, "help", "version"]);
  const otherwise = near ? `did you mean --${near}?` : `see refrain ${name} --help`;
  return { message: `${name} has no flag ${written}`, hint: ownersHint(bare) ?? otherwise };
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
