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
      const context = contextOf(line, command);
      await withServer(words, headers, context, (session, settings) =>
        writeStarter(files, { words: serverWords(words), settings, headers, session }, output, context),
      );
    }),
};
