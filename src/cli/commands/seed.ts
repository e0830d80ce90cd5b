import { selectOneRondo } from "../../engine/select-rondos.ts";
import type { ServerSettings } from "../../mcp/session.ts";
import { badInput } from "../../model/fatal.ts";
import { visible } from "../../report/paint.ts";
import { firstRow } from "../../rondo/rows.ts";
import { withEnvironment } from "../../run/environment/environment-pool.ts";
import { withoutHooks } from "../../run/environment/hooks.ts";
import { learnCredentials } from "../../run/environment/server.ts";
import { quoteCommand, quoteWord } from "../../system/shell.ts";
import type { Command } from "../command.ts";
import { RONDO_FLAGS, ROW_FLAGS, rondoOptionsOf } from "../flags/rondo-flags.ts";
import { contextOf, TIMEOUT } from "../flags/server-flags.ts";
import { withoutReports } from "../output/without-reports.ts";

function commandLine({ command, args, env, cwd, url }: ServerSettings): string {
  if (command === undefined) return `${visible(url ?? "")}\n`;
  const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  const line = quoteCommand([...(variables.length > 0 ? ["env", ...variables] : []), command, ...args]);
  return cwd === undefined ? `${line}\n` : `(cd ${quoteWord(cwd)} && ${line})\n`;
}

export const seed: Command = {
  usage: "RONDO",
  summary: "Builds a rondo's workspace and keeps it, for probing the server by hand",
  flags: [...RONDO_FLAGS, TIMEOUT, ...ROW_FLAGS],
  examples: ['cd "$(refrain seed files.rondo.yaml)"'],
  words: [1, 1],
  run: (line) =>
    withoutReports(line, async (services, output) => {
      const { rondo, rows } = await selectOneRondo("seed", rondoOptionsOf(line), services, { serversOnly: true });
      if (!rondo.plan.workspace) throw badInput({ message: `${rondo.plan.file} has no workspace to seed` });
      await withEnvironment(
        withoutHooks(rondo),
        contextOf(line, services),
        await firstRow(rows()),
        async (environment) => {
          const servers = [...rondo.servers.keys()].map((name) => environment.settingsOf(name));
          environment.workspace?.keep();
          for (const settings of servers) learnCredentials(settings, services.secrets);
          for (const settings of servers) output.printAside(settings, commandLine);
          output.print(`${environment.workspace?.path}\n`);
        },
      );
    }),
};
