import type { Session } from "../../mcp/session.ts";

// A tool that is missing from the list may have been added without notice, by any step: a call, also on another
// server, or a wait. Until one has been played, reading the list yet again would only cost its length in every row.

let stepsPlayed = 0;
const listedAfterStep = new WeakMap<Session, number>();

/** Call it when a response has come, or a local step has ended. */
export function noteStepPlayed(): void {
  stepsPlayed++;
}

/** Call it before the list is asked for, and its result once the list has come. */
export function noteListing(session: Session): () => void {
  const played = stepsPlayed;
  return () => void listedAfterStep.set(session, played);
}

export function mayHaveUnlistedTools(session: Session): boolean {
  return listedAfterStep.get(session) !== stepsPlayed;
}
