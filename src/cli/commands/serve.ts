import { type Command, MANY } from "../command.ts";
import { HEADER } from "../flags/header-flag.ts";
import { EXTRA_VARS, rondoOptionsOf, SERVER, STRICT, VARS } from "../flags/rondo-flags.ts";
import { SAFE, SERVER_FLAGS, serverOptionsOf } from "../flags/server-flags.ts";
import { withoutReports } from "../output/without-reports.ts";

export const serve: Command = {
  usage: "RONDO…",
  summary: "Offers each rondo as an MCP tool, over stdio",
  flags: [EXTRA_VARS, VARS, SERVER, HEADER, ...SERVER_FLAGS, SAFE, STRICT],
  examples: ["refrain serve provision.rondo.yaml", "refrain serve workflows/ --safe --vars staging.yaml"],
  words: [1, MANY],
  run: (line) =>
    withoutReports(line, async (services) => {
      const options = { ...rondoOptionsOf(line), ...serverOptionsOf(line), strict: line.has(STRICT) };
      await (await import("../../serve/server.ts")).serveRondos(options, services);
    }),
};
