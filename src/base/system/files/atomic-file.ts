import { closeSync, lstatSync, mkdirSync, openSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { cannotWrite, errorCode } from "../errno.ts";
import { onExit } from "../exit.ts";
import { type ClosableSink, SINK_BUFFER } from "../streams/sink.ts";
import { realPath } from "./inputs.ts";

let drafts = 0;

/** A file that appears under its name only once it is whole. Its folder is made as needed. */
export class AtomicFile implements ClosableSink {
  readonly #descriptor: number;
  /** Absent for a device or pipe, such as /dev/stdout, which is written directly. */
  readonly #draft?: { path: string; target: string; withdraw: () => void };
  #pending = "";

  constructor(readonly path: string) {
    try {
      // A link that leads nowhere, as /dev/stdout does without /proc, must not be replaced.
      const existing = statSync(path, { throwIfNoEntry: false }) ?? lstatSync(path, { throwIfNoEntry: false });
      if (existing && !existing.isFile()) {
        this.#descriptor = openSync(path, "w");
        return;
      }
      const target = realPath(path);
      const draft = join(dirname(target), `.${basename(target).slice(0, 64)}.${process.pid}-${drafts++}.tmp`);
      mkdirSync(dirname(target), { recursive: true });
      this.#descriptor = openSync(draft, "w", existing?.mode);
      this.#draft = { path: draft, target, withdraw: onExit(() => rmSync(draft, { force: true })) };
    } catch (error) {
      throw cannotWrite(path, error);
    }
  }

  /** Whether finishing it would replace the file at this path. */
  isAt(path: string): boolean {
    return this.#draft?.target === realPath(path);
  }

  get isDevice(): boolean {
    return this.#draft === undefined;
  }

  /** Removes whatever file has its name now. */
  removeTarget(): void {
    this.#attempt(() => this.#draft && rmSync(this.#draft.target, { force: true }));
  }

  write(text: string): void {
    this.#pending += text;
    if (this.#pending.length >= SINK_BUFFER) this.#flush();
  }

  writeBytes(bytes: Uint8Array): void {
    this.#flush();
    this.#attempt(() => writeFileSync(this.#descriptor, bytes));
  }

  backlog(): undefined {}

  async close(): Promise<void> {
    this.commit();
  }

  commit(): void {
    this.#flush();
    this.#attempt(() => {
      closeSync(this.#descriptor);
      if (this.#draft) renameSync(this.#draft.path, this.#draft.target);
      this.#draft?.withdraw();
    });
  }

  #flush(): void {
    const text = this.#pending;
    this.#pending = "";
    this.#attempt(() => writeFileSync(this.#descriptor, text));
  }

  #attempt(work: () => void): void {
    try {
      work();
    } catch (error) {
      throw cannotWrite(this.path, error);
    }
  }
}

export function writeAtomically(path: string, text: string): void {
  const file = new AtomicFile(path);
  file.write(text);
  file.commit();
}

/** Writes a file only if there is none of that name, and says whether it did. */
export function writeNew(path: string, text: string): boolean {
  // Under Wine, Bun's Windows build cannot make "." or write to a relative path.
  const whole = resolve(path);
  try {
    mkdirSync(dirname(whole), { recursive: true });
    writeFileSync(whole, text, { flag: "wx" });
    return true;
  } catch (error) {
    if (errorCode(error) === "EEXIST" && (error as NodeJS.ErrnoException).syscall === "open") return false;
    throw cannotWrite(path, error);
  }
}
