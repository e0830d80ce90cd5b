import { existsSync, statSync } from "node:fs";
import { type CommandLine, commaList, countOf, type Flag } from "../../base/command-line.ts";
import { badInput } from "../../base/fatal.ts";
import { quoteCommand } from "../../base/system/process/shell.ts";
import { listed } from "../../base/words.ts";
import { STRICT } from "../../features/strict/strict.ts";
import { REPORT_FLAGS } from "../../report/flags.ts";
import { emptyPlan } from "../../rondo/parse/read-plan.ts";
import { HOST_NAMES, type HostName } from "../../rondo/plan.ts";
import type { Selection } from "../../rondo/scan.ts";
import { selectRondos } from "../../rondo/select.ts";
import type { Run } from "../../run/context.ts";
import { type Command, MANY } from "../common/command.ts";
import { serverWords } from "../common/lone-server.ts";
import { RONDO_FLAGS, rondoOptionsOf } from "../common/rondo-flags.ts";
import { contextOf, HEADER, SERVER_FLAGS, serverOptionsOf } from "../common/server-flags.ts";
import { asRun, withReports } from "../common/with-reports.ts";

const HOST: Flag = {
  name: "host",
  value: "NAME",
  repeats: true,
  help: `Adds the rules of ${listed(HOST_NAMES.slice(1), "or")}`,
};
const MAX_LIST_TOKENS: Flag = { name: "max-list-tokens", value: "N", help: "Fails if the list of tools takes more" };

const FOR_THE_SERVER = "to give the flag to the server, put -- before its command";

/** A server may never answer what it does not know, so a probe waits less long than a call. */
const PROBE_TIMEOUT_MS = 5000;

/** In `check docker run …`, the first word is the program even where a folder has its name. */
function isRondo(word: string): boolean {
  if (!existsSync(word)) return /^[^\s:]+\.ya?ml$/i.test(word);
  return statSync(word).isDirectory() ? !Bun.which(word) : /\.(?:ya?ml|json)$/i.test(word);
}

function hostsOf(line: CommandLine): HostName[] {
  return commaList(line, HOST).map((word) => {
    const host = HOST_NAMES.find((name) => name === word);
    if (host) return host;
    throw badInput({ message: `--host must be ${listed(HOST_NAMES, "or")}, not "${word}"`, hint: FOR_THE_SERVER });
  });
}

/** A lone server is checked as the only one of a rondo without steps. */
function selectionsOf(line: CommandLine, run: Run): Promise<Selection[]> {
  const options = rondoOptionsOf(line);
  if (isRondo(line.words[0] as string)) return selectRondos(options, run, { serversOnly: true });
  const idle = RONDO_FLAGS.find((flag) => flag !== HEADER && line.has(flag) && !line.configured.has(flag));
  if (idle) throw badInput({ message: `--${idle.name} has no effect without a rondo`, hint: FOR_THE_SERVER });
  const server = quoteCommand(serverWords(line.words));
  const purpose = { plan: { ...emptyPlan("check"), name: "server" }, serversOnly: true };
  return selectRondos({ paths: [], server, headers: options.headers }, run, purpose);
}

export const check: Command = {
  usage: "SERVER… | RONDO…",
  summary: "Finds what hosts will refuse, with no test written, and calls no tool",
  flags: [HOST, MAX_LIST_TOKENS, STRICT, ...RONDO_FLAGS, ...SERVER_FLAGS, ...REPORT_FLAGS],
  ownHelp: { timeout: "For the server's start (60s), and for each probe (5s)" },
  examples: ["refrain check node server.js", "refrain check shop.rondo.yaml --host gemini --max-list-tokens 5000"],
  words: [1, MANY],
  server: { at: 0, unless: isRondo },
  run: (line) =>
    withReports(
      line,
      asRun(async (run) => {
        const options = {
          hosts: hostsOf(line),
          mostTokens: countOf(line, MAX_LIST_TOKENS),
          isStrict: line.has(STRICT),
          probeTimeoutMs: serverOptionsOf(line).timeoutMs ?? PROBE_TIMEOUT_MS,
        };
        const selections = await selectionsOf(line, run);
        await (await import("./check.ts")).checkAll(selections, options, contextOf(line, run), run);
      }),
    ),
};
