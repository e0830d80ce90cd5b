import { Exit, FatalError, unavailable } from "../../fatal.ts";
import { errorCode, reasonOf } from "../errno.ts";
import { type ClosableSink, SINK_BUFFER } from "./sink.ts";
import { mayReachRunner, withoutCommands } from "./workflow-commands.ts";

/** Text is never held back longer than this, so that a reader sees rows as they finish. */
const LINGER_MS = 25;

/** The reader has gone, as with `| head`. That is no news to whoever set it up. */
export class ReaderGone extends FatalError {
  constructor(name: string) {
    super(Exit.unavailable, [{ message: `${name} was closed before the run ended` }]);
  }
}

/** Standard output or error. Not `process.stdout`, which takes milliseconds to load. */
class StreamSink implements ClosableSink {
  /** The other stream, which is flushed first so that a terminal shows both in order. */
  static #lastWritten?: StreamSink;

  #writer?: Bun.FileSink;
  #pending = "";
  #timer?: Timer;
  #writing?: Promise<void>;
  #failure?: FatalError;

  constructor(
    private readonly name: string,
    private readonly file: Bun.BunFile,
  ) {}

  write(text: string): void {
    if (this.#failure) throw this.#failure;
    const other = StreamSink.#lastWritten;
    if (other && other !== this) other.flush();
    StreamSink.#lastWritten = this;
    this.#pending += text;
    if (this.#pending.length >= SINK_BUFFER) this.flush();
    else this.#timer ??= setTimeout(() => this.flush(), LINGER_MS);
  }

  open(): void {
    try {
      this.#writer ??= this.file.writer();
    } catch {
      // The first write tries again, and tells of it.
    }
  }

  backlog(): Promise<void> | undefined {
    return this.#writing;
  }

  flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (this.#pending === "" || this.#writing || this.#failure) return;
    const text = this.#pending;
    this.#pending = "";
    this.#writing = this.#send(text).then(() => {
      this.#writing = undefined;
      if (!this.#timer) this.flush();
    });
  }

  /** Waits for all that was written. The stream itself stays open. */
  async close(): Promise<void> {
    for (this.flush(); this.#writing; this.flush()) await this.#writing;
    if (this.#failure) throw this.#failure;
  }

  async #send(text: string): Promise<void> {
    try {
      this.#writer ??= this.file.writer();
      await Promise.all([this.#writer.write(text), this.#writer.flush()]);
    } catch (error) {
      const isGone = errorCode(error) === "EPIPE";
      this.#failure = isGone
        ? new ReaderGone(this.name)
        : unavailable({ message: `cannot write to ${this.name}: ${reasonOf(error)}` });
    }
  }
}

function guarded(descriptor: 1 | 2, sink: ClosableSink): ClosableSink {
  return mayReachRunner(descriptor) ? withoutCommands(sink) : sink;
}

const output = new StreamSink("standard output", Bun.stdout);
const errors = new StreamSink("standard error", Bun.stderr);

/** Each stream needs a file descriptor of its own, and a run may use up all there are before it first writes. */
export function openStreams(): void {
  output.open();
  errors.open();
}

/** Standard error for the workflow commands that Refrain itself gives. The other two sinks let none through. */
export const commandChannel: ClosableSink = errors;
export const stdout: ClosableSink = guarded(1, output);
export const stderr: ClosableSink = guarded(2, errors);
