import type { Problem } from "../../base/problem.ts";
import type { Introduction, ToolDefinition } from "../../features/hosts/flaws.ts";
import { LISTED_TWICE, type LiveSession } from "../../mcp/live-session.ts";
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
  // A server that a probe has ended keeps what the audit found before its restart. A rule tells of duplicate names.
  const audits = new Map<unknown, { breaches: Problem[]; warned: Set<string> }>();

  const connect: PlayContext["connect"] = async (given, options) => {
    const settings = { ...given, logLevel: undefined };
    const { breaches, warned } = audits.getOrInsert(options.warned, { breaches: [], warned: new Set([LISTED_TWICE]) });
    const onBreach = (problem: Problem): void => void breaches.push(problem);
    const session = (await context.connect(settings, { ...options, warned, onBreach })) as LiveSession;
    const protocol = session.info.era === "legacy" ? "legacy" : session.info.era;
    subjects.set(session, {
      session,
      transport: session.transport,
      settings,
      options: { timeoutMs: probeTimeoutMs, signal },
      secrets,
      breaches,
      connect: (changes) =>
        context.connect(
          { ...settings, ...changes, command: undefined, protocol },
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
