import { HELP, isSpelled, NO_CONFIG } from "../../base/command-line.ts";
import { type Command, type Commands, DEFAULT_COMMAND, flagsOf, helpOf } from "../../commands/common/command.ts";
import { shield } from "../shield.ts";

type Candidate = readonly [word: string, description?: string];

const plain = (words: readonly string[] = []): Candidate[] => words.map((word) => [word]);

async function candidatesAfter(before: readonly string[], current: string, commands: Commands): Promise<Candidate[]> {
  const { argv, name } = shield([...before, `--${HELP.name}`], commands, [...flagsOf(commands), HELP]);
  const command = commands[name ?? DEFAULT_COMMAND] as Command;
  const awaited = command.flags.find((flag) => flag.value && !flag.implied && isSpelled(flag, before.at(-1)));
  if (awaited) return plain(command.ownChoices?.[awaited.name] ?? awaited.choices);
  // Where even `--help` would be a plain word, the rest of the line is not ours to complete.
  if (!argv.at(-1)?.startsWith(`--${HELP.name}=`)) return [];
  if (current.startsWith("-")) {
    const flags = command.isAboutRefrain ? [] : [...command.flags, NO_CONFIG];
    return [...flags, HELP].map((flag) => [`--${flag.name}`, helpOf(flag, command)]);
  }
  if (before.length === 0) return Object.entries(commands).map(([each, { summary }]) => [each, summary]);
  return plain(await command.wordChoices?.());
}

/** What may stand in place of the last word, as a shell's script reads it. */
export async function candidateLines(typed: readonly string[], commands: Commands): Promise<string> {
  const current = typed.at(-1) ?? "";
  const candidates = await candidatesAfter(typed.slice(0, -1), current, commands);
  return candidates
    .flatMap((candidate) => (candidate[0].startsWith(current) ? `${candidate.join("\t")}\n` : []))
    .join("");
}
