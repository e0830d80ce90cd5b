import { type Command, MANY } from "../common/command.ts";
import { serverWords, withServer } from "../common/lone-server.ts";
import { contextOf, HEADER, headersOf, SERVER_FLAGS } from "../common/server-flags.ts";
import { withoutReports } from "../common/without-reports.ts";

export const init: Command = {
  usage: "OUT.rondo.yaml [--] SERVER…",
  summary: "Writes a first rondo and table from a server's schemas",
  flags: [HEADER, ...SERVER_FLAGS],
  examples: ["refrain init zones.rondo.yaml -- node server.js"],
  words: [2, MANY],
  server: { at: 1 },
  run: (line) =>
    withoutReports(line, async (command, output) => {
      const { starterFiles, writeStarter } = await import("./write-starter.ts");
      const [rondo = "", ...words] = line.words;
      const files = starterFiles(rondo);
      const headers = headersOf(line);
      await withServer(words, headers, contextOf(line, command), async ({ tools }, settings) =>
        writeStarter(
          files,
          { words: serverWords(words), settings, headers, tools: [...tools.values()] },
          output,
          command.notify,
        ),
      );
    }),
};
