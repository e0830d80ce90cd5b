import { unavailable } from "../../model/fatal.ts";
import type { Problem } from "../../model/problem.ts";
import { timeLeft } from "../deadline.ts";
import { type FailedResponse, reasonFor } from "../failure.ts";
import { asksToWait, httpErrorIn } from "../refusal.ts";
import { MODERN, type Protocol } from "../revisions.ts";
import type { Handshake, McpClient } from "./client.ts";

const UNSUPPORTED_VERSION = -32022;

/** Whether the server denied the caller or asked it to wait, which says nothing about its protocol. */
function isAboutCaller(problem: Problem): boolean {
  const httpError = httpErrorIn(problem);
  return httpError?.status === 401 || httpError?.status === 403 || asksToWait(httpError);
}

// Each SDK takes some 20 ms to load, so it is imported only once the server has been started and is booting.
async function legacy(handshake: Handshake, protocol: Protocol): Promise<McpClient | FailedResponse> {
  await import("./zod-speed.ts");
  const pinned = protocol === "auto" || protocol === "legacy" ? undefined : protocol;
  return (await import("./legacy.ts")).connectLegacy(handshake, pinned);
}

async function modern(handshake: Handshake): Promise<McpClient | FailedResponse> {
  return (await import("./modern.ts")).connectModern(handshake);
}

function withEraHint(
  failure: FailedResponse,
  method: string,
  otherEra: Protocol,
  { transport, deadline }: Handshake,
): Problem {
  const problem = reasonFor(failure, method);
  if (transport.connection.lost || timeLeft(deadline) === 0 || isAboutCaller(problem)) return problem;
  return {
    ...problem,
    hint: problem.hint ?? `if the server speaks only the other protocol, set "protocol: ${otherEra}"`,
  };
}

/** Agrees on a protocol with the server, or throws a FatalError. */
export async function negotiate(protocol: Protocol, handshake: Handshake): Promise<McpClient> {
  const { transport, deadline } = handshake;
  const first = await (protocol === MODERN ? modern(handshake) : legacy(handshake, protocol));
  if (!("kind" in first)) return first;
  if (protocol === MODERN) throw unavailable(withEraHint(first, "server/discover", "legacy", handshake));
  if (protocol !== "auto") throw unavailable(withEraHint(first, "initialize", MODERN, handshake));
  const problem = reasonFor(first, "initialize");
  if (transport.connection.lost || timeLeft(deadline) === 0 || deadline.signal?.aborted) throw unavailable(problem);
  if (asksToWait(httpErrorIn(problem))) throw unavailable(problem);
  const second = await modern(handshake);
  if (!("kind" in second)) return second;
  const later = reasonFor(second, "server/discover");
  if (first.kind === "error" && first.code === UNSUPPORTED_VERSION) throw unavailable(later);
  if (later.message === problem.message) throw unavailable(problem);
  if (isAboutCaller(later) && !isAboutCaller(problem)) throw unavailable(later);
  throw unavailable({ ...problem, facts: [...(problem.facts ?? []), ["with 2026-07-28", later.message]] });
}
