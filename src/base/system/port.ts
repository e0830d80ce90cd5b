import { within } from "./wait.ts";

/** A port may lie unused for a while after it was given out, and the system would then offer it again. */
const given = new Set<number>();
const MOST_REMEMBERED = 1000;

/** A TCP port on which nothing listens just now. */
export function freePort(): number {
  const listener = Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { data() {} } });
  const port = given.has(listener.port) ? freePort() : listener.port;
  listener.stop(true);
  if (given.add(port).size > MOST_REMEMBERED) given.delete(given.values().next().value as number);
  return port;
}

/** Whether the URL's port takes a connection within the time. */
export async function listens({ hostname, port, protocol }: URL, ms: number, signal?: AbortSignal): Promise<boolean> {
  const probe = Bun.connect({
    hostname: hostname.replace(/^\[|\]$/g, ""),
    port: Number(port || (protocol === "https:" ? 443 : 80)),
    socket: { data() {}, open: (socket) => void socket.end() },
  }).then(Boolean, () => false);
  return (await within(ms, probe, signal)) && probe;
}
