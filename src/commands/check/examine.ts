import type { Problem } from "../../base/problem.ts";
import type { Introduction, ToolDefinition } from "../../features/hosts/flaws.ts";
import type { LiveSession } from "../../mcp/live-session.ts";
import type { Subject } from "../../mcp/probes/probe.ts";
import { type ProbeOutcome, probeServer } from "../../mcp/probes/probes.ts";
import type { Selection } from "../../rondo/scan.ts";
import type { PlayContext } from "../../run/hooks.ts";
import { firstRowLetIn, withServersOf } from "../contract/catalog.ts";

/** All that was learned of one server. */
export interface Examined extends Introduction {
  /** Its name in the rondo. */
  readonly server: string;
  readonly probes: ReadonlyMap<string, ProbeOutcome>;
}

const ignore = (): void => {};

/** Starts a rondo's servers, reads their lists and probes them, one server after another. */
export async function examine(selection: Selection, context: PlayContext, probeTimeoutMs: number): Promise<Examined[]> {
  const { rondo } = selection;
  const { secrets, signal } = context;
  const subjects = new Map<object, Subject>();
  // A server's sessions share `warned`, so by that it keeps its breaches over a restart.
  const audits = new Map<unknown, Map<string, Problem>>();

  const connect: PlayContext["connect"] = async (given, options) => {
    // A log level that has no effect is no fault of the server's.
    const settings = { ...given, logLevel: undefined };
    const breaches = audits.getOrInsert(options.warned, new Map());
    const onBreach = (problem: Problem, kind: string): void => void breaches.set(kind, problem);
    const session = (await context.connect(settings, { ...options, onBreach })) as LiveSession;
    subjects.set(session, {
      session,
      transport: session.transport,
      settings,
      options: { timeoutMs: probeTimeoutMs, signal },
      secrets,
      breaches,
      connect: (changes) =>
        context.connect(
          { ...settings, ...changes, command: undefined, protocol: session.info.era },
          { ...options, timeoutMs: probeTimeoutMs, warned: undefined, onBreach: ignore },
        ),
    });
    return session;
  };

  const row = await firstRowLetIn(selection);
  if (rondo.usage.serversUsingRows.size > 0)
    context.notify("note", { message: `the server's settings are those of row ${row?.number}` });
  return withServersOf(rondo, { ...context, connect, expectsRestarts: true }, row, async (environment) => {
    const examined: Examined[] = [];
    for (const server of rondo.servers.keys()) {
      const session = (await environment.session(server)) as LiveSession;
      const probes = await probeServer(async () => {
        const current = (await environment.session(server)) as LiveSession;
        if (current.toolsChanged) await current.refreshTools(context);
        return subjects.get(current) as Subject;
      });
      examined.push({ server, probes, info: session.info, tools: session.listedTools as ToolDefinition[] });
    }
    return examined;
  });
}
