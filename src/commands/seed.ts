import { badInput } from "../base/fatal.ts";
import { quoteCommand, quoteWord } from "../base/system/process/shell.ts";
import { filledWords } from "../language/template/value.ts";
import { visible } from "../report/printable.ts";
import { fillProgram, learnCredentials, type Program } from "../rondo/fill-server.ts";
import { firstRow } from "../rondo/rows.ts";
import { selectOneRondo } from "../rondo/select.ts";
import { Stack } from "../run/environment/stack.ts";
import type { Workspace } from "../run/environment/workspace.ts";
import type { Command } from "./common/command.ts";
import { RONDO_FLAGS, ROW_FLAGS, rondoOptionsOf } from "./common/rondo-flags.ts";
import { contextOf, TIMEOUT } from "./common/server-flags.ts";
import { withoutReports } from "./common/without-reports.ts";

function commandLine({ command, args, env, cwd, url }: Program & { readonly url?: string }): string {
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
    withoutReports(line, async (command, output) => {
      const { rondo, rows } = await selectOneRondo("seed", rondoOptionsOf(line), command, { serversOnly: true });
      if (!rondo.plan.workspace) throw badInput({ message: `${rondo.plan.file} has no workspace to seed` });
      const stack = new Stack(rondo, contextOf(line, command), { row: await firstRow(rows()) });
      try {
        const workspace = (await stack.seed()) as Workspace;
        workspace.write(rondo.usage.rowFiles, stack.scope());
        const programs = [
          ...rondo.plan.services.values().map((service) => fillProgram(service, stack.scope())),
          ...rondo.servers.keys().map((name) => stack.server(name).setup.settings()),
        ];
        const teardown = rondo.plan.workspace.teardown.map(({ command }) => filledWords(command, stack.scope()));
        workspace.abandon();
        for (const program of programs) learnCredentials(program, command.secrets);
        for (const program of programs) output.printAside(program, commandLine);
        for (const [command, ...args] of teardown)
          output.printAside(
            { command, args, env: {}, cwd: workspace.path },
            (step) => `# afterwards: ${commandLine(step)}`,
          );
        if (stack.apis)
          command.notify("note", {
            message: "the fake APIs end with this command, so a server that is started by hand does not reach them",
          });
        output.print(`${workspace.path}\n`);
      } catch (error) {
        await stack.close();
        throw error;
      }
    }),
};
