import { tryParseJson } from "../../base/json.ts";
import type { Problem } from "../../base/problem.ts";
import { Child } from "../../base/system/process/child.ts";
import { LineSplitter } from "../../base/system/streams/lines.ts";
import { within } from "../../base/system/wait.ts";
import { TOO_LARGE } from "../failure.ts";
import type { ConnectOptions, ServerSettings } from "../session.ts";
import { ServerTransport } from "./transport.ts";

/** A process that closes its output is nearly always about to exit, so we wait to report its exit code instead. */
const EXIT_WAIT_MS = 1000;

/** A larger batch would leave the server idle while we make it, and then us while the server answers it. */
const BATCH_SIZE = 8;

const LOG_ON_STDOUT: Problem = {
  message: "the server wrote a line to stdout that is not an MCP message",
  hint: "a server must write its logs to stderr",
};

/** Starts a server, and exchanges one message on each line of its standard input and output. */
export class StdioTransport extends ServerTransport {
  readonly #child: Child;
  readonly #lines: LineSplitter;
  /** The lines that wait to be written together. None waits beyond its turn. */
  #batch = "";
  #writtenInTurn = 0;
  #isBatching = false;

  /** Throws a FatalError if the command cannot be started. */
  constructor({ command = "", args, cwd, env, withheld }: ServerSettings, options: ConnectOptions) {
    super(options, LOG_ON_STDOUT);
    const { connection } = this;
    const lines = new LineSplitter(
      (line) => /\S/.test(line) && connection.receive(line),
      () => connection.breakOff(TOO_LARGE),
    );
    const child = new Child([command, ...args], {
      cwd,
      env,
      withheld,
      copyLog: options.copyLog,
      onStderr: options.onStderr,
      onOutput: (chunk) => lines.push(chunk),
    });
    this.#lines = lines;
    this.#child = child;
    this.supervise(child);
    void child.outputEnded.then(async () => {
      if (await within(EXIT_WAIT_MS, child.ended)) return;
      connection.breakOff({ message: "the server closed its standard output" });
    });
  }

  override takeUnfinished(): string | undefined {
    const { unfinished } = this.#lines;
    // A whole response that lacks only its line break would run into the next one, and spoil it.
    if (tryParseJson(unfinished) !== undefined) this.#lines.drop();
    return unfinished;
  }

  /** While messages come one at a time, each goes out at once. Otherwise several go together, to save system calls. */
  protected write(text: string): undefined {
    this.#batch += `${text}\n`;
    const count = ++this.#writtenInTurn;
    if (count === 1 ? !this.#isBatching : count % BATCH_SIZE === 0) this.#flush();
    if (count === 1) queueMicrotask(this.#endTurn);
  }

  #flush(): void {
    if (this.#batch) this.#child.write(this.#batch);
    this.#batch = "";
  }

  readonly #endTurn = (): void => {
    this.#flush();
    this.#isBatching = this.#writtenInTurn > 1;
    this.#writtenInTurn = 0;
  };
}
