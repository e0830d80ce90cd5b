import { manualOf, offerOf } from "../../contract/manual.ts";
import { type Command, MANY } from "../command.ts";
import { HEADER, headersOf } from "../flags/header-flag.ts";
import { OUT } from "../flags/rondo-flags.ts";
import { contextOf, SERVER_FLAGS } from "../flags/server-flags.ts";
import { withServer } from "../lone-server.ts";
import { withoutReports } from "../output/without-reports.ts";

export const docs: Command = {
  usage: "SERVER…",
  summary: "Prints a server's tools, resources and prompts as Markdown",
  flags: [OUT, HEADER, ...SERVER_FLAGS],
  examples: ["refrain docs node server.js --out TOOLS.md"],
  words: [1, MANY],
  server: { at: 0 },
  run: (line) =>
    withoutReports(line, (services, output) => {
      const context = contextOf(line, services);
      const file = line.value(OUT);
      return withServer(line.words, headersOf(line), context, async (session) => {
        const offer = await offerOf(session, { timeoutMs: context.timeoutMs, signal: context.signal });
        if (file === undefined) return output.print(offer, manualOf);
        services.inputs.markComplete();
        services.inputs.refuse("--out", file);
        output.writeFile(file, offer, manualOf);
      });
    }),
};
