import { type Command, MANY } from "../command.ts";
import { HEADER, headersOf } from "../flags/header-flag.ts";
import { contextOf, SERVER_FLAGS } from "../flags/server-flags.ts";
import { serverWords, withServer } from "../lone-server.ts";
import { withoutReports } from "../output/without-reports.ts";

export const init: Command = {
  usage: "OUT.rondo.yaml [--] SERVER…",
  summary: "Writes a first rondo and table from a server's schemas",
  flags: [HEADER, ...SERVER_FLAGS],
  examples: ["refrain init zones.rondo.yaml -- node server.js"],
  words: [2, MANY],
  server: { at: 1 },
  run: (line) =>
    withoutReports(line, async (services, output) => {
      const { starterFiles, writeStarter } = await import("../../scaffold/write-starter.ts");
      const [rondo = "", ...words] = line.words;
      const files = starterFiles(rondo);
      const headers = headersOf(line);
      await withServer(words, headers, contextOf(line, services), async ({ tools }, settings) =>
        writeStarter(
          files,
          { words: serverWords(words), settings, headers, tools: [...tools.values()] },
          output,
          services.notify,
        ),
      );
    }),
};
