import { formatDuration } from "../../../model/duration.ts";
import type { Problem } from "../../../model/problem.ts";
import { listens } from "../../../system/port.ts";
import type { Child } from "../../../system/process/child.ts";
import { within } from "../../../system/wait.ts";
import { type Deadline, timeLeft } from "../../deadline.ts";
import { CANCELLED } from "../../failure.ts";

const POLL_MS = 10;

/** Waits for a server that we started to take connections. Resolves to the problem if it never does. */
export async function untilListening(url: URL, child: Child, deadline: Deadline): Promise<Problem | undefined> {
  while (timeLeft(deadline) > 0) {
    if (await listens(url, timeLeft(deadline), deadline.signal)) return undefined;
    if (await within(POLL_MS, child.ended)) return { message: `the server ${(await child.ended).how}` };
    if (deadline.signal?.aborted) return CANCELLED;
  }
  return {
    message: `the server did not listen on ${url.host} within ${formatDuration(deadline.timeoutMs)}`,
    hint: "check that the command and the url name the same port; <<port>> gives a free one",
  };
}
