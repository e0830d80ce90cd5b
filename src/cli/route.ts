import { lstatSync } from "node:fs";
import { type CAC, cac } from "cac";
import { version } from "../../package.json";
import { CONFIG_FILE, CommandLine, type Flag, HELP, NO_CONFIG, VERSION } from "../base/command-line.ts";
import { Exit } from "../base/fatal.ts";
import type { Place, Problem } from "../base/problem.ts";
import { Secrets } from "../base/secrets/secrets.ts";
import { liftRequestCap } from "../base/system/request-cap.ts";
import { stdout } from "../base/system/streams/stream-sink.ts";
import { listed } from "../base/words.ts";
import { type Command, DEFAULT_COMMAND, flagsOf } from "../commands/common/command.ts";
import { EXTRA_VARS, VARS } from "../commands/common/rondo-flags.ts";
import { problemPrinter } from "../commands/common/without-reports.ts";
import { COMMANDS } from "./commands.ts";
import type { CommandDefaults } from "./config.ts";
import {
  declaration,
  helpSections,
  unknownCommand,
  unknownFlag,
  VERSION_AMONG_OTHERS,
  wrongWordCount,
} from "./help.ts";
import { type Shielded, shield, unshield } from "./shield.ts";

export const ALL_FLAGS: readonly Flag[] = flagsOf(COMMANDS);

/** What cac has parsed, by `optionName`. A repeated flag gives a list. */
type Options = Readonly<Record<string, unknown>> & { readonly "--": readonly string[] };

function optionName({ name }: Flag): string {
  return name.replace(/^no-/, "").replace(/-(.)/g, (_, letter: string) => letter.toUpperCase());
}

function givenFlags(options: Options): Map<Flag, string[]> {
  const valuesOf = (flag: Flag): string[] =>
    [options[optionName(flag)] ?? []]
      .flat()
      .map(String)
      .filter((value) => (value === "false") === flag.name.startsWith("no-"))
      .map(unshield);
  return new Map(ALL_FLAGS.map((flag) => [flag, valuesOf(flag)] as const).filter(([, values]) => values.length > 0));
}

/** How many rows or users the flags let play at once. */
function concurrencyOf(given: Map<Flag, string[]>): number {
  return [...given].reduce((all, [flag, [value]]) => (flag.setsConcurrency ? all * Number(value) : all), 1);
}

function flagMistake(
  name: string,
  command: Command,
  given: Map<Flag, string[]>,
  shielded: Shielded,
): Problem | undefined {
  const foreign = [...given.keys()].find((flag) => flag !== NO_CONFIG && !command.flags.includes(flag));
  const dropped = shielded.dropped.find((flag) => !command.flags.includes(flag));
  const unknown = shielded.unknownFlag ?? (foreign && `--${foreign.name}`) ?? (dropped && `--no-${dropped.name}`);
  if (unknown) return unknownFlag(unknown, name, command);
  if (shielded.misuse) return shielded.misuse;
  const torn = shielded.dropped.find((flag) => given.has(flag));
  if (torn) return { message: `--no-${torn.name} cannot be used with --${torn.name}` };
  const [repeated] = [...given].find(([flag, values]) => values.length > 1 && !flag.repeats) ?? [];
  return repeated && { message: `--${repeated.name} is given twice` };
}

/** A link that leads nowhere counts, so that it is reported. */
const isThere = (file: string): boolean => lstatSync(file, { throwIfNoEntry: false }) !== undefined;

/** Undefined where the current folder has no file of defaults. */
async function defaultsFor(name: string): Promise<CommandDefaults | undefined> {
  if (isThere(CONFIG_FILE)) return (await import("./config.ts")).readDefaults(name);
  const misnamed = CONFIG_FILE.replace(".yaml", ".yml");
  if (!isThere(misnamed)) return undefined;
  const mistake = { message: `${misnamed} would not be read`, hint: `rename it to ${CONFIG_FILE}` };
  return { paths: [], flags: new Map(), mistake };
}

