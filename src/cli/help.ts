import { existsSync } from "node:fs";
import { FLAG_TASKS, type Flag, HELP, NO_CONFIG, VERSION } from "../base/command-line.ts";
import type { Problem } from "../base/problem.ts";
import { listed, nearest, suggest } from "../base/words.ts";
import { type Command, DEFAULT_COMMAND, HELP_COLUMNS, helpOf } from "../commands/common/command.ts";
import { COMMANDS, COMMANDS_BY_TASK } from "./commands.ts";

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

/** The flags of the default command that the program's own help shows. */
const COMMON_FLAGS = [
  ...["data", "extra-vars", "server", "row", "jobs", "update"],
  ...["coverage", "strict", "output", "report", "quiet", "verbose"],
];

const OWN_FLAGS = "Flags";
const HELP_FLAGS = "Get help";

type Entry = readonly [term: string, meaning: string];

/** A flag as cac takes it, and as the help shows it. */
export function declaration({ short, name, value, implied }: Flag): string {
  const shown = implied ? ` [${value}]` : ` <${value}>`;
  return `${short ? `-${short}, ` : ""}--${name}${value ? shown : ""}`;
}

/** Sections of two columns, all aligned, whose second column wraps. */
function tables(entriesByTitle: readonly (readonly [title: string, entries: readonly Entry[]])[]): Section[] {
  const indent = 4 + Math.max(...entriesByTitle.flatMap(([, entries]) => entries.map(([term]) => term.length)));
  const row = ([term, meaning]: Entry): string =>
    `  ${term}`.padEnd(indent) + Bun.wrapAnsi(meaning, HELP_COLUMNS - indent).replaceAll("\n", "\n".padEnd(indent + 1));
  return entriesByTitle.flatMap(([title, entries]) =>
    entries.length > 0 ? { title, body: entries.map(row).join("\n") } : [],
  );
}

function flagEntries(flags: readonly Flag[], command: Command): Entry[] {
  return flags.map((flag) => [declaration(flag), helpOf(flag, command)]);
}

function shellLines(title: string, lines: readonly string[]): Section {
  return { title, body: lines.map((line) => `  $ ${line}`).join("\n") };
}

function commandHelp(name: string, command: Command): Section[] {
  const flags = command.isAboutRefrain ? [] : [...command.flags, NO_CONFIG];
  const byTitle = Map.groupBy(flags, ({ task }): string => (task ? FLAG_TASKS[task] : OWN_FLAGS));
  byTitle.set(HELP_FLAGS, [HELP]);
  const titles = [OWN_FLAGS, ...Object.values(FLAG_TASKS), HELP_FLAGS];
  return [
    { body: Bun.wrapAnsi(command.summary, HELP_COLUMNS) },
    shellLines("Usage", [`refrain ${name} ${command.usage}${flags.length > 0 ? " [flags]" : ""}`]),
    shellLines("Examples", command.examples),
    ...tables(titles.map((title) => [title, flagEntries(byTitle.get(title) ?? [], command)])),
    ...(flags.length > 0 ? [{ body: `The manual has more: refrain help ${name}, or refrain help --FLAG` }] : []),
  ];
}

function programHelp(): Section[] {
  const command = COMMANDS[DEFAULT_COMMAND] as Command;
  const common = command.flags.filter(({ name }) => COMMON_FLAGS.includes(name));
  const commands = Object.entries(COMMANDS_BY_TASK).map(
    ([title, members]) =>
      [title, Object.entries(members).map(([name, { summary }]): Entry => [name, summary])] as const,
  );
  return [
    { body: ABOUT },
    shellLines("Usage", ["refrain demo", `refrain ${command.usage} [flags]`, "refrain COMMAND --help"]),
    ...tables(commands),
    ...tables([
      [`Common flags (refrain ${DEFAULT_COMMAND} --help has all)`, flagEntries([...common, HELP, VERSION], command)],
    ]),
    { title: "Exit codes", body: EXIT_CODES },
  ];
}

/** The help of one command or, without a name, of the whole program. */
export function helpSections(name: string | undefined): Section[] {
  return name === undefined ? programHelp() : commandHelp(name, COMMANDS[name] as Command);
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
