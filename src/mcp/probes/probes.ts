import { asFatal } from "../../base/fatal.ts";
import type { Problem } from "../../base/problem.ts";
import { LATEST_LEGACY, MODERN } from "../protocol.ts";
import { notification, origin, protocolVersion, secondSession, sessionId } from "./http.ts";
import { challenge, issuer } from "./login.ts";
import {
  badCursor,
  cancellation,
  exit,
  notJson,
  ping,
  protocol,
  stableList,
  unknownMethod,
  unknownTool,
} from "./messages.ts";
import { broken, isModern, type Probe, type ProbeResult, type Subject, silenceOf } from "./probe.ts";

/** A server takes these as it takes any request, so they run side by side. */
const TOGETHER = [ping, stableList, origin, protocolVersion, notification, sessionId, challenge, issuer];

/** One at a time, so that a crash has one cause. The audit is read before the probes that would provoke it. */
const IN_TURN = [unknownMethod, unknownTool, protocol, badCursor, secondSession, cancellation, notJson, exit];

export const PROBES: readonly Probe[] = [...TOGETHER, ...IN_TURN];

/** `unprobed` stands for all the probes that were left when a server went away for good. */
export type ProbeOutcome = ProbeResult | { readonly kind: "unprobed"; readonly problems: readonly Problem[] };

/** Adds to a breach the probe's mend, and its section of the spec. */
function cited(result: ProbeResult, { mend }: Probe, url: string): ProbeResult {
  if (result.kind !== "broken") return result;
  const source = ["source", `${url} (${result.demand})`] as const;
  const problems = result.problems.map((one) => ({
    ...one,
    facts: [...(one.facts ?? []), source],
    hint: mend ?? one.hint,
  }));
  return { ...result, problems };
}

async function resultOf(probe: Probe, subject: Subject): Promise<ProbeResult | undefined> {
  const [revision, section] = isModern(subject) ? [MODERN, probe.sections[1]] : [LATEST_LEGACY, probe.sections[0]];
  let result = section === undefined ? undefined : await probe.run(subject);
  const silence = result && probe.survival && (await silenceOf(subject));
  subject.options.signal?.throwIfAborted();
  if (silence && probe.survival) {
    await subject.session.close();
    if (result?.kind !== "broken" || result.demand !== "MUST")
      result = broken(probe.survival, { ...silence, message: `after this probe, ${silence.message}` });
  }
  return result && cited(result, probe, `https://modelcontextprotocol.io/specification/${revision}/${section}`);
}

/** The outcome of each probe that applies. `open` gives the server, and starts it anew if a probe has ended it. */
export async function probeServer(open: () => Promise<Subject>): Promise<Map<string, ProbeOutcome>> {
  const outcomes = new Map<string, ProbeOutcome>();
  let subject = await open();
  for (const probes of [TOGETHER, ...IN_TURN.map((probe) => [probe])]) {
    // Nothing is left to ask a server that we reach by its URL.
    if (probes[0] === exit && subject.settings.url !== undefined) break;
    try {
      subject = await open();
    } catch (error) {
      subject.options.signal?.throwIfAborted();
      return outcomes.set(probes[0]?.name as string, { kind: "unprobed", problems: asFatal(error).problems });
    }
    const results = await Promise.all(probes.map((probe) => resultOf(probe, subject)));
    for (const [index, result] of results.entries()) if (result) outcomes.set(probes[index]?.name as string, result);
  }
  return outcomes;
}