/** Adds the defaults that the command line has left open, and gives their places. */
function addDefaults(given: Map<Flag, string[]>, { flags }: CommandDefaults, { dropped }: Shielded): Map<Flag, Place> {
  // The switches `--x` and `--no-x` are one option.
  const decided = new Set([...given.keys(), ...dropped].map(optionName));
  // A key of `-e` would win over the same key in a file that was typed.
  if (given.has(VARS)) decided.add(optionName(EXTRA_VARS));
  const open = [...flags].filter(([flag]) => !decided.has(optionName(flag)));
  for (const [flag, { values }] of open) given.set(flag, [...values]);
  given.set(NO_CONFIG, ["true"]);
  return new Map(open.map(([flag, { place }]) => [flag, place]));
}

/** A default may narrow a run, so none goes unmentioned. Values are left out, since the secrets are not known yet. */
function noteDefaults(paths: readonly string[], flags: Iterable<Flag>): void {
  const taken = [...(paths.length > 0 ? ["the paths"] : []), ...[...flags].map(({ name }) => `--${name}`)];
  if (taken.length > 0) problemPrinter(new Secrets())("note", { message: `${CONFIG_FILE} gives ${listed(taken)}` });
}

/** Declares one command to cac, which calls it with the words and options that it has parsed. */
function declare(cli: CAC, name: string, command: Command, shielded: Shielded): void {
  // Mistakes are the command's to report, so that its reports still come out, failing.
  const declared = cli.command(`${name} [...words]`, command.summary, {
    allowUnknownOptions: true,
    ignoreOptionDefaultValue: true,
  });
  if (name === DEFAULT_COMMAND) declared.alias("!");
  for (const flag of [...command.flags, NO_CONFIG]) declared.option(declaration(flag), flag.help);
  declared.action(async (beforeDashes: readonly string[], options: Options): Promise<number> => {
    const typed = [...beforeDashes.map(unshield), ...options["--"]];
    if (options.version && typed.length === 0) {
      stdout.write(`refrain ${version}\n`);
      return Exit.ok;
    }
    const given = givenFlags(options);
    const typedMistake =
      (cli.matchedCommandName || shielded.isLedByUnknown ? undefined : unknownCommand(typed[0])) ??
      flagMistake(name, command, given, shielded);
    const defaults = given.has(NO_CONFIG) || command.isAboutRefrain ? undefined : await defaultsFor(name);
    const configured = defaults && addDefaults(given, defaults, shielded);
    const paths = typed.length === 0 ? (defaults?.paths ?? []) : [];
    const words = [...typed, ...paths];
    liftRequestCap(concurrencyOf(given));
    noteDefaults(paths, configured?.keys() ?? []);
    const mistake =
      typedMistake ??
      defaults?.mistake ??
      (options.version ? VERSION_AMONG_OTHERS : wrongWordCount(words, name, command));
    return command.run(
      new CommandLine(words, options["--"].length > 0 ? beforeDashes.length : undefined, given, mistake, configured),
      COMMANDS,
    );
  });
}

/** Runs the command that a command line names, and resolves to the exit code. */
export async function route(argv: readonly string[]): Promise<number> {
  const isEmpty = argv.length === 0 && !isThere(CONFIG_FILE);
  const shielded = shield(isEmpty ? ["--help"] : argv, COMMANDS, [...ALL_FLAGS, HELP, VERSION]);
  const cli = cac("refrain");
  cli.help(() => helpSections(cli.matchedCommandName));
  cli.option(declaration(VERSION), VERSION.help);
  for (const [name, command] of Object.entries(COMMANDS)) declare(cli, name, command, shielded);
  cli.parse(["", "refrain", ...shielded.argv], { run: false });
  // No command is left to run once cac has shown the help. A script whose arguments came out empty has checked nothing.
  return (await cli.runMatchedCommand()) ?? (isEmpty ? Exit.badInput : Exit.ok);
}
