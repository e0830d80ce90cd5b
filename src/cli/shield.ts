import { type Flag, HELP, isSpelled, misused } from "../base/command-line.ts";
import type { Problem } from "../base/problem.ts";
import type { Command, Commands } from "../commands/common/command.ts";
import { namesUrl } from "../mcp/lookup.ts";

// cac reads values loosely: 007 becomes 7, `--data -` loses its value, and `--dry-run x` swallows the x.
// So cac gets each value behind this mark, which no argument can hold, and each flag as one word.
const MARK = "\0";

export function unshield(word: string): string {
  return word.startsWith(MARK) ? word.slice(MARK.length) : word;
}

export interface Shielded {
  readonly argv: string[];
  /** The command, where the line names one. */
  name?: string;
  /** A flag that no command has, as it was written. */
  unknownFlag?: string;
  /** Whether the first word came after that flag, and so may be its value. */
  isLedByUnknown?: boolean;
  /** The flags that `--no-FLAG` has switched off. */
  readonly dropped: Flag[];
  /** What is wrong with a flag's value. */
  misuse?: Problem;
}

/** `--name=value` and `-nvalue` carry their value with them. */
function splitFlag(word: string): [written: string, attached: string | undefined] {
  if (!word.startsWith("--")) return [word.slice(0, 2), word.slice(2) || undefined];
  const equals = word.indexOf("=");
  return equals < 0 ? [word, undefined] : [word.slice(0, equals), word.slice(equals + 1)];
}

function isValueOf({ value, implied }: Flag, word = ""): boolean {
  return implied ? /^\d+$/.test(word) : value !== undefined && !/^--[a-z]/.test(word);
}

function shieldedFlag({ name, value: takesValue }: Flag, value: string | undefined): string {
  if (takesValue) return `--${name}=${MARK}${value}`;
  // To cac, `--no-x` is the value false of `--x`. Written as a value, it cannot hide an `--x` beside it.
  return name.startsWith("no-") ? `--${name.slice(3)}=false` : `--${name}=true`;
}

/** Rewrites a command line so that cac cannot misread it. What belongs to a server's command line becomes plain words. */
export function shield(given: readonly string[], commands: Commands, flags: readonly Flag[]): Shielded {
  const shielded: Shielded = { argv: [], dropped: [] };
  const { argv } = shielded;
  const rest = [...given];
  let command: Command | undefined;
  const words: string[] = [];
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    const first = command?.server && words[command.server.at];
    const server = first === undefined || command?.server?.unless?.(first) ? undefined : command?.server;
    if (word === "--" && !server?.verbatim) {
      argv.push(word, ...rest.splice(0));
      continue;
    }
    if (!command && words.length === 0 && Object.hasOwn(commands, word)) {
      command = commands[word];
      shielded.name = word;
      argv.push(word);
      if (command?.isAboutRefrain && !isSpelled(HELP, rest[0])) argv.push(...rest.splice(0).map((each) => MARK + each));
      continue;
    }
    const [written, attached] = splitFlag(word);
    const own = command?.flags.find(({ name }) => written === `--${name}`);
    const isOurs = !server || (!server.verbatim && own && (!own.needsUrl || namesUrl(words.slice(server.at))));
    if (!/^-./.test(word) || !isOurs) {
      argv.push(MARK + word);
      words.push(word);
      continue;
    }
    const flag = flags.find((each) => isSpelled(each, written));
    const dropped = flags.find(({ name }) => word === `--no-${name}`);
    if (dropped) shielded.dropped.push(dropped);
    if (dropped && !flag) continue;
    if (!flag && words.length === 0) shielded.isLedByUnknown = true;
    const value = attached ?? (flag && isValueOf(flag, rest[0]) ? rest.shift() : flag?.implied);
    if (!flag) shielded.unknownFlag ??= written;
    else if (flag.value && value === undefined)
      shielded.misuse ??= misused(flag, `${written} needs a value: ${flag.value}`);
    else if (!flag.value && value !== undefined) shielded.misuse ??= misused(flag, `${written} takes no value`);
    else argv.push(shieldedFlag(flag, value));
  }
  return shielded;
}
