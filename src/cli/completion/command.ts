import { badInput } from "../../base/fatal.ts";
import { suggest } from "../../base/words.ts";
import { type Command, MANY } from "../../commands/common/command.ts";
import { printOwnWords } from "../../commands/common/without-reports.ts";
import { ASK, SCRIPTS } from "./scripts.ts";

const SHELLS = Object.keys(SCRIPTS);

export const completion: Command = {
  usage: SHELLS.join("|"),
  summary: "Prints a script with which a shell completes commands and flags",
  flags: [],
  examples: [
    'eval "$(refrain completion bash)"  # in ~/.bashrc',
    'eval "$(refrain completion zsh)"   # in ~/.zshrc, after compinit',
    "refrain completion fish > ~/.config/fish/completions/refrain.fish",
  ],
  words: [1, MANY],
  isAboutRefrain: true,
  wordChoices: async () => SHELLS,
  run: (line, commands) =>
    printOwnWords(line, async () => {
      const [first, ...typed] = line.words;
      if (first === ASK) return (await import("./candidates.ts")).candidateLines(typed, commands);
      const shell = line.words.join(" ");
      if (SHELLS.includes(shell)) return SCRIPTS[shell] as string;
      throw badInput({ message: `no shell named "${shell}"`, hint: suggest(shell, SHELLS, "shells") });
    }),
};
