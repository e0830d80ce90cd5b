import { tryParseJson } from "../model/json.ts";
import type { Problem } from "../model/problem.ts";
import { LineSplitter } from "../system/lines.ts";
import type { Child } from "../system/process.ts";
import { within } from "../system/wait.ts";
import { TOO_LARGE } from "./answer.ts";
import type { Receiver, Wire } from "./wire.ts";

/** A process that closes its output is nearly always about to exit, and its exit code says more. */
const EXIT_WAIT_MS = 1000;

const STRAY: Problem = {
  message: "the server wrote a line to stdout that is not an MCP message",
  hint: "a server must write its logs to stderr",
};

/** A message goes out at once. Those that follow it in the same turn go together, in one system call. */
function batched(write: (text: string) => void): (message: string) => undefined {
  let held: string | undefined;
  const release = (): void => {
    if (held) write(held);
    held = undefined;
  };
  return (message) => {
    if (held !== undefined) {
      held += `${message}\n`;
      return;
    }
    write(`${message}\n`);
    held = "";
    queueMicrotask(release);
  };
}

/** One message on each line of a process's standard input and output. */
export function stdioWire(receiver: Receiver, start: (onOutput: (chunk: Uint8Array) => void) => Child): Wire {
  const breakOff = (problem: Problem): void => {
    receiver.lose(problem);
    receiver.fail(problem);
  };
  const lines = new LineSplitter(
    (line) => /\S/.test(line) && receiver.receive(line),
    () => breakOff(TOO_LARGE),
  );
  const child = start((chunk) => lines.push(chunk));
  void child.outputEnded.then(async () => {
    if (!(await within(EXIT_WAIT_MS, child.ended))) breakOff({ message: "the server closed its standard output" });
  });
  return {
    perRequest: false,
    stray: STRAY,
    send: batched((text) => child.write(text)),
    unfinished: () => lines.unfinished,
    // A whole reply that lacks only its line break would otherwise spoil the next one.
    abandon: () => tryParseJson(lines.unfinished) !== undefined && lines.drop(),
    close: () => child.stop(),
  };
}
