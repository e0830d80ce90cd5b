import { formatDuration } from "../../../model/duration.ts";
import type { Problem } from "../../../model/problem.ts";
import type { Child } from "../../../system/process.ts";
import { within } from "../../../system/wait.ts";
import { type Deadline, timeLeft } from "../../deadline.ts";
import { CANCELLED } from "../../failure.ts";

const POLL_MS = 10;

/** Whether the URL's port takes connections. */
export async function listens({ hostname, port, protocol }: URL, deadline: Deadline): Promise<boolean> {
  const probe = Bun.connect({
    hostname: hostname.replace(/^\[|\]$/g, ""),
    port: Number(port || (protocol === "https:" ? 443 : 80)),
    socket: { data() {}, open: (socket) => void socket.end() },
  }).then(Boolean, () => false);
  return (await within(timeLeft(deadline), probe, deadline.signal)) && probe;
}

/** Waits for a server that we started to take connections. Resolves to the problem if it never does. */
export async function untilListening(url: URL, child: Child, deadline: Deadline): Promise<Problem | undefined> {
  while (timeLeft(deadline) > 0) {
    if (await listens(url, deadline)) return undefined;
    if (await within(POLL_MS, child.ended)) return { message: `the server ${(await child.ended).how}` };
    if (deadline.signal?.aborted) return CANCELLED;
  }
  return {
    message: `the server did not listen on ${url.host} within ${formatDuration(deadline.timeoutMs)}`,
    hint: "check that the command and the url name the same port; <<port>> gives a free one",
  };
}
