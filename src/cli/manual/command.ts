import type { Command } from "../../commands/common/command.ts";
import { printOwnWords } from "../../commands/common/without-reports.ts";

export const help: Command = {
  usage: "[TOPIC|KEY]",
  summary: "Prints the manual's topics, a page, or the page for a key or flag",
  flags: [],
  examples: [
    "refrain help",
    "refrain help expect.json",
    "refrain help --shard",
    "refrain help schema > rondo.schema.json",
  ],
  words: [0, 1],
  isAboutRefrain: true,
  wordChoices: async () => (await import("./pages.ts")).TOPICS,
  run: (line, commands) =>
    printOwnWords(line, async () => (await import("./manual.ts")).helpOn(line.words[0], commands)),
};
