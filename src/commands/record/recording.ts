import { extname } from "node:path";
import type { Notify } from "../../base/event.ts";
import { asFatal, badInput, Exit } from "../../base/fatal.ts";
import { formatBytes, LIMITS } from "../../base/limits.ts";
import { writeAtomically, writeNew } from "../../base/system/files/atomic-file.ts";
import { realPath } from "../../base/system/files/inputs.ts";
import { filesAmong } from "../../rondo/inputs.ts";
import { Conversation } from "./conversation.ts";
import { relay, type ServerExit } from "./relay.ts";
import { RondoText } from "./rondo-text.ts";

export interface RecordOptions {
  readonly withResults: boolean;
  readonly force: boolean;
  readonly notify: Notify;
}

/** Relays between the host and the server until that ends, and keeps the rondo up to date meanwhile. */
export async function recordRondo(
  file: string,
  command: readonly string[],
  options: RecordOptions,
): Promise<ServerExit> {
  if (options.force && filesAmong(command).map(realPath).includes(realPath(file)))
    throw badInput({ message: `--force would overwrite ${file}, which the server's command names` });
  const text = new RondoText(command, options.withResults);
  const conversation = new Conversation(() => recording.saveSoon());
  const recording: Recording = new Recording(file, options.force, () => text.of(conversation), options.notify);
  const exit = await relay(command, {
    fromHost: (message) => conversation.fromHost(message),
    fromServer: (message) => conversation.fromServer(message),
    onSignal: () => recording.save(),
  });
  // A call that never got its response is noted too.
  if (conversation.calls.some(({ response }) => !response)) recording.saveSoon();
  recording.save();
  return recording.hasFailed && exit === Exit.ok ? Exit.unavailable : exit;
}

const SHORTEST_WAIT_MS = 50;
/** A long recording is saved less often, so that saving takes at most about a tenth of the time. */
const WAIT_PER_SAVING_TIME = 10;

/** A file that is written whole, again and again, so that a kill at any moment leaves a valid rondo. */
class Recording {
  /** Whether the last attempt to save failed. */
  hasFailed = false;
  #claimed?: string;
  #timer?: Timer;
  #waitMs = SHORTEST_WAIT_MS;
  #isTooLarge = false;

  constructor(
    private readonly path: string,
    force: boolean,
    private readonly text: () => string | undefined,
    private readonly notify: Notify,
  ) {
    if (force) this.#claimed = path;
  }

  saveSoon(): void {
    this.#timer ??= setTimeout(() => this.save(), this.#waitMs);
  }

  /** Never throws: the conversation goes on even if it cannot be written down. */
  save(): void {
    if (!this.#timer && !this.hasFailed) return;
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const started = performance.now();
    try {
      this.#write(this.text());
      this.hasFailed = false;
    } catch (error) {
      if (!this.hasFailed) for (const problem of asFatal(error).problems) this.notify("warning", problem);
      this.hasFailed = true;
    }
    this.#waitMs = Math.max(SHORTEST_WAIT_MS, WAIT_PER_SAVING_TIME * (performance.now() - started));
  }

  #write(text: string | undefined): void {
    if (text === undefined) return;
    if (this.#claimed) writeAtomically(this.#claimed, text);
    else this.#claimed = this.#claim(text);
    if (this.#isTooLarge || Buffer.byteLength(text) <= LIMITS.rondoBytes) return;
    this.#isTooLarge = true;
    this.notify("warning", {
      message: `${this.#claimed} has outgrown a rondo's limit of ${formatBytes(LIMITS.rondoBytes)}`,
      hint: "split it before playing it",
    });
  }

  #claim(text: string): string {
    const extension = extname(this.path);
    const stem = this.path.slice(0, this.path.length - extension.length);
    for (let number = 1; ; number++) {
      const path = number === 1 ? this.path : `${stem}-${number}${extension}`;
      if (!writeNew(path, text)) continue;
      if (number > 1)
        this.notify("note", {
          message: `${this.path} exists, so this recording goes to ${path}`,
          hint: "--force replaces it",
        });
      return path;
    }
  }
}
