import { type CAC, cac } from "cac";
import { version } from "../../package.json";
import { CommandLine, type Flag } from "../base/command-line.ts";
import { Exit } from "../base/fatal.ts";
import type { Problem } from "../base/problem.ts";
import { liftRequestCap } from "../base/system/request-cap.ts";
import { stdout } from "../base/system/streams/stream-sink.ts";
import type { Command } from "../commands/common/command.ts";
import { COMMANDS, DEFAULT_COMMAND } from "./commands.ts";
import { helpSections, unknownCommand, unknownFlag, VERSION_AMONG_OTHERS, wrongWordCount } from "./help.ts";
import { type Shielded, shield, unshield } from "./shield.ts";

const HELP: Flag = { name: "help", short: "h", help: "Shows this help" };
const VERSION: Flag = { name: "version", short: "v", help: "Shows the version" };

export const ALL_FLAGS: readonly Flag[] = [...new Set(Object.values(COMMANDS).flatMap(({ flags }) => flags))];

/** What cac has parsed, by `optionName`. A repeated flag gives a list. */
type Options = Readonly<Record<string, unknown>> & { readonly "--": readonly string[] };

function declaration({ short, name, value, implied }: Flag): string {
  const shown = implied ? ` [${value}]` : ` <${value}>`;
  return `${short ? `-${short}, ` : ""}--${name}${value ? shown : ""}`;
}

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
  const foreign = [...given.keys()].find((flag) => !command.flags.includes(flag));
  const unknown = shielded.unknownFlag ?? (foreign && `--${foreign.name}`);
  if (unknown) return unknownFlag(unknown, name, command);
  if (shielded.misuse) return { message: shielded.misuse };
  const [repeated] = [...given].find(([flag, values]) => values.length > 1 && !flag.repeats) ?? [];
  return repeated && { message: `--${repeated.name} is given twice` };
}

/** Declares one command to cac, which calls it with the words and options that it has parsed. */
function declare(cli: CAC, name: string, command: Command, shielded: Shielded): void {
  // Mistakes are the command's to report, so that its reports still come out, failing.
  const declared = cli.command(`${name} [...words]`, command.summary, {
    allowUnknownOptions: true,
    ignoreOptionDefaultValue: true,
  });
  declared.usage(`${name} ${command.usage} [flags]`);
  if (name === DEFAULT_COMMAND) declared.alias("!");
  for (const flag of command.flags) declared.option(declaration(flag), command.ownHelp?.[flag.name] ?? flag.help);
  for (const example of command.examples) declared.example(`  $ ${example}`);
  declared.action(async (beforeDashes: readonly string[], options: Options): Promise<number> => {
    const words = [...beforeDashes.map(unshield), ...options["--"]];
    if (options.version && words.length === 0) {
      stdout.write(`refrain ${version}\n`);
      return Exit.ok;
    }
    const given = givenFlags(options);
    liftRequestCap(concurrencyOf(given));
    const mistake =
      (cli.matchedCommandName ? undefined : unknownCommand(words[0])) ??
      flagMistake(name, command, given, shielded) ??
      (options.version ? VERSION_AMONG_OTHERS : wrongWordCount(words, name, command));
    return command.run(
      new CommandLine(words, options["--"].length > 0 ? beforeDashes.length : undefined, given, mistake),
    );
  });
}

/** Runs the command that a command line names, and resolves to the exit code. */
export async function route(argv: readonly string[]): Promise<number> {
  const shielded = shield(argv.length > 0 ? argv : ["--help"], COMMANDS, [...ALL_FLAGS, HELP, VERSION]);
  const cli = cac("refrain");
  cli.help((sections) => helpSections(cli.matchedCommandName, sections));
  cli.option(declaration(VERSION), VERSION.help);
  for (const [name, command] of Object.entries(COMMANDS)) declare(cli, name, command, shielded);
  cli.parse(["", "refrain", ...shielded.argv], { run: false });
  // No command is left to run once cac has shown the help. A script whose arguments came out empty has checked nothing.
  return (await cli.runMatchedCommand()) ?? (argv.length > 0 ? Exit.ok : Exit.badInput);
}
