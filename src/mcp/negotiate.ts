import { unavailable } from "../model/fatal.ts";
import type { Problem } from "../model/problem.ts";
import { type NoResult, reasonFor } from "./answer.ts";
import type { Handshake, Peer } from "./peer.ts";
import type { Protocol } from "./session.ts";
import { timeLeft } from "./wire.ts";

const UNSUPPORTED_VERSION = -32022;

// Each SDK takes some 20 ms to load, which is spent while the server boots.
async function legacy(handshake: Handshake): Promise<Peer | NoResult> {
  // It must come before the SDK's schemas are made, and makes its checks of each message several times faster.
  await import("zod/compile");
  return (await import("./legacy-peer.ts")).greetLegacy(handshake);
}

async function modern(handshake: Handshake): Promise<Peer | NoResult> {
  return (await import("./modern-peer.ts")).greetModern(handshake);
}

function refusal(failure: NoResult, method: string, otherEra: Protocol, { link, deadline }: Handshake): Problem {
  const problem = reasonFor(failure, method);
  if (link.lost || timeLeft(deadline) === 0) return problem;
  return {
    ...problem,
    hint: problem.hint ?? `if the server speaks only the other protocol, set "protocol: ${otherEra}"`,
  };
}

/** Agrees on a protocol with the server, or throws a FatalError. */
export async function negotiate(protocol: Protocol, handshake: Handshake): Promise<Peer> {
  const { link, deadline } = handshake;
  const first = await (protocol === "2026-07-28" ? modern : legacy)(handshake);
  if (!("kind" in first)) return first;
  if (protocol === "2026-07-28") throw unavailable(refusal(first, "server/discover", "legacy", handshake));
  if (protocol === "legacy") throw unavailable(refusal(first, "initialize", "2026-07-28", handshake));
  const problem = reasonFor(first, "initialize");
  if (link.lost || timeLeft(deadline) === 0 || deadline.signal?.aborted) throw unavailable(problem);
  const second = await modern(handshake);
  if (!("kind" in second)) return second;
  const later = reasonFor(second, "server/discover");
  if (first.kind === "error" && first.code === UNSUPPORTED_VERSION) throw unavailable(later);
  if (later.message === problem.message) throw unavailable(problem);
  throw unavailable({ ...problem, facts: [...(problem.facts ?? []), ["with 2026-07-28", later.message]] });
}
