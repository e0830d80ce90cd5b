import type { ServerSettings } from "../../mcp/session.ts";
import { badInput, type ExitCode } from "../../model/fatal.ts";
import { visible } from "../../report/paint.ts";
import { firstRow } from "../../rondo/rows.ts";
import { learnCredentials } from "../../run/server.ts";
import { Site } from "../../run/site.ts";
import { quoteCommand, quoteWord } from "../../system/shell.ts";
import { stderr, stdout } from "../../system/stream-sink.ts";
import type { Arguments } from "../arguments.ts";
import { withoutReports } from "../plain-run.ts";
import { prepareOne, runtimeOf } from "../rondo-options.ts";

function commandLine({ command, args, env, cwd, url }: ServerSettings, mask: (text: string) => string): string {
  if (command === undefined) return visible(mask(url ?? ""));
  const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  const line = quoteCommand([...(variables.length > 0 ? ["env", ...variables] : []), command, ...args].map(mask));
  return cwd === undefined ? line : `(cd ${quoteWord(mask(cwd))} && ${line})`;
}

export function run(args: Arguments): Promise<ExitCode> {
  return withoutReports(args, async (surroundings) => {
    const { secrets } = surroundings;
    const { rondo, rows } = await prepareOne(args, surroundings, true);
    if (!rondo.plan.workspace) throw badInput({ message: `${rondo.plan.file} has no workspace to seed` });
    const site = new Site(rondo, runtimeOf(args, surroundings), await firstRow(rows()));
    await site.seed();
    const servers = [...site.servers.values()].map(({ setup }) => setup.settings());
    site.keepWorkspace();
    for (const settings of servers) {
      learnCredentials(settings, secrets);
      stderr.write(`${commandLine(settings, (text) => secrets.mask(text))}\n`);
    }
    stdout.write(`${site.workspace}\n`);
    return undefined;
  });
}
