import { blankRows } from "../../features/blank-rows.ts";
import { evidence } from "../../features/evidence/evidence.ts";
import { withFeatures } from "../../features/feature.ts";
import { knownBugs } from "../../features/known-bugs/known-bugs.ts";
import { STRICT, strict } from "../../features/strict/strict.ts";
import { type Command, MANY } from "../common/command.ts";
import { EXTRA_VARS, rondoOptionsOf, SERVER, VARS } from "../common/rondo-flags.ts";
import { HEADER, SAFE, SERVER_FLAGS, serverOptionsOf } from "../common/server-flags.ts";
import { withoutReports } from "../common/without-reports.ts";

export const serve: Command = {
  usage: "RONDO…",
  summary: "Offers each rondo as an MCP tool, over stdio",
  flags: [EXTRA_VARS, VARS, SERVER, HEADER, ...SERVER_FLAGS, SAFE, STRICT],
  examples: ["refrain serve provision.rondo.yaml", "refrain serve workflows/ --safe --vars staging.yaml"],
  words: [1, MANY],
  run: (line) =>
    withoutReports(line, async (command) => {
      const options = withFeatures({ ...rondoOptionsOf(line), ...serverOptionsOf(line) }, line, [
        evidence,
        strict,
        knownBugs,
        blankRows,
      ]);
      await (await import("./server.ts")).serveRondos(options, command);
    }),
};
