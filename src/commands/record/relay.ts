import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Readable, Writable } from "node:stream";
import { unavailable } from "../../base/fatal.ts";
import type { JsonObject } from "../../base/json.ts";
import { reasonOf } from "../../base/system/errno.ts";
import { quoteWord } from "../../base/system/process/shell.ts";
import { LineSplitter } from "../../base/system/streams/lines.ts";
import { within } from "../../base/system/wait.ts";
import { readIncoming } from "../../mcp/transport/incoming.ts";

const PASSED_ON = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR2"] as const;
/** A descendant of the server may hold its output open for ever. */
const DRAIN_MS = 200;

interface RelayListener {
  fromHost(message: JsonObject): void;
  fromServer(message: JsonObject): void;
  /** The process may be killed any moment now. */
  onSignal(): void;
}

/** An exit code, or the signal that ended the server. */
export type ServerExit = number | NodeJS.Signals;

/** Copies the bytes as they are, and reads along. */
function tap(from: Readable, to: Writable, hear: (message: JsonObject) => void): void {
  const onLine = (line: string): void => {
    const incoming = readIncoming(line);
    if (incoming.kind === "message") hear(incoming.message);
  };
  const lines = new LineSplitter(onLine, () => {});
  // The writer then finds its pipe closed, as it would without us.
  to.on("error", () => from.destroy());
  from.pipe(to);
  from.on("data", (chunk: Buffer) => lines.push(chunk));
}

/** Runs the server between our standard input and output, and resolves to how it ended. */
export async function relay([command = "", ...args]: readonly string[], listener: RelayListener): Promise<ServerExit> {
  // Not in a group of its own: a host that kills our group must reach the server too.
  const server = spawn(command, args, { stdio: ["pipe", "pipe", "inherit"], windowsHide: true });
  for (const signal of PASSED_ON) {
    process.on(signal, () => {
      listener.onSignal();
      server.kill(signal);
    });
  }
  await once(server, "spawn").catch((error) => {
    throw unavailable({ message: `cannot start ${quoteWord(command)}: ${reasonOf(error)}` });
  });
  tap(process.stdin, server.stdin, listener.fromHost);
  tap(server.stdout, process.stdout, listener.fromServer);
  const closed = new Promise((resolve) => server.stdout.on("close", resolve));
  const [code, signal] = await once(server, "exit");
  while (!(await within(DRAIN_MS, closed)) && server.stdout.isPaused());
  await new Promise((resolve) => process.stdout.write("", resolve));
  return signal ?? code;
}
