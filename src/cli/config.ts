import { CONFIG_FILE, type Flag } from "../base/command-line.ts";
import { type Place, type Problem, ProblemError, problemsIn } from "../base/problem.ts";
import { type Command, DEFAULT_COMMAND } from "../commands/common/command.ts";
import { mistake, type Node, placeOf } from "../language/yaml/node.ts";
import { mapped, oneOrMany, type Reader, record, text, flag as yesOrNo } from "../language/yaml/readers.ts";
import { readSource } from "../language/yaml/source.ts";
import { readTree } from "../language/yaml/tree.ts";
import { REPORT } from "../report/flags.ts";
import { COMMANDS } from "./commands.ts";
import { ownersHint } from "./help.ts";

/** What the file gives one command. */
export interface CommandDefaults {
  readonly paths: readonly string[];
  readonly flags: ReadonlyMap<Flag, { readonly values: readonly string[]; readonly place: Place }>;
  readonly mistake?: Problem;
}

/** The keys whose values may hold a credential, with their likely misspellings. */
const CONCEALED = ["header", "headers", "extra-vars", "extra_vars", "e", "server", "against"];

const oneText: Reader<string[]> = mapped(text, (value) => [value]);
const onOrOff: Reader<string[]> = mapped(yesOrNo, (isOn) => (isOn ? ["true"] : []));

/** Gives the values that the flag would have on the command line. */
function readerOf({ value, implied, repeats }: Flag): Reader<string[]> {
  if (!value) return onOrOff;
  if (!implied) return repeats ? oneOrMany(text) : oneText;
  return mapped(text, (written) => (written === "false" ? [] : [written === "true" ? implied : written]));
}

/** The same reader, whose mistakes have this hint. */
function hinted<T>(hint: string, reader: Reader<T>): Reader<T> {
  const read = (node: Node, key: string): T => {
    try {
      return reader.read(node, key);
    } catch (error) {
      throw error instanceof ProblemError ? new ProblemError({ ...error.problem, hint }) : error;
    }
  };
  return { ...reader, read };
}

function fieldOf(flag: Flag): Reader<string[]> {
  const { name, value, repeats, rewrites } = flag;
  if (!rewrites)
    return hinted(`write it as ${name}: ${value ? (repeats ? `[${value}, …]` : value) : "true"}`, readerOf(flag));
  const read = (node: Node): never => {
    throw mistake(node, `${name} rewrites tests, so it cannot be a default`, `type --${name} when you mean it`);
  };
  return { schema: {}, read };
}

function sectionOf(name: string, { flags, server }: Command): Reader<CommandDefaults> {
  const fields: Record<string, Reader<string[]>> = {
    // The words of the other commands are a server's command line.
    ...(!server && { paths: hinted("write it as paths: [tests]", oneOrMany(text)) }),
    ...Object.fromEntries(flags.map((flag) => [flag.name, fieldOf(flag)])),
  };
  return mapped(record(name, fields, { misplaced: ownersHint }), ({ values, node }) => ({
    paths: values.paths ?? [],
    flags: new Map(
      flags.flatMap((flag) => {
        const [given, key] = [values[flag.name], node.entries.get(flag.name)?.key];
        if (!key || !given?.length) return [];
        // The place may be shown after the run's secrets have been masked, so it has no excerpt.
        const { file, line, column } = placeOf(key);
        return [[flag, { values: given, place: { file, line, column } }] as const];
      }),
    ),
  }));
}

const entryIn = (node: Node | undefined, key: string): Node | undefined =>
  node?.kind === "map" ? node.entries.get(key)?.value : undefined;

/** The reports that a file with a mistake asks for. They are written all the same, so that no earlier ones stand in. */
function reportsIn(root: Node | undefined, name: string): CommandDefaults["flags"] {
  const node = COMMANDS[name]?.flags.includes(REPORT) ? entryIn(entryIn(root, name), REPORT.name) : undefined;
  const flags = new Map<Flag, { values: string[]; place: Place }>();
  if (node)
    problemsIn(() => flags.set(REPORT, { values: readerOf(REPORT).read(node, ""), place: { file: CONFIG_FILE } }));
  return flags;
}

/** Checks the whole file, and gives the defaults of one command. */
export function readDefaults(name: string): CommandDefaults {
  const sections = Object.fromEntries(
    Object.entries(COMMANDS)
      .filter(([, { isAboutRefrain }]) => !isAboutRefrain)
      .map(([each, command]) => [each, sectionOf(each, command)]),
  );
  const misplaced = (key: string): string | undefined =>
    key === "paths" || ownersHint(key) ? `put it under a command, such as ${DEFAULT_COMMAND}` : undefined;
  let root: Node | undefined;
  let defaults: CommandDefaults | undefined;
  const [problem] = problemsIn(() => {
    root = readTree(readSource(CONFIG_FILE, { secretNames: () => CONCEALED }));
    if (root.kind !== "scalar" || !root.absent)
      defaults = record(CONFIG_FILE, sections, { misplaced }).read(root, CONFIG_FILE).values[name];
  });
  if (!problem) return defaults ?? { paths: [], flags: new Map() };
  const hint = problem.hint ?? `write it as ${DEFAULT_COMMAND}: { paths: [tests], strict: true }`;
  return { paths: [], flags: reportsIn(root, name), mistake: { ...problem, hint } };
}
